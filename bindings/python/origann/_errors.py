"""An exception for each of the library's statuses. Each is also the nearest built-in one."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class Error(Exception):
    """Any failure in origann. `status` is the number of the C status, or 0."""

    status = 0


class ArgumentError(Error, ValueError):
    """An unknown name or index."""

    status = 1


class SpecError(Error, ValueError):
    """A spec does not parse, or an option is unknown or out of range."""

    status = 2


class ShapeError(Error, ValueError):
    """Sizes that must agree do not."""

    status = 3


class DataError(Error, ValueError):
    """A bad value in the data, such as NaN or a wrong label."""

    status = 4


class StateError(Error, RuntimeError):
    """Calls in the wrong order."""

    status = 5


class DivergedError(Error, ArithmeticError):
    """The computation overflowed float32, as with too large a learning rate."""

    status = 6


class OutOfMemoryError(Error, MemoryError):
    status = 7


class LimitError(Error, ValueError):
    """A size past a documented limit."""

    status = 8


class FileError(Error, OSError):
    """A file cannot be read or written."""

    status = 9


class FormatError(Error, ValueError):
    """A file is damaged, or of another kind."""

    status = 10


class UndefinedError(Error, LookupError):
    """The requested metric does not apply."""

    status = 11


class ExportError(Error, ValueError):
    """Another program could not be made to predict what the model does."""


def get_exception_type(status: int) -> type[Error]:
    return next((kind for kind in Error.__subclasses__() if kind.status == status), Error)


def remap_row_indices(error: Error, row_indices: Sequence[int] | NDArray[np.intp]) -> None:
    """After a call on a subset of the caller's rows: replaces i in "row i" by `row_indices[i]`."""
    error.args = (re.sub(r"(?<=\brow )\d+", lambda row: str(row_indices[int(row[0])]), str(error)),)
