"""examples/postal_code, on images composed from the bundled digits."""

import os
import re
import subprocess

import numpy as np
import pytest
from postal_codes import DATA, bundled, compose, measure, write_png

PROGRAM = os.environ["ORIGANN_POSTAL_CODE"]


def run(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("options", "least"), [([], 90), (["--network"], 96)])
def test_codes_are_read_within_three_points_of_clean_digits(options, least):
    score = measure(PROGRAM, "test", 200, *options)
    assert score.clean > least
    assert score.digits >= score.clean - 3


def test_a_code_reads_the_same_at_any_size_and_in_either_polarity(tmp_path):
    images, labels = bundled("train")
    random = np.random.default_rng(1)
    paths = []
    for size in (24, 100, 500):
        for dark_ink in (True, False):
            paths.append(tmp_path / f"{size}-{dark_ink}.png")
            write_png(paths[-1], compose(images[:5], random, dark_ink, size))
    result = run(DATA, *paths)
    assert result.returncode == 0, result.stderr
    codes = re.findall(r"png: (\d+)  confidence(?: [01]\.\d\d){5}\n", result.stdout)
    assert codes == ["".join(map(str, labels[:5]))] * len(paths)


def test_each_unreadable_image_is_named_with_its_reason(tmp_path):
    noise = np.random.default_rng(0).normal(0, 10, (80, 300))
    write_png(tmp_path / "blank.png", np.full((80, 300), 255))
    write_png(tmp_path / "grainy.png", np.linspace(150, 220, 300) + noise)
    write_png(tmp_path / "dot.png", np.zeros((1, 1)))
    reasons = {
        "blank.png": "no digits found",
        "grainy.png": "no digits found",
        "dot.png": "too narrow or low",
        "missing.png": "No such file",
    }
    result = run(DATA, *(tmp_path / name for name in reasons))
    assert result.returncode == 1
    assert "confidence" not in result.stdout
    for line, (name, reason) in zip(result.stderr.splitlines(), reasons.items(), strict=True):
        assert name in line and reason in line


def test_a_folder_without_digits_is_an_error(tmp_path):
    result = run(tmp_path, "code.png")
    assert result.returncode == 1
    assert "digits20-train-images" in result.stderr


def test_no_image_shows_the_usage():
    result = run(DATA)
    assert result.returncode == 2
    assert result.stderr.startswith("usage:")
