"""ONNX nodes for each operator. `EXPORTERS` has a function for each one that can be exported."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from origann._arrays import Array
from origann._errors import ExportError
from origann._graph import IDENTITY_OPERATORS, Node
from origann._model_base import ModelBase


@dataclass(frozen=True)
class Value:
    name: str
    rank: int  # with the axis of rows
    channels_first: bool = False


class Builder:
    """Collects ONNX nodes and constants. Their names start with "/", unlike those in a spec."""

    def __init__(self, model: ModelBase) -> None:
        self.parameters = model.parameters
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []

    def add(self, operator: str, x: Value, *others: Value | ArrayLike, **attributes: Any) -> Value:
        """A node whose output has the rank and the layout of `x`."""
        names = [
            other.name if isinstance(other, Value) else self.add_constant(other) for other in others
        ]
        output = f"/{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, [x.name, *names], [output], **attributes))
        return replace(x, name=output)

    def add_constant(self, values: ArrayLike) -> str:
        array = np.asarray(values)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        if not np.isfinite(array).all():
            raise ExportError("the model's scaling is out of the range of float32")
        name = f"/constant_{len(self.tensors)}"
        self.tensors.append(numpy_helper.from_array(array, name))
        return name

    def get_weights(self, node: Node) -> list[Array]:
        return [self.parameters[name] for name in node.parameters]

    def set_layout(self, x: Value, channels_first: bool) -> Value:
        """ONNX's windows take the channels first. They stay there until a layer needs them last."""
        if x.rank > 2 and x.channels_first != channels_first:
            inner = range(1, x.rank)
            order = [inner[-1], *inner[:-1]] if channels_first else [*inner[1:], 1]
            x = self.add("Transpose", x, perm=[0, *order])
        return replace(x, channels_first=channels_first)

    def reshape(self, x: Value, *sizes: int) -> Value:
        """A size of 0 keeps that of `x`."""
        return replace(self.add("Reshape", x, sizes), rank=len(sizes))


# Takes a Builder, a Node and a Value for each of the node's inputs.
type Exporter = Callable[..., Value]


def _make_operator_exporter(name: str, **keys: str) -> Exporter:
    """An activation that ONNX has. `keys` gives the option for each of its attributes."""
    return lambda builder, node, x: builder.add(
        name, x, **{attribute: float(node.options[key]) for attribute, key in keys.items()}
    )


def _export_gelu(builder: Builder, node: Node, x: Value) -> Value:
    if node.options["approximate"] == "tanh":
        factor = builder.add("Add", builder.add("Mul", builder.add("Mul", x, x), 0.044715), 1.0)
        inner = builder.add("Mul", builder.add("Mul", factor, x), math.sqrt(2 / math.pi))
        curve = builder.add("Tanh", inner)
    else:
        curve = builder.add("Erf", builder.add("Div", x, math.sqrt(2)))
    return builder.add("Mul", builder.add("Mul", x, builder.add("Add", curve, 1.0)), 0.5)


def _export_dense(builder: Builder, node: Node, x: Value) -> Value:
    weight, *bias = builder.get_weights(node)
    y = builder.add("MatMul", builder.set_layout(x, False), weight.T)
    return builder.add("Add", y, *bias) if bias else y


def _compute_pads(node: Node, spans: list[int]) -> list[int]:
    """The zeros at the start of each axis, and then those at the end. `spans` are the extents of
    the window, less 1."""
    if node.options["padding"] == "same":
        return [span // 2 for span in spans] + [span - span // 2 for span in spans]
    if node.options["padding"] == "causal":
        return spans + [0] * len(spans)
    end_key = "padding_end" if "padding_end" in node.options else "padding"
    return node.get_sizes("padding", len(spans)) + node.get_sizes(end_key, len(spans))


def _export_convolution(builder: Builder, node: Node, x: Value) -> Value:
    axes = x.rank - 2
    kernel, dilations = node.get_sizes("kernel", axes), node.get_sizes("dilation", axes)
    spans = [(size - 1) * gap for size, gap in zip(kernel, dilations, strict=True)]
    return builder.add(
        "Conv",
        builder.set_layout(x, True),
        *builder.get_weights(node),
        kernel_shape=kernel,
        strides=node.get_sizes("stride", axes),
        dilations=dilations,
        pads=_compute_pads(node, spans),
        group=node.options.get("groups", 1),
    )


def _export_transposed_convolution(builder: Builder, node: Node, x: Value) -> Value:
    strides, output_padding = node.get_sizes("stride", 2), node.get_sizes("output_padding", 2)
    if any(extra >= stride for extra, stride in zip(output_padding, strides, strict=True)):
        raise ExportError(
            f"{node}: ONNX Runtime needs output_padding {output_padding} below stride {strides}"
        )
    return builder.add(
        "ConvTranspose",
        builder.set_layout(x, True),
        *builder.get_weights(node),
        kernel_shape=node.get_sizes("kernel", 2),
        strides=strides,
        dilations=node.get_sizes("dilation", 2),
        pads=node.get_sizes("padding", 2) * 2,
        output_padding=output_padding,
    )


def _export_upsample(builder: Builder, node: Node, x: Value) -> Value:
    """Resize samples at pixel centers by default, as both modes do here."""
    scales = np.array([1, 1, *node.get_sizes("factor", x.rank - 2)], np.float32)
    mode = {"nearest": "nearest", "bilinear": "linear"}[node.options["mode"]]
    no_region = Value("", 1)
    return builder.add("Resize", builder.set_layout(x, True), no_region, scales, mode=mode)


def _make_pool_exporter(operator: str, **attributes: int) -> Exporter:
    return lambda builder, node, x: builder.add(
        operator,
        builder.set_layout(x, True),
        kernel_shape=node.get_sizes("size", x.rank - 2),
        strides=node.get_sizes("stride", x.rank - 2),
        pads=node.get_sizes("padding", x.rank - 2) * 2,
        **attributes,
    )


def _make_global_pool_exporter(operator: str) -> Exporter:
    return lambda builder, _, x: builder.reshape(
        builder.add(operator, builder.set_layout(x, True)), 0, -1
    )


def _export_reshape(builder: Builder, node: Node, x: Value) -> Value:
    by_channels = node.options["order"] == "channels"
    sizes = node.shape
    if by_channels:
        sizes = [sizes[-1], *sizes[:-1]]
    return builder.reshape(builder.set_layout(x, by_channels), 0, *sizes)


def _export_columns(builder: Builder, node: Node, x: Value) -> Value:
    first, count = node.options["from"], node.shape[-1]
    return builder.add("Slice", builder.set_layout(x, False), [first], [first + count], [-1])


def _export_waves(builder: Builder, node: Node, x: Value) -> Value:
    """The formula is at the top of src/op/waves.c. A cosine is a sine a quarter turn on."""
    count = node.options["count"]
    frequencies = np.geomspace(1, float(node.options["highest"]), count).repeat(2)
    x = builder.set_layout(x, False)
    first = builder.add("Slice", x, [0], [node.options["columns"]], [-1])
    angles = builder.add("Mul", builder.add("Unsqueeze", first, [-1]), frequencies)
    sines = builder.add("Sin", builder.add("Add", angles, [0, math.pi / 2] * count))
    waves = builder.add("Mul", sines, 0.12 / frequencies**0.75)
    return builder.add("Concat", x, builder.reshape(waves, *[0] * (x.rank - 1), -1), axis=-1)


def _export_batch_norm(builder: Builder, node: Node, x: Value) -> Value:
    weights = builder.get_weights(node)[:4]  # without num_batches_tracked
    eps = float(node.options["eps"])
    return builder.add("BatchNormalization", builder.set_layout(x, True), *weights, epsilon=eps)


def _normalize(builder: Builder, node: Node, x: Value, *, subtracts_mean: bool) -> Value:
    """Over the last axis. It is spelled out, since fused kernels may take the variance in one pass
    and lose its digits."""
    if subtracts_mean:
        x = builder.add("Sub", x, builder.add("ReduceMean", x, axes=[-1]))
    mean_square = builder.add("ReduceMean", builder.add("Mul", x, x), axes=[-1])
    scale = builder.add("Sqrt", builder.add("Add", mean_square, float(node.options["eps"])))
    return builder.add("Div", x, scale)


def _export_layer_norm(builder: Builder, node: Node, x: Value) -> Value:
    weight, bias = builder.get_weights(node)
    x = _normalize(builder, node, builder.set_layout(x, False), subtracts_mean=True)
    return builder.add("Add", builder.add("Mul", x, weight), bias)


def _export_rms_norm(builder: Builder, node: Node, x: Value) -> Value:
    x = _normalize(builder, node, builder.set_layout(x, False), subtracts_mean=False)
    return builder.add("Mul", x, *builder.get_weights(node))


def _export_group_norm(builder: Builder, node: Node, x: Value) -> Value:
    *positions, channels = node.shape
    weight, bias = (
        values.reshape(channels, *[1] * len(positions)) for values in builder.get_weights(node)
    )
    groups = builder.reshape(builder.set_layout(x, True), 0, node.options["groups"], -1)
    groups = _normalize(builder, node, groups, subtracts_mean=True)
    x = builder.reshape(groups, 0, channels, *positions)
    return builder.add("Add", builder.add("Mul", x, weight), bias)


def _export_prelu(builder: Builder, node: Node, x: Value) -> Value:
    (slopes,) = builder.get_weights(node)
    position_axes = [1] * (x.rank - 2) if x.channels_first else []
    return builder.add("PRelu", x, slopes.reshape(-1, *position_axes))


def _export_embedding(builder: Builder, node: Node, x: Value) -> Value:
    ids = builder.add("Cast", x, to=TensorProto.INT64)
    vectors = Value(builder.add_constant(*builder.get_weights(node)), 3)
    return builder.add("Gather", vectors, builder.reshape(ids, 0, -1))


def _export_positions(builder: Builder, node: Node, x: Value) -> Value:
    return builder.add("Add", builder.set_layout(x, False), *builder.get_weights(node))


def _export_recurrent(builder: Builder, node: Node, x: Value) -> Value:
    """One direction. ONNX orders the gates i, o, f, g and z, r, n, and takes the steps first."""
    is_lstm = node.operator == "lstm"
    order = [0, 3, 1, 2] if is_lstm else [1, 0, 2]
    input_weight, input_bias, hidden_weight, hidden_bias = (
        values.reshape(len(order), -1)[order].reshape(1, *values.shape)
        for values in builder.get_weights(node)
    )
    is_reversed = node.parameters[0].endswith("_reverse")
    attributes = {} if is_lstm else {"linear_before_reset": 1}
    steps = builder.add(
        "LSTM" if is_lstm else "GRU",
        builder.add("Transpose", builder.set_layout(x, False), perm=[1, 0, 2]),
        input_weight,
        hidden_weight,
        np.concatenate([input_bias, hidden_bias], axis=1),
        hidden_size=node.shape[-1],
        direction="reverse" if is_reversed else "forward",
        **attributes,
    )
    steps = builder.add("Squeeze", steps, [1])
    if node.options["output"] == "all":
        return builder.add("Transpose", steps, perm=[1, 0, 2])
    return replace(builder.add("Gather", steps, 0 if is_reversed else -1), rank=2)


def _export_merge(builder: Builder, node: Node, *inputs: Value) -> Value:
    # Ranks differ only where there is a single position.
    if len({x.rank for x in inputs}) > 1:
        inputs = tuple(builder.reshape(x, 0, -1) for x in inputs)
    first, *rest = (builder.set_layout(x, inputs[0].channels_first) for x in inputs)
    if node.operator == "concat":
        return builder.add("Concat", first, *rest, axis=1 if first.channels_first else -1)
    return builder.add("Add" if node.operator == "add" else "Mul", first, *rest)


EXPORTERS: dict[str, Exporter] = {
    **dict.fromkeys(IDENTITY_OPERATORS, lambda builder, node, x: x),
    "cast": lambda builder, node, x: x,  # the embedding casts its ids
    "relu": _make_operator_exporter("Relu"),
    "relu6": lambda builder, _, x: builder.add("Clip", x, 0.0, 6.0),
    "hardswish": _make_operator_exporter("HardSwish"),
    "leaky_relu": _make_operator_exporter("LeakyRelu", alpha="slope"),
    "prelu": _export_prelu,
    "elu": _make_operator_exporter("Elu", alpha="alpha"),
    "softplus": _make_operator_exporter("Softplus"),
    "tanh": _make_operator_exporter("Tanh"),
    "sigmoid": _make_operator_exporter("Sigmoid"),
    "gelu": _export_gelu,
    "silu": lambda builder, _, x: builder.add("Mul", x, builder.add("Sigmoid", x)),
    "softmax": lambda builder, _, x: builder.add("Softmax", builder.set_layout(x, False), axis=-1),
    "dense": _export_dense,
    "conv1d": _export_convolution,
    "conv2d": _export_convolution,
    "conv_transpose2d": _export_transposed_convolution,
    "upsample": _export_upsample,
    "max_pool": _make_pool_exporter("MaxPool"),
    "avg_pool": _make_pool_exporter("AveragePool", count_include_pad=1),
    "global_max_pool": _make_global_pool_exporter("GlobalMaxPool"),
    "global_avg_pool": _make_global_pool_exporter("GlobalAveragePool"),
    "flatten": _export_reshape,
    "reshape": _export_reshape,
    "columns": _export_columns,
    "waves": _export_waves,
    "batch_norm": _export_batch_norm,
    "layer_norm": _export_layer_norm,
    "rms_norm": _export_rms_norm,
    "group_norm": _export_group_norm,
    "embedding": _export_embedding,
    "positions": _export_positions,
    "lstm": _export_recurrent,
    "gru": _export_recurrent,
    "add": _export_merge,
    "multiply": _export_merge,
    "concat": _export_merge,
}
