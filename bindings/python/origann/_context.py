"""The parts of a training loop: forward, a loss, backward and a step."""

import os
from collections.abc import Buffer, Callable, Iterator, Mapping
from math import prod
from typing import Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from origann import _arrays, _core, _frames
from origann._arrays import Array, Doubles, Floats, Path, Shape
from origann._dataset import Dataset
from origann._errors import ArgumentError, Error, ShapeError, remap_row_indices
from origann._model_base import ModelBase, wrap_for_pickle
from origann._specs import add_options

type Tensors = Mapping[str, ArrayLike]

_MAX_TENSOR_RANK = 7  # NN_MAX_TENSOR_RANK


def _split_rows(row_count: int, block_size: int) -> Iterator[range]:
    """With no rows there is still one block, whose call reports the error."""
    row_count = max(row_count, 1)
    for start in range(0, row_count, block_size):
        yield range(start, min(start + block_size, row_count))


def _to_lengths(lengths: ArrayLike, row_count: int) -> Array:
    array = _arrays.to_integers(lengths, np.uintp, "lengths")
    if array.shape != (row_count,):
        raise ShapeError(f"there are {array.size} lengths for {row_count} rows")
    return array


def convert_tensors(
    model: ModelBase, inputs: Tensors, lengths: Tensors | None
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The arrays of `inputs` and of `lengths`, checked for their names and their row counts."""
    names = list(model.input_shapes)
    if not isinstance(inputs, Mapping) or not isinstance(lengths, Mapping | None):
        raise TypeError(f"inputs and lengths must be dicts; the model's inputs are {names}")
    if set(inputs) != set(names):
        raise ArgumentError(f"inputs has the keys {list(inputs)}, but the model takes {names}")
    lengths = lengths or {}
    if not set(lengths) <= set(names):
        raise ArgumentError(f"lengths has the keys {list(lengths)}, but the model takes {names}")
    arrays = {name: _arrays.to_tensor(inputs[name], f"the input {name!r}") for name in names}
    row_counts = {name: len(array) for name, array in arrays.items()}
    if len(set(row_counts.values())) > 1:
        raise ShapeError(f"the inputs differ in their numbers of rows: {row_counts}")
    return arrays, {name: _to_lengths(lengths[name], row_counts[name]) for name in lengths}


class Context:
    """The activations, gradients and workers of one batch at a time.

    `spec` is "predict", "train" or "stream", and the options are such as `max_batch=64`.
    """

    def __init__(self, model: ModelBase, spec: str = "predict", **options: object) -> None:
        defaults = {} if "threads" in spec else {"threads": 0}
        self.model = model
        self._handle = _core.context_create(model._handle, add_options(spec, defaults | options))
        self._is_stream = spec.strip().startswith("stream")
        self._input_shape = model.input_shape[1:] if self._is_stream else model.input_shape
        self._output_shape = self._get_step_shape(model.output_shape)
        self._input_count = len(model.input_shapes)
        self._block_size = model._prediction_block_size
        self._row_count = 0
        # The current batch's inputs, if forward_tensors made it.
        self._tensor_shapes: dict[str, Shape] = {}

    def _get_step_shape(self, shape: Shape) -> Shape:
        """A stream has one step where the model has all."""
        return shape[-1:] if self._is_stream else shape

    def _to_rows(self, values: ArrayLike, shape: Shape, name: str) -> Floats:
        array = _arrays.to_rows(values)
        _arrays.check_shape(array.shape[1:], shape, name)
        return array

    def _prepare_arrays(self, inputs: ArrayLike) -> tuple[Floats, Floats]:
        """The inputs, and an array for their outputs."""
        if self._input_count > 1:
            raise ShapeError("the model has several inputs; use forward_tensors or predict_tensors")
        array = self._to_rows(_frames.require_unnamed(inputs), self._input_shape, "inputs")
        return array, np.empty((len(array), *self._output_shape), np.float32)

    def forward(
        self,
        inputs: ArrayLike,
        *,
        lengths: ArrayLike | None = None,
        row_weights: ArrayLike | None = None,
    ) -> Floats:
        """Makes these rows the current batch, and gives the model's output for them.

        `lengths` are those of padded sequences, and `row_weights` weigh the rows in the loss.
        """
        array, outputs = self._prepare_arrays(inputs)
        steps = None if lengths is None else _to_lengths(lengths, len(array))
        _core.context_forward(self._handle, array, steps, outputs)
        self._row_count, self._tensor_shapes = len(array), {}
        self._set_row_weights(row_weights)
        return outputs

    def forward_tensors(
        self,
        inputs: Tensors,
        *,
        lengths: Tensors | None = None,
        row_weights: ArrayLike | None = None,
    ) -> dict[str, Floats]:
        """As `forward`, from an array for each named input to an array for each named output.

        A sequence may have fewer steps than the model's. `lengths` has entries for padded ones.
        """
        self._run_tensors(*convert_tensors(self.model, inputs, lengths))
        self._set_row_weights(row_weights)
        return {name: self.get_tensor(name) for name in self.model.output_shapes}

    def _run_tensors(self, inputs: dict[str, Array], lengths: dict[str, Array]) -> None:
        for name, array in inputs.items():
            _core.context_set_input(self._handle, name, array, lengths.get(name))
        _core.context_run(self._handle)
        self._row_count = len(array)
        self._tensor_shapes = {name: array.shape for name, array in inputs.items()}

    def _set_row_weights(self, row_weights: ArrayLike | None) -> None:
        if row_weights is not None:
            weights = _arrays.to_contiguous(row_weights, np.float32)
            _core.context_set_row_weights(self._handle, weights)

    def _get_tensor_shape(self, name: str | None) -> Shape:
        shape = np.empty(_MAX_TENSOR_RANK, np.uintp)
        rank = _core.context_get_tensor_shape(self._handle, name, shape)
        return tuple(shape.tolist()[:rank])

    def get_tensor(self, name: str) -> Floats:
        """An output of the current batch, or a value that `as(NAME)` named."""
        values = np.empty(self._get_tensor_shape(name), np.float32)
        _core.context_get_tensor(self._handle, name, values)
        return values

    def _to_output_array(self, values: ArrayLike, output: str | None, name: str) -> Floats:
        """`values` as float32, checked against the shape of an output of the current batch."""
        row_count, *shape = self._get_tensor_shape(output)
        array = self._to_rows(values, tuple(shape), name)
        if len(array) != row_count:
            raise ShapeError(
                f"{name}: there are {len(array)} rows, but the forward pass had {row_count}"
            )
        return np.ascontiguousarray(array)

    def _predict_tensors(
        self, inputs: dict[str, Array], lengths: dict[str, Array], batch_size: int
    ) -> dict[str, Array]:
        row_count = len(next(iter(inputs.values())))
        outputs: dict[str, Array] = {}
        for rows in _split_rows(row_count, batch_size):
            batch = slice(rows.start, rows.stop)
            try:
                self._run_tensors(
                    {name: array[batch] for name, array in inputs.items()},
                    {name: array[batch] for name, array in lengths.items()},
                )
            except Error as error:
                remap_row_indices(error, rows)
                raise
            outputs = outputs or {
                name: np.empty((row_count, *self._get_tensor_shape(name)[1:]), np.float32)
                for name in self.model.output_shapes
            }
            for name, array in outputs.items():
                _core.context_get_tensor(self._handle, name, array[batch])
        return outputs

    def predict(self, inputs: ArrayLike | Dataset) -> Array:
        """Any number of rows, with no dropout. In a stream, row i is the next step of stream i.

        The result is float32, or float64 for a data set, which is scaled in double precision.
        """
        if isinstance(inputs, Dataset):
            return self._predict_dataset(inputs)
        array, outputs = self._prepare_arrays(inputs)
        return self._predict_in_blocks(
            _core.context_predict, lambda rows: array[rows.start : rows.stop], outputs
        )

    def _predict_dataset(self, data: Dataset) -> Doubles:
        _arrays.check_shape(data.shape, self._input_shape, "inputs")
        return self._predict_in_blocks(
            _core.context_predict_dataset,
            lambda rows: data._slice_for_prediction(rows)._handle,
            np.empty((len(data), *self._output_shape)),
        )

    def _predict_in_blocks[Block](
        self,
        predict: Callable[[_core.Handle, Block, Array], None],
        get_block: Callable[[range], Block],
        outputs: Array,
    ) -> Array:
        """Python runs signal handlers between calls only, so a long prediction takes several."""
        block_size = max(len(outputs), 1) if self._is_stream else self._block_size
        for rows in _split_rows(len(outputs), block_size):
            try:
                predict(self._handle, get_block(rows), outputs[rows.start : rows.stop])
            except Error as error:
                remap_row_indices(error, rows)
                raise
        return outputs

    def reset_streams(self, first: int, rows: int = 1) -> None:
        """Makes `rows` streams, from number `first`, start anew."""
        _core.context_reset_streams(self._handle, first, rows)

    def layer_output(self, layer: int) -> Floats:
        """What a layer gave for the current batch, before any output scaling."""
        selected = self.model.layers[layer]
        outputs = np.zeros((self._row_count, *self._get_step_shape(selected.shape)), np.float32)
        _core.context_get_layer_output(self._handle, selected._index, outputs)
        return outputs

    def backward(
        self, gradient: ArrayLike | Tensors | None = None, *, logits: bool = False
    ) -> None:
        """Adds the batch's parameter gradients to the accumulated ones.

        In place of a `Loss`, `gradient` is that of your own objective, for the model's first output
        or with `logits` for the input of that one's softmax or sigmoid. A dict has gradients for
        named outputs, while other outputs may have a `Loss`.
        """
        if isinstance(gradient, Mapping):
            if logits:
                raise TypeError("logits=True takes an array for the first output, not a dict")
            for output, values in gradient.items():
                self._set_output_gradient(output, values)
        elif gradient is not None and logits:
            array = self._to_rows(gradient, self._output_shape, "gradient")
            _core.context_set_logit_gradient(self._handle, array)
        elif gradient is not None:
            self._set_output_gradient(None, gradient)
        _core.context_backward(self._handle)

    def _set_output_gradient(self, output: str | None, gradient: ArrayLike) -> None:
        array = self._to_output_array(gradient, output, "gradient")
        _core.context_set_tensor_gradient(self._handle, output, array)

    def input_gradient(self, name: str | None = None) -> Floats:
        """After `backward` and before the step: the gradient for the first or a named input."""
        name = next(iter(self.model.input_shapes)) if name is None else name
        shape = self._tensor_shapes.get(name, (self._row_count, *self._input_shape))
        gradient = np.zeros(shape, np.float32)
        _core.context_get_tensor_gradient(self._handle, name, gradient)
        return gradient

    def gradient(self, name: str) -> Floats:
        """The accumulated gradient of a parameter."""
        gradient = np.empty(self.model.parameters.shape(name), np.float32)
        _core.context_get_gradient(self._handle, name, gradient)
        return gradient

    def set_gradient(self, name: str, gradient: ArrayLike) -> None:
        array = _arrays.to_exact_shape(gradient, self.model.parameters.shape(name), name)
        _core.context_set_gradient(self._handle, name, array)

    def clear_gradients(self) -> None:
        _core.context_clear_gradients(self._handle)


class Loss:
    """Such as `Loss("mse")` or `Loss("cross_entropy", label_smoothing=0.1)`.

    Each method gives the loss of a context's batch, and leaves its gradient for `backward`.
    `output` names an output other than the first. `backward` takes the sum over the outputs of each
    one's loss times its `weight`, which the returned value does not include.
    """

    def __init__(
        self, spec: str, *, class_weights: ArrayLike | None = None, **options: object
    ) -> None:
        self._handle = _core.loss_create(add_options(spec, options))
        if class_weights is not None:
            _core.loss_set_class_weights(
                self._handle, _arrays.to_contiguous(class_weights, np.float32)
            )

    def labels(
        self, context: Context, indexes: ArrayLike, *, output: str | None = None, weight: float = 1
    ) -> float:
        """Against a class index for each row, or for each position of the output."""
        array = _arrays.to_integers(indexes, np.int32, "class indexes")
        expected = context._get_tensor_shape(output)[:-1]
        # The library checks the total count alone.
        if array.shape[:1] != expected[:1] or array.size != prod(expected):
            raise ShapeError(f"class indexes have the shape {expected}, not {array.shape}")
        return _core.loss_compute(self._handle, context._handle, output, array, weight)

    def targets(
        self, context: Context, targets: ArrayLike, *, output: str | None = None, weight: float = 1
    ) -> float:
        """Against a number, or a probability, for each value of the output."""
        array = context._to_output_array(targets, output, "targets")
        return _core.loss_compute(self._handle, context._handle, output, array, weight)


class Optimizer:
    """Such as `Optimizer(model, "sgd", lr=0.1, momentum=0.9)`.

    Its items are its numeric options, and the read-only "step" and "rate".
    """

    def __init__(self, model: ModelBase, spec: str = "adamw", **options: object) -> None:
        self.model = model
        self._handle = _core.optimizer_create(model._handle, add_options(spec, options))

    @classmethod
    def _from_handle(cls, model: ModelBase, handle: _core.Handle) -> Self:
        optimizer = cls.__new__(cls)
        optimizer.model, optimizer._handle = model, handle
        return optimizer

    def save(self, path: Path) -> None:
        """Writes the options, the step count and the moment estimates, but not the model."""
        _core.optimizer_save(self._handle, os.fsencode(path))

    @classmethod
    def load(cls, model: ModelBase, path: Path) -> Self:
        """Resumes a saved optimizer, for a model with parameters of the same names and shapes."""
        return cls._from_handle(model, _core.optimizer_load(model._handle, os.fsencode(path)))

    def to_bytes(self) -> bytes:
        """The bytes of the optimizer's file."""
        return _core.optimizer_save_memory(self._handle)

    @classmethod
    def from_bytes(cls, model: ModelBase, contents: Buffer) -> Self:
        return cls._from_handle(model, _core.optimizer_load_memory(model._handle, contents))

    def __reduce_ex__(
        self, protocol: SupportsIndex
    ) -> tuple[Callable[[ModelBase, Buffer], Self], tuple[ModelBase, Buffer]]:
        return self.from_bytes, (self.model, wrap_for_pickle(self.to_bytes(), protocol))

    def step(self, context: Context) -> None:
        """Updates the model by the context's gradients, and clears them."""
        _core.optimizer_step(self._handle, context._handle)

    def __getitem__(self, key: str) -> float:
        return _core.optimizer_get(self._handle, key)

    def __setitem__(self, key: str, value: float) -> None:
        _core.optimizer_set(self._handle, key, value)
