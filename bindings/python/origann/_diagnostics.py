"""The library's diagnostics, as Python warnings."""

import os
import warnings
from collections.abc import Callable, Iterable
from functools import cache

from origann import _core


class DataWarning(UserWarning):
    """Something that the library decided or noticed in the data, such as a column left out.

    `code` is the stable name of its kind, `column` is a column's name or "", and `row_count` is the
    number of rows concerned, or 0 where rows are not counted.
    """

    def __init__(self, message: str, code: str = "", column: str = "", row_count: int = 0) -> None:
        super().__init__(message)
        self.code = code
        self.column = column
        self.row_count = row_count


def collect_diagnostics(add_to_list: Callable[..., None], *arguments: object) -> list[DataWarning]:
    """Calls one of the functions `_core.*_get_diagnostics`, whose last argument is the list."""
    handle = _core.diagnostics_create()
    add_to_list(*arguments, handle)
    return [
        DataWarning(
            _core.diagnostics_message(handle, index),
            _core.diagnostics_code(handle, index),
            _core.diagnostics_column(handle, index),
            _core.diagnostics_row_count(handle, index),
        )
        for index in range(_core.diagnostics_count(handle))
    ]


def emit_warnings(diagnostics: Iterable[DataWarning]) -> None:
    """Attributes each warning to the nearest caller outside this package."""
    for warning in diagnostics:
        warnings.warn(warning, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))


@cache
def warn_of_slow_build() -> None:
    """Once in a process, as the command does before it trains."""
    if advice := _core.build_info("advice"):
        emit_warnings([DataWarning(advice, "slow_build")])
