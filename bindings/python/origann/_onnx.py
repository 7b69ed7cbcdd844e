"""Export to ONNX: a model's inputs, nodes and outputs, with its scaling."""

import json
import os

import numpy as np
import onnx
from onnx import TensorProto, helper

from origann import _core
from origann._arrays import Array, Path
from origann._errors import ExportError
from origann._graph import Graph
from origann._model_base import ModelBase
from origann._onnx_operators import EXPORTERS, Builder, Value
from origann._pytorch import check_encoding, clips_inputs, compute_inverse_scales, has_scaling

IR_VERSION, OPSET = 8, 17


def _clip_inputs(builder: Builder, x: Value, lows: Array, highs: Array) -> Value:
    """ONNX's Clip takes scalar bounds only."""
    limit = np.finfo(np.float32).max
    return builder.add(
        "Min", builder.add("Max", x, lows.clip(-limit, limit)), highs.clip(-limit, limit)
    )


def _scale_inputs(builder: Builder, x: Value, means: Array, scales: Array) -> Value:
    """A mean far from zero does not fit in one float, so its remainder is subtracted later."""
    rounded = means.astype(np.float32)
    inverse_scales = compute_inverse_scales(scales)
    x = builder.add("Mul", builder.add("Sub", x, rounded), inverse_scales)
    return builder.add("Sub", x, (means - rounded) * inverse_scales)


def _add_inputs(builder: Builder, graph: Graph, model: ModelBase) -> dict[int, Value]:
    """The value of each input, by the index of its node. Only the first has bounds and scaling."""
    values: dict[int, Value] = {}
    for name, node in graph.inputs.items():
        if "padding" in node.options:
            raise ExportError(f"the padding of the input {name!r} cannot be exported to ONNX")
        x = Value(name, 1 + len(node.shape))
        if not values and clips_inputs(model):
            x = _clip_inputs(builder, x, *model.input_bounds)
        if not values and has_scaling(*model.input_scaling):
            x = _scale_inputs(builder, x, *model.input_scaling)
        values[node.index] = x
    return values


def _add_graph(builder: Builder, graph: Graph, model: ModelBase) -> None:
    values = _add_inputs(builder, graph, model)
    for node in graph.nodes:
        if node.index in values:
            continue
        if node.operator not in EXPORTERS:
            raise ExportError(f"{node} cannot be exported to ONNX")
        inputs = (values[index] for index in node.inputs)
        values[node.index] = EXPORTERS[node.operator](builder, node, *inputs)
    means, scales = model.output_scaling
    for index, (name, node) in enumerate(graph.outputs.items()):
        if name in graph.inputs:
            raise ExportError(f"ONNX cannot give an input and an output the same name {name!r}")
        y = builder.set_layout(values[node.index], False)
        if index == 0 and has_scaling(means, scales):
            y = builder.add("Add", builder.add("Mul", y, scales), means)
        builder.nodes.append(helper.make_node("Identity", [y.name], [name]))


def export(model: ModelBase, path: Path | None, encoded_inputs: bool) -> onnx.ModelProto:
    check_encoding(model, encoded_inputs)
    builder = Builder(model)
    with np.errstate(over="ignore", invalid="ignore"):
        _add_graph(builder, Graph(model), model)
    inputs, outputs = (
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", *shape])
            for name, shape in shapes.items()
        ]
        for shapes in (model.input_shapes, model.output_shapes)
    )
    exported = helper.make_model(
        helper.make_graph(builder.nodes, "origann", inputs, outputs, builder.tensors),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="origann",
        producer_version=_core.version(),
    )
    metadata = {"spec": model.spec, "classes": json.dumps(model.class_names)}
    if model.task == "yes_no":
        metadata["threshold"] = str(model.threshold)
    helper.set_model_props(exported, metadata)
    if path is not None:
        onnx.save_model(exported, os.fspath(path), format="protobuf")
    return exported
