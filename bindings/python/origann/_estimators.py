"""Estimators for scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

try:
    from sklearn.base import ClassifierMixin, RegressorMixin
    from sklearn.utils import check_array, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets

    from origann._estimator_base import Estimator, Examples, check_weights
except ImportError as error:
    message = "origann's estimators need scikit-learn 1.10 or later: pip install scikit-learn"
    raise ImportError(message) from error

from origann import _arrays, _frames
from origann._arrays import Array
from origann._columns import TypedColumn, convert_column
from origann._dataset import Dataset
from origann._frames import Frame
from origann._model import Model
from origann._table import Encoder, Table


def _unpack_targets(y: Any) -> tuple[Any, Frame | None, str]:
    """`y` with any lazy frame collected, that frame, and a name for `y` as a single column."""
    if y is None:
        raise ValueError("origann requires y to be passed, but the target y is None")
    _arrays.reject_masked(y, "y")
    frame = _frames.to_frame(y)
    name = frame.names[0] if frame and frame.names else getattr(y, "name", None)
    if not (isinstance(name, str) and name.strip()):
        name = "target"
    return (frame.native if frame else y), frame, name


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A network that predicts one class for each row.

    X is an array with a row for each example, or a frame of pandas, polars or Arrow, which may hold
    text, dates and missing values. A parameter that is None is chosen to suit the data.

    Parameters
    ----------
    model : str
        The layers, such as "dense(64) relu dense softmax".
    optimizer, loss : str
        Such as "adam(lr=0.01)" and "cross_entropy(label_smoothing=0.1)".
    epochs, batch, patience : int
    validation : float
        The fraction of rows held out to choose the best epoch. 0 trains on all.
    scale : "auto" or "none"
    roles : dict
        For a frame's columns: "number", "category", "date", "id" or "ignore".
    missing, not_missing : number, str or list of them
        Values in a frame, or in a regressor's y, that do or do not mean missing, such as -999.
    match : "auto", "exact" or "fold"
        Whether categories that differ only in letter case or number format are merged.
    totals : "auto", "skip" or "keep"
        For rows that hold totals of other rows. "auto" makes them an error.
    decimal : "point" or "comma"
    date_order : "dmy" or "mdy"
        For numbers and dates that a frame holds as ambiguous text.
    threads : int
        0 is every core that the process may use. Results are the same for any number.
    random_state : int or RandomState
    progress : bool
        Whether `fit` shows a progress bar.

    Attributes
    ----------
    model_ : origann.Model
    classes_ : ndarray
    n_iter_ : int
        The epochs that were run.
    """

    __module__ = "origann"
    _task = "classify"

    def _check_labels(self, y: Any) -> tuple[Array, str]:
        """The labels, and their name as a column."""
        y, frame, name = _unpack_targets(y)
        labels = column_or_1d(_arrays.to_labels(y), warn=frame is None)
        _arrays.reject_nonfinite(labels, "y")
        labels = check_array(labels, ensure_2d=False, dtype=None, input_name="y", estimator=self)
        check_classification_targets(labels)
        return np.asarray(labels), name

    def _set_classes(self, classes: Array) -> None:
        if len(classes) < 2:
            raise ValueError("classifying needs at least two classes, and y has one class")
        self.classes_ = classes

    def _get_class_names(self) -> list[str]:
        is_float = self.classes_.dtype.kind == "f"
        return [str(int(name) if is_float else name) for name in self.classes_]

    def _make_target_columns(self, targets: Array) -> list[TypedColumn]:
        """An encoder skips the rows whose label it reads as missing, such as "NA", and trims
        padding. Every label is a class here, so those that it would alter get a placeholder."""
        names = self._get_class_names()
        placeholders = [f"<class {index}>" for index in range(len(names))]
        # The placeholders keep the column from being empty or constant.
        table = Table({"name": names + placeholders})
        settings = self._get_settings("missing", "not_missing") | {"match": "exact"}
        encoder = Encoder._fit(table, {"name": "id"}, settings)
        ids = encoder._encode(table, targets=False).inputs()[: len(names), 0].astype(np.intp)
        is_intact = (ids > 0) & (np.bincount(ids)[ids] == 1)
        dictionary = tuple(np.where(is_intact, names, placeholders).tolist())
        return [TypedColumn(targets, np.zeros(len(targets), bool), dictionary)]

    def _create_model(self, data: Dataset, targets: Array, seed: int) -> Model:
        # The last class sizes the model, and partial_fit's first rows may lack it.
        data.set(indexes=np.append(targets[:-1], len(self.classes_) - 1))
        model = Model.for_data(data, self.model, seed)
        data.set(indexes=targets)
        if len(model.class_names) != len(self.classes_) or len(model.output_shape) > 1:
            raise ValueError(
                f"the model must end in softmax or sigmoid over y's {len(self.classes_)} classes"
            )
        self._name_classes(model.copy())  # rejects an invalid name before training
        return model

    def _name_classes(self, model: Model) -> None:
        model.class_names = self._get_class_names()

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Trains a new model."""
        self._reset()
        features = self._check_features(X, reset=True)
        labels, name = self._check_labels(y)
        classes, indices = np.unique(labels, return_inverse=True)
        self._set_classes(classes)
        return self._fit(self._make_examples(features, indices, [name], sample_weight))

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Trains on for one pass over these rows. The first call must list all the `classes`.

        A call that fails changes nothing.
        """
        with self._roll_back_on_error():
            is_first_call = not hasattr(self, "model_")
            features = self._check_features(X, reset=is_first_call)
            labels, name = self._check_labels(y)
            if classes is not None:
                classes = np.unique(_arrays.to_labels(classes))
                if is_first_call:
                    self._set_classes(classes)
                elif not np.array_equal(classes, self.classes_):
                    raise ValueError(
                        f"classes differ from those of the first call, {self.classes_}"
                    )
            elif is_first_call:
                raise ValueError("classes must be passed on the first call to partial_fit")
            indices = self._find_class_indices(labels)
            return self._partial_fit(self._make_examples(features, indices, [name], sample_weight))

    def _find_class_indices(self, labels: Array) -> Array:
        """Compares Python objects, because NumPy would convert 1 and "1" to a common type."""
        known = {label: index for index, label in enumerate(self.classes_.tolist())}
        distinct, inverse = np.unique(labels, return_inverse=True)
        indices = np.array([known.get(label, -1) for label in distinct.tolist()])[inverse]
        if (indices < 0).any():
            row = int(indices.argmin())
            raise ValueError(
                f"y holds {labels.item(row)!r} in row {row}, which is not among the classes"
            )
        return np.asarray(indices)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy."""
        labels, _ = self._check_labels(y)
        return float(super().score(X, labels, check_weights(sample_weight, len(labels))))

    def predict(self, X: Any) -> Array:
        probabilities = self._predict(X)
        return np.asarray(self.classes_[self.model_.decide(probabilities)])

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes_`. One-vs-all outputs are made to sum to 1."""
        outputs = self._predict(X)
        if outputs.shape[1] == 1:
            outputs = np.hstack([1 - outputs, outputs])
        elif self.model_.task == "yes_no":
            outputs = np.maximum(outputs, np.finfo(np.float64).tiny)
            outputs /= outputs.sum(axis=1, keepdims=True)
        return outputs.astype(np.float32)


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """A network that predicts one or more numbers for each row.

    Its parameters and attributes are those of `Classifier`, without `classes_`.
    """

    __module__ = "origann"
    _task = "regress"
    _target_columns: list[str] | None = None  # if y was a frame

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _make_target_columns(self, targets: Array) -> list[TypedColumn]:
        return [convert_column(values, "y") for values in targets.reshape(len(targets), -1).T]

    def _create_model(self, data: Dataset, targets: Array, seed: int) -> Model:
        data.set(targets=targets)
        return Model.for_data(data, self.model, seed)

    def _check_targets(self, y: Any, *, reset: bool) -> tuple[Array, list[str]]:
        """The targets, in the order of those seen in training, and their names as columns."""
        y, frame, name = _unpack_targets(y)
        targets = check_array(
            _frames.to_array_like(y),
            ensure_2d=False,
            dtype=np.float64,
            ensure_all_finite=False,
            input_name="y",
            estimator=self,
        )
        _arrays.reject_nonfinite(targets, "y")
        if reset:
            self._target_shape = targets.shape[1:]
            self._target_columns = list(map(str, frame.names)) if frame else None
        if targets.ndim == 1 or targets.shape[1] == 1:
            return targets, [name]
        if frame and self._target_columns:
            return targets[:, frame.find_columns(self._target_columns, "y")], self._target_columns
        return targets, [f"target {index}" for index in range(targets.shape[1])]

    def _check_examples(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> Examples:
        reset = not hasattr(self, "model_")
        features = self._check_features(X, reset=reset)
        targets, names = self._check_targets(y, reset=reset)
        if not reset and len(names) != (expected := np.prod(self._target_shape, dtype=int)):
            raise ValueError(f"y has {len(names)} columns, but the model has {expected} outputs")
        return self._make_examples(features, targets, names, sample_weight)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Trains a new model."""
        self._reset()
        return self._fit(self._check_examples(X, y, sample_weight))

    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Trains on for one pass over these rows. A call that fails changes nothing."""
        with self._roll_back_on_error():
            return self._partial_fit(self._check_examples(X, y, sample_weight))

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The coefficient of determination, R²."""
        targets, _ = self._check_targets(y, reset=False)
        return float(super().score(X, targets, check_weights(sample_weight, len(targets))))

    def predict(self, X: Any) -> Array:
        outputs = self._predict(X)
        return outputs.reshape(len(outputs), *self._target_shape)
