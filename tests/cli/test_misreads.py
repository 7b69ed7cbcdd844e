"""Tables that are easy to misread give the right model, or an error that names the cause."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, info, predict, run
from tabular import score, write_table

ROWS = 600
RANDOM = np.random.default_rng(7)
X = RANDOM.uniform(0, 1, ROWS).round(3)
NOISE = RANDOM.normal(0, 0.05, ROWS).round(3)
INDICES = np.arange(ROWS)


def train(columns, options, status=0):
    """Returns the log."""
    write_table("table.csv", columns)
    return run(f"train table.csv -o model --validation 0 --threads 1 {options}", status).stderr


def create_classes(names):
    """Each class has its own range of x."""
    labels = INDICES % len(names)
    return {"x": labels + NOISE, "label": np.array(names)[labels]}


def test_common_labels_that_differ_in_case_need_a_decision():
    columns = create_classes(["a", "A", "b", "B"])
    error = train(columns, "--target label", status=1)
    assert '"a"' in error
    assert '"A"' in error
    assert "set --match" in error
    for option in ["--match", "--match-labels"]:
        train(columns, f"--target label {option} exact")
        assert sorted(info()["classes"]) == ["A", "B", "a", "b"]
        assert score("table.csv")["accuracy"] == 1
    train(columns, "--target label --match fold")
    assert len(info()["classes"]) == 2


def test_a_stray_spelling_is_merged_and_reported():
    names = ["Approved"] * 60 + ["Denied"] * 60 + ["approved"]
    log = train(create_classes(names), "--target label")
    assert info()["classes"] == ["Approved", "Denied"]
    assert 'note: column "label": spellings' in log


def test_the_spellings_of_yes_are_one_class():
    train(create_classes(["yes", "Yes", "YES", "no"]), "--target label")
    assert len(info()["classes"]) == 2


def test_codes_match_as_text():
    codes = ["0117", "117", "250.1", "250.10", "V45"]
    columns = create_classes(codes)
    train(columns, "--target label --task classify")
    assert sorted(info()["classes"]) == codes
    train(columns, "--target x --category label")
    assert score("table.csv")["r2"] > 0.99


def test_categories_that_differ_in_case_stay_apart():
    train(create_classes(["AA", "Aa", "aa", "Bb"]), "--target x")
    write_table("new.csv", {"label": ["AA", "Aa", "aa", "BB"]})
    predictions = [float(row[0]) for row in predict(data="new.csv")[1]]
    assert predictions == pytest.approx([0, 1, 2, 3], abs=0.1)


@pytest.mark.parametrize("code", ["-200", "-99.99", "-999", "9999"])
def test_a_code_for_missing_values_is_not_learnt(code):
    values = np.where(INDICES % 10 == 3, code, (1 + 8 * X + NOISE).round(3).astype(str))
    error = train({"x": X, "co": values}, "--target co", status=1)
    assert code in error
    assert "--missing" in error
    assert "(60 rows)" in train({"x": X, "co": values}, f"--target co --missing {code}")
    metrics = score("table.csv")
    assert metrics["rows"] == ROWS - 60
    assert metrics["rmse"] < 0.1
    log = train({"x": X, "co": values}, "--target x")
    assert any(line.startswith('note: column "co"') and code in line for line in log.splitlines())
    train({"x": X, "co": values}, f"--target co --not-missing {code}")
    assert score("table.csv")["rows"] == ROWS


def test_missing_values_accumulate_over_repeated_options():
    values = (X + NOISE).round(3).astype(str)
    values[:3] = ["lost", "-7", "broken"]
    train({"x": X, "y": values}, "--target y --missing lost,-7 --missing broken")
    assert score("table.csv")["rows"] == ROWS - 3


@pytest.mark.parametrize("y", [np.maximum(900 * X - 300, 0), np.minimum(2000 * X, 999)])
def test_a_real_zero_or_cap_stays_a_value(y):
    train({"x": X, "y": y.round(2)}, "--target y")
    assert score("table.csv")["rows"] == ROWS


def test_counts_are_regressed_and_digits_classified():
    counts = np.random.default_rng(1).poisson(3 + 8 * X)
    train({"x": X, "units_sold": counts}, "--target units_sold")
    assert info()["task"] == "numbers"
    write_table("new.csv", {"x": [0.5, 1], "units_sold": [7, 40]})
    assert score("new.csv")["rows"] == 2
    train(create_classes(range(10)), "--target label")
    assert len(info()["classes"]) == 10


@pytest.mark.parametrize(("name", "is_input"), [("dose", True), ("index", False), ("", False)])
def test_only_an_index_column_of_row_numbers_is_left_out(name, is_input):
    train({name: INDICES + 1, "x": X, "y": INDICES / 100 + X + NOISE}, "--target y")
    assert (score("table.csv")["r2"] > 0.99) == is_input


def test_rows_of_totals_are_refused_by_line_or_skipped():
    area = (50 + 100 * X).round()
    sales = (30 * area + 1000 * NOISE).round()
    regions = np.array(["East", "North", "South", "West"])[INDICES // 150]
    clean = {"region": regions, "area": area, "sales": sales}
    train(clean, "--target sales")
    expected = Path("model").read_bytes()
    ends = [150, 300, 450, 600]
    totals = {
        "region": [f"{regions[end - 1]} Total" for end in ends],
        "area": area.reshape(4, -1).sum(axis=1),
        "sales": sales.reshape(4, -1).sum(axis=1),
    }
    columns = {
        name: np.insert(values.astype(object), ends, totals[name]) for name, values in clean.items()
    }
    error = train(columns, "--target sales", status=1)
    assert "152" in error
    assert "--totals" in error
    write_table("clean.csv", clean)
    assert "(4 rows)" in train(columns, "--target sales --totals skip")
    predictions = predict(data="clean.csv")
    Path("model").write_bytes(expected)
    assert predictions == predict(data="clean.csv")


@pytest.mark.parametrize("gap", ["   ", "\t\t", " \t "])
def test_columns_aligned_by_whitespace_are_read(gap):
    lines = [
        gap.join([f"{10 * x:8.2f}", ['"new york"', "paris"][i % 2], f"{x + i % 2:8.3f}"])
        for i, x in enumerate(X)
    ]
    Path("table.data").write_text("\n".join(lines) + "\n")
    run("train table.data --target 3 -o model --validation 0")
    assert len(info()["columns"]) == 3
    assert score("table.data")["r2"] > 0.99


def write_workbook(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/workbook.xml", "<workbook/>")


def write_arff(path):
    path.write_text("% notes\n@relation r\n@attribute x real\n@attribute y real\n@data\n1,2\n3,4\n")


def write_libsvm(path):
    path.write_text("+1 1:0.5 3:2\n-1 2:1.5\n+1 1:0.1 2:4 7:1\n")


@pytest.mark.parametrize(
    ("name", "write", "expected"),
    [("a.xlsx", write_workbook, "xlsx"), ("b", write_arff, "ARFF"), ("c", write_libsvm, "LIBSVM")],
)
def test_another_format_is_named(name, write, expected):
    write(Path(name))
    error = run(f"train {name} --target y -o model", status=1).stderr
    assert expected in error.replace(name + ":", "", 1)
    assert "CSV" in error


@pytest.mark.parametrize(
    ("values", "early", "late", "option"),
    [
        (X * 3000, "1.500", "1.500,5", "--decimal"),
        (np.datetime64("2023-01-01") + INDICES, "01.12.2023", "01.13.2023", "--date-order"),
    ],
)
def test_a_late_row_that_contradicts_the_inferred_format_is_an_error(values, early, late, option):
    train({"value": values, "x": X, "y": X + INDICES / 300}, "--target y")
    rows = [early] * 20000 + [late, early]
    write_table("new.tsv", {"value": rows, "x": [1] * len(rows)}, delimiter="\t")
    result = run("predict model new.tsv", status=1)
    assert option in result.stderr
    predictions = [float(line) for line in result.stdout.splitlines()[1:]]
    assert predictions == pytest.approx(predictions[:1] * len(predictions), rel=1e-6)


@pytest.mark.parametrize(
    ("encoding", "names"), [("cp1255", ["כן", "לא"]), ("cp1258", ["ba", "hai"])]
)
def test_the_last_letter_of_a_file_with_no_final_newline_is_kept(encoding, names):
    write_table("table.csv", create_classes(names), encoding=encoding)
    Path("table.csv").write_bytes(Path("table.csv").read_bytes().rstrip(b"\r\n"))
    run(f"train table.csv --target label -o model --validation 0 --encoding {encoding}")
    assert info()["classes"] == sorted(names)


def test_notes_of_one_kind_are_limited():
    constants = {f"constant {number}": [1] * ROWS for number in range(25)}
    log = train({**constants, "x": X, "y": X + NOISE}, "--target y")
    assert log.count('note: column "constant') == 10
    assert "note: 15 more" in log


def test_the_settings_for_values_need_a_table():
    assert (
        "--missing is for CSV"
        in run("train x.npy --labels y.npy -o model --missing 0", status=2).stderr
    )
    train({"x": X, "y": X + NOISE}, "--target y")
    run("train table.csv -o new --from model --totals keep --epochs 1")
    assert rb"\"totals\":\"keep\"" in Path("new").read_bytes()


def test_a_checkpoint_of_1_0_resumes_with_its_totals_and_rows_of_weight_0():
    frozen = ROOT / "tests" / "frozen" / "resume"
    Path("checkpoint").write_bytes((frozen / "totals.safetensors").read_bytes())
    table = (frozen / "totals.csv").read_text()
    command = "train table.csv -o model --checkpoint checkpoint --resume --epochs 4"
    Path("table.csv").write_text(table.replace("East,50,", "East,51,"))
    assert "the data differs" in run(command, 1).stderr
    Path("table.csv").write_text(table)
    assert "resuming" in run(command).stderr
    assert Path("model").exists()
