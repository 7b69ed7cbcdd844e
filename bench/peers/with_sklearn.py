"""scikit-learn's multilayer perceptron, in float32."""

import warnings

import numpy as np
import sklearn
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier, MLPRegressor

from peers.task import Task, blas_in_use

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def version() -> str:
    return f"{sklearn.__version__}; {blas_in_use()}"


class PeerJob:
    def __init__(self, task: Task) -> None:
        self.task = task
        parameters = list(task.weights.values())
        *hidden, outputs = map(len, parameters[1::2])
        # Its squared error is halved, and its gradient summed over the outputs. Adam hides both.
        factor = 2 / outputs if task.optimizer == "sgd" and not task.classifies else 1
        self.model = (MLPClassifier if task.classifies else MLPRegressor)(
            hidden_layer_sizes=hidden,
            solver=task.optimizer,
            alpha=0,
            batch_size=task.batch,
            learning_rate_init=task.rate * factor,
            momentum=0,
            random_state=np.random.RandomState(1),
        )
        self.answers = task.answers.ravel() if outputs == 1 else task.answers
        self.classes = np.arange(outputs)

        # Only a fit makes the layers. Then they take our weights, and the optimizer starts anew.
        first = {"classes": self.classes} if task.classifies else {}
        with warnings.catch_warnings(action="ignore"):
            self.model.partial_fit(task.inputs[:2], self.answers[:2], **first)
        self.model.coefs_ = [weights.T.copy() for weights in parameters[::2]]
        self.model.intercepts_ = parameters[1::2]
        del self.model._optimizer

    def run_pass(self) -> None:
        self.model.partial_fit(self.task.inputs, self.answers)

    def outcome(self) -> float:
        if self.task.classifies:
            probabilities = self.model.predict_proba(self.task.inputs)
            return float(log_loss(self.answers, probabilities, labels=self.classes))
        return float(np.mean((self.model.predict(self.task.inputs) - self.answers) ** 2))
