"""A small table of houses, whose price follows from area and district alone."""

import csv
import io
import json

import numpy as np
from harness import run

RANDOM = np.random.default_rng(2)
ROWS = 240
DISTRICTS = np.array(["north", "south", "docks"])[RANDOM.integers(0, 3, ROWS)]
AREAS = RANDOM.uniform(40, 160, ROWS).round(1)
PRICES = (2000 * AREAS + 60000 * (DISTRICTS == "north") + RANDOM.normal(0, 2000, ROWS)).astype(int)
HOUSES = {
    "id": [f"house {number}" for number in range(ROWS)],
    "area": AREAS,
    "district": DISTRICTS,
    "rooms": RANDOM.integers(1, 5, ROWS),
    "price": PRICES,
}
BRIEFLY = "-o model --epochs 40 --batch 16"
TRAIN_HOUSES = f"train houses.csv --target price {BRIEFLY}"


def write_table(path, columns, encoding="utf-8", header=True, **dialect):
    with open(path, "w", newline="", encoding=encoding) as file:
        writer = csv.writer(file, **dialect)
        if header:
            writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def score(path="houses.csv", options=""):
    return json.loads(run(f"eval model {path} --json {options}").stdout)
