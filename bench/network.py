"""A network with its way of training, and the work that this implies."""

import math
from dataclasses import dataclass
from itertools import pairwise

import description

LEARNING_RATE = 0.001

# An epoch is sized so that the slowest peer finishes one in about a round.
EPOCH_MULTIPLY_ADDS = 2_000_000_000
EPOCH_INPUT_VALUES = 8_000_000
LEAST_STEPS = 4
MOST_STEPS = 512


@dataclass(frozen=True)
class Network:
    """The peers train under mse or cross_entropy, with adam, adamw or sgd."""

    spec: str
    title: str
    batch: int
    optimizer: str = "adam"
    loss: str = "cross_entropy"
    # The sides' losses are compared after at least this many steps.
    checked_steps: int = 8
    # The sizes from input to output, if it is made of dense layers.
    widths: tuple[int, ...] = ()

    @property
    def optimizer_spec(self) -> str:
        kind, _, options = self.optimizer.removesuffix(")").partition("(")
        return f"{kind}(lr={LEARNING_RATE}{', ' if options else ''}{options})"

    @property
    def inputs(self) -> int:
        return math.prod(description.read(self.spec)[0])

    @property
    def parameters(self) -> int:
        """Of the dense layers."""
        return sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.widths))

    @property
    def forward_multiply_adds(self) -> int:
        return self.batch * work(self.spec).forward

    @property
    def step_multiply_adds(self) -> int:
        """Each product has two more going backward, except that the inputs need no gradient."""
        return 3 * self.forward_multiply_adds - self.batch * work(self.spec).on_input

    @property
    def steps(self) -> int:
        """Steps in an epoch."""
        by_work = EPOCH_MULTIPLY_ADDS // self.step_multiply_adds
        by_size = EPOCH_INPUT_VALUES // (self.batch * self.inputs)
        return max(LEAST_STEPS, min(by_work, by_size, MOST_STEPS))

    def data_bytes(self, steps: int) -> int:
        """The inputs, and the labels or targets, of dense layers."""
        answers = 1 if self.loss.startswith("cross_entropy") else self.widths[-1]
        return 4 * steps * self.batch * (self.inputs + answers)

    def words(self, threads: int, steps: int | None = None) -> list[str]:
        """What origann-bench takes after a training mode."""
        numbers = (self.batch, threads, steps or self.steps)
        return [self.spec, self.loss, self.optimizer_spec, *map(str, numbers)]


def work(text: str) -> description.Work:
    return description.count_work(description.read(text)[1])


def dense(
    widths: tuple[int, ...],
    batch: int,
    optimizer: str = "adam",
    loss: str = "cross_entropy",
    activation: str = "relu",
    head: str = "softmax",
) -> Network:
    layers = f" {activation} ".join(f"dense({width})" for width in widths[1:])
    text = f"input({widths[0]}) {layers} {head}".strip()
    return Network(text, "-".join(map(str, widths)), batch, optimizer, loss, widths=widths)
