"""The nodes in `Model.describe()`, as the exporters read them."""

from dataclasses import dataclass
from typing import Any

from origann._model_base import ModelBase

# These operators return their input in prediction on sequences of the full length.
IDENTITY_OPERATORS = ("dropout", "shift", "flip", "identity", "resize_sequence")


@dataclass(frozen=True)
class Node:
    index: int
    operator: str
    path: str  # of its layer
    inputs: list[int]  # indices of earlier nodes
    options: dict[str, Any]
    shape: list[int]  # of one row of its output
    parameters: list[str]

    def get_sizes(self, key: str, axis_count: int) -> list[int]:
        """An option with a size for each axis. A single size stands for all the axes."""
        sizes = self.options[key]
        sizes = sizes if isinstance(sizes, list) else [sizes]
        return list(sizes * axis_count if len(sizes) == 1 else sizes)

    def __str__(self) -> str:
        return f"layer {self.path} ({self.operator})"


class Graph:
    """`nodes` are in topological order. `inputs` and `outputs` map names to nodes."""

    def __init__(self, model: ModelBase) -> None:
        description = model.describe()
        keys = ("operator", "path", "inputs", "options", "shape", "parameters")
        self.nodes = [
            Node(index, *(node[key] for key in keys))
            for index, node in enumerate(description["nodes"])
        ]
        self.inputs: dict[str, Node]
        self.outputs: dict[str, Node]
        self.inputs, self.outputs = (
            {port["name"]: self.nodes[port["node"]] for port in description[side]}
            for side in ("inputs", "outputs")
        )

    def find_consumers(self, node: Node) -> list[Node]:
        return [other for other in self.nodes if node.index in other.inputs]

    def count_uses(self, node: Node) -> int:
        """The nodes that read its value, and the outputs that it is."""
        return len(self.find_consumers(node)) + list(self.outputs.values()).count(node)

    def has_tied_parameters(self, node: Node) -> bool:
        return sum(other.parameters == node.parameters for other in self.nodes) > 1
