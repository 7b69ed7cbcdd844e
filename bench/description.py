"""The library's description of a spec, from which every side builds its network."""

import json
import math
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from typing import Any

# The environment variable with the path of origann-bench. The peers inherit it from the driver.
PROGRAM_VARIABLE = "ORIGANN_BENCH"
Shape = tuple[int, ...]


@dataclass
class Layer:
    kind: str
    # What its parameters' names start with, such as "3.1.".
    prefix: str
    options: dict[str, Any]
    input_shape: Shape
    shape: Shape
    branches: list[list[Layer]]

    @property
    def size(self) -> int:
        """The channels of its output."""
        return self.shape[-1]

    @property
    def every_step(self) -> bool:
        return self.options.get("output") == "all"

    @property
    def causal(self) -> bool:
        return bool(self.options["causal"])

    @property
    def window(self) -> tuple[int, int, int, int]:
        """The size, stride, padding and dilation of a convolution's or a pool's square window."""
        keys = ("size" if self.kind.endswith("pool") else "kernel", "stride", "padding", "dilation")
        size, stride, padding, dilation = (int(self.options.get(key, [1])[0]) for key in keys)
        return size, stride, padding, dilation


def convert_layers(entries: list[dict[str, Any]], input_shape: Shape) -> list[Layer]:
    layers = []
    for entry in entries:
        branches = [convert_layers(branch, input_shape) for branch in entry.get("branches", ())]
        prefix, shape = f"{entry['path']}.", tuple(entry["shape"])
        layers.append(Layer(entry["kind"], prefix, entry["options"], input_shape, shape, branches))
        input_shape = shape
    return layers


@cache
def read(spec: str) -> tuple[Shape, list[Layer]]:
    """The shape of the input, and the layers after it."""
    model = json.loads(subprocess.check_output([os.environ[PROGRAM_VARIABLE], "describe", spec]))
    shape = tuple(model["inputs"][0]["shape"])
    return shape, convert_layers(model["layers"], shape)


@dataclass
class Work:
    """The multiply-adds of the matrix products for one row."""

    forward: int = 0
    # Of those, the products on the input itself, which may need no gradient.
    on_input: int = 0


def count_layer_work(layer: Layer) -> Work:
    *axes, channels = layer.input_shape
    positions = math.prod(axes)
    match layer.kind:
        case "dense":
            products = positions * channels * layer.size
            return Work(products, products)
        case "conv1d" | "conv2d":
            products = math.prod(layer.shape) * channels * layer.window[0] ** len(axes)
            return Work(products, products)
        case "lstm" | "gru":
            gates = positions * layer.size * (4 if layer.kind == "lstm" else 3)
            return Work(gates * (channels + layer.size), gates * channels)
        case "attention":
            pairs = positions * (positions + 1) // 2 if layer.causal else positions**2
            projection = positions * channels**2
            return Work(4 * projection + 2 * pairs * channels, 3 * projection)
        case "dot":
            return Work(layer.size * channels)
    parts = [count_work(branch) for branch in layer.branches]
    return Work(sum(part.forward for part in parts), sum(part.on_input for part in parts))


def count_work(layers: list[Layer]) -> Work:
    parts = [count_layer_work(layer) for layer in layers]
    return Work(sum(part.forward for part in parts), parts[0].on_input)
