"""Converts a column of any supported container to the typed arrays that a table takes."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, Self

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies
from numpy import ma

from origann import _core, _frames
from origann._arrays import Array, is_missing
from origann._errors import DataError, ShapeError
from origann._fork import FORK_LOCK

# The values of nn_time_unit.
_TIME_UNITS = {"D": 1, "s": 2, "ms": 3, "us": 4, "ns": 5}
_EPOCH = datetime.datetime(1970, 1, 1)


@dataclass(frozen=True)
class TypedColumn:
    """`values` has a numeric, boolean, datetime64 or timedelta64 type.

    For text it holds indices into `dictionary`, or else Arrow's offsets into `utf8`.
    """

    values: Array
    missing: Array  # one bool for each row
    dictionary: tuple[str, ...] | None = None
    utf8: bytes | Array | None = None
    is_categorical: bool = False

    def __len__(self) -> int:
        return len(self.missing)

    @property
    def is_complete_numeric(self) -> bool:
        is_numeric = self.dictionary is None and self.utf8 is None
        return is_numeric and self.values.dtype.kind in "iuf" and not self.missing.any()

    def take(self, indices: Array) -> Self:
        """The rows at `indices`, where -1 gives a missing value. Not for a column with `utf8`."""
        values = np.append(self.values, np.zeros(1, self.values.dtype))
        return replace(self, values=values[indices], missing=np.append(self.missing, True)[indices])

    def add_to_table(self, table: _core.Handle, name: str) -> None:
        values, missing = self.values, np.ascontiguousarray(self.missing).view(np.uint8)
        match values.dtype.kind:
            case _ if self.dictionary is not None:
                codes = np.where(self.missing, -1, values).astype(np.int32)
                _core.table_add_categories(table, name, codes, self.dictionary)
            case _ if self.utf8 is not None:
                _core.table_add_strings(table, name, self.utf8, _pack(values, "i8"), missing)
            case "f":
                numbers = np.where(self.missing, np.nan, values) if missing.any() else values
                _core.table_add_numbers(table, name, _pack(numbers, "f8"))
            case "i":
                _core.table_add_integers(table, name, _pack(values, "i8"), missing)
            case "u":
                _core.table_add_unsigned_integers(table, name, _pack(values, "u8"), missing)
            case "b":
                _core.table_add_booleans(table, name, _pack(values, "u1"), missing)
            case kind:
                unit, _ = np.datetime_data(values.dtype)
                is_timestamp = kind == "M"
                if unit not in _TIME_UNITS:
                    unit = "ns" if unit in ("ps", "fs", "as") else "s"
                ticks = _pack(values.astype(f"{kind}8[{unit}]").view(np.int64), "i8")
                add = _core.table_add_timestamps if is_timestamp else _core.table_add_durations
                add(table, name, ticks, _TIME_UNITS[unit], missing)


def _pack(values: Array, dtype: Literal["f8", "i8", "u8", "u1"]) -> Array:
    return np.require(values, dtype, ["C", "A"])


def _to_timestamp(value: Any) -> np.datetime64:
    """In UTC. A time of day lies on the first day of the epoch, and a period at its start."""
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(_EPOCH, value)
    value = getattr(value, "start_time", value)
    if isinstance(value, datetime.datetime) and value.tzinfo:
        offset = value.utcoffset() or datetime.timedelta()
        return np.datetime64(value.replace(tzinfo=None), "us") - np.timedelta64(offset)
    return np.datetime64(value, "us")


def _is_integer(value: Integral | Decimal) -> bool:
    return not isinstance(value, Decimal) or value.as_tuple().exponent == 0


def _to_typed_array(values: list[Any]) -> Array | None:
    """None if the objects, of which none is missing, have no common type but text."""
    types = set(map(type, values))

    def are_all(*bases: Any) -> bool:
        return all(issubclass(kind, bases) for kind in types)

    pandas = dependencies.get_pandas()
    periods = (pandas.Period,) if pandas else ()
    if not types:
        return None
    if are_all(bool, np.bool_):
        return np.array(values, bool)
    if are_all(datetime.timedelta, np.timedelta64):
        return np.array([np.timedelta64(value).astype("m8[us]") for value in values])
    if are_all(datetime.date, np.datetime64, *periods) or are_all(datetime.time):
        return np.array(list(map(_to_timestamp, values)))
    if np.timedelta64 in types:  # which NumPy derives from its integers
        return None
    if are_all(Integral, Decimal) and all(map(_is_integer, values)):
        integers = list(map(int, values))
        for limits in (np.iinfo(np.int64), np.iinfo(np.uint64)):
            if limits.min <= min(integers) and max(integers) <= limits.max:
                return np.array(integers, limits.dtype)
        return None  # text keeps every digit
    return np.array(values, np.float64) if are_all(Real, Decimal) else None


def _to_text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _convert_objects(values: Sequence[Any]) -> TypedColumn:
    """Inspects each distinct object once."""
    try:
        distinct = dict.fromkeys(values)
    except TypeError:  # an unhashable object, such as a list
        return _convert_objects([None if is_missing(value) else str(value) for value in values])
    present = [value for value in distinct if type(value) is str or not is_missing(value)]
    indices = dict.fromkeys(distinct, -1) | dict(zip(present, range(len(present)), strict=True))
    none_missing = np.zeros(len(present), bool)
    if (typed := _to_typed_array(present)) is not None:
        column = TypedColumn(typed, none_missing)
    else:
        column = TypedColumn(np.arange(len(present)), none_missing, tuple(map(_to_text, present)))
    return column.take(np.fromiter(map(indices.__getitem__, values), np.intp, len(values)))


def _convert_array(array: Array, name: str) -> TypedColumn:
    if array.ndim != 1:
        raise ShapeError(f"column {name!r} has the shape {array.shape}, but must have one axis")
    kind = array.dtype.kind
    if kind == "c":
        raise DataError(f"column {name!r} holds complex numbers")
    if kind not in "biufMm":
        return _convert_objects(array.tolist())
    values = np.asarray(array)
    missing = ma.getmaskarray(array)
    return TypedColumn(values, missing | np.isnan(values) if kind in "fMm" else missing)


def _convert_strings(series: nw.Series[Any]) -> TypedColumn:
    """narwhals has no access to a column's bytes, so this uses each library's own."""
    missing, native = series.is_null().to_numpy(), series.to_native()
    if series.implementation.is_polars():
        strings = native.cast(str).fill_null("")
        offsets = np.cumulative_sum(
            strings.str.len_bytes().to_numpy(), dtype="i8", include_initial=True
        )
        return TypedColumn(offsets, missing, utf8=strings.str.join("").cast(bytes).item())
    if series.implementation.is_pyarrow():
        strings = native.cast("large_string").combine_chunks()
        _, offset_buffer, utf8 = strings.buffers()
        offsets = np.frombuffer(offset_buffer, np.int64)[strings.offset :][: len(strings) + 1]
        return TypedColumn(offsets, missing, utf8=np.frombuffer(utf8 or b"", np.uint8))
    return _convert_objects(series.to_list())


def _convert_series(series: nw.Series[Any], name: str) -> TypedColumn:
    dtype, native = series.dtype, series.to_native()
    is_arrow = series.implementation.is_pyarrow()
    if dtype in (nw.Categorical, nw.Enum):
        if is_arrow:
            column = convert_column(native.cast(native.type.value_type), name)
        else:
            column = _convert_strings(series)
        return replace(column, is_categorical=True)
    if dtype == nw.String:
        return _convert_strings(series)
    if dtype == nw.Time:
        times = nw.from_native(native.cast("time64[ns]"), series_only=True) if is_arrow else series
        nanoseconds = _convert_series(times.cast(nw.Int64), name)
        return replace(nanoseconds, values=nanoseconds.values.view("M8[ns]"))
    if dtype == nw.Boolean or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)):
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return TypedColumn(filled.to_numpy(), series.is_null().to_numpy())
    # A decimal type with no fraction may hold identifiers, which need every digit.
    if dtype.is_float() or (isinstance(dtype, nw.Decimal) and dtype.scale):
        return _convert_array(series.cast(nw.Float64).to_numpy(), name)
    if dtype in (nw.Datetime, nw.Date, nw.Duration):
        return _convert_array(series.to_numpy(), name)
    return _convert_objects(series.to_list())


def _convert_pandas(series: Any, name: str) -> TypedColumn:
    """pandas has types that narwhals lacks or reports as strings, such as periods and objects."""
    pandas, dtype = dependencies.get_pandas(), series.dtype
    if isinstance(dtype, np.dtype):
        return _convert_array(series.to_numpy(), name)
    if isinstance(series.array, pandas.arrays.ArrowExtensionArray):
        return convert_column(dependencies.get_pyarrow().array(series), name)
    if isinstance(dtype, pandas.PeriodDtype):
        return _convert_array(series.dt.start_time.to_numpy(), name)
    if isinstance(dtype, pandas.CategoricalDtype):
        column = _convert_objects(dtype.categories.tolist()).take(series.array.codes)
        return replace(column, is_categorical=True)
    if isinstance(dtype, pandas.SparseDtype):
        return _convert_array(np.asarray(series), name)
    if dtype.kind in "biufM":
        return _convert_series(nw.from_native(series, series_only=True), name)
    return _convert_objects(series.tolist())


def convert_column(values: Any, name: str) -> TypedColumn:
    """Takes a series, an array or a sequence. None, NaN, NA, NaT and masked values are missing."""
    if isinstance(values, TypedColumn):
        return values
    if isinstance(values, np.ndarray):
        return _convert_array(values, name)
    with FORK_LOCK:
        pandas = dependencies.get_pandas()
        if pandas and isinstance(values, pandas.Index | pandas.api.extensions.ExtensionArray):
            values = pandas.Series(values)
        if _frames.is_pandas(values, "Series"):
            return _convert_pandas(values, name)
        if (series := _frames.to_series(values)) is not None:
            return _convert_series(series, name)
    return _convert_array(np.array(values, object), name)
