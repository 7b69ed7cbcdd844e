"""--report: what the page holds, and how it is written."""

import base64
import os
import re
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from harness import CLASSES, INPUTS, TRAIN, evaluate, fit, import_dense, predict, run
from pages import HOSTILE, read_page, write_hostile_report
from tabular import HOUSES, PRICES, TRAIN_HOUSES, write_table

REPORT = "--report page.html"
EVAL = f"eval model x.npy --labels y.npy {REPORT}"


def test_the_matrix_and_the_mistakes_are_those_of_eval():
    fit(CLASSES + 7)
    labels = CLASSES + 7
    labels[[5, 11]] = 8
    kept = labels > 7
    np.save("x.npy", INPUTS[kept])
    np.save("y.npy", labels[kept])
    metrics = evaluate(REPORT)
    page = read_page()
    page.assert_inert()
    matrix = [[int(cell or 0) for cell in row[1:]] for row in page.rows["confusion"][1:]]
    assert matrix == metrics["confusion"] == [[0, 0, 0], [0, 40, 2], [0, 0, 38]]
    assert page.rows["classes"][3] == ["9", "38", "95.0%", "100.0%", "97.4%"]
    assert page.text["accuracy-figure"].startswith("97.5%")
    assert sorted(row[:3] for row in page.rows["mistakes"][1:]) == [
        ["3", "8", "9"],
        ["7", "8", "9"],
    ]
    assert "loss" not in page.text


@pytest.mark.parametrize(
    ("options", "rows", "curves"),
    [
        ("--validation 0.25", "the 30 rows held out of x.npy", 2),
        ("--validation 0", "the 120 training rows of x.npy. None were held out", 1),
        ("--validation-data x.npy --validation-labels y.npy", "the 120 validation rows", 2),
    ],
)
def test_train_says_which_rows_it_judged_and_draws_the_losses(options, rows, curves):
    run(f"{TRAIN} --epochs 5 {options} {REPORT}")
    page = read_page()
    assert rows in page.text["top"]
    assert sum(int(row[1]) for row in page.rows["classes"][1:]) == int(rows.split()[1])
    lines = [path["d"] for path in page.find("loss", "path") if "curve" in path["class"]]
    assert [line.count("L") for line in lines if line] == [4] * curves


def test_a_table_s_mistakes_have_their_lines_and_raw_values():
    write_table("houses.csv", HOUSES)
    run(TRAIN_HOUSES)
    write_table("houses.csv", {**HOUSES, "price": ["", *PRICES[1:9], 9e5, *PRICES[10:]]})
    run(f"eval model houses.csv {REPORT}")
    page = read_page()
    header, worst, *_ = page.rows["mistakes"]
    assert header == ["Line", "Actual", "Predicted", "id", "area", "district", "rooms"]
    assert worst[:2] + worst[3:5] == ["11", "900,000", "house 9", str(HOUSES["area"][9])]
    assert [row[0] for row in page.rows["importance"]] == ["area", "district", "rooms"]
    assert len(page.find("predictions", "svg")) == 2


def test_held_out_mistakes_point_at_their_own_lines():
    write_table("houses.csv", {**HOUSES, "price": ["", *PRICES[1:]]})
    run(f"{TRAIN_HOUSES} {REPORT}")
    rows = read_page().rows["mistakes"][1:]
    assert len(rows) == 12
    for line, actual, _, name, *_ in rows:
        assert (name, actual) == (f"house {int(line) - 2}", f"{PRICES[int(line) - 2]:,.0f}")


def test_importance_is_the_fall_in_r_squared():
    inputs = np.random.default_rng(4).normal(size=(5000, 3))
    weights = np.array([[1.0, 0, 2]])
    import_dense(weights, np.zeros(1))
    np.save("x.npy", inputs)
    np.save("y.npy", inputs @ weights.T)
    run(EVAL)
    falls = {row[0]: float(row[2]) for row in read_page().rows["importance"]}
    assert falls == pytest.approx({"input 2": 1.6, "input 0": 0.4, "input 1": 0}, rel=0.1)


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_each_of_several_targets_has_its_figures_and_charts(scale):
    fit(np.column_stack([INPUTS[:, 0] * scale, np.full(120, 5.0)]), REPORT)
    page = read_page()
    assert [row[0] for row in page.rows["targets"][1:]] == ["output 0", "output 1"]
    assert len(page.find("predictions", "svg")) == 4
    assert not re.search(r"\b(nan|inf)\b", Path("page.html").read_text())


def test_mistakes_on_images_are_pictures_of_their_rows():
    images = np.random.default_rng(5).integers(0, 50, (120, 3, 4), dtype=np.uint8)
    images[np.arange(120), CLASSES] = 255
    np.save("x.npy", images)
    fit(CLASSES)
    np.save("y.npy", np.where(np.arange(120) == 7, 0, CLASSES))
    run(EVAL)
    page = read_page()
    [picture] = page.find("mistakes", "img")
    assert "row 7 is 0" in page.text["mistakes"]
    assert page.find("importance", "svg")[0]["viewbox"] == "0 0 4 3"
    data = picture["src"].removeprefix("data:image/png;base64,")
    Path("row.png").write_bytes(base64.b64decode(data, validate=True))
    import_dense(np.eye(12), np.zeros(12))
    assert np.array_equal(np.array(predict(data="row.png")[1][0][1:], float), images[7].ravel())


def test_a_thousand_classes_give_a_small_page():
    random = np.random.default_rng(6)
    import_dense(random.normal(size=(1000, 4)), np.zeros(1000), "softmax")
    np.save("x.npy", random.normal(size=(1000, 4)))
    np.save("y.npy", np.arange(1000))
    run(EVAL)
    page = read_page()
    assert "most confused of 1,000 classes" in page.text["confusion"]
    assert len(page.rows["confusions"]) == 16
    assert os.path.getsize("page.html") < 100_000


def test_many_rows_and_epochs_give_a_small_page():
    run(f"{TRAIN} --task regress --model 'dense(2) tanh dense' --epochs 3000 --batch 0 -q {REPORT}")
    [curve] = [path for path in read_page().find("loss", "path") if "first" in path["class"]]
    assert 256 <= curve["d"].count("L") < 512
    np.save("x.npy", np.tile(INPUTS.astype("f4"), (2500, 1)))
    np.save("y.npy", np.tile(CLASSES, 2500))
    run(EVAL)
    assert "a sample of 100,000 of the 300,000 rows" in read_page().text["top"]
    assert os.path.getsize("page.html") < 250_000


def test_hostile_names_stay_text():
    write_hostile_report()
    page = read_page()
    page.assert_inert()
    shown = {name.replace("\x1b", "?") for name in HOSTILE}
    assert set(page.rows["confusion"][0][1:]) == shown
    assert {row[0] for row in page.rows["importance"]} == shown
    assert {cell for row in page.rows["mistakes"][1:] for cell in row[5:]} == shown
    assert "<b>.csv" in page.text["top"]


@pytest.mark.parametrize("line", [f"{TRAIN} --epochs 1", "eval model x.npy --labels y.npy"])
@pytest.mark.parametrize("path", ["./x.npy", "model", "link.html", "notes.txt"])
def test_a_report_replaces_no_input_model_or_other_file(line, path):
    run(f"{TRAIN} --epochs 1")
    os.symlink("y.npy", "link.html")
    Path("notes.txt").write_text("notes")
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    assert path in run(f"{line} --report {path}", status=2).stderr
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


def test_a_failed_write_leaves_the_older_page():
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    fit(CLASSES, REPORT)
    before = Path("page.html").read_bytes()
    assert "page.html" in run(EVAL, status=1, preexec_fn=limit_file_size).stderr
    assert Path("page.html").read_bytes() == before
    assert sorted(os.listdir()) == ["model", "page.html", "x.npy", "y.npy"]
