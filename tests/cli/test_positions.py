"""Models whose output has several positions."""

from pathlib import Path

import numpy as np
import pytest
from harness import QUICK, TRAIN, evaluate, fit, info, predict, run

IDS = np.random.default_rng(0).integers(1, 6, size=(200, 7))
LAYERS = "embedding(16) lstm(32, output=all) dense"


@pytest.fixture(autouse=True)
def ids(working_directory):
    np.save("x.npy", IDS)


@pytest.mark.parametrize(
    ("labels", "head"),
    [
        (IDS % 5 + 1, "softmax"),
        (IDS % 2, "softmax"),
        (IDS % 2, "sigmoid"),
        (np.eye(7, dtype=int)[np.full(200, 6)], "softmax"),
    ],
)
def test_a_class_is_learnt_for_each_position(labels, head):
    fit(labels, f"--model '{LAYERS} {head}'")
    assert evaluate()["accuracy"] > 0.99
    header, rows = predict()
    assert header == [f"prediction_{i}" for i in range(7)]
    assert np.mean(np.array(rows, dtype=int) == labels) > 0.99
    assert "7 positions" in run("predict model x.npy --probabilities", 1).stderr


def test_minus_one_is_no_label_and_training_goes_on_under_another_head():
    fit(np.where(np.arange(7) < 5, IDS % 2, -1), f"--model '{LAYERS} softmax'")
    assert evaluate()["accuracy"] > 0.99
    np.save("y.npy", IDS)
    run(f"{TRAIN} {QUICK} --from model -o other")
    Path("other").replace("model")
    assert len(info()["classes"]) == 6
    assert evaluate()["accuracy"] > 0.99


def test_numbers_are_learnt_for_each_position():
    fit(IDS / 2, f"--model '{LAYERS}'")
    assert evaluate()["r2"] > 0.99
    assert np.array(predict()[1], dtype=float) == pytest.approx(IDS / 2, abs=0.2)


def test_a_report_and_wrong_labels_are_refused_before_training():
    line = f"{TRAIN} --model '{LAYERS} softmax' --epochs 1"
    np.save("y.npy", IDS / 2)
    assert "no class index" in run(line, 1).stderr
    np.save("y.npy", IDS[:, :3])
    assert "7" in run(line, 1).stderr
    np.save("y.npy", IDS)
    assert "7 positions" in run(f"{line} --report page.html", 2).stderr
    assert not Path("model").exists()
    run(line)
    assert "7 positions" in run("eval model x.npy --labels y.npy --report page.html", 2).stderr
