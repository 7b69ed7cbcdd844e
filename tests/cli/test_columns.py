"""Awkward columns, and what `train` makes of them."""

import json

import numpy as np
import pytest
from harness import run
from tabular import AREAS, HOUSES, PRICES, ROWS, TRAIN_HOUSES, write_table

COUNT = np.arange(1, ROWS + 1)


def summary_of(name, values):
    write_table("houses.csv", {**HOUSES, name: values})
    run("train houses.csv --target price -o model --epochs 1 -q")
    columns = json.loads(run("info model --json").stdout)["columns"]
    return next(column["summary"] for column in columns if column["name"] == name)


@pytest.mark.parametrize("name", ["day", "Week No", "ageYears", "elapsed_hours", "X", "page"])
def test_a_time_that_counts_up_is_kept(name):
    assert summary_of(name, COUNT) == "number"


@pytest.mark.parametrize(("name", "start"), [("row", 0), ("index", -1), ("Case No", 5000)])
def test_a_counter_is_left_out(name, start):
    assert "it numbers the rows" in summary_of(name, COUNT + start)


def test_one_leading_zero_makes_no_codes_of_numbers():
    assert summary_of("floor", ["07", *(COUNT[1:] % 60)]) == "number"
    assert "leading zeros" in summary_of("zip", ["02134", *(COUNT[1:] % 5 + 94110)])


@pytest.mark.parametrize(("name", "option"), [("area", "--category"), ("price", "--task")])
def test_numbers_with_a_unit_do_not_pass_for_categories(name, option):
    write_table("houses.csv", {**HOUSES, name: [f"{area} m²" for area in AREAS]})
    message = run(TRAIN_HOUSES, status=1).stderr
    assert f'line 2, column "{name}"' in message
    assert "has a unit" in message
    assert option in message


def test_a_few_values_with_a_unit_and_file_names_are_no_error():
    assert summary_of("term", [f"{12 + 12 * (row % 3)} months" for row in COUNT]) == "3 categories"
    assert "left out" in summary_of("photo", [f"{row}.jpg" for row in COUNT])


def test_a_target_that_outweighs_all_others_is_pointed_out():
    assert summary_of("price", PRICES) == "target, number"
    assert f"check line {ROWS + 1}," in summary_of("price", [*PRICES[:-1], PRICES.sum()])
