import copy
import gc
import os
import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import origann
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from origann import Dataset, Model

SPEC = "input(4) dense(8) relu dense(3) softmax"


def test_prediction_is_the_formula_of_the_parameters(blobs):
    x, _ = blobs
    model = Model(SPEC, seed=1)
    weights = model.parameters
    hidden = np.maximum(x @ weights["0.weight"].T + weights["0.bias"], 0)
    scores = np.exp(hidden @ weights["2.weight"].T + weights["2.bias"])
    expected = scores / scores.sum(1, keepdims=True)
    assert_allclose(model.predict(x), expected, atol=1e-6)
    assert_allclose(model.predict(x[:1]), expected[:1], atol=1e-6)
    assert_array_equal(model.decide(expected), expected.argmax(1))


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        unaligned,
        lambda x: x.tolist(),
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.int64),
        lambda x: x.astype(np.uint8),
        lambda x: x.astype(np.float16),
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: np.hstack([x, x])[:, :4],
        lambda x: pickle.loads(pickle.dumps(x)),
    ],
)
def test_any_layout_and_type_gives_the_same_prediction(random, form, rows):
    x = random.integers(0, 5, (rows, 4)).astype(np.float32)
    model = Model(SPEC)
    assert_allclose(model.predict(form(x)), model.predict(x), atol=1e-6)
    assert_allclose(origann.Context(model).predict(form(x)), model.predict(x), atol=1e-6)


def test_float32_inputs_are_not_copied():
    wide = np.ones((2000, 600), np.float32)
    x = wide[:, :500]
    model = Model("input(500) dense(1)")
    tracemalloc.start()
    model.predict(x)
    model.fit(x, np.arange(2000.0), epochs=1, batch=500)
    origann.Context(model).predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_a_data_set_borrows_its_array_and_keeps_it_alive():
    x = np.zeros((3, 2), np.float32)
    data = Dataset(x)
    x[1, 1] = 7
    with pytest.raises(ValueError, match="resize"):
        x.resize((100, 100))
    del x
    gc.collect()
    assert data.inputs()[1, 1] == 7


def test_doubles_far_from_zero_keep_their_digits(random):
    x = 1e10 + random.normal(size=(100, 1))
    y = 1e12 + 3 * (x - 1e10)
    model = Model("input(1) dense(1)")
    model.fit(x, y)
    assert_allclose(model.predict(x) - 1e12, y - 1e12, atol=0.01)


def test_images_keep_their_shape_with_the_channels_last(random):
    images = random.normal(size=(2, 6, 5, 3))
    model = Model("input(6x5x3) conv2d(4)")
    assert model.predict(images).shape == (2, 4, 3, 4)
    assert_array_equal(model.predict(images.reshape(2, -1)), model.predict(images))
    with pytest.raises(origann.ShapeError, match="channels come last"):
        model.predict(images.transpose(0, 3, 1, 2))
    with pytest.raises(origann.ShapeError, match="channels come last"):
        model.fit(images.transpose(0, 3, 1, 2), np.zeros((2, 4, 3, 4)))


def test_a_model_is_sized_for_images(digits):
    data = Dataset(digits[0][::10], digits[1][::10])
    model = Model.for_data(data, "conv2d(4) relu max_pool flatten dense softmax")
    model.fit(data, epochs=10)
    assert model.input_shape == (20, 20, 1)
    assert model.evaluate(*digits[2:])["accuracy"] > 0.75


def test_every_way_of_copying_gives_an_independent_equal(blobs, tmp_path):
    x, labels = blobs
    model = Model(SPEC)
    model.fit(x, np.array(["ä", "b", "c"])[labels], epochs=2)
    model.save(tmp_path / "mödel")
    assert (tmp_path / "mödel").read_bytes() == model.to_bytes()
    copies = [pickle.loads(pickle.dumps(model)), copy.copy(model), copy.deepcopy(model)]
    copies.append(Model.load(tmp_path / "mödel"))
    before = model.predict(x)
    model.parameters["2.bias"] = [9, 0, 0]
    for other in copies:
        assert other.class_names == ["b", "c", "ä"]
        assert_array_equal(other.predict(x), before)


def test_a_change_to_a_parameter_cannot_be_lost_in_a_copy():
    model = Model(SPEC)
    with pytest.raises(ValueError, match="read-only"):
        model.parameters["0.bias"][0] = 1
    with pytest.raises(origann.ShapeError, match=r"\(8, 4\)"):
        model.parameters["0.weight"] = np.zeros((4, 8))
    assert list(model.parameters) == ["0.weight", "0.bias", "2.weight", "2.bias"]
    assert "1.weight" not in model.parameters


def test_taken_layers_stay_as_they_are_while_frozen(blobs):
    source = Model(SPEC)
    source.fit(*blobs, epochs=2)
    model = source.take(2, "dense(1) sigmoid")
    model.layers[0].frozen = True
    head = model.parameters["2.weight"]
    model.fit(blobs[0], blobs[1] == 0, epochs=2)
    assert [layer.frozen for layer in model.layers] == [True, False, False, False]
    assert_array_equal(model.parameters["0.weight"], source.parameters["0.weight"])
    assert np.any(model.parameters["2.weight"] != head)


def test_the_threshold_decides_a_yes():
    model = Model("input(1) dense(1) sigmoid")
    model.threshold = 0.8
    assert model.decide([[0.7], [0.9]]).tolist() == [0, 1]


def test_a_model_remembers_whether_it_learnt_several_answers():
    model = Model("input(1) dense(2) sigmoid")
    model.fit([[0.0], [1.0]], [[1.0, 1.0], [0.0, 1.0]], epochs=1)
    assert model.multilabel
    assert Model.from_bytes(model.to_bytes()).multilabel
    with pytest.raises(origann.UndefinedError, match="multilabel"):
        model.decide([[0.7, 0.9]])
    model.multilabel = False
    assert model.decide([[0.7, 0.9]]).tolist() == [1]
    model.multilabel = True
    model.fit([[0.0], [1.0]], [0, 1], epochs=1)
    assert not model.multilabel


def test_metrics_agree_with_the_predictions(blobs):
    x, labels = blobs
    model = Model(SPEC)
    model.fit(x, labels, epochs=3)
    decided = model.decide(model.predict(x))
    metrics = model.evaluate(x, labels)
    assert metrics["accuracy"] == pytest.approx(np.mean(decided == labels))
    assert metrics.at("recall", 1) == pytest.approx(np.mean(decided[labels == 1] == 1))
    assert metrics.confusion()[2].tolist() == np.bincount(decided[labels == 2], None, 3).tolist()
    with pytest.raises(origann.UndefinedError):
        metrics["rmse"]
    assert f"accuracy {metrics['accuracy']:.4g}" in repr(metrics)


def test_the_metrics_of_two_classes_are_those_of_class_1():
    model = Model("input(1) dense(1) sigmoid")
    model.parameters["0.weight"] = [[1]]
    model.class_names = ["ham", "spam"]
    metrics = model.evaluate([[1], [1], [1], [-1]], ["spam", "ham", "ham", "ham"])
    assert [metrics[name] for name in ("precision", "recall", "f1")] == pytest.approx(
        [1 / 3, 1, 0.5]
    )
    assert metrics.at("precision", 0) == 1


def test_an_assignment_that_would_not_reach_the_model_is_refused():
    model = Model(SPEC)
    for owner, name in [(model, "parameters"), (model, "spec"), (model.layers[0], "weights")]:
        with pytest.raises(AttributeError, match=name):
            setattr(owner, name, getattr(owner, name))


def test_only_the_top_level_is_public():
    assert {file.name[0] for file in Path(__file__).parents[1].glob("origann/*.py")} == {"_"}
    names = [name for name in dir(origann) if not name.startswith("_")]
    assert {*origann.__all__, "Classifier", "Regressor"} == set(names)
    assert {getattr(origann, name).__module__ for name in names} == {"origann"}


@pytest.mark.parametrize(
    ("attempt", "error", "built_in", "words"),
    [
        (lambda: Model("input(4) dens(3)"), origann.SpecError, ValueError, "dense"),
        (lambda: Model("input(65536) dense(65536)"), origann.LimitError, ValueError, "limit"),
        (lambda: Model(SPEC).predict(np.ones((2, 5))), origann.ShapeError, ValueError, "5"),
        (lambda: Model(SPEC).predict(np.ones(4)), origann.ShapeError, ValueError, "one row"),
        (lambda: Model(SPEC).predict([[1, 2, np.nan, 4]]), origann.DataError, ValueError, "NaN"),
        (lambda: Model(SPEC).predict([[1j] * 4]), origann.DataError, ValueError, "complex"),
        (lambda: Model.load(os.devnull + "/model"), origann.FileError, OSError, "model"),
        (lambda: Model.from_bytes(b"nonsense!"), origann.FormatError, ValueError, ""),
        (lambda: origann.Context(Model(SPEC)).backward(), origann.StateError, RuntimeError, ""),
        (lambda: Dataset([[1]], indexes=[2**32]), origann.DataError, ValueError, "whole"),
        (lambda: Dataset([[1], [2]], ["a", None]), origann.DataError, ValueError, "row 1"),
        (lambda: origann.Vocabulary(["a"], "word"), origann.SpecError, ValueError, "words"),
        (lambda: Dataset.read("x", task="class"), origann.SpecError, ValueError, "classify"),
        (lambda: Model(SPEC + "\0 relu"), ValueError, ValueError, "zero character"),
    ],
)
def test_failures_are_exceptions_that_name_the_cause(attempt, error, built_in, words):
    with pytest.raises(error, match=words or None) as caught:
        attempt()
    assert isinstance(caught.value, built_in)


def test_masked_values_are_not_taken_for_numbers():
    with pytest.raises(origann.DataError, match="masked"):
        Model(SPEC).predict(np.ma.masked_equal([[1, 2, -999, 4]], -999))


def test_the_catalog_comes_from_the_library():
    dense = next(kind for kind in origann.catalog() if kind["kind"] == "dense")
    assert dense["options"][0]["key"] == "size"


def test_models_need_neither_scikit_learn_nor_pandas_nor_onnx():
    script = """
import sys
sys.modules.update(sklearn=None, pandas=None, onnx=None)
import origann
table = {"colour": ["red", "blue"] * 20, "price": [1.0, 5.0] * 20}
data = origann.Encoder(table, {"price": "target"}, task="regress").encode(table, targets=True)
model = origann.Model.for_data(data, "dense")
model.fit(data)
print(round(model.predict({"colour": ["blue"]}).item()))
try:
    origann.Classifier
except ImportError as error:
    print(error)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.startswith("5\n")
    assert "pip install scikit-learn" in output


@pytest.mark.parametrize("has_lengths", [False, True])
def test_a_prediction_in_several_blocks_keeps_its_rows_and_their_numbers(random, has_lengths):
    model = Model("input(2x1) gru(2) dense(1)")
    x = random.normal(size=(70_000, 2, 1)).astype(np.float32)
    lengths = random.integers(1, 3, 70_000) if has_lengths else None
    expected = model.predict(x[-10:], lengths=lengths[-10:] if has_lengths else None)
    assert_allclose(model.predict(x, lengths=lengths)[-10:], expected, atol=1e-6)
    x[69_000, 0] = np.nan
    for predict in (lambda x: model.predict(x, lengths=lengths), origann.Context(model).predict):
        with pytest.raises(origann.DataError, match="row 69000,"):
            predict(x)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_strided_arrays_and_their_data_set_have_the_same_metrics(random, dtype):
    x, labels = random.integers(0, 9, (700, 6)).astype(dtype)[:, :4], np.arange(700) % 3
    model, weights = Model(SPEC), random.random(700)
    expected = model.evaluate(Dataset(x, labels, row_weights=weights))
    assert model.evaluate(x, labels, row_weights=weights)["loss"] == expected["loss"]
