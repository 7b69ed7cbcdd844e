"""PyTorch, with fused optimizers for the steps and at its defaults for MNIST."""

import time
from typing import Any

import numpy as np
import torch

from peers.task import THREADS, Task, blas_in_use
from peers.torch_layers import build, channels_first

OPTIMIZERS = {"adam": "Adam", "adamw": "AdamW", "sgd": "SGD"}
MNIST_PIXELS = 784
MNIST_BATCH = 128

# Subnormal moments would slow long runs down; JAX and origann flush them too.
torch.set_flush_denormal(True)
torch.set_num_threads(THREADS)


def version() -> str:
    kernels = torch.backends.cpu.get_cpu_capability()
    # PyPI's build links MKL statically, where threadpoolctl would report NumPy's BLAS.
    blas = "MKL" if torch.backends.mkl.is_available() else blas_in_use()
    return f"{torch.__version__}, {kernels} kernels; {blas}"


def train_epoch(model: Any, loss: Any, optimizer: Any, data: tuple[Any, Any], batch: int) -> None:
    inputs, answers = data
    for rows in torch.randperm(len(inputs)).split(batch):
        optimizer.zero_grad()
        loss(model(inputs.index_select(0, rows)), answers.index_select(0, rows)).backward()
        optimizer.step()


def cross_entropy_at_positions(logits: Any, labels: Any) -> Any:
    return torch.nn.functional.cross_entropy(logits.flatten(0, -2), labels.flatten())


class PeerJob:
    def __init__(self, task: Task) -> None:
        torch.manual_seed(1)
        self.task = task
        self.model = build(task)
        if len(task.shape) == 3:
            self.model.register_forward_pre_hook(lambda _, inputs: channels_first(*inputs))
        kind = getattr(torch.optim, OPTIMIZERS[task.optimizer])
        self.optimizer = kind(self.model.parameters(), lr=task.rate, fused=True)
        functions = torch.nn.functional
        self.loss = functions.cross_entropy if task.classifies else functions.mse_loss
        answers = torch.tensor(task.answers)
        if task.classifies and answers.dim() > 1:
            self.loss = cross_entropy_at_positions
        self.data = (torch.tensor(task.inputs), answers.long() if task.classifies else answers)

    def run_pass(self) -> None:
        train_epoch(self.model, self.loss, self.optimizer, self.data, self.task.batch)

    def outcome(self) -> float:
        with torch.no_grad():
            return float(self.loss(self.model(self.data[0]), self.data[1]))


def read_digits(path: str) -> tuple[Any, Any]:
    raw = torch.from_numpy(np.fromfile(path, np.uint8))
    rows = len(raw) // (MNIST_PIXELS + 1)
    return raw[:-rows].reshape(rows, MNIST_PIXELS) / 255, raw[-rows:].long()


def mnist(files: list[str], seed: int, epochs: int, goal: float) -> dict[str, float]:
    """Trains until the goal or the last epoch. The clock stops for reading and for testing."""
    train, (images, labels) = map(read_digits, files)
    torch.manual_seed(seed)
    model = torch.nn.Sequential(
        torch.nn.Linear(MNIST_PIXELS, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10)
    )
    optimizer = torch.optim.Adam(model.parameters())
    seconds = 0.0
    for epoch in range(1, epochs + 1):
        start = time.perf_counter()
        train_epoch(model, torch.nn.functional.cross_entropy, optimizer, train, MNIST_BATCH)
        seconds += time.perf_counter() - start
        with torch.no_grad():
            accuracy = int((model(images).argmax(1) == labels).sum()) / len(labels)
        if accuracy >= goal:
            return {"seconds": seconds, "seconds_to_goal": seconds, "epochs_to_goal": epoch}
    return {"seconds": seconds, "seconds_to_goal": 0, "epochs_to_goal": 0}
