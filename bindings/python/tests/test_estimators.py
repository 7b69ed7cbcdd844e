import os
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import cpu_count, parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from origann import Classifier, Dataset, DataWarning, Encoder, Model, Regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

REPEATED_ROWS = {
    "check_sample_weight_equivalence_on_dense_data": "repeated rows make other batches",
}


@parametrize_with_checks(
    [Classifier(), Regressor()], expected_failed_checks=lambda _: REPEATED_ROWS
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_defaults_learn_the_digits(digits):
    assert Classifier(random_state=0).fit(*digits[:2]).score(*digits[2:]) > 0.95


def test_a_grid_search_over_a_pipeline_finds_the_model_that_can_learn(random):
    x = random.normal(size=(300, 2))
    pipeline = make_pipeline(StandardScaler(), Classifier(epochs=40, random_state=0))
    grid = {"classifier__model": ["dense softmax", "dense(32) relu dense softmax"]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(x, x[:, 0] * x[:, 1] > 0)
    assert search.best_index_ == 1
    assert search.best_score_ > 0.85


def test_a_frame_may_hold_text_and_missing_values(penguins):
    inputs, species = penguins.drop(columns="species"), penguins["species"]
    assert inputs.isna().any(axis=None)
    classifier = Classifier(epochs=30, random_state=0).fit(inputs[::2], species[::2])
    assert classifier.score(inputs[1::2], species[1::2]) > 0.95
    restored = pickle.loads(pickle.dumps(classifier))
    assert_array_equal(restored.predict_proba(inputs), classifier.predict_proba(inputs))
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(classifier.predict(inputs.to_numpy()), classifier.predict(inputs))


def test_labels_that_a_csv_reader_would_merge_or_drop_stay_classes(blobs):
    frame, labels = pd.DataFrame(blobs[0]), np.array(["a", "A", "NA"])[blobs[1]]
    assert Classifier(epochs=20, random_state=0).fit(frame, labels).score(frame, labels) > 0.95


@pytest.mark.parametrize("names", [["NA", "low", "high"], ["null", "set", "null"]])
def test_the_encoding_is_learnt_from_rows_of_a_class_that_looks_missing(names):
    frame, labels = pd.DataFrame({"kind": ["p", "q", "r"] * 50}), np.array(names * 50)
    classifier = Classifier(random_state=0).fit(frame, labels)
    assert Encoder.from_model(classifier.model_).columns[0].summary == "3 categories"
    assert classifier.score(frame, labels) == 1


def test_values_under_a_mask_are_not_learnt_from(blobs):
    x, labels = blobs
    hidden = np.ma.masked_equal(labels, 2)
    with pytest.raises(ValueError, match="masked"):
        Classifier().fit(np.ma.masked_greater(x, 5), labels)
    with pytest.raises(ValueError, match="masked"):
        Model("input(4) dense(1)").fit(x, hidden)
    with pytest.raises(ValueError, match="masked"):
        Dataset(x, hidden)


def test_a_column_may_have_the_targets_name(random):
    frame = pd.DataFrame({"price": random.normal(size=50)})
    assert (
        Regressor("dense").fit(frame, 2 * frame["price"]).score(frame, 2 * frame["price"]) > 0.999
    )


def test_a_column_that_counts_the_rows_is_an_input_too(random):
    frame = pd.DataFrame({"day": np.arange(100), "noise": random.normal(size=100)})
    assert Regressor("dense").fit(frame, frame["day"]).score(frame, frame["day"]) > 0.999


def test_a_linear_model_of_a_frame_extrapolates(random):
    frame = pd.DataFrame({"x": random.normal(size=50)})
    regressor = Regressor("dense").fit(frame, 3 * frame["x"] + 1)
    assert_allclose(regressor.predict(pd.DataFrame({"x": [100.0]})), [301], rtol=1e-3)


def test_a_weight_of_two_is_a_repeated_row_for_a_solver(random):
    x, y, weights = random.normal(size=(30, 2)), random.normal(size=30), np.arange(30) % 3
    weighted = Regressor("dense").fit(x, y, sample_weight=weights)
    repeated = Regressor("dense").fit(x.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(weighted.predict(x), repeated.predict(x), atol=1e-3)


@pytest.mark.parametrize("head", ["dense sigmoid", "dense(1) sigmoid"])
def test_a_sigmoid_gives_a_probability_for_each_class(blobs, head):
    x, labels = blobs
    labels = labels > 0 if "1" in head else labels
    classifier = Classifier(head).fit(x, labels)
    probabilities = classifier.predict_proba(x)
    assert_allclose(probabilities.sum(1), 1, atol=1e-6)
    assert np.mean(classifier.classes_[probabilities.argmax(1)] == labels) > 0.95


def test_a_failed_fit_leaves_no_model_of_other_classes(blobs):
    x, labels = blobs
    classifier = Classifier(epochs=1).fit(x, labels)
    with pytest.raises(ValueError, match="NaN"):
        classifier.fit(x * np.nan, labels + 5)
    with pytest.raises(NotFittedError):
        classifier.predict(x)


@pytest.mark.parametrize("estimator", [Classifier, Regressor])
@pytest.mark.parametrize("argument", ["y", "sample_weight"])
def test_a_masked_target_or_weight_is_an_error(blobs, estimator, argument):
    arguments = {"X": blobs[0], "y": blobs[1], "sample_weight": np.ones(240)}
    fitted = estimator(epochs=1).fit(**arguments)
    arguments[argument] = np.ma.array(arguments[argument], mask=np.arange(240) == 7)
    for method in (fitted.partial_fit, fitted.score, fitted.fit):
        with pytest.raises(ValueError, match=f"{argument} has masked values, first in row 7"):
            method(**arguments)


@pytest.mark.parametrize("other", [1, np.nan])
def test_labels_of_mixed_types_are_not_converted_to_text(other):
    with pytest.raises(ValueError, match="row 1"):
        Classifier().fit(np.eye(20), ["1", other] * 10)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("as_frame", [True, False])
def test_rows_of_weight_zero_do_not_affect_the_scaling(random, method, as_frame):
    x = np.vstack([random.normal(size=(600, 2)), np.full((300, 2), 5000)])
    y, weights = 3 * x[:, 0] + random.normal(0, 0.1, 900), np.arange(900) < 600
    inputs = pd.DataFrame(x, columns=["a", "b"]) if as_frame else x
    regressor = Regressor(random_state=0)
    for _ in range(1 if method == "fit" else 30):
        getattr(regressor, method)(inputs, y, sample_weight=weights)
    assert np.std(regressor.predict(inputs[:600]) - y[:600]) < 0.2


def test_one_outlier_in_an_array_does_not_hide_its_column(random):
    x = random.normal(size=(2000, 3))
    y = x @ [3, 1, 0.5]
    x[5, 0] = 1e6
    with pytest.warns(DataWarning) as caught:
        regressor = Regressor(random_state=0).fit(x, y)
    assert [warning.message.code for warning in caught] == ["outlier_input"]
    assert regressor.score(x[6:], y[6:]) > 0.99
    with pytest.warns(DataWarning):
        incremental = Regressor(random_state=0).partial_fit(x, y)
    for _ in range(10):
        incremental.partial_fit(x, y)
    assert incremental.score(x[6:], y[6:]) > 0.98


def test_the_default_two_class_model_takes_a_threshold(random):
    x = random.normal(size=(300, 2))
    classifier = Classifier(random_state=0).fit(x, x[:, 0] + random.normal(size=300) > 0)
    default_predictions = classifier.predict(x)
    classifier.model_.threshold = 0.8
    restored = pickle.loads(pickle.dumps(classifier))
    assert_array_equal(restored.predict(x), classifier.predict_proba(x)[:, 1] >= 0.8)
    assert restored.predict(x).sum() < default_predictions.sum()


def count_threads_during_fit(estimator, X, y):
    """A scorer: the most threads that a training run with `threads=0` adds to its process."""
    baseline = len(os.listdir("/proc/self/task"))
    counts = []
    model = Model("input(4) dense(512) relu dense(512) relu dense(3) softmax")
    model.fit(X, y, epochs=2, callback=lambda *_: counts.append(len(os.listdir("/proc/self/task"))))
    return max(counts) - baseline


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="counts threads in /proc")
def test_parallel_workers_keep_to_their_thread_limit(blobs):
    def get_thread_counts(limit):
        with parallel_config("loky", inner_max_num_threads=limit):
            return cross_val_score(
                Classifier(epochs=1), *blobs, cv=2, n_jobs=2, scoring=count_threads_during_fit
            ).tolist()

    assert get_thread_counts(1) == [0, 0]
    assert get_thread_counts(2) == [min(2, cpu_count()) - 1] * 2
