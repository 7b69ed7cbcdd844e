"""ONNX Runtime's prediction, with its inputs and outputs bound once."""

from typing import Any

import numpy as np
import onnxruntime
from description import Layer
from onnx import TensorProto, helper, numpy_helper

from peers.task import THREADS, Task


def version() -> str:
    return str(onnxruntime.__version__)


def operator(layer: Layer) -> tuple[str, dict[str, object]]:
    """The name of ONNX's operator, and its attributes."""
    if layer.kind not in ("conv2d", "max_pool"):
        return {"dense": "Gemm", "relu": "Relu", "flatten": "Flatten"}[layer.kind], {}
    size, stride, padding, dilation = layer.window
    return "Conv" if layer.kind == "conv2d" else "MaxPool", {
        "kernel_shape": [size] * 2,
        "strides": [stride] * 2,
        "pads": [padding] * 4,
        "dilations": [dilation] * 2,
    }


def channels_first(inputs: np.typing.NDArray[Any]) -> np.typing.NDArray[Any]:
    return np.ascontiguousarray(np.moveaxis(inputs, -1, 1))


def serialize(task: Task) -> bytes:
    tensors = [
        numpy_helper.from_array(values.T.copy() if values.ndim == 2 else values, name)
        for name, values in task.weights.items()
    ]
    nodes = []
    last = "input"
    for layer in task.layers:
        kind, attributes = operator(layer)
        names = [name for name in task.weights if name.startswith(layer.prefix)]
        nodes.append(helper.make_node(kind, [last, *names], [layer.prefix], **attributes))
        last = layer.prefix
    nodes.append(helper.make_node("Softmax" if task.classifies else "Identity", [last], ["output"]))
    shapes = {"input": (task.shape[-1], *task.shape[:-1]), "output": task.output_shape}
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [task.batch, *shape])]
        for name, shape in shapes.items()
    )
    graph = helper.make_graph(nodes, "network", inputs, outputs, tensors)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())


class PeerJob:
    def __init__(self, task: Task) -> None:
        self.task = task
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        self.session = onnxruntime.InferenceSession(
            serialize(task), options, providers=["CPUExecutionProvider"]
        )
        self.predictions = np.zeros((task.rows, *task.output_shape), np.float32)
        self.inputs = channels_first(task.inputs)
        self.bindings = []
        wrap = onnxruntime.OrtValue.ortvalue_from_numpy
        for row in range(0, task.rows, task.batch):
            binding = self.session.io_binding()
            binding.bind_ortvalue_input("input", wrap(self.inputs[row : row + task.batch]))
            binding.bind_ortvalue_output("output", wrap(self.predictions[row : row + task.batch]))
            self.bindings.append(binding)

    def run_pass(self) -> None:
        for binding in self.bindings:
            self.session.run_with_iobinding(binding)

    def outcome(self) -> float:
        return float(np.mean(self.predictions.astype(np.float64) ** 2))
