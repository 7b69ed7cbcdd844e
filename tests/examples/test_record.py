"""examples/record, with a model that the command trained on the bundled penguins."""

import csv
import os
import subprocess
from pathlib import Path

import pytest

PROGRAM = os.environ["ORIGANN_RECORD"]
COMMAND = os.environ["ORIGANN_COMMAND"]
PENGUINS = Path(__file__).parents[2] / "examples" / "data" / "penguins.csv"


def run(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("record") / "penguins.safetensors"
    result = run(COMMAND, "train", PENGUINS, "--target", "species", "--epochs", "30", "-o", path)
    assert result.returncode == 0, result.stderr
    return path


def test_a_raw_record_gets_the_class_that_the_command_predicts(model):
    records = list(csv.DictReader(PENGUINS.read_text().splitlines()))
    predicted = run(COMMAND, "predict", model, PENGUINS).stdout.splitlines()[1:]
    answers = set()
    for record, expected in list(zip(records, predicted, strict=True))[3::40]:
        fields = [f"{name.upper()}={value}" for name, value in reversed(record.items())]
        assert run(PROGRAM, model, *fields).stdout.strip() == expected
        answers.add(expected)
    assert answers == {"Adelie", "Chinstrap", "Gentoo"}


def test_a_missing_field_is_named(model):
    result = run(PROGRAM, model, "island=Dream")
    assert result.returncode == 1
    assert '"bill_length_mm"' in result.stderr
