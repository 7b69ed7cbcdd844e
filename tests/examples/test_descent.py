"""The descent example: its fits, and the picture of them."""

import math
import os
import re
import statistics
import subprocess
from xml.etree import ElementTree

import pytest

SVG = "{http://www.w3.org/2000/svg}"
TOO_SMALL, TOO_LARGE = "gd(lr=0.01)", "gd(lr=0.51)"
SOLVERS = ["gd(lr=0.4)", "cg", "bfgs", "lbfgs"]

XS = [2 * (i + 0.5) / 30 for i in range(30)]
YS = [0.5 + 1.5 * x + 0.5 * math.sin(4 * x) + 0.15 * math.sin(i * i) for i, x in enumerate(XS)]
LEAST_SQUARES = statistics.linear_regression(XS, YS)


def descent(*words):
    command = [os.environ["ORIGANN_DESCENT"], *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    return tmp_path_factory.mktemp("descent") / "descent.svg"


@pytest.fixture(scope="module")
def printed(picture):
    result = descent(picture)
    assert result.returncode == 0, result.stderr
    return dict(line.split(": ") for line in result.stdout.splitlines())


@pytest.fixture(scope="module")
def panels(picture, printed):
    root = ElementTree.parse(picture).getroot()
    assert root.tag == f"{SVG}svg"
    return {panel.findtext(f"{SVG}text").split(":")[0]: panel for panel in root.iter(f"{SVG}g")}


def number(line, name):
    return float(re.search(rf"{name} (-?[\d.]+)", line)[1])


def drawn(panel, name):
    return panel.findall(f".//*[@class='{name}']")


def distances_to_minimum(panel):
    (path,), (best,) = drawn(panel, "path"), drawn(panel, "best")
    points = [tuple(map(float, pair.split(","))) for pair in path.get("points").split()]
    return [math.dist(point, (float(best.get("cx")), float(best.get("cy")))) for point in points]


@pytest.mark.parametrize("name", ["line", *SOLVERS])
def test_each_solver_finds_the_least_squares_line(printed, name):
    fit = number(printed[name], "slope"), number(printed[name], "intercept")
    assert fit == pytest.approx(tuple(LEAST_SQUARES), abs=2e-3)


def test_the_curve_fits_far_better_than_the_line(printed):
    slope, intercept = LEAST_SQUARES
    loss = statistics.fmean((slope * x + intercept - y) ** 2 for x, y in zip(XS, YS, strict=True))
    assert number(printed["line"], "loss") == pytest.approx(loss, abs=1e-4)
    assert 0 < number(printed["curve"], "loss") < loss / 4


def test_the_picture_has_the_data_the_fits_and_the_loss(panels):
    counts = [len(drawn(panels["The data"], name)) for name in ("row", "line", "curve")]
    assert counts == [len(XS), 1, 1]
    assert drawn(panels["The line's loss by slope"], "bowl")


@pytest.mark.parametrize("name", SOLVERS)
def test_each_path_crosses_the_contours_to_the_minimum(printed, panels, name):
    distances = distances_to_minimum(panels[name])
    assert "done" in printed[name]
    assert len(distances) == number(printed[name], "step") + 1
    assert distances[0] > 50
    assert distances[-1] < 1
    assert len(drawn(panels[name], "contour")) > 3


def test_too_small_a_rate_stops_short(printed, panels):
    distances = distances_to_minimum(panels[TOO_SMALL])
    assert "unfinished" in printed[TOO_SMALL]
    assert distances[0] > distances[-1] > 10


def test_too_large_a_rate_diverges(printed, panels):
    distances = distances_to_minimum(panels[TOO_LARGE])
    assert "diverged" in printed[TOO_LARGE]
    assert distances[-1] > distances[0]


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    result = descent(tmp_path / "missing" / "out.svg")
    assert result.returncode == 1
    assert "out.svg" in result.stderr
