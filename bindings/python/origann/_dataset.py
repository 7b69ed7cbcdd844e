"""Rows of inputs, with labels or targets."""

import os
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from origann import _arrays, _core, _frames
from origann._arrays import Doubles, Path, Shape
from origann._errors import DataError, ShapeError
from origann._specs import get_enumerator

_TASKS = {"auto": 0, "classify": 1, "regress": 2, "positions": 3}


class Dataset:
    """The first axis of `inputs` counts the rows, and the others are the shape of a row.

    Inputs of uint8, float32 or float64 are borrowed, and must not change while they are in use.
    The other arguments are those of `set`.
    """

    # The borrowed inputs, while nothing else in the data set affects a prediction.
    _inputs: _arrays.Array | None = None

    def __init__(
        self,
        inputs: ArrayLike,
        labels: ArrayLike | None = None,
        **others: ArrayLike | None,
    ) -> None:
        array = _arrays.to_rows(_frames.require_unnamed(inputs), None)
        self._handle = _core.dataset_wrap(array)
        self._inputs = array
        if array.ndim > 2:
            _core.dataset_set_shape(self._handle, np.array(array.shape[1:], np.uintp))
        self.set(labels=labels, **others)

    @classmethod
    def _from_handle(cls, handle: _core.Handle) -> Self:
        data = cls.__new__(cls)
        data._handle = handle
        return data

    @classmethod
    def read(
        cls,
        inputs: Path,
        labels: Path | None = None,
        *,
        task: Literal["auto", "classify", "regress", "positions"] = "auto",
    ) -> Self:
        """Reads IDX, .npy or PNG files, or a directory with a subdirectory for each class."""
        labels_path = None if labels is None else os.fsencode(labels)
        task_number = get_enumerator("task", task, _TASKS)
        return cls._from_handle(_core.dataset_read(os.fsencode(inputs), labels_path, task_number))

    def set(
        self,
        *,
        labels: ArrayLike | None = None,
        indexes: ArrayLike | None = None,
        targets: ArrayLike | None = None,
        row_weights: ArrayLike | None = None,
        class_weights: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
    ) -> None:
        """Says what to learn, by one of the first three arguments. All are copied.

        labels         a class for each row, as numbers or text, matched to a model's by name
        indexes        a class index for each row, or for each position, where -1 leaves it out
        targets        numbers to predict, or probabilities
        row_weights    how much each row counts
        class_weights  how much each of `class_names` counts
        lengths        how many of each sequence's steps are not padding
        """
        handle = self._handle
        if sum(values is not None for values in (labels, indexes, targets)) > 1:
            raise TypeError("give one of labels, indexes and targets")
        if labels is not None:
            self._set_labels(_arrays.to_labels(labels))
        if indexes is not None:
            array = _arrays.to_integers(indexes, np.int32, "class indexes")
            per_row = array.ndim == 1
            (_core.dataset_set_labels if per_row else _core.dataset_set_position_labels)(
                handle, array
            )
        if targets is not None:
            _core.dataset_set_targets(handle, _arrays.to_rows(targets, None))
        if row_weights is not None:
            _core.dataset_set_row_weights(handle, _arrays.to_contiguous(row_weights, np.float32))
        if class_weights is not None:
            _core.dataset_set_class_weights(
                handle, _arrays.to_contiguous(class_weights, np.float32)
            )
        if lengths is not None:
            self._inputs = None
            _core.dataset_set_lengths(handle, _arrays.to_integers(lengths, np.uintp, "lengths"))

    def _set_labels(self, labels: _arrays.Array) -> None:
        if labels.ndim != 1:
            raise ShapeError(f"labels have one axis, not the shape {labels.shape}")
        if labels.dtype.kind in "buif":
            numbers = _arrays.to_contiguous(labels, np.float64)
            if labels.dtype.kind == "f" or np.all(np.abs(numbers) < 2**53):
                _core.dataset_set_label_numbers(self._handle, numbers)
                return
        names = labels.tolist()
        for row, name in enumerate(names):
            if not isinstance(name, str | int):
                raise DataError(f"the label of row {row} is {name!r}, not text or a whole number")
        _core.dataset_set_label_names(self._handle, tuple(map(str, names)))

    def __len__(self) -> int:
        return _core.dataset_rows(self._handle)

    def select(self, rows: ArrayLike) -> Self:
        """A copy of the listed rows."""
        rows = _arrays.to_array(rows)
        if rows.dtype == np.bool_:
            rows = np.arange(len(self))[rows]
        indices = _arrays.to_integers(rows, np.uintp, "rows")
        return self._from_handle(_core.dataset_select(self._handle, indices))

    def _slice_for_prediction(self, rows: range) -> Dataset:
        """Consecutive rows, with no copy where the inputs are borrowed."""
        if len(rows) == len(self):
            return self
        if self._inputs is None:
            return self.select(np.arange(rows.start, rows.stop))
        return Dataset(self._inputs[rows.start : rows.stop])

    @property
    def shape(self) -> Shape:
        """Of one row."""
        axes = range(_core.dataset_rank(self._handle))
        return tuple(_core.dataset_size(self._handle, axis) for axis in axes)

    @property
    def class_names(self) -> list[str]:
        indexes = range(_core.dataset_classes(self._handle))
        return [_core.dataset_class_name(self._handle, index) for index in indexes]

    def inputs(self) -> Doubles:
        """A copy, as `indexes` and `targets` give too."""
        values = np.zeros((len(self), *self.shape))
        _core.dataset_get_inputs(self._handle, values)
        return values

    def indexes(self) -> NDArray[np.int32]:
        """The index in `class_names` of each row's label, or of each position's."""
        positions = _core.dataset_positions(self._handle)
        values = np.zeros((len(self), positions) if positions > 1 else len(self), np.int32)
        _core.dataset_get_labels(self._handle, values)
        return values

    def targets(self) -> Doubles:
        values = np.zeros((len(self), _core.dataset_targets(self._handle)))
        _core.dataset_get_targets(self._handle, values)
        return values
