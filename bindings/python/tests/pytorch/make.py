"""Writes the files beside it. It needs PyTorch, safetensors and origann.

NAME.safetensors  a state dict, as PyTorch saved it
NAME.json         the matching spec; inputs, with the channels last; PyTorch's outputs for them; and
                  its outputs after loading `state_dict()` of the same model with a scaling
"""

import json
from pathlib import Path
from typing import Any

import origann
import safetensors.torch
import torch
from torch import nn


class Residual(nn.Sequential):
    def forward(self, x: Any) -> Any:
        return x + super().forward(x)


class LastStep(nn.LSTM):
    def forward(self, x: Any) -> Any:
        return super().forward(x)[0][:, -1]


def write(name: str, spec: str, network: Any, shape: tuple[int, ...]) -> None:
    def run(x: Any) -> Any:
        return network(x.movedim(-1, 1) if len(shape) == 3 else x)

    for _ in range(3):  # moves the running statistics
        run(torch.randn(8, *shape))
    network.eval()
    path = Path(__file__).parent / f"{name}.safetensors"
    safetensors.torch.save_file(network.state_dict(), path)
    x = torch.randint(-8, 9, (3, *shape)) / 4
    case = {"spec": spec, "inputs": x.tolist(), "outputs": run(x).tolist()}

    model = origann.Model.from_state_dict(network.state_dict(), spec)
    network.load_state_dict(safetensors.torch.load(model.to_bytes()))
    assert run(x).tolist() == case["outputs"]

    case["scaling"] = [[1 + i for i in range(shape[-1])], [2 + i for i in range(shape[-1])]]
    model.input_scaling = tuple(case["scaling"])
    network.load_state_dict({key: torch.tensor(value) for key, value in model.state_dict().items()})
    case["scaled_outputs"] = run(x).tolist()
    path.with_suffix(".json").write_text(json.dumps(case) + "\n")


if __name__ == "__main__":
    torch.manual_seed(0)
    write(
        "dense",
        "input(4) dense(6) layer_norm gelu residual(dense(6) tanh) dense(3) softmax",
        nn.Sequential(
            *(nn.Linear(4, 6), nn.LayerNorm(6), nn.GELU(), Residual(nn.Linear(6, 6), nn.Tanh())),
            *(nn.Linear(6, 3), nn.Softmax(-1)),
        ),
        (4,),
    )
    write(
        "image",
        "input(6x7x2) conv2d(3, kernel=3x2) batch_norm relu max_pool flatten dense(2)",
        nn.Sequential(
            *(nn.Conv2d(2, 3, (3, 2)), nn.BatchNorm2d(3), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(18, 2)),
        ),
        (6, 7, 2),
    )
    write(
        "sequence",
        "input(5x2) lstm(4) dense(1)",
        nn.Sequential(LastStep(2, 4, batch_first=True), nn.Linear(4, 1)),
        (5, 2),
    )
