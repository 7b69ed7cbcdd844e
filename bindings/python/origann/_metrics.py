"""How well a model does on a data set."""

from contextlib import suppress

import numpy as np

from origann import _core
from origann._arrays import Doubles
from origann._errors import UndefinedError


class Metrics:
    """What `Model.evaluate` gives. A metric that does not apply raises `UndefinedError`."""

    def __init__(self, handle: _core.Handle, classes: int) -> None:
        self._handle = handle
        self._classes = classes

    def __getitem__(self, name: str) -> float:
        """Such as "loss", "accuracy", "rmse", "mae" or "r2".

        With two classes, "precision", "recall", "f1" and "roc_auc" are those of class 1, the
        model's `class_names[1]`. With more, they are means over the classes that occur.
        """
        return _core.metrics_get(self._handle, name)

    def __repr__(self) -> str:
        metrics = []
        for name in ("loss", "accuracy", "rmse", "r2"):
            with suppress(UndefinedError):
                metrics.append(f"{name} {self[name]:.4g}")
        return f"<Metrics: {', '.join(metrics)}>"

    def at(self, name: str, index: int) -> float:
        """The metric of one class, or of one output."""
        return _core.metrics_get_at(self._handle, name, index)

    def confusion(self) -> Doubles:
        """Counts, with a row for each true class and a column for each predicted one."""
        counts = np.zeros((self._classes, self._classes))
        _core.metrics_get_confusion(self._handle, counts)
        return counts
