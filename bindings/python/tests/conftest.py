import os
import subprocess
import warnings
from pathlib import Path

import numpy as np
import origann
import pytest

DATA = Path(__file__).resolve().parents[3] / "examples" / "data"


@pytest.fixture(scope="session", autouse=True)
def consume_slow_build_warning():
    """It comes once in a process, and only on some machines."""
    with warnings.catch_warnings(action="ignore"):
        origann.Model("input(1) dense(1)").fit([[0], [1]], [0, 1])


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture(scope="session")
def data_directory():
    return DATA


@pytest.fixture(scope="session")
def digits():
    """Training images and labels, then test images and labels."""
    arrays = []
    for part in ("train", "test"):
        data = origann.Dataset.read(
            DATA / f"digits20-{part}-images.idx.gz", DATA / f"digits20-{part}-labels.idx.gz"
        )
        arrays += [data.inputs().astype(np.uint8), data.indexes()]
    return arrays


@pytest.fixture
def blobs(random):
    """Three classes in four columns."""
    labels = np.arange(240) % 3
    return (random.normal(size=(240, 4)) + 4 * np.eye(3, 4)[labels]).astype(np.float32), labels


@pytest.fixture
def penguins():
    import pandas as pd

    return pd.read_csv(DATA / "penguins.csv")


@pytest.fixture
def command():
    program = os.environ.get("ORIGANN_COMMAND")
    if not program:
        pytest.skip("ORIGANN_COMMAND does not name the origann command")

    def run(*arguments):
        return subprocess.run(
            [program, *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    return run
