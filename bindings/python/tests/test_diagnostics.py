"""The library's diagnostics are warnings, and the settings that its errors name are reachable."""

import os
import pickle
import subprocess
import sys
import warnings

import numpy as np
import origann
import pandas as pd
import pytest
from origann import Classifier, DataWarning, Encoder, Model, Regressor, Table


def record_diagnostics(call, *arguments, **keywords):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(*arguments, **keywords)
    assert all(warning.category is DataWarning for warning in caught)
    assert all(warning.filename == __file__ for warning in caught)
    return [(warning.message.code, warning.message.column) for warning in caught]


@pytest.fixture
def frame(random):
    return pd.DataFrame({"x": random.normal(size=300), "kind": random.choice(["p", "q", "r"], 300)})


@pytest.mark.parametrize("spec", [None, "dense"])
def test_each_column_that_is_left_out_warns_once(frame, spec):
    regressor = Regressor(spec, epochs=1, roles={"unused": "ignore"})
    assert record_diagnostics(regressor.fit, frame.assign(unused=1), frame["x"]) == []
    inputs = frame.assign(constant=1, name=[f"name {row}" for row in range(300)], unused=1)
    assert record_diagnostics(regressor.fit, inputs, frame["x"]) == [
        ("column_left_out", "constant"),
        ("column_left_out", "name"),
    ]


def test_unusual_values_warn_in_prediction(frame):
    regressor = Regressor(epochs=1).fit(frame, frame["x"])
    unusual = pd.DataFrame({"x": [100.0, 200.0, 0.0], "kind": ["p", "q", "new"]})
    for predict in (regressor.predict, regressor.model_.predict):
        assert record_diagnostics(predict, frame) == []
        assert set(record_diagnostics(predict, unusual)) == {
            ("out_of_range", "x"),
            ("unseen_category", "kind"),
        }
    with pytest.raises(DataWarning, match='"x"') as caught, warnings.catch_warnings(action="error"):
        regressor.predict(unusual[:2])
    assert pickle.loads(pickle.dumps(caught.value)).row_count == 2


def test_skipped_rows_warn_once_for_each_table(frame):
    frame.loc[:4, "x"] = None
    with pytest.warns(DataWarning, match="5 rows"):
        encoder = Encoder(frame, {"x": "target"})
    assert record_diagnostics(encoder.encode, frame, targets=True) == []
    assert record_diagnostics(encoder.encode, frame, targets=True) == [("missing_target", "")]


def test_a_clipped_target_warns(random):
    x = random.normal(size=(200, 1))
    y = np.append(x[:-1, 0], 1e6)
    model = Model("input(1) dense(4) relu dense(1)")
    assert [code for code, _ in record_diagnostics(model.fit, x, y, epochs=1)] == ["outlier_target"]


def test_a_missing_value_code_in_an_input_is_missing(frame):
    frame.loc[:29, "x"] = -999
    assert record_diagnostics(Encoder, frame) == [("missing_code", "x")]
    assert record_diagnostics(Encoder, frame, not_missing=-999) == []
    summaries = [column.summary for column in Encoder(frame, missing=[-999, "r"]).columns]
    assert "30 missing" in summaries[0]
    assert f"{(frame['kind'] == 'r').sum()} missing" in summaries[1]


@pytest.mark.filterwarnings("ignore::origann.DataWarning")
def test_a_missing_value_code_in_y_is_an_error_until_it_is_declared(frame):
    y = (2 * frame["x"]).mask(frame.index % 10 == 0, -200)
    with pytest.raises(origann.DataError, match="-200"):
        Regressor("dense").fit(frame, y)
    assert Regressor("dense", missing=-200).fit(frame, y).score(frame, 2 * frame["x"]) > 0.999
    with pytest.raises(ValueError, match="missing applies to the columns of a frame"):
        Regressor(missing=-200).fit(frame[["x"]].to_numpy(), y)


@pytest.mark.filterwarnings("ignore::origann.DataWarning")
@pytest.mark.parametrize(
    "names",
    [
        ["a", "A", "b", "B"],
        ["0117", "117", "250.1", "250.10"],
        ["yes", "Yes", " yes", "NA"],
        ["NA", "null", "?", "unknown"],
        [-999, 0, 1, 2],
        [2**60, 2**60 + 1, 2**60 + 2, 2**60 + 3],
    ],
)
def test_a_classifier_of_a_frame_keeps_every_label(names):
    frame, labels = pd.DataFrame({"kind": list("pqrs") * 40}), np.array(names * 40)
    classifier = Classifier(missing="unknown", random_state=0).fit(frame, labels)
    assert classifier.predict(frame).tolist() == labels.tolist()
    assert classifier.model_.class_names == [str(name) for name in sorted(names)]


@pytest.mark.filterwarnings("ignore::origann.DataWarning")
def test_frequent_spellings_are_distinct_categories_unless_folded():
    frame = pd.DataFrame({"genotype": ["AA", "Aa", "aa", "Bb"] * 50})
    y = np.tile([0.5, 1.5, 2.5, 3.5], 50)
    assert Regressor("dense").fit(frame, y).score(frame, y) > 0.999
    assert Regressor("dense", match="fold").fit(frame, y).score(frame, y) < 0.7


@pytest.mark.filterwarnings("ignore::origann.DataWarning")
@pytest.mark.parametrize("from_file", [False, True])
def test_frequent_spellings_of_a_target_need_a_setting(frame, from_file, tmp_path):
    table = frame.assign(letter=["a", "A", "b", "B"] * 75)
    if from_file:
        table.to_csv(tmp_path / "table.csv", index=False)
        table = Table.read(tmp_path / "table.csv")
    with pytest.raises(origann.DataError, match="exact"):
        Encoder(table, {"letter": "target"})
    data = Encoder(table, {"letter": "target"}, match="exact").encode(table, targets=True)
    assert sorted(data.class_names) == ["A", "B", "a", "b"]


@pytest.mark.filterwarnings("ignore::origann.DataWarning")
def test_rows_of_totals_are_an_error_until_they_are_skipped(frame):
    frame["sales"] = 100 + 10 * frame["x"]
    total = {"x": [frame["x"].sum()], "kind": ["Total"], "sales": [frame["sales"].sum()]}
    inputs = pd.concat([frame, pd.DataFrame(total)])
    y, expected = inputs.pop("sales"), frame.pop("sales")
    with pytest.raises(origann.DataError, match="totals"):
        Regressor("dense").fit(inputs, y)
    assert Regressor("dense", totals="skip").fit(inputs, y).score(frame, expected) > 0.999


def test_an_estimator_takes_the_decimal_mark_and_the_date_order():
    text = pd.DataFrame(
        {"x": ["1,250", "2,500", "4,125"], "day": ["01/02/24", "03/04/24", "05/12/24"]}
    )
    typed = pd.DataFrame(
        {"x": [1.25, 2.5, 4.125], "day": pd.to_datetime(text["day"], format="%d/%m/%y")}
    )
    regressor = Regressor("dense", decimal="comma", date_order="dmy").fit(text, [1, 2, 4])
    assert regressor.predict(text).tolist() == regressor.predict(typed).tolist()


def test_slow_blas_kernels_warn_once():
    script = """
import origann
for _ in range(2):
    origann.Model("input(1) dense(1)").fit([[0], [1]], [0, 1])
print(origann.build_info("advice"), end="")
"""
    result = subprocess.run(
        [sys.executable, "-W", "always", "-c", script],
        env=os.environ | {"OPENBLAS_CORETYPE": "Prescott"},
        capture_output=True,
        text=True,
        check=True,
    )
    if not result.stdout:
        pytest.skip("this BLAS or CPU has no slow kernels to select")
    assert result.stderr.count(f"DataWarning: {result.stdout}") == 1


def test_a_file_of_aligned_columns_is_read(tmp_path):
    (tmp_path / "table").write_text("  1.5    10\n 12.5     7\n  3.25  100\n")
    table = Table.read(tmp_path / "table")
    inputs = Encoder(table, scale="none").encode(table).inputs()
    assert inputs.tolist() == [[1.5, 10], [12.5, 7], [3.25, 100]]
