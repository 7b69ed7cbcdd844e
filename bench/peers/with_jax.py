"""JAX, with the whole epoch in one jitted scan."""

from typing import Any

import jax
import numpy as np
import optax

from peers.jax_layers import apply_layers, first_weights
from peers.task import Task

# The default of origann and of PyTorch.
ADAMW_DECAY = 0.01


def version() -> str:
    return f"{jax.__version__}, optax {optax.__version__}"


class PeerJob:
    def __init__(self, task: Task) -> None:
        self.task = task
        options = {"weight_decay": ADAMW_DECAY} if task.optimizer == "adamw" else {}
        self.optimizer = getattr(optax, task.optimizer)(task.rate, **options)
        self.data = jax.device_put((task.inputs, task.answers))
        weights = jax.device_put(first_weights(task))
        self.state = (weights, self.optimizer.init(weights))
        self.generator = np.random.default_rng(1)
        self.compiled_epoch = jax.jit(self.epoch, donate_argnums=0)

    def loss(self, weights: Any, values: Any, answers: Any) -> Any:
        values = apply_layers(self.task.layers, weights, values)
        if self.task.classifies:
            return optax.softmax_cross_entropy_with_integer_labels(values, answers).mean()
        return ((values - answers) ** 2).mean()

    def epoch(self, state: Any, inputs: Any, answers: Any, batches: Any) -> Any:
        def step(state: Any, rows: Any) -> Any:
            weights, moments = state
            value, gradient = jax.value_and_grad(self.loss)(weights, inputs[rows], answers[rows])
            updates, moments = self.optimizer.update(gradient, moments, weights)
            return (optax.apply_updates(weights, updates), moments), value

        # Inside a loop, XLA runs a convolution's gradient many times slower.
        unroll = any(layer.kind == "conv2d" for layer in self.task.layers)
        return jax.lax.scan(step, state, batches, unroll=unroll)

    def run_pass(self) -> None:
        # NumPy draws the order: jax.random.permutation sorts, which is far slower on a CPU.
        order = self.generator.permutation(self.task.rows).astype(np.int32)
        batches = order.reshape(-1, self.task.batch)
        self.state, _ = jax.block_until_ready(self.compiled_epoch(self.state, *self.data, batches))

    def outcome(self) -> float:
        return float(jax.jit(self.loss)(self.state[0], *self.data))
