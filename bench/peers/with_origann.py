"""origann's own Python package, on the tasks that the C program and ONNX Runtime get."""

import numpy as np
import origann

from peers.task import THREADS, Task

FIT_EPOCHS = 20


def version() -> str:
    return str(origann.build_info("blas"))


class PeerJob:
    """With a batch of one row it predicts. Otherwise a pass is a whole fit, from the start."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.fresh = origann.Model(task.spec, seed=1)
        for name, values in task.weights.items():
            self.fresh.parameters[name] = values
        self.model = self.fresh
        self.rows = [task.inputs[row : row + 1] for row in range(task.rows)]
        if task.batch > 1:
            task.steps *= FIT_EPOCHS

    def run_pass(self) -> None:
        task = self.task
        if task.batch == 1:
            for row in self.rows:
                self.model.predict(row)
            return
        self.model = self.fresh.copy()
        self.model.fit(
            task.inputs,
            task.answers,
            optimizer=f"{task.optimizer}(lr={task.rate})",
            epochs=FIT_EPOCHS,
            batch=task.batch,
            validation=0,
            scale="none",
            threads=THREADS,
        )

    def outcome(self) -> float:
        if self.task.batch == 1:
            return float(np.mean([self.model.predict(row).astype(float) ** 2 for row in self.rows]))
        return float(self.model.evaluate(self.task.inputs, self.task.answers)["loss"])
