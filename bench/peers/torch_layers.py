"""A spec as PyTorch modules, whose parameters have origann's names.

Images are [batch, channels, height, width] with the channels last in memory, and sequences are
[batch, steps, channels]."""

from collections.abc import Callable
from typing import Any

import torch
from description import Layer
from torch import nn
from torch.nn import functional

from peers.task import Task

Forward = Callable[[Any], Any]


def module(forward: Forward, **members: Any) -> Any:
    result = nn.Module()
    for name, member in members.items():
        setattr(result, name, member)
    result.forward = forward
    return result


def around(inner: Any, wrap: Callable[[Forward, Any], Any]) -> Any:
    """Changes what a module does, and keeps the names of its parameters."""
    forward = inner.forward
    inner.forward = lambda x: wrap(forward, x)
    return inner


def convolution(layer: Layer, channels: int) -> Any:
    size, stride, padding, dilation = layer.window
    if layer.kind == "conv2d":
        return nn.Conv2d(channels, layer.size, size, stride, padding, dilation)
    # Conv1d has no channels-last form, so a sequence is an image of one line.
    inner = nn.Conv2d(channels, layer.size, (1, size), (1, stride), (0, padding), (1, dilation))
    return around(inner, lambda f, x: f(x.unsqueeze(1).permute(0, 3, 1, 2)).squeeze(2).mT)


def attention(layer: Layer, channels: int) -> Any:
    weight = nn.Parameter(torch.empty(3 * channels, channels))
    bias = nn.Parameter(torch.empty(3 * channels))
    last = nn.Linear(channels, channels)
    heads, causal = layer.options["heads"], layer.causal

    def forward(x: Any) -> Any:
        parts = functional.linear(x, weight, bias).unflatten(2, (3, heads, -1)).unbind(2)
        queries, keys, values = (part.transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(queries, keys, values, is_causal=causal)
        return last(mixed.transpose(1, 2).flatten(2))

    return module(forward, in_proj_weight=weight, in_proj_bias=bias, out_proj=last)


def recurrent(layer: Layer, channels: int) -> Any:
    inner = (nn.LSTM if layer.kind == "lstm" else nn.GRU)(channels, layer.size, batch_first=True)
    if layer.every_step:
        return around(inner, lambda f, x: f(x)[0])
    if layer.kind == "lstm":
        return around(inner, lambda f, x: f(x)[1][0].squeeze(0))
    return around(inner, lambda f, x: f(x)[1].squeeze(0))


def shift(layer: Layer) -> Any:
    height, width, channels = shape = layer.shape
    reach = layer.options["pixels"]
    lines, columns = torch.arange(height), torch.arange(width)

    def forward(x: Any) -> Any:
        down, across = torch.randint(-reach, reach + 1, (2, len(x), 1))
        starts = (lines + down).clamp_(0, height - 1) * width
        pixels = starts.unsqueeze(2) + (columns + across).clamp_(0, width - 1).unsqueeze(1)
        index = pixels.view(len(x), -1, 1).expand(-1, -1, channels)
        moved = x.permute(0, 2, 3, 1).flatten(1, 2).gather(1, index)
        return moved.view(-1, *shape).permute(0, 3, 1, 2)

    return module(forward)


def build_layer(layer: Layer, sparse: bool) -> Any:
    shape = layer.input_shape
    channels = shape[-1]
    match layer.kind:
        case "dense":
            return nn.Linear(channels, layer.size)
        case "relu":
            return nn.ReLU(inplace=True)
        case "gelu":
            return nn.GELU()
        case "identity":
            return nn.Identity()
        case "conv1d" | "conv2d":
            return convolution(layer, channels)
        case "max_pool":
            return nn.MaxPool2d(*layer.window[:3])
        case "avg_pool":
            return nn.AvgPool2d(*layer.window[:3])
        case "global_max_pool":
            return module(lambda x: functional.adaptive_max_pool2d(x, 1).flatten(1))
        case "global_avg_pool":
            return module(lambda x: functional.adaptive_avg_pool2d(x, 1).flatten(1))
        case "flatten":
            return nn.Flatten()
        case "reshape":
            return nn.Unflatten(1, layer.shape)
        case "batch_norm":
            return (nn.BatchNorm2d if len(shape) == 3 else nn.BatchNorm1d)(channels)
        case "layer_norm":
            return nn.LayerNorm(channels)
        case "residual":
            (branch,) = layer.branches
            return around(build_layers(branch, sparse), lambda f, x: f(x) + x)
        case "parallel":
            branches = [build_layers(branch, sparse) for branch in layer.branches]
            members = {str(index): branch for index, branch in enumerate(branches)}
            return module(lambda x: torch.cat([branch(x) for branch in branches], -1), **members)
        case "embedding":
            table = torch.empty(layer.options["count"], layer.size)
            return nn.Embedding.from_pretrained(table, freeze=False, sparse=sparse)
        case "positions":
            weight = nn.Parameter(torch.empty(shape))
            return module(lambda x: x + weight, weight=weight)
        case "dot":
            first, second = torch.triu_indices(shape[0], shape[0], 1)
            pairs = first * shape[0] + second
            return module(lambda x: torch.bmm(x, x.mT).flatten(1).index_select(1, pairs))
        case "lstm" | "gru":
            return recurrent(layer, channels)
        case "attention":
            return attention(layer, channels)
        case "shift":
            return shift(layer)
        case "flip":
            return module(lambda x: torch.where(torch.rand(len(x), 1, 1, 1) < 0.5, x.flip(3), x))
    raise NotImplementedError(f"the PyTorch peer has no {layer.kind}")


def build_layers(layers: list[Layer], sparse: bool) -> Any:
    return nn.Sequential(*(build_layer(layer, sparse) for layer in layers))


def build(task: Task, sparse: bool = False) -> Any:
    """The task's model with its weights, and without its last softmax."""
    model = build_layers(task.layers, sparse).to(memory_format=torch.channels_last)
    state = model.state_dict()
    for name, values in task.weights.items():
        state[name].copy_(torch.from_numpy(values).view(state[name].shape))
    return model


def channels_first(values: Any) -> Any:
    """A view of a batch in origann's order as the modules take it."""
    return values.permute(0, 3, 1, 2) if values.dim() == 4 else values


def channels_last(values: Any) -> Any:
    return values.permute(0, 2, 3, 1) if values.dim() == 4 else values
