"""`train` judges a table's model on rows that it has not learnt from."""

import re
from pathlib import Path

import numpy as np
from harness import run
from pages import read_page
from tabular import HOUSES, TRAIN_HOUSES, score, write_table


def test_a_model_that_learnt_noise_by_heart_gets_a_poor_score():
    random = np.random.default_rng(3)
    noise = {f"x{index}": random.normal(size=150) for index in range(40)}
    write_table("noise.csv", {**noise, "y": random.choice(["a", "b"], 150)})
    log = run("train noise.csv --target y -o model --report page.html").stderr
    accuracy = float(re.search(r"on 30 rows held out of a second run: accuracy ([.\d]+)", log)[1])
    assert accuracy < 0.75 < 0.9 < score("noise.csv")["accuracy"]
    page = read_page()
    assert "The saved model learnt from every row" in page.text["top"]
    assert page.text["accuracy-figure"].startswith(f"{100 * accuracy:.1f}%")
    assert (
        len(
            [
                path
                for path in page.find("loss", "path")
                if "L" in path["d"] and "curve" in path["class"]
            ]
        )
        == 2
    )


def test_the_second_run_leaves_the_saved_model_as_it_is():
    write_table("houses.csv", HOUSES)
    assert "second run" not in run(f"{TRAIN_HOUSES} --validation 0").stderr
    alone = Path("model").read_bytes()
    assert "on 48 rows held out of a second run: rmse" in run(TRAIN_HOUSES).stderr
    assert Path("model").read_bytes() == alone


def test_validation_rows_give_the_score_without_a_second_run():
    write_table("houses.csv", HOUSES)
    log = run(f"{TRAIN_HOUSES} --validation-data houses.csv").stderr
    assert "second run" not in log
    assert f"on 240 rows of validation: rmse {score()['rmse']:.6g}" in log


def test_a_solver_and_a_class_of_one_row_get_a_score_too():
    write_table("houses.csv", {**HOUSES, "district": ["moon", *HOUSES["district"][1:]]})
    log = run("train houses.csv --target district -o model --model 'dense softmax'").stderr
    assert "held out of a second run: accuracy" in log


def test_the_figures_of_two_classes_say_whose_they_are():
    labels = np.where(np.arange(len(HOUSES["id"])) % 24, "ok", "fraud")
    write_table("houses.csv", {**HOUSES, "price": labels})
    log = run(TRAIN_HOUSES).stderr
    assert re.search(r"accuracy 0\.9.*; for the class fraud, .*recall 0\b", log)
    assert "those of the class ok" in run("eval model houses.csv").stderr
