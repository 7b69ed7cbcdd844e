"""What the estimators share: parameters, the checks of X, and the two ways to train."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from origann import _arrays, _core, _frames, _incremental
from origann._arrays import Array
from origann._columns import TypedColumn, convert_column
from origann._dataset import Dataset
from origann._diagnostics import emit_warnings
from origann._fork import FORK_LOCK
from origann._frames import Frame
from origann._model import Model
from origann._table import Encoder, Setting, Table

PARTIAL_FIT_BATCH_SIZE = 32
MIN_ROWS_TO_SCALE = 10
TABLE_SETTINGS = ("decimal", "date_order")
ENCODER_SETTINGS = ("missing", "not_missing", "match", "totals")

type Features = Array | dict[str, TypedColumn]


@dataclass(frozen=True)
class Examples:
    """The validated arguments of a call that trains."""

    features: Features
    targets: Array  # class indices, or floats with one or two axes
    target_names: list[str]
    weights: Array | None


def _count_rows(features: Features) -> int:
    return len(next(iter(features.values())) if isinstance(features, dict) else features)


def _make_unique(name: str, existing_names: Collection[str]) -> str:
    while name in existing_names:
        name += "'"
    return name


def check_weights(sample_weight: ArrayLike | None, row_count: int) -> Array | None:
    if sample_weight is None:
        return None
    _arrays.reject_masked(sample_weight, "sample_weight")
    frame = _frames.to_frame(sample_weight)
    weights = _arrays.to_contiguous(frame.native if frame else sample_weight, np.float32)
    if frame and len(frame.names) == 1:
        weights = weights[:, 0]
    if weights.ndim == 0:
        weights = np.full(row_count, weights)
    if weights.shape != (row_count,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, not {(row_count,)}")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    return weights


class Estimator(BaseEstimator):  # type: ignore[misc]
    _task: Literal["classify", "regress"]
    _columns: list[str] | None  # of the table that the model takes, if it takes one
    _array_columns: list[str] | None = None  # of the frame that was taken as an array, if one was
    _is_encoder_incremental = False
    _loop: _incremental.TrainingLoop | None = None

    def __init__(
        self,
        model: str | None = None,
        *,
        optimizer: str | None = None,
        loss: str | None = None,
        epochs: int | None = None,
        batch: int | None = None,
        validation: float | None = None,
        patience: int | None = None,
        scale: str = "auto",
        roles: Mapping[Any, str] | None = None,
        missing: Setting = None,
        not_missing: Setting = None,
        match: str | None = None,
        totals: str | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        threads: int = 0,
        random_state: int | np.random.RandomState | None = None,
        progress: bool = False,
    ) -> None:
        self.model = model
        self.optimizer = optimizer
        self.loss = loss
        self.epochs = epochs
        self.batch = batch
        self.validation = validation
        self.patience = patience
        self.scale = scale
        self.roles = roles
        self.missing = missing
        self.not_missing = not_missing
        self.match = match
        self.totals = totals
        self.decimal = decimal
        self.date_order = date_order
        self.threads = threads
        self.random_state = random_state
        self.progress = progress

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A parameter that the pickle lacks takes its default value."""
        super().__setstate__(vars(Estimator()) | state)

    def _reset(self) -> None:
        for name in ("model_", "_loop"):
            self.__dict__.pop(name, None)

    def _get_settings(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _get_seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    # What the subclasses supply

    def _make_target_columns(self, targets: Array) -> list[TypedColumn]:
        raise NotImplementedError

    def _create_model(self, data: Dataset, targets: Array, seed: int) -> Model:
        """Also sets `targets` in `data`."""
        raise NotImplementedError

    def _name_classes(self, model: Model) -> None:
        """After training, which goes by the indices of `classes_`."""

    # X

    def _choose_input_kind(self, frame: Frame | None) -> None:
        """A frame of complete numbers whose names are not text is an array."""
        settings = list(self._get_settings(*TABLE_SETTINGS, *ENCODER_SETTINGS))
        settings += ["roles"] if self.roles else []
        self._columns = self._array_columns = None
        if not frame:
            if settings:
                raise ValueError(
                    f"{settings[0]} applies to the columns of a frame, not to an array"
                )
        elif (
            settings
            or any(isinstance(name, str) for name in frame.names)
            or not all(
                convert_column(series, name).is_complete_numeric
                for name, series in frame.get_columns()
            )
        ):
            self._columns = list(map(str, frame.names))
            if len(set(self._columns)) < len(self._columns):
                raise ValueError("two of the frame's columns have the same name")
        else:
            self._array_columns = list(map(str, frame.names))

    def _find_columns(self, frame: Frame) -> list[int]:
        """The index in `frame` of each column seen in training."""
        in_order = list(range(len(frame.names)))
        names = self._columns or self._array_columns
        if names and (frame.has_names or not hasattr(self, "feature_names_in_")):
            return frame.find_columns(names, "X")
        # Only one side has names. scikit-learn has warned of that if they are text.
        if not all(isinstance(name, str) for name in frame.names):
            _frames.require_unnamed(frame.native)
        return in_order

    def _check_features(self, X: Any, *, reset: bool) -> Features:
        """Columns for a model of a table, and otherwise an array. The library checks for NaN."""
        _arrays.reject_masked(X, "X")
        frame = _frames.to_frame(X)
        if reset:
            self._choose_input_kind(frame)
        names = self._columns
        with FORK_LOCK:
            if not (frame and names):
                array = check_array(
                    _frames.to_array_like(frame.native if frame else X),
                    dtype=None if names else "numeric",
                    ensure_all_finite=False,
                    allow_nd=not names,
                    estimator=self,
                    input_name="X",
                )
            validate_data(
                self, frame.native if frame else array, reset=reset, skip_check_array=True
            )
        if not frame:
            columns = array.T
        elif names:
            named_columns = frame.get_columns()
            columns = [named_columns[index][1] for index in self._find_columns(frame)]
        elif (indices := self._find_columns(frame)) != sorted(indices):
            array = array[:, indices]
        if not names:
            return np.asarray(array)
        return {
            name: convert_column(values, name) for name, values in zip(names, columns, strict=True)
        }

    def _make_examples(
        self, features: Features, targets: Array, names: list[str], sample_weight: ArrayLike | None
    ) -> Examples:
        row_counts = [_count_rows(features), len(targets)]
        if row_counts[0] != row_counts[1]:
            raise ValueError(f"X and y have inconsistent numbers of samples: {row_counts}")
        return Examples(features, targets, names, check_weights(sample_weight, len(targets)))

    # Tables

    def _make_table(self, examples: Examples) -> tuple[Table, dict[str, str]]:
        """X, y and sample_weight as one table, and the roles of the last two. The encoding thus
        names the targets, so that the command can evaluate the model on a CSV file."""
        assert isinstance(examples.features, dict)
        columns: dict[str, TypedColumn | Array] = dict(examples.features)
        roles = {}
        target_columns = self._make_target_columns(examples.targets)
        for name, column in zip(examples.target_names, target_columns, strict=True):
            name = _make_unique(name, columns)
            columns[name], roles[name] = column, "target"
        # A later call to partial_fit may have weights even if the first has none.
        if examples.weights is not None or self._is_encoder_incremental:
            name = _make_unique("sample_weight", columns)
            weights = (
                np.ones(len(examples.targets)) if examples.weights is None else examples.weights
            )
            columns[name], roles[name] = weights, "weight"
        return Table(columns, **self._get_settings(*TABLE_SETTINGS)), roles

    def _select_kept_rows(self, examples: Examples, encoder: Encoder, table: Table) -> Examples:
        """The targets and weights of the rows that `encoder` does not skip."""
        rows = encoder._get_kept_rows(table)
        weights = None if examples.weights is None else examples.weights[rows]
        return replace(examples, targets=examples.targets[rows], weights=weights)

    def _create_table_model(self, examples: Examples, seed: int) -> tuple[Model, Dataset, Examples]:
        if {"target", "weight"} & set((self.roles or {}).values()):
            raise ValueError("pass targets as y and weights as sample_weight, not as roles")
        table, roles = self._make_table(examples)
        settings = self._get_settings("scale", *ENCODER_SETTINGS) | {
            "task": self._task,
            "match_labels": "exact",
            "incremental": self._is_encoder_incremental,
            # A linear model takes unclipped inputs, which keep its predictions linear.
            "clip": self.model is None or bool(_core.spec_has_hidden_layer(self.model)),
        }
        encoder = Encoder._fit(table, {**(self.roles or {}), **roles}, settings)
        kept = self._select_kept_rows(examples, encoder, table)
        data = encoder._encode(table, targets=True)
        model = self._create_model(data, kept.targets, seed)
        emit_warnings(encoder._get_diagnostics())
        return model, data, kept

    def _encode_more_rows(self, examples: Examples) -> tuple[Dataset, Examples]:
        """For `partial_fit` on a model that has an encoding."""
        encoder = self.model_._get_encoder()
        names = encoder._get_target_names()
        table, _ = self._make_table(replace(examples, target_names=names))
        if self._is_encoder_incremental:
            encoder = Encoder._from_handle(_core.encoder_update(encoder._handle, table._handle))
            _core.model_set_encoding(self.model_._handle, _core.encoder_encoding(encoder._handle))
            emit_warnings(encoder._get_diagnostics())
        return encoder.encode(table, targets=True), self._select_kept_rows(examples, encoder, table)

    # Training and prediction

    def _initialize(self, examples: Examples, seed: int) -> tuple[Model, Dataset, Examples]:
        """An untrained model, its data set, and the examples that the data set holds."""
        if isinstance(examples.features, dict):
            model, data, examples = self._create_table_model(examples, seed)
        else:
            data = Dataset(examples.features)
            model = self._create_model(data, examples.targets, seed)
        data.set(row_weights=examples.weights)
        return model, data, examples

    def _fit(self, examples: Examples) -> Self:
        seed = self._get_seed()
        self._is_encoder_incremental = False
        model, data, _ = self._initialize(examples, seed)
        trainer = model.fit(
            data,
            optimizer=self.optimizer,
            loss=self.loss,
            epochs=self.epochs,
            batch=self.batch,
            validation=self.validation,
            patience=self.patience,
            scale=self.scale,
            threads=self.threads,
            seed=seed,
            progress=self.progress,
        )
        self._name_classes(model)
        self.model_ = model
        self.n_iter_ = int(trainer["epoch"])
        return self

    @contextmanager
    def _roll_back_on_error(self) -> Iterator[None]:
        """Restores the attributes. The training loop restores the model and the optimizer."""
        attributes = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = attributes
            raise

    def _start_partial_fit(self, examples: Examples) -> tuple[Dataset, Examples]:
        if self.scale != "none" and len(examples.targets) < MIN_ROWS_TO_SCALE:
            raise ValueError(
                f"the first call to partial_fit learns the scaling, so it needs "
                f"{MIN_ROWS_TO_SCALE} rows or more; for scaled data, set scale='none'"
            )
        self._is_encoder_incremental = True
        model, data, examples = self._initialize(examples, self._get_seed())
        _incremental.fit_scaling(model, data, self.scale)
        self._name_classes(model)
        self.model_ = model
        self.n_iter_ = 0
        return data, examples

    def _partial_fit(self, examples: Examples) -> Self:
        features, row_count, data = examples.features, len(examples.targets), None
        if not hasattr(self, "model_"):
            data, examples = self._start_partial_fit(examples)
        batch_size = PARTIAL_FIT_BATCH_SIZE if self.batch is None else self.batch or row_count
        loop = self._loop
        if not loop or loop.model is not self.model_:
            loop = _incremental.TrainingLoop(self.model_, self.optimizer, self._get_seed())
        with loop.roll_back_on_error(may_take_several_steps=row_count > batch_size):
            if loop.optimizer_spec != self.optimizer:
                loop = _incremental.TrainingLoop(self.model_, self.optimizer, self._get_seed())
            if isinstance(features, dict):
                if data is None:
                    data, examples = self._encode_more_rows(examples)
                features = data.inputs()
            loop.run_epoch(
                features,
                examples.targets,
                examples.weights,
                loss_spec=self.loss,
                batch_size=batch_size,
                threads=self.threads,
            )
        self._loop = loop
        self.n_iter_ += 1
        return self

    def _predict(self, X: Any) -> Array:
        check_is_fitted(self)
        features = self._check_features(X, reset=False)
        if isinstance(features, dict):
            table = Table(features, **self._get_settings(*TABLE_SETTINGS))
            return self.model_.predict(table, threads=self.threads)
        return self.model_.predict(Dataset(features), threads=self.threads)
