"""Frames and series of every library give the same results, and match by name."""

import datetime as dt
import io
from decimal import Decimal

import narwhals as nw
import numpy as np
import origann
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from origann import Classifier, Dataset, Encoder, Model, Regressor, Table


def to_arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


CONVERTERS = {
    "pandas": lambda frame: frame,
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "pandas arrow": lambda frame: to_arrow(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "narwhals": nw.from_native,
    "arrow": to_arrow,
    "arrow chunks": lambda frame: pa.concat_tables([to_arrow(frame)[:7], to_arrow(frame)[7:]]),
    "arrow batch": lambda frame: to_arrow(frame).to_batches()[0],
}


@pytest.fixture(params=CONVERTERS)
def convert(request):
    return CONVERTERS[request.param]


def get_column(frame, name):
    """A series, or a frame of one column where the library has no lazy series."""
    return frame.select(name) if isinstance(frame, pl.LazyFrame) else frame[name]


def encode_inputs(columns, **settings):
    return Encoder(columns, **settings).encode(columns).inputs()


@pytest.fixture
def mixed(random):
    row_count = 80
    offsets = pd.to_timedelta(random.integers(0, 9**8, row_count), "s")
    timestamps = pd.Series(pd.Timestamp("2024-01-01") + offsets)
    frame = pd.DataFrame(
        {
            "number": random.normal(size=row_count),
            "count": pd.array(random.integers(0, 50, row_count), "Int16"),
            "account_id": pd.array(random.integers(0, 3, row_count) + 2**60, "Int64"),
            "flag": pd.array(random.random(row_count) < 0.5, "boolean"),
            "word": random.choice(["red", "grün", "blue"], row_count),
            "zip": pd.Categorical(random.choice(["10", "20", "30"], row_count)),
            "naive": timestamps,
            "zoned": timestamps.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata"),
            "date": timestamps.dt.date,
            "time": timestamps.dt.time,
            "duration": offsets,
        }
    )
    for row, name in enumerate(frame):
        frame.loc[row, name] = None
    return frame


def test_every_library_encodes_as_a_csv_file_does(mixed, convert, tmp_path):
    mixed.to_csv(tmp_path / "table.csv", index=False)
    table, frame = Table.read(tmp_path / "table.csv"), convert(mixed)
    expected = Encoder(table, {"zip": "category"})
    assert Encoder(frame).columns == expected.columns
    assert "ignore" not in {column.role for column in expected.columns}
    assert_allclose(expected.encode(frame).inputs(), expected.encode(table).inputs(), atol=1e-6)


def test_every_library_trains_the_same_estimators(penguins, convert):
    penguins = penguins.dropna(subset="body_mass_g")
    inputs, weights = penguins[["island", "sex", "bill_depth_mm"]], np.arange(len(penguins)) % 3
    others = convert(penguins.assign(weight=weights))
    for estimator, name in [(Classifier, "species"), (Regressor, "body_mass_g")]:
        expected = estimator(epochs=3, random_state=0).fit(inputs, penguins[name], weights)
        arguments = convert(inputs), get_column(others, name), get_column(others, "weight")
        fitted = estimator(epochs=3, random_state=0).fit(*arguments)
        assert_array_equal(fitted.model_.predict(convert(inputs)), expected.model_.predict(inputs))
        assert fitted.score(*arguments) == expected.score(inputs, penguins[name], weights)
        assert list(fitted.feature_names_in_) == list(inputs)


def test_swapped_columns_are_matched_by_name_or_rejected(blobs, convert):
    frame = pd.DataFrame(blobs[0], columns=list("abcd"))
    swapped = convert(frame[list("bacd")])
    classifier = Classifier(epochs=2, random_state=0).fit(convert(frame), blobs[1])
    assert_array_equal(classifier.model_.predict(swapped), classifier.model_.predict(frame))
    for call in (classifier.predict, lambda X: classifier.partial_fit(X, blobs[1])):
        with pytest.raises(ValueError, match="same order"):
            call(swapped)
    model = Model("input(4) dense(1)")
    for call in (model.predict, origann.Context(model).predict, Dataset):
        with pytest.raises(origann.DataError, match="to_numpy"):
            call(swapped)


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [7, 3, 5, 1]])
@pytest.mark.parametrize("has_missing_values", [False, True])
def test_integer_column_names_are_matched_by_name(blobs, names, has_missing_values):
    frame = pd.DataFrame(blobs[0], columns=names)
    if has_missing_values:
        frame.iloc[0, 0] = np.nan
    classifier = Classifier(epochs=2, random_state=0).fit(frame, blobs[1])
    rotated = frame[names[1:] + names[:1]]
    assert_array_equal(classifier.predict_proba(rotated), classifier.predict_proba(frame))
    with pytest.raises(origann.DataError, match=r"unexpected: \['9'"):
        classifier.predict(frame.rename(columns={1: 9}))


def test_reordered_integer_names_are_rejected_by_a_model_of_arrays(blobs):
    classifier = Classifier(epochs=1).fit(*blobs)
    for call in (classifier.predict, classifier.model_.predict):
        with pytest.raises(origann.DataError, match="to_numpy"):
            call(pd.DataFrame(blobs[0])[[1, 0, 2, 3]])


def test_the_columns_of_y_are_matched_by_name(random, convert):
    x = pd.DataFrame({"x": random.normal(size=60)})
    y = pd.DataFrame({"up": 2 * x["x"], "down": -x["x"]})
    regressor = Regressor("dense").fit(x, convert(y))
    swapped = convert(y[["down", "up"]])
    assert regressor.score(x, swapped) > 0.999
    assert regressor.model_.evaluate(x, swapped)["r2"] > 0.999


def test_a_model_takes_series_for_labels_weights_and_texts(blobs):
    x, labels = blobs
    names, weights = np.array(["a", "b", "c"])[labels], labels + 1.0
    expected, model = (Model("input(4) dense(3) softmax") for _ in range(2))
    expected.fit(x, names, row_weights=weights)
    model.fit(x, pl.Series(names).cast(pl.Categorical), row_weights=pa.array(weights))
    assert model.to_bytes() == expected.to_bytes()
    assert "dog" in origann.Vocabulary(pa.array(["a dog", "a cat"])).tokens


@pytest.mark.parametrize("make_series", [pl.Series, pa.array, pd.Series, list])
@pytest.mark.parametrize("values", [["a", "b"], [1, 2], [True, False]])
def test_a_null_label_is_an_error(make_series, values):
    with pytest.raises(ValueError, match=r"row 20|NaN"):
        Classifier().fit(np.eye(21), make_series([*values * 10, None]))


@pytest.mark.parametrize("frequency", ["Y", "Q", "Q-MAR", "M", "W", "D", "h"])
@pytest.mark.parametrize("dtype", [None, object])
def test_a_period_is_the_date_of_its_start(frequency, dtype):
    periods = pd.Series([*pd.period_range("2001-01-01", periods=40, freq=frequency), None])
    frame = pd.DataFrame({"period": periods.astype(dtype or periods.dtype)})
    assert Encoder(frame).columns[0].role == "date"
    assert_array_equal(encode_inputs(frame), encode_inputs({"period": periods.dt.start_time}))


@pytest.mark.parametrize("unit", ["Y", "M", "W", "D", "h", "m", "10s", "ms", "ns"])
@pytest.mark.parametrize("kind", ["M", "m", ">M"])
def test_every_numpy_time_unit_gives_the_same_inputs(unit, kind):
    values = np.append(np.arange(40) ** 2 // 8, np.iinfo(np.int64).min)  # the last is NaT
    values = values.view(f"{kind[-1]}8[{unit}]").astype(f"{kind}8[{unit}]")
    expected = {"t": values.astype(f"{kind[-1]}8[ns]")}
    assert Encoder({"t": values}).columns[0].role == ("number" if kind == "m" else "date")
    assert_allclose(encode_inputs({"t": values}), encode_inputs(expected), atol=1e-6)


@pytest.mark.parametrize("make_duration", [dt.timedelta, pd.Timedelta])
def test_object_durations_are_seconds(make_duration):
    durations = [make_duration(days=1), make_duration(seconds=-1.5), np.timedelta64(2, "h"), None]
    inputs = encode_inputs({"wait": durations}, scale="none")
    assert inputs[:3, 0].tolist() == [86400, -1.5, 7200]


def test_zones_with_offsets_in_seconds_become_utc():
    zones = [dt.timezone(dt.timedelta(minutes=19, seconds=32)), dt.UTC]
    utc = [dt.datetime(1930, 1, 1, tzinfo=dt.UTC) + dt.timedelta(seconds=7 * i) for i in range(30)]
    expected = encode_inputs({"t": [time.replace(tzinfo=None) for time in utc]})
    mixed_zones = [time.astimezone(zones[index % 2]) for index, time in enumerate(utc)]
    assert_array_equal(encode_inputs({"t": mixed_zones}), expected)
    assert_array_equal(encode_inputs({"t": pd.Series(utc).dt.tz_convert(zones[0])}), expected)


@pytest.mark.parametrize(
    "make_column",
    [
        lambda ids: np.array(ids, np.uint64),
        lambda ids: [2**70 + value for value in ids],
        lambda ids: pl.Series(ids, dtype=pl.Int128),
        lambda ids: pa.array(map(Decimal, ids)),
        lambda ids: pd.Categorical(ids),
        lambda ids: pa.array(ids, pa.uint64()).dictionary_encode(),
    ],
)
def test_long_integers_keep_every_digit(make_column):
    column = make_column([2**63 + index % 3 for index in range(30)])
    assert Encoder({"key": column}).columns[0].summary.startswith("3 categories")


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([1.5, np.nan, 3.0, 4.0], dtype="Sparse[float]"),
        pd.Index([1.5, np.nan, 3.0, 4.0]),
        np.ma.masked_equal([1.5, -1, 3, 4], -1),
        pl.Series([Decimal("1.5"), None, Decimal(3), Decimal(4)]),
        pa.array([1.5, None, 3, 4], pa.float16()),
        pa.array(["1.5", None, "3", "4"], pa.string_view()),
        pa.array(["0", "1.5", None, "3", "4", "5"])[1:5],
        pa.array(["0", "1.5", None, "3", "4", "5"], pa.large_string())[1:5],
        pd.array(["1.5", None, "3", "4"], "string[python]"),
        pa.array([b"1.5", None, b"3", b"4"]),
        np.array(["1.5", "", "3", "4"], np.dtypes.StringDType()),
    ],
)
def test_less_common_containers_hold_numbers_too(column):
    assert encode_inputs({"x": column}, scale="none").T.tolist() == [[1.5, 3, 3, 4], [0, 1, 0, 0]]


def test_columns_that_no_model_can_use_may_be_ignored():
    frame = pl.DataFrame({"x": [1.0, 2.0, 4.0], "tags": [["a"], [], None], "empty": [None] * 3})
    encoder = Encoder(frame, {"tags": "ignore", "empty": "ignore"}, scale="none")
    assert encoder.encode(frame).inputs().tolist() == [[1], [2], [4]]


def test_the_command_evaluates_an_estimator_on_the_labels_of_its_frame(command, blobs, tmp_path):
    frame = pd.DataFrame(blobs[0], columns=list("abcd"))
    for labels in (blobs[1] > 0, blobs[1] * 1.0, np.array(["a", "A", "01"])[blobs[1]]):
        labeled = frame.assign(y=labels)
        classifier = Classifier(epochs=5, random_state=0).fit(frame, labeled["y"])
        classifier.model_.save(tmp_path / "model")
        labeled.to_csv(tmp_path / "table.csv", index=False)
        printed = command("eval", tmp_path / "model", tmp_path / "table.csv", "--json")
        expected = pytest.approx(classifier.score(frame, labels))
        assert pd.read_json(io.StringIO(printed), typ="series")["accuracy"] == expected
        assert classifier.model_.evaluate(labeled)["accuracy"] == expected
