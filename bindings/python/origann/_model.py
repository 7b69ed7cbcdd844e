"""Models and their training runs. Each of the two classes creates instances of the other."""

import os
from collections.abc import Callable, Mapping
from math import prod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from origann import _arrays, _core, _frames, _pytorch
from origann._arrays import FLOAT32, Array, Path
from origann._context import Context, Tensors, convert_tensors
from origann._dataset import Dataset
from origann._diagnostics import collect_diagnostics, emit_warnings, warn_of_slow_build
from origann._errors import DataError
from origann._metrics import Metrics
from origann._model_base import TASKS, ModelBase
from origann._progress import ProgressBar
from origann._specs import get_enumerator, join_options
from origann._table import Columns, Encoder, Table

if TYPE_CHECKING:
    import onnx

type Inputs = ArrayLike | Dataset | Table | Columns
# Gets the trainer and "steps" or "epoch". A true result cancels the run.
type Callback = Callable[[Trainer, str], object]

_EVENTS = {1: "steps", 2: "epoch"}
_STOP_REASONS = (None, "epochs", "early", "cancelled", "failed", "converged", "stalled")
# So few rows run one by one, which gives each the bits that it gets alone, whereas a row's rounding
# in BLAS depends on its index in the batch.
_MAX_UNBATCHED_ROWS = 32
# A larger single row repays making a context, whose threads then share the row.
_MAX_DIRECT_MULTIPLY_ADDS = 2**26
# Python does not cache look-ups in NumPy's module, and they show in the time of a single row.
_ndarray, _empty = np.ndarray, np.empty


def _get_task_number(task: str) -> int:
    return get_enumerator("task", task, {name: number for number, name in enumerate(TASKS)})


class Model(ModelBase):
    """Fresh layers from a spec such as "input(784) dense(128) relu dense(10) softmax".

    Arrays have a row for each example, and their channels last. Threads may share a model.
    """

    _cached_encoder: tuple[str | None, Encoder] | None = None

    @classmethod
    def for_data(cls, data: Dataset, spec: str | None = None, seed: int = 0) -> Self:
        """Sized for the data: `input` and the last `dense` need no size. With no spec, the library
        picks the layers."""
        return cls._from_handle(_core.model_create_for(data._handle, spec, seed))

    @classmethod
    def from_state_dict(cls, state: Path | Mapping[str, Any], spec: str) -> Self:
        """Imports the state dict of PyTorch's matching Sequential, or a safetensors file of it."""
        if isinstance(state, Mapping):
            return cls._from_handle(
                _core.model_import_memory(_pytorch.serialize_state_dict(state), spec)
            )
        return cls._from_handle(_core.model_import(os.fsencode(state), spec))

    def match_head(self, data: Dataset, task: str = "auto") -> bool:
        """Whether the outputs suit `data`: every class of its labels, or one for each target.

        For targets, `task` may say that they are "numbers" or "yes_no".
        """
        return bool(_core.model_match_head(self._handle, data._handle, _get_task_number(task)))

    def replace_head(self, data: Dataset, task: str = "auto", seed: int = 0) -> Self:
        """A new model for fine-tuning: the layers before the last `dense`, and a head for `data`.

        `task` is one that `Model.task` gives, or "auto" to follow the data and this model.
        """
        handle = _core.model_replace_head(self._handle, data._handle, _get_task_number(task), seed)
        return self._from_handle(handle)

    def state_dict(self, *, encoded_inputs: bool = False) -> dict[str, Array]:
        """Parameters for PyTorch's matching Sequential, with the scaling folded into them.

        Where that cannot be done it raises `ExportError`, as it does for a model of a table or of
        text unless you will supply `encoded_inputs`.
        """
        return _pytorch.export_state_dict(self.copy(), encoded_inputs)

    def to_onnx(self, path: Path | None = None, *, encoded_inputs: bool = False) -> onnx.ModelProto:
        """An ONNX model, scaling included, which is also written to `path` if that is given.

        What cannot be exported raises `ExportError`. `encoded_inputs` is as for `state_dict`.
        """
        from origann import _onnx

        return _onnx.export(self.copy(), path, encoded_inputs)

    # Prediction and training

    def _get_encoder(self) -> Encoder:
        encoding, cached = self.encoding, self._cached_encoder
        if not cached or cached[0] != encoding:
            cached = self._cached_encoder = encoding, Encoder.from_model(self)
        return cached[1]

    def _to_dataset(self, inputs: Any, targets: bool) -> Dataset:
        if isinstance(inputs, Dataset):
            return inputs
        if not isinstance(inputs, Table) and not self.encoding:
            return Dataset(inputs)
        frame = _frames.to_frame(inputs)
        if not (frame or isinstance(inputs, Table) or hasattr(inputs, "items")):
            raise DataError(
                "the model was trained on a table or on text, so it takes a table with named "
                "columns, or a Dataset from its Encoder or Vocabulary"
            )
        return self._get_encoder().encode(frame.native if frame else inputs, targets=targets)

    def predict(
        self, inputs: Inputs, *, lengths: ArrayLike | None = None, threads: int = 0
    ) -> Array:
        """Probabilities, or numbers in the targets' units, with a row for each of `inputs`.

        A model that was trained on a table takes a table. The result is float32 for a float32
        array, and float64 otherwise.
        """
        if (
            type(inputs) is _ndarray
            and inputs.dtype is FLOAT32
            and inputs.shape == self._single_input_shape
            and lengths is None
            and self._multiply_adds <= _MAX_DIRECT_MULTIPLY_ADDS
        ):
            outputs = _empty(self._single_output_shape, FLOAT32)
            try:
                if _core.predict_unencoded(self._handle, inputs, outputs):
                    return outputs
            except BufferError:
                pass
        return self._predict_rows(inputs, lengths, threads)

    def _predict_rows(self, inputs: Inputs, lengths: ArrayLike | None, threads: int) -> Array:
        data = self._set_fields(self._to_dataset(inputs, False), inputs, lengths=lengths)
        context = Context(self, max_batch=self._choose_batch_size(len(data)), threads=threads)
        outputs = context.predict(data)
        is_float32 = isinstance(inputs, np.ndarray) and inputs.dtype == FLOAT32
        return outputs.astype(np.float32) if is_float32 else outputs

    def _choose_batch_size(self, row_count: int) -> int:
        is_batched = row_count > _MAX_UNBATCHED_ROWS
        return _core.model_choose_batch_size(self._handle, row_count) if is_batched else 1

    def predict_tensors(
        self, inputs: Tensors, *, lengths: Tensors | None = None, threads: int = 0
    ) -> dict[str, Array]:
        """A float32 array for each of `output_shapes`, from an array for each of `input_shapes`.

        A sequence may have fewer steps than the model's. `lengths` has entries for padded ones.
        """
        arrays, length_arrays = convert_tensors(self, inputs, lengths)
        batch_size = self._choose_batch_size(max(map(len, arrays.values())))
        context = Context(self, max_batch=batch_size, threads=threads)
        return context._predict_tensors(arrays, length_arrays, batch_size)

    def decide(self, probabilities: ArrayLike) -> NDArray[np.intp]:
        """The index of the class that each row, or each position, of a prediction stands for."""
        array = _arrays.to_contiguous(probabilities, np.float32)
        indexes = np.empty(array.shape[:-1], np.uintp)
        _core.model_decide(self._handle, array.reshape(-1, array.shape[-1]), indexes.reshape(-1))
        return indexes.astype(np.intp)

    @staticmethod
    def _set_fields(data: Dataset, inputs: Inputs, **fields: ArrayLike | None) -> Dataset:
        if data is inputs and any(field is not None for field in fields.values()):
            raise TypeError("a Dataset brings its own targets, weights and lengths")
        data.set(**fields)
        return data

    def _choose_target_field(self, targets: Array) -> str:
        """The argument of `Dataset.set` that takes `targets`."""
        if self.task == "numbers":
            return "targets"
        if targets.ndim == 1:
            may_be_probabilities = targets.dtype.kind == "f" and self.output_shape == (1,)
            return "targets" if may_be_probabilities and np.any(targets % 1) else "labels"
        one_for_each_output = prod(targets.shape[1:]) == prod(self.output_shape)
        return "targets" if one_for_each_output else "indexes"

    def _to_target_array(self, targets: ArrayLike, has_table: bool) -> Array:
        """A frame's columns match by name where the encoding names several targets."""
        frame = _frames.to_frame(targets)
        array = _arrays.to_labels(frame.native if frame else targets)
        if frame and len(frame.names) == 1:
            return array[:, 0]
        names = self._get_encoder()._get_target_names() if frame and has_table else None
        if frame and frame.has_names and names:
            return array[:, frame.find_columns(names, "answers")]
        return array

    def _to_labeled_dataset(
        self,
        inputs: Inputs,
        targets: ArrayLike | None,
        **fields: ArrayLike | None,
    ) -> Dataset:
        data = self._to_dataset(inputs, targets is None)
        if targets is not None:
            array = self._to_target_array(targets, data is not inputs and bool(self.encoding))
            field = self._choose_target_field(array)
            if field == "targets":
                _arrays.check_shape(array.shape[1:], self.output_shape, field)
            fields[field] = array
        return self._set_fields(data, inputs, **fields)

    def fit(
        self,
        inputs: Inputs,
        answers: ArrayLike | None = None,
        *,
        row_weights: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        validation: Dataset | float | None = None,
        callback: Callback | None = None,
        progress: bool = False,
        **options: object,
    ) -> Trainer:
        """Trains on from the present weights, and gives the finished `Trainer`.

        `answers` are labels or targets, as suits the model. A data set or a table has its own.
        """
        data = self._to_labeled_dataset(inputs, answers, row_weights=row_weights, lengths=lengths)
        return Trainer(self, data, validation, **options).run(callback, progress=progress)

    def evaluate(
        self,
        inputs: Inputs,
        answers: ArrayLike | None = None,
        *,
        row_weights: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        **options: object,
    ) -> Metrics:
        """Takes its data as `fit` does. The options are such as `loss="mae"`."""
        data = self._to_labeled_dataset(inputs, answers, row_weights=row_weights, lengths=lengths)
        _arrays.check_shape(data.shape, self.input_shape, "inputs")
        # A signal handler that used this model would wait for the lock of the interrupted call.
        model = self.copy()
        handle = _core.evaluate(model._handle, data._handle, join_options({"threads": 0} | options))
        return Metrics(handle, _core.model_classes(self._handle))


def _make_trainer_arguments(
    data: Dataset, validation: Dataset | float | None, options: dict[str, object]
) -> tuple[_core.Handle, _core.Handle | None, str]:
    if isinstance(validation, Dataset):
        return data._handle, validation._handle, join_options({"threads": 0} | options)
    return data._handle, None, join_options({"threads": 0, "validation": validation} | options)


class Trainer:
    """Trains `model` on from its present weights.

    `validation` is a data set, or the fraction of rows to hold out. The options are those of `fit`
    in the reference. Its items are metrics such as "epoch" and "validation_loss", and the
    optimizer's numeric options, which can be set too. Clipped outliers raise a `DataWarning`.
    """

    def __init__(
        self,
        model: Model,
        data: Dataset,
        validation: Dataset | float | None = None,
        **options: object,
    ) -> None:
        for rows in (data, validation):
            if isinstance(rows, Dataset):
                _arrays.check_shape(rows.shape, model.input_shape, "inputs")
        self.model = model
        self._handle = _core.trainer_create(
            model._handle, *_make_trainer_arguments(data, validation, options)
        )
        warn_of_slow_build()
        emit_warnings(collect_diagnostics(_core.trainer_get_diagnostics, self._handle))

    @classmethod
    def load(
        cls, path: Path, data: Dataset, validation: Dataset | float | None = None, **options: object
    ) -> Self:
        """Goes on from a checkpoint, with its model, bit for bit. The data must be the same."""
        arguments = _make_trainer_arguments(data, validation, options)
        return cls._from_handle(_core.trainer_load(os.fsencode(path), *arguments))

    @classmethod
    def create_holdout(cls, model: Model, data: Dataset, **options: object) -> Self:
        """Trains a copy of `model` without a random fifth of the rows, which `evaluate` scores.

        That estimates how `model` will do once it is trained on all of `data` with `options`.
        """
        _arrays.check_shape(data.shape, model.input_shape, "inputs")
        text = join_options({"threads": 0} | options)
        return cls._from_handle(_core.trainer_create_holdout(text, model._handle, data._handle))

    @classmethod
    def _from_handle(cls, handle: _core.Handle) -> Self:
        trainer = cls.__new__(cls)
        trainer._handle = handle
        trainer.model = Model._from_handle(_core.trainer_share_model(handle))
        return trainer

    def run(self, callback: Callback | None = None, *, progress: bool = False) -> Self:
        """Trains until the last epoch, an early stop or a cancel.

        Ctrl-C, or an exception in the callback, cancels the run and is then raised. Running again
        goes on from there.
        """
        bar = ProgressBar(self.__getitem__) if progress else None

        def handle_event(event: int) -> object:
            if bar:
                bar.update()
            return callback and event in _EVENTS and callback(self, _EVENTS[event])

        try:
            _core.trainer_run(self._handle, handle_event if callback or bar else None)
        finally:
            if bar:
                bar.draw("\n")
        return self

    def evaluate(self, **options: object) -> Metrics:
        """The model's metrics on the validation set or the held-out rows."""
        handle = _core.trainer_evaluate(self._handle, join_options({"threads": 0} | options))
        return Metrics(handle, _core.model_classes(self.model._handle))

    def save(self, path: Path) -> None:
        """Writes a checkpoint, between runs or from the callback."""
        _core.trainer_save(self._handle, os.fsencode(path))

    def __getitem__(self, key: str) -> float:
        return _core.trainer_get(self._handle, key)

    def __setitem__(self, key: str, value: float) -> None:
        _core.trainer_set(self._handle, key, value)

    @property
    def stop_reason(self) -> str | None:
        """Why the run ended: epochs, early, cancelled, failed, converged or stalled."""
        return _STOP_REASONS[_core.trainer_stop_reason(self._handle)]

    @property
    def options(self) -> str:
        """The options in force, every one spelled out."""
        return _core.trainer_options(self._handle)

    def held_out(self) -> NDArray[np.intp]:
        """The indices of the rows that a `validation` fraction held out."""
        rows = np.zeros(_core.trainer_get_held_out(self._handle, None), np.uintp)
        _core.trainer_get_held_out(self._handle, rows)
        return rows.astype(np.intp)
