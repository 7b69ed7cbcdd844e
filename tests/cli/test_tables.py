"""Training on CSV tables, and predicting from them."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, TRAIN, info, predict, run, words
from tabular import (
    AREAS,
    BRIEFLY,
    DISTRICTS,
    HOUSES,
    PRICES,
    ROWS,
    TRAIN_HOUSES,
    rows_of,
    score,
    write_table,
)


@pytest.fixture(autouse=True)
def houses(working_directory):
    write_table("houses.csv", HOUSES)


def roles():
    return {column["name"]: column["role"] for column in info()["columns"]}


def test_a_table_and_its_target_give_a_good_model():
    log = run(TRAIN_HOUSES).stderr
    assert re.search(r"^  district +3 categories", log, re.MULTILINE)
    assert re.search(r"^task +regress", log, re.MULTILINE)
    assert score()["r2"] > 0.98
    assert info()["targets"] == ["price"]
    assert roles()["id"] == "ignore"
    assert re.search(r"^  area +number", run("info model").stdout, re.MULTILINE)


def test_the_penguins_are_told_apart():
    path = ROOT / "examples" / "data" / "penguins.csv"
    run(f"train {path} --target species {BRIEFLY}")
    assert info()["classes"] == ["Adelie", "Chinstrap", "Gentoo"]
    assert score(path)["accuracy"] > 0.97


@pytest.mark.parametrize("options", ["", "--target cost", "--target price --ignore id,cost"])
def test_a_missing_or_unknown_column_lists_the_columns(options):
    log = run(f"train houses.csv -o model {options}", status=2).stderr
    assert log.endswith("The columns are:\n  id\n  area\n  district\n  rooms\n  price\n")
    assert ("cost" if options else "--target") in log


def test_options_override_the_roles():
    run(f"{TRAIN_HOUSES} --ignore 'ID, district' --category rooms --epochs 1")
    assert list(roles().values()) == ["ignore", "number", "ignore", "category", "target"]


@pytest.mark.parametrize(
    "targets", ["--target 'net, euro,area'", "--target 'net, euro' --target area"]
)
def test_several_targets_come_back_by_name_in_the_order_given(targets):
    write_table("houses.csv", {"area": AREAS, "feet": AREAS * 10.76, "net, euro": 3 * AREAS + 0.5})
    run(f"train houses.csv {targets} {BRIEFLY}")
    header, rows = predict(data="houses.csv")
    assert header == ["prediction_net, euro", "prediction_area"]
    assert np.abs(np.array(rows, float)[:, 1] - AREAS).mean() < 3


def test_several_yes_no_targets_get_an_answer_each():
    answers = {"big": (AREAS > 100) * 1, "north": (DISTRICTS == "north") * 1}
    write_table("houses.csv", {"area": AREAS, "district": DISTRICTS, **answers})
    run(f"train houses.csv --target big,north --task classify {BRIEFLY} --report page.html")
    header, rows = predict("--probabilities", "houses.csv")
    assert header == ["prediction_big", "prediction_north", "big", "north"]
    assert np.mean(np.array(rows, float)[:, :2] == np.transpose(list(answers.values()))) > 0.95


def test_rows_with_no_target_are_skipped_and_counted_but_still_predicted():
    write_table("houses.csv", {**HOUSES, "price": ["", "NA", *PRICES[2:]]})
    expected = r"(?m)^note: .*target.* \(2 rows\)$"
    assert re.search(expected, run(TRAIN_HOUSES).stderr)
    assert re.search(expected, run("eval model houses.csv").stderr)
    assert re.search(expected, run("train houses.csv -o new --from model --epochs 1").stderr)
    assert score()["rows"] == ROWS - 2
    assert len(predict(data="houses.csv")[1]) == ROWS


def test_prediction_matches_columns_by_name_and_counts_unusual_values():
    run(TRAIN_HOUSES)
    usual = run("predict model houses.csv")
    assert usual.stderr == ""
    other = {
        "Rooms": HOUSES["rooms"],
        "extra": AREAS,
        " DISTRICT": ["moon", *DISTRICTS[1:]],
        "area": [1e6, -1e6, *AREAS[2:]],
    }
    write_table("new.csv", other, delimiter=";")
    result = run("predict model -", input=Path("new.csv").read_text())
    assert rows_of(result.stdout)[3:] == rows_of(usual.stdout)[3:]
    assert '"area": values far outside the training range (2 rows)' in result.stderr
    assert '"district": categories that training did not see (1 row)' in result.stderr
    del other["area"]
    write_table("new.csv", other)
    result = run("predict model new.csv", status=1)
    assert "area" in result.stderr
    assert result.stdout == ""


def predict_copies(copies):
    """Returns the lines of the answer, and the most memory in use, in KiB."""
    header, body = Path("houses.csv").read_text().split("\n", 1)
    sanitizer_options = "quarantine_size_mb=1:detect_stack_use_after_return=0"
    environment = {**os.environ, "ASAN_OPTIONS": sanitizer_options}
    with (
        open("answers", "w") as answers,
        subprocess.Popen(
            words("predict model -"), stdin=subprocess.PIPE, stdout=answers, env=environment
        ) as process,
    ):
        process.stdin.write(f"{header}\n{body * copies}".encode())
        process.stdin.flush()
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    assert process.returncode == 0
    return Path("answers").read_text().splitlines(), int(peak[1])


@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="it reads memory from /proc")
def test_a_long_table_streams_in_step_and_in_constant_memory():
    run(f"{TRAIN_HOUSES} --model 'dense(4) relu dense'")
    # The address sanitizer's heap takes this many rows to reach its steady state.
    _, short_peak = predict_copies(4000)
    lines, long_peak = predict_copies(7000)
    answers = np.array(lines[1:], float).reshape(7000, ROWS)
    assert np.allclose(answers, answers[0], rtol=1e-5)
    assert long_peak < short_peak + 10_000


def test_reading_options_give_the_plain_file_s_model():
    run(f"{TRAIN_HOUSES} --epochs 2")
    expected = predict(data="houses.csv")
    columns = {**HOUSES, "area": [str(area).replace(".", ",") for area in AREAS]}
    write_table("odd.txt", columns, encoding="utf-16-le", delimiter="|")
    options = "--separator '|' --decimal comma --encoding utf-16le"
    options += " --header true --skip 0 --quotes false"
    run(f"train odd.txt --target price {BRIEFLY} --epochs 2 {options}")
    assert predict(options, "odd.txt") == expected


def test_without_a_header_columns_go_by_number():
    write_table("houses.csv", HOUSES, header=False)
    run(f"train houses.csv --header false --target 5 {BRIEFLY}")
    assert score(options="--header false")["rows"] == ROWS


@pytest.mark.parametrize(
    ("column", "hint", "option"),
    [
        ([f"{1 + i % 12}/{1 + i % 11}/2020" for i in range(ROWS)], "--date-order", "dmy"),
        ([*AREAS[1:], "unknown"], "--number", "odd"),
        (["Zürich", "Genève"] * (ROWS // 2), "--encoding", "latin1"),
    ],
)
def test_a_doubtful_table_names_the_option_that_settles_it(column, hint, option):
    write_table("houses.csv", {**HOUSES, "odd": column}, encoding="latin1")
    assert hint in run(TRAIN_HOUSES, status=1).stderr
    run(f"{TRAIN_HOUSES} --epochs 1 {hint} {option}")


@pytest.mark.parametrize("options", ["", "--scale none"])
def test_a_model_with_no_hidden_layer_is_a_straight_line(options):
    write_table("line.csv", {"x": AREAS, "y": 3 * AREAS + 7})
    run(f"train line.csv --target y --model dense -o model {options}")
    write_table("far.csv", {"x": [5000]})
    assert float(predict(data="far.csv")[1][0][0]) == pytest.approx(15007, rel=1e-3)


def test_validation_data_is_encoded_as_the_training_data():
    write_table("later.csv", {name: HOUSES[name][:50] for name in reversed(HOUSES)})
    log = run(f"{TRAIN_HOUSES} --validation-data later.csv").stderr
    assert "50 rows of later.csv" in log
    best = float(re.search(r"with validation loss (\S+)", log)[1])
    assert best == pytest.approx(score("later.csv")["loss"], rel=1e-3)


def test_a_resumed_run_equals_an_unbroken_one():
    line = f"{TRAIN_HOUSES} --category rooms --optimizer adam"
    run(f"{line} --epochs 6 -o unbroken")
    run(f"{line} --epochs 3 --checkpoint state")
    resume = "--epochs 6 --checkpoint state --resume"
    assert "rooms" in run(f"{line} {resume} --ignore rooms", status=2).stderr
    assert "--target" in run(f"{line} {resume} --target area", status=2).stderr
    run(f"{line} {resume}")
    assert Path("model").read_bytes() == Path("unbroken").read_bytes()


def test_tables_and_arrays_do_not_pass_for_each_other():
    assert "is for CSV" in run(f"{TRAIN} --separator tab", status=2).stderr
    assert "--target" in run("train houses.csv --labels y.npy -o model", status=1).stderr
    run(f"{TRAIN} --epochs 1")
    assert "trained on one" in run("predict model houses.csv", status=1).stderr
    run(f"{TRAIN_HOUSES} --epochs 1")
    assert "not a CSV" in run("predict model x.npy", status=1).stderr


def test_names_stay_text_in_the_terminal_and_in_a_spreadsheet():
    labels = np.where(DISTRICTS == "north", "=1+1", "@x\x1b[2J")
    write_table("houses.csv", {"a\x1b[31m": AREAS, "district": DISTRICTS, "kind": labels})
    texts = [
        run("train houses.csv -o model", status=2).stderr,
        run(f"train houses.csv --target kind {BRIEFLY}").stderr,
        run("info model").stdout,
    ]
    assert all("a?[31m" in text and "\x1b" not in text for text in texts)
    header, rows = predict("--probabilities", "houses.csv")
    assert {row[0] for row in rows} == set(header[1:]) == {"'=1+1", "'@x\x1b[2J"}


def test_a_table_on_standard_input_is_not_written_over():
    with open("houses.csv") as table:
        run("train - --target price -o houses.csv", status=2, stdin=table)
        run("train - --target price -o model --epochs 1", stdin=table)
    assert score()["rows"] == ROWS
