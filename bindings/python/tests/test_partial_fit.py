import copy
import pickle

import numpy as np
import origann
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from origann import Classifier, Regressor
from sklearn.exceptions import NotFittedError


def test_partial_fit_learns_from_single_rows_and_late_classes(blobs):
    x, labels = blobs
    classifier, regressor = Classifier(random_state=0), Regressor(random_state=0)
    with pytest.raises(ValueError, match="10 rows"):
        regressor.partial_fit(x[:1], x[:1, 1])
    classifier.partial_fit(x[labels < 2], labels[labels < 2], classes=[0, 1, 2])
    regressor.partial_fit(x[:30], x[:30, 1])
    for row in range(len(x)):
        classifier.partial_fit(x[[row]], labels[[row]])
        regressor.partial_fit(x[[row]], x[[row], 1])
    assert classifier.score(x, labels) > 0.9
    assert regressor.score(x, x[:, 1]) > 0.8


def test_partial_fit_goes_on_over_frames_and_pickles(penguins):
    penguins = penguins.sample(frac=1, random_state=0)
    inputs, species = penguins.drop(columns="species"), penguins["species"]
    classifier = Classifier(random_state=0)
    for first in [0, 100, 200] * 4:
        some = slice(first, first + 100)
        classifier.partial_fit(inputs[some], species[some], classes=list(set(species)))
        classifier = pickle.loads(pickle.dumps(classifier))
    assert classifier.score(inputs[300:], species[300:]) > 0.9
    with pytest.raises(ValueError, match="Emperor"):
        classifier.partial_fit(inputs[:1], ["Emperor"])


@pytest.mark.parametrize("first_call", ["fit", "partial_fit"])
@pytest.mark.parametrize("start", ["", "waves(2) "])
def test_partial_fit_learns_from_a_column_that_was_constant_at_first(random, first_call, start):
    x = random.normal(size=(400, 2))
    regressor = Regressor(f"{start}dense(16) relu dense", optimizer="adam(lr=0.01)", random_state=0)
    getattr(regressor, first_call)(x[:30] * [1, 0], x[:30, 0])
    for _ in range(15):
        regressor.partial_fit(x, x.sum(1))
    assert regressor.score(x, x.sum(1)) > 0.9


def test_partial_fit_refuses_what_float32_would_blur(random):
    x = 1e9 + random.normal(size=(20, 1))
    with pytest.raises(ValueError, match="center"):
        Regressor().partial_fit(x, x[:, 0] - 1e9)


@pytest.mark.filterwarnings("ignore::origann.DataWarning")
@pytest.mark.parametrize("kind", ["constant", "empty", "category"])
def test_partial_fit_learns_from_a_frame_column_that_was_uninformative_at_first(random, kind):
    x, z = random.normal(size=600), random.normal(size=600)
    column, first_value = 100 + 10 * z, 100.0 if kind == "constant" else np.nan
    if kind == "category":
        z = random.integers(-1, 2, 600)
        column, first_value = np.array(["b", "c", "a"])[z], "b"
    frame, y = pd.DataFrame({"x": x, "z": column}), x + 3 * z
    regressor = Regressor(random_state=0)
    regressor.partial_fit(frame[:100].assign(z=first_value), x[:100])
    for _ in range(40):
        regressor.partial_fit(frame, y)
    assert regressor.score(frame, y) > 0.98


@pytest.mark.parametrize("is_first_call", [True, False])
@pytest.mark.parametrize("argument", ["X", "y", "sample_weight"])
def test_partial_fit_names_the_invalid_row_and_changes_nothing(random, is_first_call, argument):
    x = random.normal(size=(1000, 3))
    valid = {"X": x, "y": x[:, 0].copy(), "sample_weight": np.ones(1000)}
    invalid = copy.deepcopy(valid)
    invalid[argument][600] = np.nan
    regressor, expected = Regressor(random_state=0), Regressor(random_state=0)
    if not is_first_call:
        for estimator in (regressor, expected):
            estimator.partial_fit(x * [1, 1, 0], x[:, 0])
    with pytest.raises(origann.DataError, match=r"row 600\b"):
        regressor.partial_fit(**invalid)
    assert vars(regressor).keys() == vars(expected).keys()
    if is_first_call:
        with pytest.raises(NotFittedError):
            regressor.predict(x)
    else:
        assert regressor.model_.to_bytes() == expected.model_.to_bytes()
    for estimator in (regressor, expected):
        estimator.partial_fit(**valid)
    assert regressor.model_.to_bytes() == expected.model_.to_bytes()


def test_a_partial_fit_that_diverges_restores_the_encoding_and_the_weights(random):
    frame = pd.DataFrame({"x": random.normal(size=500), "z": random.normal(size=500)})
    regressor = Regressor("dense(8) batch_norm relu dense", random_state=0)
    regressor.partial_fit(frame.assign(z=0.0), frame["x"])
    before = regressor.model_.to_bytes()
    with pytest.raises(origann.DivergedError):
        regressor.set_params(optimizer="sgd(lr=1000)").partial_fit(frame, frame["x"])
    assert regressor.model_.to_bytes() == before


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_estimator_keeps_its_optimizer_state(blobs, duplicate):
    original = Classifier(random_state=0).partial_fit(*blobs, classes=[0, 1, 2])
    restored = duplicate(original).partial_fit(*blobs)
    assert restored.model_.to_bytes() != original.model_.to_bytes()
    assert restored.model_.to_bytes() == original.partial_fit(*blobs).model_.to_bytes()


def test_partial_fit_takes_frames_with_classes_that_the_first_call_lacks(blobs):
    frame, labels = pd.DataFrame(blobs[0], columns=list("abcd")), np.array(list("aAb"))[blobs[1]]
    classifier = Classifier(random_state=0)
    classifier.partial_fit(frame[labels == "a"], labels[labels == "a"], classes=list("aAb"))
    for _ in range(15):
        classifier.partial_fit(frame, labels)
    assert_array_equal(classifier.classes_, ["A", "a", "b"])
    assert classifier.score(frame, labels) > 0.95


def test_a_number_is_not_the_class_of_the_same_spelling(blobs):
    with pytest.raises(ValueError, match="not among the classes"):
        Classifier().partial_fit(*blobs, classes=["0", "1", "2"])
