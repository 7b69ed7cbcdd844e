"""A spec as a JAX function, with the channels last."""

from typing import Any

import jax
import jax.numpy as jnp
from description import Layer

from peers.task import Task

NORM_EPSILON = 1e-5


def first_weights(task: Task) -> dict[str, Any]:
    """Matrices become [inputs, outputs], and filters [height, width, inputs, outputs]."""
    tables = {f"{x.prefix}weight" for x in task.layers if x.kind in ("embedding", "positions")}
    orders = {1: (0,), 2: (1, 0), 4: (2, 3, 1, 0)}
    return {
        name: values if name in tables else values.transpose(orders[values.ndim]).copy()
        for name, values in task.weights.items()
    }


def linear(x: Any, weight: Any, bias: Any) -> Any:
    return (x.reshape(-1, x.shape[-1]) @ weight + bias).reshape(*x.shape[:-1], -1)


def max_pool(layer: Layer, x: Any) -> Any:
    """A reshape, because the gradient of lax.reduce_window takes longer than all the rest."""
    size, stride, padding, _ = layer.window
    if stride != size or padding:
        raise NotImplementedError("the JAX peer's pools must tile the image")
    rows, height, width, channels = x.shape
    return x.reshape(rows, height // size, size, width // size, size, channels).max((2, 4))


def lstm(layer: Layer, own: dict[str, Any], x: Any) -> Any:
    def step(state: Any, sums: Any) -> Any:
        hidden, cell = state
        enter, forget, new, leave = jnp.split(sums + hidden @ own["weight_hh_l0"], 4, -1)
        cell = jax.nn.sigmoid(forget) * cell + jax.nn.sigmoid(enter) * jnp.tanh(new)
        hidden = jax.nn.sigmoid(leave) * jnp.tanh(cell)
        return (hidden, cell), hidden

    sums = linear(x.swapaxes(0, 1), own["weight_ih_l0"], own["bias_ih_l0"] + own["bias_hh_l0"])
    zeros = jnp.zeros((len(x), layer.size))
    (last, _), every = jax.lax.scan(step, (zeros, zeros), sums)
    return every.swapaxes(0, 1) if layer.every_step else last


def attention(layer: Layer, own: dict[str, Any], x: Any) -> Any:
    parts = linear(x, own["in_proj_weight"], own["in_proj_bias"])
    parts = parts.reshape(*x.shape[:2], 3, layer.options["heads"], -1)
    queries, keys, values = parts.transpose(2, 0, 3, 1, 4)
    scores = queries @ keys.mT * queries.shape[-1] ** -0.5
    if layer.causal:
        scores = jnp.where(jnp.tri(x.shape[1], dtype=bool), scores, -jnp.inf)
    mixed = (jax.nn.softmax(scores) @ values).swapaxes(1, 2).reshape(x.shape)
    return linear(mixed, own["out_proj.weight"], own["out_proj.bias"])


def apply_layer(layer: Layer, weights: dict[str, Any], x: Any) -> Any:
    own = {
        name.removeprefix(layer.prefix): values
        for name, values in weights.items()
        if name.startswith(layer.prefix)
    }
    match layer.kind:
        case "dense":
            return linear(x, own["weight"], own["bias"])
        case "relu":
            return jax.nn.relu(x)
        case "gelu":
            return jax.nn.gelu(x, approximate=False)
        case "conv2d":
            _, stride, padding, dilation = layer.window
            return own["bias"] + jax.lax.conv_general_dilated(
                x,
                own["weight"],
                (stride, stride),
                [(padding, padding)] * 2,
                rhs_dilation=(dilation, dilation),
                dimension_numbers=("NHWC", "HWIO", "NHWC"),
            )
        case "max_pool":
            return max_pool(layer, x)
        case "flatten":
            return x.transpose(0, 3, 1, 2).reshape(len(x), -1)
        case "layer_norm":
            return jax.nn.standardize(x, epsilon=NORM_EPSILON) * own["weight"] + own["bias"]
        case "residual":
            (branch,) = layer.branches
            return x + apply_layers(branch, weights, x)
        case "embedding":
            return own["weight"][x]
        case "positions":
            return x + own["weight"]
        case "lstm":
            return lstm(layer, own, x)
        case "attention":
            return attention(layer, own, x)
    raise NotImplementedError(f"the JAX peer has no {layer.kind}")


def apply_layers(layers: list[Layer], weights: dict[str, Any], x: Any) -> Any:
    for layer in layers:
        x = apply_layer(layer, weights, x)
    return x
