"""predict, eval, info and import."""

import os

import numpy as np
import pytest
from harness import CLASSES, INPUTS, evaluate, fit, import_dense, info, predict, run

WEIGHT = np.random.default_rng(2).normal(size=(3, 4))
BIAS = np.array([0.5, -1, 0])
LOGITS = INPUTS @ WEIGHT.T + BIAS


def test_predicted_numbers_are_the_shortest_text_that_round_trips():
    fit(LOGITS[:, 0])
    texts = [row[0] for row in predict()[1]]
    assert texts == [repr(float(text)) for text in texts]


def test_imported_classifier_gives_numpys_probabilities_and_metrics():
    import_dense(WEIGHT, BIAS, "softmax")
    expected = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
    header, rows = predict("--probabilities")
    table = np.array(rows, float)
    assert header == ["prediction", "0", "1", "2"]
    assert np.array_equal(table[:, 0], expected.argmax(axis=1))
    assert table[:, 1:] == pytest.approx(expected, abs=1e-5)

    metrics = evaluate()
    confusion = np.zeros((3, 3), int)
    np.add.at(confusion, (CLASSES, expected.argmax(axis=1)), 1)
    assert metrics["rows"] == 120
    assert metrics["confusion"] == confusion.tolist()
    assert metrics["accuracy"] == pytest.approx(confusion.trace() / 120)
    assert metrics["loss"] == pytest.approx(-np.log(expected[range(120), CLASSES]).mean(), 1e-4)
    assert "rmse" not in metrics


def test_a_model_of_numbers_reads_whole_labels_as_numbers():
    import_dense(WEIGHT[:1], BIAS[:1])
    errors = LOGITS[:, 0] - CLASSES
    metrics = evaluate("--loss mae")
    assert metrics["rmse"] == pytest.approx(np.sqrt((errors**2).mean()), 1e-4)
    assert metrics["loss"] == pytest.approx(np.abs(errors).mean(), 1e-4)
    lines = run("eval model x.npy --labels y.npy").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["rows", "loss", "rmse", "mae", "r2"]
    assert "no probabilities" in run("predict model x.npy --probabilities", status=1).stderr


def test_a_single_sigmoid_gives_both_probabilities():
    import_dense(WEIGHT[:1], BIAS[:1], "sigmoid")
    yes = 1 / (1 + np.exp(-LOGITS[:, 0]))
    table = np.array(predict("--probabilities")[1], float)
    assert table == pytest.approx(np.column_stack([yes >= 0.5, 1 - yes, yes]), abs=1e-5)


def test_numbers_far_from_zero_keep_their_digits():
    fit(1e12 + INPUTS[:, 0])
    header, rows = predict()
    assert header == ["prediction"]
    assert np.abs(np.array(rows, float)[:, 0] - 1e12 - INPUTS[:, 0]).mean() < 0.5


@pytest.mark.parametrize(
    ("names", "fields"),
    [
        (["=1+1", "@a", " -2+3"], ["'=1+1", "'@a", "' -2+3"]),
        (["-1", "+2.5e3", "-"], ["-1", "+2.5e3", "'-"]),
        (['a "b", c', "猫", "x;=1"], ['a "b", c', "猫", "x;=1"]),
    ],
)
def test_class_names_stay_text_in_a_spreadsheet(names, fields):
    fit(np.array(names)[CLASSES])
    header, rows = predict("--probabilities")
    assert sorted(header[1:]) == sorted(fields)
    assert [row[0] for row in rows[:3]] == fields


def test_info_describes_the_model():
    import_dense(WEIGHT, BIAS, "softmax")
    model = info()
    assert (model["task"], model["inputs"], model["outputs"]) == ("class", 4, 3)
    assert [layer["weights"] for layer in model["layers"]] == [15, 0]
    assert "classes  0, 1, 2\n" in run("info model").stdout


def test_info_and_predict_take_the_first_output_of_a_graph():
    import_dense(WEIGHT, BIAS, "softmax")
    expected = predict("--probabilities")
    import_dense(WEIGHT, BIAS, "softmax output(a) from(input) output(b)")
    assert (info()["task"], info()["outputs"]) == ("class", 3)
    assert predict("--probabilities") == expected


def test_import_names_a_misshapen_tensor():
    import_dense(WEIGHT, BIAS)
    result = run("import weights -o other --model 'input(5) dense(3)'", status=1)
    assert "0.weight" in result.stderr
    assert not os.path.exists("other")


@pytest.mark.parametrize("line", ["predict model x.npy", "info model --json", "reference"])
def test_lost_output_is_a_failure(line):
    import_dense(WEIGHT, BIAS)
    with open("/dev/full", "w") as full:
        assert "No space left" in run(line, status=1, stdout=full).stderr
    reader, writer = os.pipe()
    os.close(reader)
    assert run(line, status=1, stdout=writer).stderr == ""
    os.close(writer)
