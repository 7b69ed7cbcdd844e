import io
from decimal import Decimal

import numpy as np
import origann
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from origann import Encoder, Model, Table


def test_a_frame_is_encoded_as_its_csv_file_is(random, tmp_path):
    rows = 60
    frame = pd.DataFrame(
        {
            "number": random.normal(size=rows),
            "count": pd.array(random.integers(0, 50, rows), "Int64"),
            "word": pd.array(random.choice(["red", "grün", "blue"], rows), "string"),
            "object": np.array(random.choice(["a", "b", "c"], rows), object),
            "flag": random.random(rows) < 0.5,
            "maybe": pd.array(random.random(rows) < 0.5, "boolean"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "account_id": random.integers(0, 3, rows) + 2**60,
        }
    )
    for row, name in enumerate(["number", "count", "word", "object", "maybe", "day"]):
        frame.loc[row, name] = None
    frame.to_csv(tmp_path / "table.csv", index=False)
    table = Table.read(tmp_path / "table.csv")
    assert Encoder(frame).columns == Encoder(table).columns
    assert_allclose(Encoder(frame).encode(frame).inputs(), Encoder(table).encode(table).inputs())


def test_every_kind_of_missing_value_is_missing():
    numbers = [1, 2, 3, None, np.nan, pd.NA, pd.NaT]
    assert Encoder({"x": numbers}).columns[0].summary == "number, 4 missing"


def test_a_categorical_column_of_numbers_is_a_category():
    frame = pd.DataFrame({"zip": pd.Categorical([10, 20, 30, None] * 10)})
    assert Encoder(frame).columns[0].summary == "3 categories, 10 missing"
    assert Encoder(frame, {"zip": "number"}).columns[0].role == "number"


def test_a_table_keeps_what_a_frame_says_is_categorical():
    table = Table(pd.DataFrame({"zip": pd.Categorical([10, 20, 30] * 10)}), decimal="comma")
    assert Encoder(table).columns[0].role == "category"


def raw_inputs(table):
    return Encoder(table, {"x": "number"}, scale="none").encode(table).inputs()[:, 0]


def test_a_decimal_mark_in_doubt_can_be_set():
    columns = {"x": ["1,250", "2,500"]}
    with pytest.raises(origann.DataError, match=r"Table\(columns, decimal="):
        raw_inputs(columns)
    assert raw_inputs(Table(columns, decimal="comma")).tolist() == [1.25, 2.5]
    assert raw_inputs(Table(columns, decimal="point")).tolist() == [1250, 2500]
    with pytest.raises(origann.SpecError, match="decimal"):
        Table(columns, decimals="comma")


def test_a_date_order_in_doubt_can_be_set():
    frame = pd.DataFrame({"day": ["01/02/2024", "03/04/2024", "05/12/2024"]})
    with pytest.raises(origann.DataError, match="set date_order"):
        origann.Regressor().fit(frame, [1, 2, 3])
    for order, form in [("dmy", "%d/%m/%Y"), ("mdy", "%m/%d/%Y")]:
        dates = {"day": pd.to_datetime(frame["day"], format=form)}
        encoded = Encoder(dates).encode(Table(frame, date_order=order))
        assert_array_equal(encoded.inputs(), Encoder(dates).encode(dates).inputs())


@pytest.mark.parametrize("number", [1.125, np.float32(1.125), Decimal("1.125")])
def test_a_number_is_itself_where_the_decimal_mark_is_a_comma(number):
    encoder = Encoder({"x": ["0,5", "1,5"]}, scale="none")
    assert encoder.encode({"x": [number, None, 2]}).inputs()[::2, 0].tolist() == [1.125, 2]


def test_a_file_is_read_with_its_settings(tmp_path):
    (tmp_path / "file").write_bytes("é\nx|é\n1.250|a\n2.500|b\n".encode("latin-1"))
    settings = {"separator": "|", "encoding": "latin1", "skip": 1, "header": True}
    table = Table.read(tmp_path / "file", decimal="comma", **settings)
    assert [column.name for column in Encoder(table).columns] == ["x", "é"]
    assert raw_inputs(table).tolist() == [1250, 2500]


def test_named_columns_are_never_read_by_position():
    frame, model = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 5.0]}), Model("input(2) dense(1)")
    for call in (model.predict, origann.Context(model).predict, origann.Dataset):
        with pytest.raises(origann.DataError, match="to_numpy"):
            call(frame)
    assert_array_equal(model.predict(frame.set_axis([0, 1], axis=1)), model.predict(frame.values))


def test_a_model_of_a_table_takes_columns_by_name_and_no_bare_array(penguins):
    data = Encoder(penguins, {"species": "target"}).encode(penguins, targets=True)
    model = Model.for_data(data)
    model.fit(penguins, epochs=10)
    assert model.evaluate(penguins)["accuracy"] > 0.95
    assert_array_equal(model.predict(penguins.iloc[:, ::-1]), model.predict(penguins))
    with pytest.raises(origann.DataError, match="island"):
        model.predict(penguins.drop(columns="island"))
    with pytest.raises(origann.DataError, match="named columns"):
        model.predict(np.zeros((1, *model.input_shape), np.float32))


def test_a_classifier_of_a_frame_predicts_the_same_in_the_command(
    penguins, command, data_directory, tmp_path
):
    inputs = penguins.drop(columns="species")
    classifier = origann.Classifier(epochs=10, random_state=0).fit(inputs, penguins["species"])
    classifier.model_.save(tmp_path / "model")
    path = data_directory / "penguins.csv"
    printed = pd.read_csv(
        io.StringIO(command("predict", tmp_path / "model", path, "--probabilities"))
    )
    assert_array_equal(printed["prediction"], classifier.predict(inputs))
    assert_allclose(printed[classifier.classes_], classifier.predict_proba(inputs), atol=1e-6)
    assert '"accuracy"' in command("eval", tmp_path / "model", path, "--json")


def test_the_commands_model_of_a_table_predicts_the_same_here(
    penguins, command, data_directory, tmp_path
):
    path = data_directory / "penguins.csv"
    model_path = tmp_path / "model"
    command("train", path, "--target", "body_mass_g", "--epochs", 5, "-o", model_path, "--quiet")
    printed = pd.read_csv(io.StringIO(command("predict", model_path, path)))
    assert_allclose(Model.load(model_path).predict(penguins), printed, rtol=1e-6)


def test_arrays_train_the_same_model_here_and_in_the_command(blobs, command, tmp_path):
    x, labels = blobs
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", labels)
    options = ["--epochs", 5, "--seed", 7, "-o", tmp_path / "model", "--quiet"]
    command("train", tmp_path / "x.npy", "--labels", tmp_path / "y.npy", *options)
    classifier = origann.Classifier(epochs=5, random_state=7).fit(x, labels)
    assert_array_equal(Model.load(tmp_path / "model").predict(x), classifier.predict_proba(x))
