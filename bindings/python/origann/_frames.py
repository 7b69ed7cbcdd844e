"""Data frames and series of pandas, polars, Arrow and the other libraries that narwhals knows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies

from origann._errors import DataError
from origann._fork import FORK_LOCK

# These skip narwhals, whose checks would show in the time of a single row.
_PLAIN_TYPES = (np.ndarray, list, tuple, dict)


def is_pandas(values: object, class_name: str) -> bool:
    """Imports nothing: with pandas not loaded, no object is of its types."""
    pandas = dependencies.get_pandas()
    return pandas is not None and isinstance(values, getattr(pandas, class_name))


@dataclass(frozen=True)
class Frame:
    """An eager frame in its own library's type. Only pandas has names that are not `str`."""

    native: Any
    names: list[Hashable]

    @property
    def has_names(self) -> bool:
        """pandas labels the columns of an array 0, 1, 2 and so on."""
        return self.names != list(range(len(self.names)))

    def get_columns(self) -> list[tuple[str, Any]]:
        """The name and the native series of each column."""
        if is_pandas(self.native, "DataFrame"):
            return [(str(name), series) for name, series in self.native.items()]
        with FORK_LOCK:
            frame = nw.from_native(self.native, eager_only=True)
            return [(series.name, series.to_native()) for series in frame.iter_columns()]

    def find_columns(self, names: Sequence[str], argument: str) -> list[int]:
        """The index of each of `names`, which must be exactly this frame's, in any order."""
        own_names = list(map(str, self.names))
        if own_names == list(names):
            return list(range(len(names)))
        indices = {name: index for index, name in enumerate(own_names)}
        if not len(indices) == len(own_names) == len(names) or indices.keys() != set(names):
            raise DataError(
                f"the columns of {argument} must have the names seen in training, once each; "
                f"missing: {sorted(set(names) - indices.keys())[:10]}, "
                f"unexpected: {sorted(indices.keys() - set(names))[:10]}"
            )
        return [indices[name] for name in names]


def _wrap(values: Any) -> Any:
    """A narwhals DataFrame or Series, or `values` itself if it is neither."""
    with FORK_LOCK:
        # narwhals takes Arrow's chunked containers only.
        if pyarrow := dependencies.get_pyarrow():
            if isinstance(values, pyarrow.Array):
                values = pyarrow.chunked_array([values])
            elif isinstance(values, pyarrow.RecordBatch | pyarrow.RecordBatchReader):
                values = pyarrow.table(values)
        wrapped = nw.from_native(values, allow_series=True, pass_through=True)
        return wrapped.collect() if isinstance(wrapped, nw.LazyFrame) else wrapped


def to_frame(values: Any) -> Frame | None:
    """Collects a lazy frame. The result is None if `values` is no frame."""
    if isinstance(values, _PLAIN_TYPES):
        return None
    # narwhals rejects the duplicate names that pandas allows.
    if is_pandas(values, "DataFrame"):
        return Frame(values, list(values.columns))
    wrapped = _wrap(values)
    if isinstance(wrapped, nw.DataFrame):
        return Frame(wrapped.to_native(), list(wrapped.columns))
    return None


def to_series(values: Any) -> nw.Series[Any] | None:
    wrapped = None if isinstance(values, _PLAIN_TYPES) else _wrap(values)
    return wrapped if isinstance(wrapped, nw.Series) else None


def to_array_like(values: Any) -> Any:
    """Converts the frames and series that NumPy and scikit-learn cannot all convert themselves."""
    if isinstance(values, _PLAIN_TYPES):
        return values
    if is_pandas(values, "DataFrame") or is_pandas(values, "Series"):
        return values
    wrapped = _wrap(values)
    if not isinstance(wrapped, nw.DataFrame | nw.Series):
        return values
    with FORK_LOCK:
        return wrapped.to_numpy()


def require_unnamed(inputs: Any) -> Any:
    """Read by position, a frame with its columns in another order would give wrong results."""
    frame = to_frame(inputs)
    if frame and frame.has_names:
        raise DataError(
            "named columns cannot be matched here: train on Encoder(frame).encode(frame) to match "
            "by name, or pass frame.to_numpy() to match by position"
        )
    return inputs
