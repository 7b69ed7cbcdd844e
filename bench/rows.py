"""Every row of the benchmark, with its target. A new row is an entry here."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import checks
import compare
import from_python
import from_rust
import layer_rows
import layers
import logistic
import mnist
import reading
import spread
import tables
from contest import Contest
from network import Network, dense
from results import Result

on_digits = partial(dense, (784, 128, 10), batch=64)

TABULAR = dense((16, 64, 64, 1), batch=32, loss="mse", head="")
ONLINE = on_digits(batch=1, optimizer="sgd")
DIGITS = on_digits()
DEEP = dense((784, 256, 128, 100, 10), batch=128)
WIDE = dense((1024, 1024, 1024, 10), batch=512)

CNN = Network(
    "input(28x28x1) conv2d(32, padding=1) relu max_pool conv2d(64, padding=1) relu max_pool "
    "flatten dense(128) relu dense(10) softmax",
    "28x28, convolutions 32-64, 128-10",
    batch=64,
    checked_steps=48,
)
LSTM = Network(
    "input(48x16) lstm(64) dense(1)",
    "48 steps of 16, 64 units",
    batch=32,
    loss="mse",
    checked_steps=200,
)
TRANSFORMER_BLOCK = (
    "residual(layer_norm attention(heads=4, causal=true)) "
    "residual(layer_norm dense(256) gelu dense(64))"
)
TRANSFORMER = Network(
    f"input(64) embedding(64, count=64) positions {TRANSFORMER_BLOCK} {TRANSFORMER_BLOCK} "
    "layer_norm dense(64) softmax",
    "64 tokens, 2 blocks of 64, 4 heads",
    batch=32,
    optimizer="adamw",
    checked_steps=16,
)

# Name, network, speed against the fastest peer, and the gain from a second thread.
DENSE = [
    ("tabular", TABULAR, 2.5, checks.NO_SLOWER),
    ("online", ONLINE, 2.0, checks.NO_SLOWER),
    ("digits", DIGITS, 2.0, 1.7),
    ("deep", DEEP, 1.7, 1.7),
    ("wide", WIDE, 1.25, 1.7),
]

# Name, network, and speed against the fastest peer.
LAYERED = [("cnn", CNN, 1.6), ("lstm", LSTM, 1.6), ("transformer", TRANSFORMER, 1.5)]

RANKED = {
    "logistic": spread.Job("dense softmax", "gd(tolerance=0)", 60_000, batch=0, epochs=60),
    "cnn": spread.Job(CNN.spec, "adam", 12_800, CNN.batch, epochs=1),
}
# Both files are large enough to be shuffled in blocks.
MAPPED = {
    "bytes": spread.Job(DIGITS.spec, "adam", 400_000, DIGITS.batch, epochs=1),
    "int16": spread.Job(DIGITS.spec, "adam", 200_000, DIGITS.batch, epochs=2, value_bytes=2),
}

# Name, network with the rows of one call as its batch, peer, and speed against it.
PREDICTIONS = [
    ("tabular-1", replace(TABULAR, batch=1), compare.FANN, 8.0),
    ("digits-1", replace(DIGITS, batch=1), compare.FANN, 14.0),
    ("tabular-1024", replace(TABULAR, batch=1024), "ONNX Runtime", 1.4),
    ("digits-1024", replace(DIGITS, batch=1024), "ONNX Runtime", 1.0),
    ("cnn-1", replace(CNN, batch=1), "ONNX Runtime", 1.0),
    ("cnn-1024", replace(CNN, batch=1024), "ONNX Runtime", 1.0),
]

# Each of these stands in for its counterpart on the digits row.
ACTIVATIONS = [
    "leaky_relu",
    "elu",
    "gelu",
    "gelu(approximate=tanh)",
    "silu",
    "softplus",
    "tanh",
    "sigmoid",
    "relu dropout",
]
HEADS_AND_LOSSES = [
    ("", "mse"),
    ("", "mae"),
    ("", "huber"),
    ("sigmoid", "cross_entropy"),
    ("softmax", "cross_entropy(label_smoothing=0.1)"),
]
OPTIMIZERS = [
    "sgd",
    "sgd(momentum=0.9)",
    "sgd(momentum=0.9, nesterov=true)",
    "adamw",
    "rmsprop",
    "rmsprop(momentum=0.9)",
    "adagrad",
]
VARIANTS = {
    "activations": {kind: on_digits(activation=kind) for kind in ACTIVATIONS},
    "losses": {
        f"{head} {loss}".strip(): on_digits(head=head, loss=loss) for head, loss in HEADS_AND_LOSSES
    },
    "optimizers": {kind: on_digits(optimizer=kind) for kind in OPTIMIZERS},
}

# Name, problem, and speed against scikit-learn.
REGRESSIONS = [
    ("one-vs-all-mnist", logistic.images("mnist", "sigmoid"), 10.0),
    ("one-vs-all-fashion", logistic.images("fashion-mnist", "sigmoid"), 10.0),
    ("softmax-fashion", logistic.images("fashion-mnist", "softmax"), 10.0),
    ("binary-200x5", logistic.synthetic(200, 5), 1.0),
    ("binary-2000x20000", logistic.synthetic(2000, 20_000), 1.0),
]

ONE_ROW = (replace(TABULAR, batch=1), replace(DIGITS, batch=1))

DRAWN_SHAPES = 20

# The groups, in the order of their tables.
TITLES = {
    "train": "Training step, microseconds on one / two threads",
    "drawn": "Training step on drawn shapes, microseconds on one / two threads",
    "predict": "Prediction on one thread, microseconds a call",
    "layers": "Layers, microseconds on one / two threads, and speed on one thread / at the best",
    "mnist": "MNIST to 98% test accuracy, each side at its defaults",
    "logistic": "Logistic and softmax regression on two cores, to scikit-learn's objective",
    "tables": "Tables at the defaults: accuracy or R squared in five folds, and the longest fit",
    "reading": "Reading and encoding a table of a million rows by 30 columns",
    "memory": "Memory",
    "loop": "The four calls against the trainer, microseconds a step",
    "python": "From Python, microseconds",
    "rust": "From Rust and from C, microseconds on one thread",
    "variants": "Other activations, losses and optimizers on the digits row, one thread",
    "threads": "Threads on two cores, microseconds a step",
    "spread": "Two one-thread MPI ranks against one, and mapped files against memory",
    "scaling": "Ten times the rows, one thread",
}


@dataclass(frozen=True)
class Row:
    group: str
    name: str
    measure: Callable[[Contest], Result]


def fixed_rows() -> list[Row]:
    rows = []
    for name, network, speed, gain in DENSE:
        rows += [
            Row("train", name, partial(compare.training, network, speed)),
            Row("memory", f"memory-{name}", partial(checks.memory, network)),
            Row("loop", f"loop-{name}", partial(checks.loop, network)),
            Row("threads", f"threads-{name}", partial(checks.threads, network, gain)),
        ]
    for name, network, speed in LAYERED:
        rows.append(Row("train", name, partial(compare.training, network, speed)))
    for name, cases in layer_rows.CASES.items():
        targeted = name != layer_rows.BASELINE
        rows.append(Row("layers", name, partial(layers.race, cases, targeted)))
    for name, network, peer, speed in PREDICTIONS:
        rows.append(Row("predict", name, partial(compare.prediction, network, peer, speed)))
    for name, problem, speed in REGRESSIONS:
        rows.append(Row("logistic", name, partial(logistic.race, problem, speed)))
    for name, networks in VARIANTS.items():
        rows.append(Row("variants", name, partial(checks.variants, DIGITS, networks)))
    for name, job in RANKED.items():
        rows.append(Row("spread", f"ranks-{name}", partial(spread.ranks, job, 1.7)))
    for name, job in MAPPED.items():
        rows.append(Row("spread", f"mapped-{name}", partial(spread.mapped, job, 0.8)))
    rows += [
        Row("mnist", "mnist", partial(mnist.race, 10.0)),
        Row("tables", "tables", tables.race),
        Row("reading", "reading", partial(reading.race, 1.0)),
        Row("rust", "rust-digits", partial(from_rust.race, "ordered", DIGITS)),
        Row("rust", "rust-tabular", partial(from_rust.race, "loop", TABULAR)),
        Row(
            "rust", "rust-tabular-1", partial(from_rust.race, "predict", replace(TABULAR, batch=1))
        ),
        Row("python", "python-fit", partial(from_python.fit, (TABULAR, DIGITS), 1.05)),
        Row("python", "python-predict", partial(from_python.prediction, ONE_ROW, 2.0)),
        Row("memory", "library-size", checks.library_size),
        Row("threads", "idle", partial(checks.idle, DIGITS)),
        Row("scaling", "scaling-tabular", partial(checks.scaling, TABULAR)),
        Row("scaling", "scaling-digits", partial(checks.scaling, DIGITS)),
    ]
    return rows


def draw_network(generator: random.Random) -> Network:
    """Sizes are uniform in their logarithm, so that small shapes come up as often as large."""

    def size(least: int, most: int) -> int:
        return round(math.exp(generator.uniform(math.log(least), math.log(most))))

    widths = (size(1, 2000), *(size(8, 512) | 1 for _ in range(generator.randint(1, 3))))
    batch = size(1, 1000)
    optimizer = generator.choice(["adam", "adam", "adam", "sgd"])
    if generator.random() < 1 / 3:
        return dense((*widths, size(1, 5)), batch, optimizer, loss="mse", head="")
    return dense((*widths, size(3, 50)), batch, optimizer)


def all_rows(seed: int | None) -> list[Row]:
    """The fixed rows and, given a seed, the drawn ones, in the order of their tables."""
    rows = fixed_rows()
    if seed is not None:
        generator = random.Random(seed)
        for index in range(1, DRAWN_SHAPES + 1):
            measure = partial(compare.training, draw_network(generator), 1.0)
            rows.append(Row("drawn", f"drawn-{index}", measure))
    return sorted(rows, key=lambda row: list(TITLES).index(row.group))
