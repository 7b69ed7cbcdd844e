"""scikit-learn's models for tables, behind a pipeline that imputes, scales and encodes."""

import time

import pandas as pd
import sklearn
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# Enough that each model stops by its own rule.
ITERATIONS = 2000


def version() -> str:
    return str(sklearn.__version__)


def table(train: str, test: str, target: str, task: str) -> dict[str, object]:
    """Each model's accuracy or R squared on the test rows, and the seconds of its fit."""
    training, testing = pd.read_csv(train), pd.read_csv(test)
    known, wanted = training.pop(target), testing.pop(target)
    if task == "classify":
        linear = LogisticRegression(max_iter=ITERATIONS)
        network = MLPClassifier(max_iter=ITERATIONS, random_state=0)
        boosting = HistGradientBoostingClassifier(random_state=0)
    else:
        linear = Ridge()
        network = TransformedTargetRegressor(
            MLPRegressor(max_iter=ITERATIONS, random_state=0), transformer=StandardScaler()
        )
        boosting = HistGradientBoostingRegressor(random_state=0)

    scaled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    runs: dict[str, object] = {}
    for name, numbers, model in (
        ("Linear", scaled, linear),
        ("MLP", scaled, network),
        ("Boosting", "passthrough", boosting),
    ):
        columns = make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")), remainder=one_hot
        )
        start = time.perf_counter()
        pipeline = make_pipeline(columns, model).fit(training, known)
        seconds = time.perf_counter() - start
        runs[name] = {"score": pipeline.score(testing, wanted), "seconds": seconds}
    return runs
