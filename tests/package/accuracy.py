"""Checks that `origann train`, given nothing but files and a seed, reaches the accuracy goals.

Prints the median test accuracy and the median training time of each data set. The time is that of
the whole command, reading and saving included. It is reported and never judged.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SEEDS = range(5)
MNIST_FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)
DIGITS_FILES = (
    "digits20-train-images.idx.gz",
    "digits20-train-labels.idx.gz",
    "digits20-test-images.idx.gz",
    "digits20-test-labels.idx.gz",
)


@dataclass(frozen=True)
class Goal:
    name: str
    accuracy: float
    folder: Path | None
    files: tuple[str, str, str, str]


def measure(command: Path, files: list[Path], seed: int) -> tuple[float, float]:
    """Returns the test accuracy of one model, and the seconds that it took to train."""
    train_images, train_labels, test_images, test_labels = files
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.safetensors")
        start = time.perf_counter()
        run(command, "train", train_images, "--labels", train_labels, "-o", model, f"--seed={seed}")
        seconds = time.perf_counter() - start
        report = run(command, "eval", model, test_images, "--labels", test_labels, "--json")
    return json.loads(report)["accuracy"], seconds


def run(*arguments: str | Path) -> str:
    result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"origann {arguments[1]} ended with status {result.returncode}:\n{result.stderr}")
    return result.stdout


def is_met(command: Path, goal: Goal) -> bool:
    if goal.folder is None:
        print(f"FAILED  {goal.name}: set ORIGANN_DATA to a folder that holds mnist/")
        return False
    files = [goal.folder / name for name in goal.files]
    for file in files:
        if not file.is_file():
            print(f"FAILED  {goal.name}: {file} is missing")
            return False
    accuracies, times = zip(*(measure(command, files, seed) for seed in SEEDS), strict=True)
    accuracy: float = statistics.median(accuracies)
    met = accuracy >= goal.accuracy
    print(
        f"{'ok' if met else 'FAILED':8}{goal.name}: median {accuracy:.2%} "
        f"(goal {goal.accuracy:.1%}, seeds {min(accuracies):.2%} to {max(accuracies):.2%}), "
        f"median {statistics.median(times):.2f} s",
        flush=True,
    )
    return met


def main() -> int:
    data = os.environ.get("ORIGANN_DATA")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the origann command to run")
    for option, default in (
        ("--digits", Path(__file__).resolve().parents[2] / "examples" / "data"),
        ("--mnist", Path(data, "mnist") if data else None),
        ("--fashion", Path("/usr/share/datasets/fashion-mnist")),
    ):
        parser.add_argument(
            option, type=Path, default=default, metavar="FOLDER", help="default: %(default)s"
        )
    options = parser.parse_args()
    goals = (
        Goal("bundled digits", 0.95, options.digits, DIGITS_FILES),
        Goal("MNIST", 0.98, options.mnist, MNIST_FILES),
        Goal("Fashion-MNIST", 0.89, options.fashion, MNIST_FILES),
    )
    results = [is_met(options.command.resolve(), goal) for goal in goals]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
