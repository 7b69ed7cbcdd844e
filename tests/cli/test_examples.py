"""The programs in examples/."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, run

EXAMPLES = Path(os.environ["ORIGANN_EXAMPLES"])


def output_of(name, *arguments):
    return subprocess.check_output([EXAMPLES / name, *arguments], text=True)


def decimals(text):
    return [float(number) for number in re.findall(r"\d+\.\d+", text)]


def test_fit_predicts_its_function():
    predicted, true = decimals(output_of("fit", "model"))
    assert predicted == pytest.approx(true, rel=0.05)


def test_loop_learns_exclusive_or():
    assert decimals(output_of("loop")) == pytest.approx([0, 0, 1, 1, 0], abs=0.05)


def test_digits_learns_and_draws_what_it_reads():
    data = ROOT / "examples" / "data"
    text = output_of("digits", data, "model")
    assert float(re.search(r"Test accuracy: ([\d.]+)% of 1000", text)[1]) > 94
    assert sum("@" in line or "%" in line for line in text.splitlines()[3:-1]) >= 5
    answers = run(f"predict model '{data}/digits20-test-images.idx.gz'").stdout.split()
    assert re.findall(r"read (\d),", text) == answers[1:4]
