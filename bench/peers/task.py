"""What the peers share: the task that origann-bench exported, and the form of a job."""

import math
import os
from dataclasses import dataclass
from typing import Any, Protocol

import description
import numpy as np
import threadpoolctl

THREADS = len(os.sched_getaffinity(0))


@dataclass
class Task:
    """Data and first weights. The loss is cross-entropy after a softmax, or else MSE."""

    path: str
    spec: str
    rows: int
    answer_rows: int
    shapes: dict[str, list[int]]
    batch: int
    optimizer: str
    rate: float

    def __post_init__(self) -> None:
        self.steps = self.rows // self.batch
        self.shape, layers = description.read(self.spec)
        self.classifies = layers[-1].kind == "softmax"
        self.takes_ids = layers[0].kind == "embedding"
        # Up to the logits.
        self.layers = layers[:-1] if self.classifies else layers
        self.output_shape = layers[-1].shape
        with open(self.path, "rb") as file:

            def read(*shape: int, kind: str = "float32") -> np.typing.NDArray[Any]:
                return np.fromfile(file, kind, math.prod(shape)).reshape(shape)

            inputs = read(self.rows, *self.shape)
            self.inputs = inputs.astype(np.int32) if self.takes_ids else inputs
            self.answers = (
                read(self.answer_rows, *self.output_shape[:-1], kind="int32")
                if self.classifies
                else read(self.answer_rows, *self.output_shape)
            )
            # By name, in PyTorch's layouts.
            self.weights = {name: read(*shape) for name, shape in self.shapes.items()}


class Job(Protocol):
    task: Task

    def run_pass(self) -> None:
        """Trains for a shuffled epoch, or predicts every row."""

    def outcome(self) -> float:
        """The loss over all rows, or the mean square of the predictions."""


def blas_in_use() -> str:
    """Describes the BLAS that this process has loaded."""
    for library in threadpoolctl.threadpool_info():
        if library["user_api"] == "blas":
            kernels = f", {library['architecture']} kernels" if "architecture" in library else ""
            return f"{library['internal_api']} {library['version']}{kernels}"
    return "an unknown BLAS"
