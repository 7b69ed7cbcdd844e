"""PyTorch's side of the rows that time layers with no loss.

origann's calls copy the inputs and the output's gradient in, and the input's gradient out. The
same three copies are made here, into buffers that are kept."""

from typing import Any

import numpy as np
import torch

from peers.task import Task
from peers.torch_layers import build, channels_first, channels_last


class LayerJob:
    def __init__(self, task: Task, backward: bool, input_gradient: bool) -> None:
        self.task = task
        self.goes_backward = backward
        self.model = build(task, sparse=True)
        self.parameters = list(self.model.parameters())
        self.optimizer = None
        if self.parameters:
            # The fused form refuses the sparse gradient of an embedding.
            self.optimizer = torch.optim.SGD(self.parameters, task.rate, fused=not task.takes_ids)
        self.batches = channels_first(torch.tensor(task.inputs)).split(task.batch)
        self.buffer = self.batches[0].clone()
        self.inputs = self.buffer.detach().requires_grad_(input_gradient)
        self.given = channels_first(torch.tensor(task.answers))
        self.gradient = self.given.clone()
        self.input_gradient = self.buffer.clone() if input_gradient else None

    def forward(self, batch: Any) -> Any:
        self.buffer.copy_(batch)
        return self.model(self.inputs)

    def backward(self, outputs: Any) -> None:
        self.gradient.copy_(self.given)
        sources = self.parameters + [self.inputs] * self.inputs.requires_grad
        gradients = torch.autograd.grad(outputs, sources, self.gradient)
        for parameter, gradient in zip(self.parameters, gradients, strict=False):
            parameter.grad = gradient
        if self.input_gradient is not None:
            self.input_gradient.copy_(gradients[-1])

    def run_pass(self) -> None:
        for batch in self.batches:
            outputs = self.forward(batch)
            if self.goes_backward:
                self.backward(outputs)
                if self.optimizer:
                    self.optimizer.step()

    def differences(self, path: str) -> dict[str, object]:
        """The distance from what origann wrote for the first batch, over the length of that."""
        outputs = self.forward(self.batches[0])
        self.backward(outputs)
        results = {"outputs": channels_last(outputs.detach())}
        if self.input_gradient is not None:
            results["input's gradient"] = channels_last(self.input_gradient)
        if self.parameters:
            learnt = {name: value.grad for name, value in self.model.named_parameters()}
            parts = [
                learnt[name].to_dense().flatten() if name in learnt else torch.zeros(values.size)
                for name, values in self.task.weights.items()
            ]
            results["parameters' gradient"] = torch.cat(parts)
        errors: dict[str, object] = {}
        with open(path, "rb") as file:
            for what, values in results.items():
                ours = torch.from_numpy(np.fromfile(file, np.float32, values.numel()))
                errors[what] = float((values.flatten() - ours).norm() / ours.norm())
        return errors
