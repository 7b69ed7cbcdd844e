"""Tables of raw values, and the encoders that make a model's inputs of them."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from narwhals.typing import IntoFrame

from origann import _core, _frames
from origann._arrays import Array, Path
from origann._columns import convert_column
from origann._dataset import Dataset
from origann._diagnostics import DataWarning, collect_diagnostics, emit_warnings
from origann._errors import DataError, ShapeError
from origann._model_base import ModelBase
from origann._specs import format_options

# A frame of pandas, polars or Arrow, eager or lazy, or a dict of columns.
type Columns = IntoFrame | Mapping[Any, Any]
type Setting = str | float | Iterable[str | float] | None


@dataclass(frozen=True)
class Column:
    """One of `Encoder.columns`."""

    name: str
    role: str
    summary: str  # how it is encoded, or why it was left out


def _apply_settings(
    set_value: Callable[[_core.Handle, str, str], None],
    handle: _core.Handle,
    settings: Mapping[str, Setting],
) -> None:
    """A list makes one call for each of its values."""
    for key, setting in settings.items():
        is_list = isinstance(setting, Iterable) and not isinstance(setting, str)
        for value in setting if is_list else [setting]:  # type: ignore[union-attr]
            for pair in format_options({key: value}):
                set_value(handle, *pair)


class Table:
    """A copy of named columns of numbers, text or dates. None, NaN, NA and NaT are missing.

    For ambiguous text, set `decimal` to "point" or "comma", and `date_order` to "dmy" or "mdy".
    """

    _categorical_names: tuple[str, ...] = ()

    def __init__(self, columns: Columns, **settings: str | None) -> None:
        named_columns: Iterable[tuple[Any, Any]]
        if frame := _frames.to_frame(columns):
            named_columns = frame.get_columns()
        elif hasattr(columns, "items"):
            named_columns = columns.items()
        else:
            raise TypeError(f"expected a frame or a dict of columns, not {type(columns).__name__}")
        for key, values in named_columns:
            name = str(key)
            column = convert_column(values, name)
            if not hasattr(self, "_handle"):
                self._handle = _core.table_create(len(column))
                _apply_settings(_core.table_set, self._handle, settings)
            column.add_to_table(self._handle, name)
            if column.is_categorical:
                self._categorical_names += (name,)
        if not hasattr(self, "_handle"):
            raise ShapeError("a table needs at least one column")

    @classmethod
    def read(cls, path: Path, **settings: str | int | None) -> Self:
        """Reads a CSV or TSV file, as the command does. The settings are `separator`, `decimal`,
        `date_order`, `encoding`, `header`, `skip`, `quotes` and `threads`."""
        reader = _core.reader_create(os.fsencode(path))
        _apply_settings(_core.reader_set, reader, {"threads": 0} | settings)
        table = cls.__new__(cls)
        table._handle = _core.reader_read(reader)
        return table


@contextmanager
def _open_table(columns: Table | Columns) -> Iterator[Table]:
    """Bare columns have no settings, so an error that advises one says where to set it."""
    if isinstance(columns, Table):
        yield columns
        return
    try:
        yield Table(columns)
    except DataError as error:
        for key in ("decimal", "date_order"):
            if f"set {key} to" in str(error):
                error.add_note(f"Convert the column, or pass origann.Table(columns, {key}=...).")
        raise


class Encoder:
    """Learns how each column becomes inputs or targets, and reports its decisions as `DataWarning`.

    `roles` maps a column to "target", "number", "category", "date", "id", "weight" or "ignore". The
    settings are `task`, `scale`, `clip`, `missing`, `not_missing`, `match`, `match_labels` and
    `totals`.
    """

    _handle: _core.Handle
    # Encoding the training table would repeat these, such as the count of rows with no target.
    _reported_messages: frozenset[str] = frozenset()

    def __init__(
        self, table: Table | Columns, roles: Mapping[Any, str] | None = None, **settings: Setting
    ) -> None:
        self._handle = self._fit(table, roles or {}, settings)._handle
        diagnostics = self._get_diagnostics()
        self._reported_messages = frozenset(map(str, diagnostics))
        emit_warnings(diagnostics)

    @classmethod
    def _from_handle(cls, handle: _core.Handle) -> Self:
        encoder = cls.__new__(cls)
        encoder._handle = handle
        return encoder

    @classmethod
    def _fit(
        cls, table: Table | Columns, roles: Mapping[Any, str], settings: Mapping[str, Setting]
    ) -> Self:
        """The constructor without its warnings."""
        handle = _core.encoder_create()
        _apply_settings(_core.encoder_set, handle, settings)
        overrides = {str(name): role for name, role in roles.items()}
        with _open_table(table) as rows:
            defaults = {
                name: "category" for name in rows._categorical_names if name not in overrides
            }
            for name, role in (defaults | overrides).items():
                _core.encoder_set_role(handle, name, role)
            _core.encoder_learn(handle, rows._handle)
        return cls._from_handle(handle)

    @classmethod
    def from_model(cls, model: ModelBase) -> Self:
        """The encoder that the model was trained with."""
        return cls._from_handle(_core.encoder_from_model(model._handle))

    def _get_diagnostics(self) -> list[DataWarning]:
        return collect_diagnostics(_core.encoder_get_diagnostics, self._handle)

    def _get_kept_rows(self, table: Table) -> Array:
        """The indices of the rows that encoding with targets keeps."""
        indices = np.empty(_core.table_rows(table._handle), np.uintp)
        row_count = _core.encoder_get_kept_rows(self._handle, table._handle, indices)
        return indices[:row_count].astype(np.intp)

    def _get_target_names(self) -> list[str]:
        indices = range(_core.encoder_targets(self._handle))
        return [_core.encoder_target_name(self._handle, index) for index in indices]

    def _encode(self, table: Table, targets: bool) -> Dataset:
        """`encode` without its warnings."""
        return Dataset._from_handle(_core.encoder_encode(self._handle, table._handle, targets))

    def encode(self, table: Table | Columns, *, targets: bool = False) -> Dataset:
        """Columns match by name. With `targets`, rows that lack theirs are left out.

        Unseen categories, values far outside the training range and skipped rows are reported as
        `DataWarning`.
        """
        with _open_table(table) as rows:
            data = self._encode(rows, targets)
            diagnostics = collect_diagnostics(
                _core.encoder_get_table_diagnostics, self._handle, rows._handle, targets
            )
        reported, self._reported_messages = self._reported_messages, frozenset()
        emit_warnings(warning for warning in diagnostics if str(warning) not in reported)
        return data

    @property
    def columns(self) -> list[Column]:
        """Those of the training table, in its order."""
        getters = _core.encoder_column_name, _core.encoder_column_role, _core.encoder_column_summary
        indices = range(_core.encoder_columns(self._handle))
        return [Column(*(get(self._handle, index) for get in getters)) for index in indices]
