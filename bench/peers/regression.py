"""scikit-learn's logistic regression, and the objective by which both sides are judged."""

import time
from dataclasses import dataclass

import joblib
import numpy as np
import threadpoolctl
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

MOST_ITERATIONS = 100_000


@dataclass
class Regression:
    path: str
    rows: int
    columns: int
    outputs: int
    head: str
    center: float
    spread: float

    def __post_init__(self) -> None:
        values = np.fromfile(self.path, np.uint8)
        pixels = values[: -self.rows].reshape(self.rows, self.columns)
        self.inputs = (pixels - np.float32(self.center)) / np.float32(self.spread)
        self.labels = values[-self.rows :].astype(np.int32)
        LogisticRegression().fit([[0], [1]], [0, 1])  # a first fit pays for late imports

    def fit(self, threads: int, jobs: int) -> dict[str, object]:
        model = LogisticRegression(alpha=1, solver="lbfgs", max_iter=MOST_ITERATIONS)
        one_vs_all = self.head == "sigmoid" and self.outputs > 1
        if one_vs_all:
            model = OneVsRestClassifier(model, n_jobs=jobs)
        with threadpoolctl.threadpool_limits(threads), joblib.parallel_config("threading"):
            start = time.perf_counter()
            model.fit(self.inputs, self.labels)
            seconds = time.perf_counter() - start
        parts = model.estimators_ if one_vs_all else [model]
        values = [part.coef_.ravel() for part in parts] + [part.intercept_ for part in parts]
        return {
            "seconds": seconds,
            "iterations": sum(int(part.n_iter_.sum()) for part in parts),
            "cost": self.objective(np.concatenate(values)),
        }

    def objective(self, parameters: np.typing.NDArray[np.float32]) -> float:
        """The mean loss and the penalty, in float64, of weights [outputs, inputs] then biases."""
        weights = parameters[: -self.outputs].astype(np.float64).reshape(self.outputs, -1)
        logits = self.inputs.astype(np.float64) @ weights.T + parameters[-self.outputs :]
        classes = np.arange(self.outputs) if self.outputs > 1 else 1
        true = self.labels[:, None] == classes
        if self.head == "softmax":
            normalisers = np.logaddexp.reduce(logits, axis=1)
        else:
            normalisers = np.logaddexp(0, logits)
        return float(normalisers.sum() - logits[true].sum() + (weights**2).sum() / 2) / self.rows

    def objective_of_file(self, path: str) -> float:
        return self.objective(np.fromfile(path, np.float32))
