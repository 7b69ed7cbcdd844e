"""State dicts, to and from PyTorch."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from origann._arrays import CONSTANT_FEATURE_SCALE, Array, Doubles
from origann._errors import ExportError
from origann._graph import IDENTITY_OPERATORS, Graph, Node
from origann._model_base import ModelBase

# Folded weights act on raw values, whose sums cancel. Further from zero than this many scales,
# float32 would keep under four digits of the result.
MAX_STANDARDIZED_MEAN = 1000

# The first parameters of these operators are a weight with the input's channels on axis 1, and
# then a bias if there is one.
LINEAR_OPERATORS = ("dense", "conv1d", "conv2d")
RECURRENT_OPERATORS = ("lstm", "gru")


def serialize_state_dict(state: Mapping[str, Any]) -> bytes:
    """The tensors as a safetensors file, which the library checks against a spec."""
    header = {}
    contents = bytearray()
    for name, tensor in state.items():
        array = np.asarray(tensor.detach().cpu().double() if hasattr(tensor, "detach") else tensor)
        start = len(contents)
        contents += array.astype("<f8").tobytes()
        header[name] = {
            "dtype": "F64",
            "shape": array.shape,
            "data_offsets": [start, len(contents)],
        }
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + contents


def check_encoding(model: ModelBase, encoded_inputs: bool) -> None:
    if model.encoding and not encoded_inputs:
        raise ExportError(
            "the encoding of the model's table or text cannot be exported; pass "
            "encoded_inputs=True, and supply the inputs that its Encoder or Vocabulary makes"
        )


def compute_inverse_scales(scales: Doubles) -> Doubles:
    used = (scales >= np.finfo(np.float64).tiny) & (scales < CONSTANT_FEATURE_SCALE)
    inverse_scales: Doubles = np.divide(1, scales, out=np.zeros_like(scales), where=used)
    return inverse_scales


def _make_export_error(side: str, node: Node, reason: str) -> ExportError:
    return ExportError(
        f"the {side} scaling cannot be folded into {node}: {reason}. Use model.parameters with "
        f"model.{side}_scaling, or train with scale='none'"
    )


def _find_linear_parameters(graph: Graph, node: Node, side: str) -> tuple[str, str | None]:
    """The names of the weight and the bias into which the scaling of `side` can be folded."""
    operators = LINEAR_OPERATORS + (RECURRENT_OPERATORS if side == "input" else ())
    if node.operator not in operators:
        raise _make_export_error(side, node, f"it is none of {', '.join(operators)}")
    if graph.has_tied_parameters(node):
        raise _make_export_error(side, node, "another layer reuses its parameters")
    biases = (name for name in node.parameters if name.rpartition(".")[2].startswith("bias"))
    return node.parameters[0], next(biases, None)


def _has_padding(node: Node) -> bool:
    paddings = (node.options.get(key, []) for key in ("padding", "padding_end"))
    return any(isinstance(padding, str) or any(padding) for padding in paddings)


def _fold_inputs(state: dict[str, Array], graph: Graph, source: Node, scaling: Doubles) -> None:
    """Folds the stacked means and inverse scales of the value of `source` into its consumers."""
    if source in graph.outputs.values():
        raise _make_export_error("input", source, "the input reaches an output unchanged")
    for node in graph.find_consumers(source):
        if node.operator in IDENTITY_OPERATORS:
            _fold_inputs(state, graph, node, scaling)
        elif node.operator == "flatten":
            is_channel_order = node.options["order"] == "channels"
            ordered = np.moveaxis(scaling, -1, 1) if is_channel_order else scaling
            _fold_inputs(state, graph, node, ordered.reshape(2, -1))
        else:
            _fold_inputs_into_node(state, graph, node, scaling)


def _fold_inputs_into_node(
    state: dict[str, Array], graph: Graph, node: Node, scaling: Doubles
) -> None:
    weight_name, bias_name = _find_linear_parameters(graph, node, "input")
    positions = scaling.reshape(2, -1, scaling.shape[-1])
    if np.any(positions != positions[:, :1]):
        raise _make_export_error(
            "input", node, "its weights serve positions that are scaled differently"
        )
    weight = state[weight_name]
    # Each group of filters reads its own run of the channels.
    group_count = node.options.get("groups", 1)
    groups = positions[:, 0].reshape(2, group_count, -1, *[1] * (weight.ndim - 2))
    means, inverse_scales = groups.repeat(len(weight) // group_count, axis=1)
    state[weight_name] = weight = weight * inverse_scales
    if not np.any(means * inverse_scales):
        return
    if bias_name is None:
        raise _make_export_error("input", node, "it has no bias")
    if _has_padding(node):
        raise _make_export_error("input", node, "it pads with zeros after the scaling")
    if np.abs(means * inverse_scales).max() > MAX_STANDARDIZED_MEAN:
        raise _make_export_error("input", node, "an input lies too far from zero for float32")
    state[bias_name] = state[bias_name] - (weight * means).reshape(len(weight), -1).sum(1)


def _fold_outputs(state: dict[str, Array], graph: Graph, means: Doubles, scales: Doubles) -> None:
    node = next(iter(graph.outputs.values()))
    while node.operator in IDENTITY_OPERATORS and graph.count_uses(node) == 1:
        node = graph.nodes[node.inputs[0]]
    if graph.count_uses(node) > 1:
        raise _make_export_error("output", node, "another layer reads its result")
    weight_name, bias_name = _find_linear_parameters(graph, node, "output")
    state[weight_name] = (state[weight_name].T * scales).T
    if bias_name is not None:
        state[bias_name] = state[bias_name] * scales + means
    elif means.any():
        raise _make_export_error("output", node, "it has no bias")


def has_scaling(means: Doubles, scales: Doubles) -> bool:
    return bool(means.any() or np.any(scales != 1))


def clips_inputs(model: ModelBase) -> bool:
    return any(np.isfinite(bounds).any() for bounds in model.input_bounds)


def export_state_dict(model: ModelBase, encoded_inputs: bool) -> dict[str, Array]:
    check_encoding(model, encoded_inputs)
    if clips_inputs(model):
        raise ExportError(
            "the model clips outliers in its inputs, which weights cannot express. Use "
            "model.parameters with model.input_bounds and model.input_scaling, or train with "
            "clamp_wild=False"
        )
    graph = Graph(model)
    state: dict[str, Array] = dict(model.parameters)
    means, scales = model.input_scaling
    if has_scaling(means, scales):
        scaling = np.stack([means, compute_inverse_scales(scales)])
        _fold_inputs(state, graph, next(iter(graph.inputs.values())), scaling)
    if has_scaling(*model.output_scaling):
        _fold_outputs(state, graph, *model.output_scaling)
    for name, values in state.items():
        if np.abs(values).max() > np.finfo(np.float32).max:
            raise ExportError(f"with the scaling folded in, {name} is too large for float32")
        is_counter = name.endswith(".num_batches_tracked")
        state[name] = np.array(values, np.int64 if is_counter else np.float32, order="C")
    return state
