"""A model that any interface saves predicts the same in the others.

PACKAGE_PYTHON names an interpreter that has the origann package.
"""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from installation import C_COMPILER, ROOT, STRICT, run

HERE = Path(__file__).parent
FIXTURES = ROOT / "tests" / "fixtures"
PENGUINS = ROOT / "examples" / "data" / "penguins.csv"
PYTHON = os.environ.get("PACKAGE_PYTHON")
NAMES = ["C", "command", "Rust", *(["Python"] if PYTHON else [])]
each_interface = pytest.mark.parametrize(
    "name",
    [
        *NAMES[:3],
        pytest.param("Python", marks=pytest.mark.skipif(not PYTHON, reason="no PACKAGE_PYTHON")),
    ],
)

# The Sequential of fixtures/make_fixtures.py.
SEQUENTIAL = (
    "input(5) dense(18) relu dropout(0.25) dense(6, bias=false) gelu dense(6) elu(0.5) silu "
    "gelu(tanh) dense(4) leaky_relu(0.2) softplus softmax"
)


class Program:
    """C, Rust and Python have a program each, and all take the same words."""

    def __init__(self, *start, **variables):
        self.start, self.variables = start, variables

    def make(self, how, first, second, model):
        run(*self.start, how, first, second, model, **self.variables)

    def predict(self, model, data):
        lines = run(*self.start, "predict", model, data, **self.variables).splitlines()
        return np.loadtxt(lines, delimiter=",", ndmin=2)


class Command:
    def __init__(self, path):
        self.path = path

    def make(self, how, first, second, model):
        words = {
            "arrays": ["train", first, "--labels", second],
            "table": ["train", first, "--target", second],
            "import": ["import", second, "--model", first],
        }
        run(self.path, *words[how], "-o", model)

    def predict(self, model, data):
        has_classes = '"numbers"' not in run(self.path, "info", model, "--json")
        text = run(self.path, "predict", model, data, *["--probabilities"] * has_classes)
        rows = list(csv.reader(text.splitlines()))[1:]
        return np.array([row[has_classes:] for row in rows], dtype=float)


@pytest.fixture(scope="module")
def interfaces(installed, consumer):
    flags = installed.pkg_config("--cflags", "--libs", "origann-read")
    run(*C_COMPILER, "-std=c11", *STRICT, HERE / "files.c", "-o", consumer / "files", *flags)
    run("cargo", "build", "--bin=files", "--target-dir=target", cwd=consumer, **installed.variables)
    return {
        "C": Program(consumer / "files", **installed.variables),
        "command": Command(installed.folder("bindir") / "origann"),
        "Rust": Program(consumer / "target" / "debug" / "files", **installed.variables),
        "Python": Program(PYTHON, HERE / "files.py"),
    }


def agreed_predictions(interfaces, name, model, data):
    """Each gives float32's digits at least, and a lone last row may round otherwise."""
    own = interfaces[name].predict(model, data)
    for other in set(NAMES) - {name}:
        found = interfaces[other].predict(model, data)
        np.testing.assert_allclose(found, own, rtol=1e-5, atol=1e-7, err_msg=other)
    return own


def r2(predicted, truth):
    return 1 - np.mean((predicted - truth) ** 2) / np.var(truth)


@each_interface
@pytest.mark.parametrize("task", ["classes", "numbers"])
def test_a_model_of_arrays_travels_with_its_scaling(interfaces, name, task, tmp_path):
    inputs, labels, model = tmp_path / "x.npy", tmp_path / "y.npy", tmp_path / "model"
    classes = np.arange(150) % 3
    points = 6 * np.eye(4)[classes] + np.random.default_rng(0).normal(size=(150, 4)) / 2
    numbers = 5000 + 100 * points[:, 0] - 30 * points[:, 1]
    np.save(inputs, (points * [1000, 0.01, 1, 1] + [0, 0, 500, 0]).astype(np.float32))
    np.save(labels, classes if task == "classes" else numbers)

    interfaces[name].make("arrays", inputs, labels, model)
    predicted = agreed_predictions(interfaces, name, model, inputs)
    if task == "classes":
        assert np.mean(predicted.argmax(axis=1) == classes) > 0.95
    else:
        assert r2(predicted[:, 0], numbers) > 0.95


@each_interface
@pytest.mark.parametrize("target", ["species", "body_mass_g"])
def test_a_model_of_a_table_travels_with_its_encoding(interfaces, name, target, tmp_path):
    model, other = tmp_path / "model", tmp_path / "other.csv"
    interfaces[name].make("table", PENGUINS, target, model)

    # Columns in another order, no target, missing values, and an island that training never saw.
    rows = list(csv.DictReader(PENGUINS.read_text().splitlines()))
    rows = [{**row, "island": "Atlantis"} if row is rows[0] else row for row in rows]
    rows = [row for row in rows if row[target] != "NA"]
    with other.open("w", newline="") as file:
        writer = csv.DictWriter(file, sorted(set(rows[0]) - {target}), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)

    predicted = agreed_predictions(interfaces, name, model, other)
    truth = np.array([row[target] for row in rows])
    if target == "species":
        assert np.mean(np.unique(truth)[predicted.argmax(axis=1)] == truth) > 0.9
    else:
        assert r2(predicted[:, 0], truth.astype(float)) > 0.7


def rows_that_pytorch_saw():
    """Those of Random(1) in fixtures/make_fixtures.py."""
    state, values = 1, []
    for _ in range(15):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        values.append((state >> 11) * 2.0**-52 - 1)
    return np.array(values, dtype=np.float32).reshape(3, 5)


@each_interface
@pytest.mark.parametrize("kind", ["f32", "bf16"])
def test_an_imported_state_dict_gives_the_outputs_of_pytorch(interfaces, name, kind, tmp_path):
    weights, inputs, model = (
        f"state_dict_{kind}.safetensors",
        tmp_path / "x.npy",
        tmp_path / "model",
    )
    lines = (FIXTURES / "state_dict_outputs.txt").read_text().splitlines()
    expected = np.array(lines[lines.index(weights) + 1].split(), dtype=float).reshape(3, 4)
    np.save(inputs, rows_that_pytorch_saw())

    interfaces[name].make("import", SEQUENTIAL, FIXTURES / weights, model)
    predicted = agreed_predictions(interfaces, name, model, inputs)
    np.testing.assert_allclose(predicted, expected, rtol=0, atol=2e-6)
