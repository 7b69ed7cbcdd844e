"""What train makes of its files and options."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from harness import CLASSES, INPUTS, TRAIN, evaluate, fit, info, predict, run


def test_the_files_alone_give_a_good_model():
    result = run(TRAIN)
    assert result.stdout == ""
    assert "3 classes" in result.stderr
    assert evaluate()["accuracy"] > 0.95
    assert sorted(os.listdir()) == ["model", "x.npy", "y.npy"]


def test_progress_is_a_plain_line_for_each_epoch_unless_quiet():
    log = run(f"{TRAIN} --epochs 3 --validation 0").stderr
    assert re.findall(r"^epoch (\d)/3  loss \d", log, re.MULTILINE) == ["1", "2", "3"]
    assert "\x1b" not in log
    assert run(f"{TRAIN} --epochs 3 --quiet").stderr == ""


@pytest.mark.parametrize("names", [[-1, 7, 1000000], ["cat", "émeu", "ox"], [b"a", b"bc", b"d"]])
def test_labels_come_back_as_given(names):
    labels = np.array(names)[CLASSES]
    fit(labels)
    assert [row[0] for row in predict()[1]] == list(labels.astype(str))
    np.save("x.npy", INPUTS[2::3])
    np.save("y.npy", labels[2::3])
    assert evaluate()["accuracy"] == 1


@pytest.mark.parametrize(
    ("labels", "options", "task", "outputs"),
    [
        (np.eye(3)[CLASSES], "", "class", 3),
        (CLASSES / 2, "--task classify", "class", 3),
        (CLASSES / 2, "--model 'dense softmax'", "class", 3),
        (np.eye(3)[CLASSES] * 0.7 + 0.1, "--model 'dense softmax'", "class", 3),
        (CLASSES == 1, "--model 'dense(1) sigmoid'", "yes_no", 1),
        (CLASSES / 2, "--model 'dense(1) sigmoid'", "yes_no", 1),
        (1 - np.eye(3)[CLASSES], "--model 'dense sigmoid'", "yes_no", 3),
        (CLASSES, "--task regress", "numbers", 1),
        (CLASSES, "--model 'dense(8) tanh dense'", "numbers", 1),
        (INPUTS[:, :2], "", "numbers", 2),
    ],
)
def test_labels_task_and_last_layer_decide_what_is_learnt(labels, options, task, outputs):
    fit(labels, options)
    model = info()
    assert (model["task"], model["outputs"]) == (task, outputs)
    metrics = evaluate()
    assert metrics["r2"] > 0.9 if task == "numbers" else metrics["loss"] < 0.75


def test_info_shows_each_layer_s_shape_and_only_the_options_that_were_changed():
    np.save("x.npy", np.tile(INPUTS, 9).reshape(-1, 6, 6))
    layers = "conv2d(5) flatten dense(4, bias=false) residual(dense(4) relu) dense softmax"
    run(f"{TRAIN} --epochs 1 --model '{layers}'")
    assert [layer["shape"] for layer in info()["layers"]][:3] == [[4, 4, 5], [80], [4]]
    lines = [line.split(None, 1)[-1] for line in run("info model").stdout.splitlines() if line]
    assert re.match(r"4x4x5 +50  conv2d\(5", lines[-6])
    assert lines[-4].endswith("320  dense(4, bias=false)")
    assert lines[-3].endswith("20  residual(dense(4) relu)")


def test_classifying_by_several_columns_asks_for_a_model():
    np.save("y.npy", 1 - np.eye(3)[CLASSES])
    assert "sigmoid" in run(f"{TRAIN} --task classify", status=2).stderr


def test_the_seed_fixes_the_model_for_any_thread_count():
    models = []
    for options in ["--seed 5 --threads 1", "--seed 5", "--seed 6"]:
        fit(CLASSES, options)
        models.append(Path("model").read_bytes())
    assert models[0] == models[1] != models[2]


def test_validation_files_and_patience_stop_training_early():
    np.save("wrong.npy", (CLASSES + 1) % 3)
    validation = "--validation-data x.npy --validation-labels wrong.npy"
    log = run(f"{TRAIN} {validation} --epochs 500 --patience 2 --optimizer adam").stderr
    assert "stopped falling" in log
    best = int(re.search(r"kept the weights of epoch (\d+)", log)[1])
    assert log.count("\nepoch ") == best + 2


def test_five_epochs_and_five_more_equal_ten():
    line = (
        f"{TRAIN} --model 'dense(8) relu dropout(0.2) dense softmax' --batch 16 --validation 0"
        " --optimizer 'adam(schedule=cosine(steps=80))'"
    )
    run(f"{line} --epochs 10 -o unbroken")
    run(f"{line} --epochs 5 --checkpoint state")
    log = run(f"{line} --epochs 10 --checkpoint state --resume").stderr
    assert log.count("\nepoch ") == 5
    assert Path("model").read_bytes() == Path("unbroken").read_bytes()


def test_a_checkpoint_is_not_overwritten_by_a_run_that_forgot_to_resume():
    fit(CLASSES, "--checkpoint state")
    before = Path("state").read_bytes()
    assert "--resume" in run(f"{TRAIN} --checkpoint state --seed 1", status=2).stderr
    assert Path("state").read_bytes() == before


def test_resume_refuses_another_model_other_data_or_no_checkpoint():
    fit(CLASSES, "--checkpoint state")
    resume = f"{TRAIN} --resume --checkpoint"
    assert "--model differs" in run(f"{resume} state --model 'dense softmax'", status=2).stderr
    assert "absent" in run(f"{resume} absent", status=1).stderr
    np.save("x.npy", INPUTS + 1)
    assert "data" in run(f"{resume} state", status=1).stderr


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("-o absent/model", 1),
        ("-o .", 1),
        ("-o ./x.npy", 2),
        ("-o link", 2),
        ("--checkpoint y.npy", 2),
        ("--checkpoint ./model", 2),
        ("--checkpoint absent/state", 1),
    ],
)
def test_a_bad_destination_is_refused_before_training(options, status):
    os.symlink("y.npy", "link")
    log = run(f"{TRAIN} {options}", status=status).stderr
    assert len(log.splitlines()) == 1
    assert options.split()[1] in log
    assert np.array_equal(np.load("x.npy"), INPUTS)
    assert np.array_equal(np.load("y.npy"), CLASSES)


def test_a_diverging_run_leaves_the_older_model():
    Path("model").write_text("older")
    run(f"{TRAIN} --task regress --optimizer 'sgd(lr=1e30)'", status=1)
    assert Path("model").read_text() == "older"


def test_an_outlier_target_is_clipped_and_named_unless_it_is_to_be_kept():
    targets = np.linspace(0.0, 1.0, len(CLASSES))
    targets[7] = 1e6
    assert "set --clamp-wild to false to keep it (1 row)" in fit(targets).stderr
    assert "outlier" not in fit(targets, "--clamp-wild false").stderr
