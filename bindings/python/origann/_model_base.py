"""A model's layers, parameters, scaling and class names: all that needs no data set or trainer."""

import json
import os
from collections.abc import Buffer, Callable, Iterator, Mapping
from functools import cached_property
from math import prod
from pickle import PickleBuffer
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from origann import _arrays, _core
from origann._arrays import Doubles, Floats, Path, Shape

TASKS = ("auto", "numbers", "class", "yes_no")  # in the order of nn_task
_INPUTS, _OUTPUTS = 1, 2
# Limits on one block of a prediction, between two checks for Ctrl-C.
_MIN_BLOCK_ROWS, _MAX_BLOCK_ROWS = 2**5, 2**16
_MAX_BLOCK_MULTIPLY_ADDS = 2**32
_MAX_BLOCK_INPUTS = 2**22


def wrap_for_pickle(contents: bytes, protocol: SupportsIndex) -> Buffer:
    """From protocol 5 on, a pickler may pass `contents` out of band, with no copy."""
    return PickleBuffer(contents) if int(protocol) >= 5 else contents


def _get_tensor_shapes(handle: _core.Handle, side: int) -> dict[str, Shape]:
    return {
        _core.model_tensor_name(handle, side, index): tuple(
            _core.model_tensor_size(handle, side, index, axis)
            for axis in range(_core.model_tensor_rank(handle, side, index))
        )
        for index in range(_core.model_tensor_count(handle, side))
    }


class Layer:
    """One of `Model.layers`. A block such as residual(...) is one layer."""

    def __init__(self, handle: _core.Handle, index: int) -> None:
        self._handle = handle
        self._index = index

    @property
    def spec(self) -> str:
        return _core.model_layer_spec(self._handle, self._index)

    @property
    def shape(self) -> Shape:
        """Of its output for one row."""
        axes = range(_core.model_layer_rank(self._handle, self._index))
        return tuple(_core.model_layer_size(self._handle, self._index, axis) for axis in axes)

    @property
    def weights(self) -> int:
        """The number of its trainable weights. `Model.parameters` has them."""
        return _core.model_layer_weights(self._handle, self._index)

    @property
    def frozen(self) -> bool:
        """Training leaves a frozen layer alone."""
        return bool(_core.model_is_frozen(self._handle, self._index))

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        _core.model_set_frozen(self._handle, self._index, bool(frozen))

    @property
    def rate_multiplier(self) -> float:
        """The factor on an optimizer's learning rate for its parameters. It is 1 at first."""
        return _core.model_rate_multiplier(self._handle, self._index)

    @rate_multiplier.setter
    def rate_multiplier(self, multiplier: float) -> None:
        _core.model_set_rate_multiplier(self._handle, self._index, multiplier)

    def __repr__(self) -> str:
        return f"<Layer {self._index}: {self.spec}>"


class Parameters(Mapping[str, Floats]):
    """A model's parameters, with PyTorch's names and layouts. They act on scaled values.

    Reading gives a read-only copy, so a change takes an assignment.
    """

    def __init__(self, handle: _core.Handle) -> None:
        self._handle = handle

    def __len__(self) -> int:
        return _core.model_parameters(self._handle)

    def __iter__(self) -> Iterator[str]:
        return (_core.model_parameter_name(self._handle, index) for index in range(len(self)))

    def shape(self, name: str) -> Shape:
        if not _core.model_parameter_values(self._handle, name):
            raise KeyError(name)
        axes = range(_core.model_parameter_rank(self._handle, name))
        return tuple(_core.model_parameter_size(self._handle, name, axis) for axis in axes)

    def __getitem__(self, name: str) -> Floats:
        values = np.empty(self.shape(name), np.float32)
        _core.model_get_parameter(self._handle, name, values)
        values.flags.writeable = False
        return values

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        array = _arrays.to_exact_shape(values, self.shape(name), name)
        _core.model_set_parameter(self._handle, name, array)


def _broadcast_pair(pair: tuple[ArrayLike, ArrayLike], shape: Shape) -> tuple[Doubles, Doubles]:
    first, second = (np.broadcast_to(_arrays.to_array(values), shape) for values in pair)
    return _arrays.to_contiguous(first, np.float64), _arrays.to_contiguous(second, np.float64)


class ModelBase:
    """The base class of `Model`, on which contexts, encoders and exporters depend."""

    def __init__(self, spec: str, seed: int = 0) -> None:
        self._attach_handle(_core.model_create(spec, seed))

    def _attach_handle(self, handle: _core.Handle) -> None:
        self._handle = handle
        self._layers = tuple(Layer(handle, index) for index in range(_core.model_layers(handle)))
        self._input_shapes = _get_tensor_shapes(handle, _INPUTS)
        self._output_shapes = _get_tensor_shapes(handle, _OUTPUTS)
        self._single_input_shape = (1, *next(iter(self._input_shapes.values())))
        self._single_output_shape = (1, *next(iter(self._output_shapes.values())))

    @cached_property
    def _multiply_adds(self) -> int:
        """Of one row's forward pass."""
        return max(1, int(self.describe()["multiply_adds"]))

    @cached_property
    def _prediction_block_size(self) -> int:
        """A power of two. It depends on the shapes alone, because a row's rounding depends on its
        index in the batch."""
        limit = min(
            _MAX_BLOCK_MULTIPLY_ADDS // self._multiply_adds,
            _MAX_BLOCK_INPUTS // prod(self.input_shape),
        )
        return 1 << (min(max(limit, _MIN_BLOCK_ROWS), _MAX_BLOCK_ROWS).bit_length() - 1)

    @classmethod
    def _from_handle(cls, handle: _core.Handle) -> Self:
        model = cls.__new__(cls)
        model._attach_handle(handle)
        return model

    def __repr__(self) -> str:
        return f"Model({self.spec!r})"

    def copy(self) -> Self:
        return self._from_handle(_core.model_clone(self._handle))

    __copy__ = copy

    def take(self, layers: int, head: str | None = None, seed: int = 0) -> Self:
        """A model of the first `layers` layers, with their weights, and then a fresh `head`."""
        return self._from_handle(_core.model_take(self._handle, layers, head, seed))

    def blend_parameters(self, source: ModelBase, fraction: float) -> None:
        """Moves every parameter a `fraction` of the way to that of `source`, as for a target
        network. The two models need the same parameters and the same scaling."""
        _core.model_blend_parameters(self._handle, source._handle, fraction)

    # Files

    def save(self, path: Path) -> None:
        _core.model_save(self._handle, os.fsencode(path))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls._from_handle(_core.model_load(os.fsencode(path)))

    @staticmethod
    def describe_file(path: Path) -> dict[str, Any]:
        """As `describe`, for a model file whose weights are not loaded."""
        return dict(json.loads(_core.model_describe_file(os.fsencode(path))[:-1]))

    def to_bytes(self) -> bytes:
        """The bytes of the model's file."""
        return _core.model_save_memory(self._handle)

    @classmethod
    def from_bytes(cls, contents: Buffer) -> Self:
        return cls._from_handle(_core.model_load_memory(contents))

    def __reduce_ex__(
        self, protocol: SupportsIndex
    ) -> tuple[Callable[[Buffer], Self], tuple[Buffer]]:
        return self.from_bytes, (wrap_for_pickle(self.to_bytes(), protocol),)

    # Parts

    def describe(self) -> dict[str, Any]:
        """The model's "inputs", "outputs", "layers", "nodes" and "parameters", as JSON values."""
        return dict(json.loads(_core.model_describe(self._handle)[:-1]))

    @property
    def spec(self) -> str:
        """With every option spelled out."""
        return _core.model_spec(self._handle)

    @property
    def task(self) -> str:
        """What it predicts: "class" after softmax, "yes_no" after sigmoid, or else "numbers"."""
        return TASKS[_core.model_task(self._handle)]

    @property
    def layers(self) -> tuple[Layer, ...]:
        """Those after `input`."""
        return self._layers

    @property
    def parameters(self) -> Parameters:
        return Parameters(self._handle)

    @property
    def input_shapes(self) -> dict[str, Shape]:
        """The name of each input, with the shape of one row. Likewise `output_shapes`."""
        return dict(self._input_shapes)

    @property
    def output_shapes(self) -> dict[str, Shape]:
        return dict(self._output_shapes)

    @property
    def input_shape(self) -> Shape:
        """Of one row of the first input, as `output_shape` is of the first output."""
        return self._single_input_shape[1:]

    @property
    def output_shape(self) -> Shape:
        return self._single_output_shape[1:]

    @property
    def class_names(self) -> list[str]:
        indexes = range(_core.model_classes(self._handle))
        return [_core.model_class_name(self._handle, index) for index in indexes]

    @class_names.setter
    def class_names(self, names: list[str]) -> None:
        _core.model_set_class_names(self._handle, tuple(names))

    @property
    def threshold(self) -> float:
        """The probability from which a yes/no output is a yes, or class 1 of two is chosen."""
        return _core.model_threshold(self._handle)

    @threshold.setter
    def threshold(self, threshold: float) -> None:
        _core.model_set_threshold(self._handle, threshold)

    @property
    def multilabel(self) -> bool:
        """Whether it predicts several yes/no labels for each row, and not one class of many."""
        return bool(_core.model_is_multilabel(self._handle))

    @multilabel.setter
    def multilabel(self, multilabel: bool) -> None:
        _core.model_set_multilabel(self._handle, int(multilabel))

    @property
    def encoding(self) -> str | None:
        """How a table or a text becomes the inputs, if the model was trained on one."""
        return _core.model_encoding(self._handle)

    def _get_scaling(self, side: int, shape: Shape) -> tuple[Doubles, Doubles]:
        means, scales = np.empty(shape), np.empty(shape)
        _core.model_get_scaling(self._handle, side, means, scales)
        return means, scales

    def _set_scaling(self, side: int, shape: Shape, scaling: tuple[ArrayLike, ArrayLike]) -> None:
        _core.model_set_scaling(self._handle, side, *_broadcast_pair(scaling, shape))

    @property
    def input_scaling(self) -> tuple[Doubles, Doubles]:
        """Means and scales. Layers see (input - mean) / scale, or 0 for a scale of 0.

        An input that was constant in training may have the largest float as its scale.
        """
        return self._get_scaling(_INPUTS, self.input_shape)

    @input_scaling.setter
    def input_scaling(self, scaling: tuple[ArrayLike, ArrayLike]) -> None:
        self._set_scaling(_INPUTS, self.input_shape, scaling)

    @property
    def output_scaling(self) -> tuple[Doubles, Doubles]:
        """Means and scales. The caller sees mean + scale * output."""
        return self._get_scaling(_OUTPUTS, self.output_shape[-1:])

    @output_scaling.setter
    def output_scaling(self, scaling: tuple[ArrayLike, ArrayLike]) -> None:
        self._set_scaling(_OUTPUTS, self.output_shape[-1:], scaling)

    @property
    def input_bounds(self) -> tuple[Doubles, Doubles]:
        """Lower and upper bounds, to which inputs are clipped before scaling.

        They are infinite except for the inputs that had outliers in training.
        """
        lows, highs = np.empty(self.input_shape), np.empty(self.input_shape)
        _core.model_get_input_bounds(self._handle, lows, highs)
        return lows, highs

    @input_bounds.setter
    def input_bounds(self, bounds: tuple[ArrayLike, ArrayLike]) -> None:
        _core.model_set_input_bounds(self._handle, *_broadcast_pair(bounds, self.input_shape))
