"""Logistic regression from the command: the solvers' progress, and the threshold."""

import re

import numpy as np
import pytest
from harness import CLASSES, TRAIN, evaluate, fit, info, predict, run

LOGISTIC = f"{TRAIN} --model 'dense sigmoid'"
SUMMARY = re.compile(r"^(\d+) iterations? in ([\d.]+) s, final cost (\S+): (.+)$", re.MULTILINE)


@pytest.fixture(autouse=True)
def overlapping_classes(working_directory):
    flipped = np.random.default_rng(3).random(len(CLASSES)) < 0.2
    np.save("y.npy", np.where((CLASSES == 0) != flipped, "yes", "no"))


def test_a_solver_reports_its_iterations_its_cost_and_why_it_stopped():
    log = run(f"{LOGISTIC} --optimizer 'lbfgs(l2=0, tolerance=1e-4)'").stderr
    iterations, _, cost, reason = SUMMARY.search(log).groups()
    assert "\niteration 1  cost " in log
    assert "\nepoch" not in log
    assert 1 < int(iterations) < 100
    assert float(cost) == pytest.approx(evaluate()["loss"], rel=1e-4)
    assert reason == "converged"


def test_many_iterations_give_few_lines():
    log = run(f"{LOGISTIC} --optimizer 'gd(lr=0.001, tolerance=0)' --epochs 500").stderr
    iterations, seconds, _, reason = SUMMARY.search(log).groups()
    assert iterations == "500"
    assert "--epochs" in reason
    assert log.count("\niteration ") <= 2 + 2 * float(seconds)


def test_a_quiet_solver_prints_nothing():
    assert run(f"{LOGISTIC} -q").stderr == ""


def test_a_rate_too_large_is_a_failure():
    np.save("y.npy", CLASSES)
    assert "diverged" in run(f"{TRAIN} --model dense --optimizer 'gd(lr=50)'", status=1).stderr


@pytest.mark.parametrize("line", [LOGISTIC, TRAIN], ids=["sigmoid", "default softmax"])
def test_the_threshold_is_saved_and_can_be_overridden(line):
    run(f"{line} --threshold 0.8")
    assert info()["threshold"] == 0.8
    answers = []
    for option, threshold in [("", 0.8), ("--threshold 0.2", 0.2)]:
        rows = predict(f"--probabilities {option}")[1]
        answers.append([row[0] for row in rows])
        assert answers[-1] == ["yes" if float(row[2]) >= threshold else "no" for row in rows]
        assert evaluate(option)["accuracy"] == pytest.approx(
            np.mean(np.load("y.npy") == answers[-1])
        )
    assert answers[0] != answers[1]


def test_the_threshold_of_a_softmax_does_not_change_its_roc_auc():
    run(TRAIN)
    results = [evaluate(f"--threshold {threshold}") for threshold in (0, 0.2, 0.5, 0.9)]
    assert len({result["roc_auc"] for result in results}) == 1
    assert results[0]["recall"] == 1 > results[-1]["recall"]


def test_a_resumed_run_keeps_its_threshold():
    run(f"{LOGISTIC} --threshold 0.8 --epochs 1 --checkpoint run")
    run(f"{TRAIN} --epochs 50 --checkpoint run --resume")
    assert info()["threshold"] == 0.8


def test_one_vs_all_refuses_a_threshold():
    np.save("y.npy", CLASSES)
    assert "does not apply" in run(f"{LOGISTIC} --threshold 0.8", 2).stderr


def test_several_yes_no_targets_each_get_an_answer_and_one_class_gets_one():
    answers = np.stack([CLASSES != 0, CLASSES != 1], axis=1).astype(np.float32)
    sigmoids = "--model 'dense(8) relu dense sigmoid' --task classify"
    fit(answers, sigmoids)
    header, rows = predict()
    assert header == ["prediction_0", "prediction_1"]
    assert np.array_equal(np.array(rows, float), answers)
    assert predict("--probabilities")[0] == [*header, "0", "1"]

    fit(CLASSES, sigmoids)
    assert predict() == (["prediction"], [[str(label)] for label in CLASSES])
