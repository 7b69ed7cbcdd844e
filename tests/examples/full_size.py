"""Runs the recipes on the public data sets, and checks the results in docs/recipes.md.

Usage: full_size.py BUILD_FOLDER, with the data sets in the folder that ORIGANN_DATA names.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from recipes import DIGITS, digit_stream, figure, figures

FASHION = Path("/usr/share/datasets/fashion-mnist")
MNIST_MODEL = (
    "shift(2) conv2d(16, padding=same) max_pool batch_norm relu "
    "conv2d(32, padding=same) batch_norm relu conv2d(32, padding=same) max_pool batch_norm relu "
    "flatten dropout(0.2) dense(128) batch_norm relu dense softmax"
)
MNIST_OPTIONS = (
    "--epochs=12",
    "--batch=128",
    "--validation=0",
    "--loss=cross_entropy(label_smoothing=0.1)",
    "--optimizer=adamw(lr=0.004, weight_decay=0.1, schedule=linear(warmup_share=0.1))",
)


def run(*command: str | Path, stream: str = "") -> str:
    return subprocess.run(
        command, input=stream, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def image_files(folder: Path) -> list[Path]:
    names = ("images-idx3", "labels-idx1")
    return [folder / f"{part}-{name}-ubyte.gz" for part in ("train", "t10k") for name in names]


def gain(output: str, better: str, worse: str) -> float:
    return figure(output, better) - figure(output, worse)


def results(build: Path, data: Path, scratch: Path) -> Iterator[tuple[str, float, float]]:
    """Yields what was measured, its value, and the least that it may be."""

    def recipe(name: str, *arguments: str | Path, stream: str = "") -> str:
        return run(build / "examples" / name, *arguments, stream=stream)

    output = recipe("regression", data / "tables/california_housing.csv", "median_house_value")
    yield "regression, R squared", figure(output, "network"), 0.80
    output = recipe("clustering", *DIGITS)
    yield "clustering, gain in NMI", gain(output, "k-means on codes", "k-means on pixels"), 0.10
    output = recipe("anomaly", data / "tables/cardio.csv", "label")
    yield "anomaly, ROC AUC", figure(output, "autoencoder"), 0.95
    for name, *arguments in (
        ("monthly-sunspots", "Sunspots", "132", "12"),
        ("daily-min-temperatures", "Temp", "365", "7"),
    ):
        output = recipe("forecast", data / f"series/{name}.csv", *arguments)
        baselines = ("last value", "last season", "mean of all seasons")
        yield (
            f"forecast of {name}, gain in RMSE",
            min(gain(output, b, "network") for b in baselines),
            0,
        )
    output = recipe("recommend", data / "tables/movietweetings-ratings.csv", "1")
    yield "recommend, gain in RMSE", gain(output, "user and item means", "embeddings"), 0
    output = recipe("text", data / "text/SMSSpamCollection", scratch / "spam")
    yield "text, F1", figure(output, "network"), 0.93
    output = recipe("generate", data / "text/names.txt")
    yield "generate, nats below 2.05", 2.05 - figure(output, "transformer"), 0
    output = recipe("semi_supervised", *DIGITS)
    yield "semi_supervised, points gained", gain(output, "with the unlabelled", "labelled alone"), 5
    mnist = image_files(data / "mnist")
    output = recipe("transfer", *mnist)
    yield "transfer, points gained", gain(output, "fine-tuned", "from scratch"), 3
    (scratch / "test").write_text(digit_stream("test", range(10)))
    for classes in (range(5), range(5, 10)):
        output = recipe(
            "online", scratch, "10", scratch / "test", stream=digit_stream("train", classes)
        )
    yield "online, percent of old classes", figures(output, "other classes")[1], 85
    yield "vision, percent", figure(recipe("vision", *image_files(FASHION)), "network"), 92.5

    command, model = build / "src/cli/origann", scratch / "mnist"
    run(
        command,
        "train",
        mnist[0],
        "--labels",
        mnist[1],
        "-q",
        "-o",
        model,
        "--model",
        MNIST_MODEL,
        *MNIST_OPTIONS,
    )
    output = run(command, "eval", model, mnist[2], "--labels", mnist[3], "--json")
    yield "the command on MNIST, percent", 100 * json.loads(output)["accuracy"], 99.2


def main() -> int:
    if len(sys.argv) != 2 or "ORIGANN_DATA" not in os.environ:
        sys.exit(__doc__)
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for name, value, least in results(
            Path(sys.argv[1]).resolve(), Path(os.environ["ORIGANN_DATA"]), Path(scratch)
        ):
            print(
                f"{'ok' if value >= least else 'FAILED':8}{name}: {value:.4g}, at least {least}",
                flush=True,
            )
            failed |= value < least
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
