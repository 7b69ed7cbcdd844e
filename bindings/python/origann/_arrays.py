"""Arrays in the forms that the library takes. One that has its form already is not copied."""

import os
from decimal import Decimal
from math import prod
from numbers import Real
from typing import Any

import numpy as np
from narwhals import dependencies
from numpy import ma
from numpy.typing import ArrayLike, DTypeLike, NDArray

from origann import _frames
from origann._errors import DataError, ShapeError

type Array = NDArray[Any]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Shape = tuple[int, ...]
type Path = str | os.PathLike[str]

FLOAT32 = np.dtype(np.float32)
_TENSOR_TYPES = np.uint8, np.int32, np.int64, np.float32
# The scale of an input that was constant in training. It is ignored until it is trained on.
CONSTANT_FEATURE_SCALE = np.finfo(np.float64).max


def reject_masked(values: Any, name: str = "the array") -> None:
    """Converting a masked array would drop the mask and expose the values under it."""
    if isinstance(values, ma.MaskedArray) and (mask := ma.getmaskarray(values)).any():
        row = np.argwhere(np.atleast_1d(mask))[0, 0]
        hint = ", or pass a frame, which may have missing values" if name == "X" else ""
        raise DataError(f"{name} has masked values, first in row {row}; remove those rows{hint}")


def reject_nonfinite(values: Array, name: str) -> None:
    """Names the row, which scikit-learn's check does not."""
    if values.dtype.kind == "f" and not (is_finite := np.isfinite(values)).all():
        index = tuple(np.argwhere(~is_finite)[0])
        kind = "NaN" if np.isnan(values[index]) else "infinity"
        raise DataError(f"Input {name} contains {kind}, first in row {index[0]}")


def to_array(values: ArrayLike) -> Array:
    if type(values) is np.ndarray:
        return values
    reject_masked(values)
    return np.asarray(_frames.to_array_like(values))


def is_missing(value: Any) -> bool:
    if value is None or value is ma.masked:
        return True
    pandas = dependencies.get_pandas()
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return True
    return isinstance(value, Real | Decimal | np.datetime64) and bool(value != value)


def to_labels(values: ArrayLike) -> Array:
    """Rejects missing objects, and text among other types.

    In a list that holds text, NumPy would convert 1 to "1" and NaN to "nan".
    """
    labels = to_array(values)
    is_converted = labels.dtype.kind == "U" and isinstance(values, list | tuple)
    if not is_converted and labels.dtype.kind != "O":
        return labels
    objects = np.array(values if is_converted else labels, object).ravel()
    is_text = {issubclass(kind, str) for kind in set(map(type, objects))}
    for row, label in enumerate(objects if False in is_text else ()):
        if is_missing(label):
            raise DataError(f"the label of row {row} is missing: {label!r}")
        if True in is_text and not isinstance(label, str):
            raise DataError(f"the label of row {row} is {label!r}, but other labels are text")
    return labels


def _to_numbers(values: ArrayLike) -> Array:
    array = to_array(values)
    if array.dtype.kind not in "buifO":
        raise DataError(f"expected real numbers, not {array.dtype}")
    return array


def to_contiguous(values: ArrayLike, dtype: DTypeLike) -> Array:
    return np.require(_to_numbers(values), dtype, ["C", "A"])


def to_integers(values: ArrayLike, dtype: DTypeLike, name: str) -> Array:
    """Rejects values that the cast would round or wrap."""
    array = _to_numbers(values)
    with np.errstate(invalid="ignore"):
        converted = to_contiguous(array, dtype)
    if converted is not array and (changed := converted != array).any():
        raise DataError(f"{name} must be whole numbers in range, and one is {array[changed][0]}")
    return converted


def to_rows(values: ArrayLike, dtype: DTypeLike | None = FLOAT32) -> Array:
    """Contiguous rows, with any stride between them. With no `dtype`, no precision is lost."""
    array = _to_numbers(values)
    if array.ndim == 0:
        raise ShapeError("expected an array with a row for each example, not a single value")
    if dtype is None:
        small = np.can_cast(array.dtype, np.float32)
        dtype = np.uint8 if array.dtype in (np.uint8, np.bool_) else "f4" if small else "f8"
    first_row = array[:1]
    usable = (
        first_row.flags.c_contiguous
        and array.flags.aligned
        and array.strides[0] >= first_row.nbytes
    )
    return array if usable and array.dtype == dtype else to_contiguous(array, dtype)


def to_tensor(values: ArrayLike, name: str) -> Array:
    """Rows in an element type of the library that loses no precision."""
    array = _to_numbers(_frames.require_unnamed(values))
    if array.ndim == 0:
        raise ShapeError(f"{name} must have a row for each example, but is a single value")
    return to_contiguous(
        array, next((t for t in _TENSOR_TYPES if np.can_cast(array.dtype, t)), "f8")
    )


def check_shape(actual: Shape, expected: Shape, name: str) -> None:
    """The library counts a row's values alone, which would let channels-first images pass."""
    if actual == expected:
        return
    axes, expected_axes = ([size for size in shape if size != 1] for shape in (actual, expected))
    either_is_flat = min(len(axes), len(expected_axes)) <= 1
    if axes == expected_axes or (either_is_flat and prod(actual) == prod(expected)):
        return
    hint = ""
    if not axes:
        hint = "; the first axis counts the rows, so write x[None] for one row"
    elif prod(actual) == prod(expected):
        hint = "; channels come last"
    raise ShapeError(f"{name}: a row has the shape {actual}, but the model's is {expected}{hint}")


def to_exact_shape(values: ArrayLike, shape: Shape, name: str) -> Floats:
    array = to_contiguous(values, np.float32)
    if array.shape != shape:
        raise ShapeError(f"{name} has the shape {shape}, not {array.shape}")
    return array
