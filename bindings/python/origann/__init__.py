"""Train and run neural networks on CPUs.

`Classifier` and `Regressor` need scikit-learn. All else needs only NumPy and narwhals.
"""

import json
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from origann import _core
from origann._context import Context, Loss, Optimizer
from origann._dataset import Dataset
from origann._diagnostics import DataWarning
from origann._errors import (
    ArgumentError,
    DataError,
    DivergedError,
    Error,
    ExportError,
    FileError,
    FormatError,
    LimitError,
    OutOfMemoryError,
    ShapeError,
    SpecError,
    StateError,
    UndefinedError,
)
from origann._metrics import Metrics
from origann._model import Model, Trainer
from origann._model_base import Layer, Parameters
from origann._table import Column, Encoder, Table
from origann._text import Vocabulary

_ESTIMATORS = ["Classifier", "Regressor"]

if TYPE_CHECKING:
    from origann._estimators import Classifier as Classifier
    from origann._estimators import Regressor as Regressor
else:

    def __getattr__(name: str) -> type:
        if name not in _ESTIMATORS:
            raise AttributeError(f"module 'origann' has no attribute {name!r}")
        from origann import _estimators

        return getattr(_estimators, name)

    def __dir__() -> list[str]:
        return [*__all__, *(_ESTIMATORS if find_spec("sklearn") else ()), "__version__"]


__all__ = [
    "ArgumentError",
    "Column",
    "Context",
    "DataError",
    "DataWarning",
    "Dataset",
    "DivergedError",
    "Encoder",
    "Error",
    "ExportError",
    "FileError",
    "FormatError",
    "Layer",
    "LimitError",
    "Loss",
    "Metrics",
    "Model",
    "Optimizer",
    "OutOfMemoryError",
    "Parameters",
    "ShapeError",
    "SpecError",
    "StateError",
    "Table",
    "Trainer",
    "UndefinedError",
    "Vocabulary",
    "build_info",
    "catalog",
]
__version__ = _core.version()


def build_info(key: str) -> str | None:
    """What runs on this machine: "kernels", "blas", "blas_kernels" or "advice"."""
    return _core.build_info(key)


def catalog() -> list[dict[str, Any]]:
    """Every kind of layer, loss, optimizer and schedule, with its options."""
    return list(json.loads(_core.catalog()[:-1]))


# Pickles and tracebacks then hold the public names, whichever file defines them.
for _name in __all__:
    globals()[_name].__module__ = __name__
