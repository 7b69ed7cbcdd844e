"""Each main job at its usual size and at ten times that, and shapes at a tenth of their limit and
at the limit. CPU time and peak memory may grow no faster than the job.

Each job writes its data and gives the command lines to measure. Epochs are fixed, so that the work
is in proportion to the size.
"""

import os
import shlex
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import COMMAND
from test_images import write_png

PROGRAMS = Path(COMMAND).parents[2] / "tests" / "limits"
# Time gets a wide margin, since a larger job falls out of the caches; a quadratic one takes 100.
MOST_TIME_RATIO, SHORTEST_SECONDS = 30, 0.02
MOST_MEMORY_RATIO = 11
TRAINING = "--epochs 2 -o model"


def using(data, answered=None):
    return {
        "eval": f"eval model {data} --json",
        "report": f"eval model {data} --report page.html",
        "predict": f"predict model {answered or data}",
    }


def write_csv(columns):
    rows = zip(*(map(str, values.tolist()) for values in columns.values()), strict=True)
    Path("table.csv").write_text("\n".join([",".join(columns), *map(",".join, rows), ""]))


def table(rows, generator):
    columns = {f"x{i}": generator.normal(size=rows).round(3) for i in range(6)}
    columns["town"] = np.char.add("town ", generator.integers(0, 20, rows).astype(str))
    columns["day"] = (np.datetime64("2020-01-01") + generator.integers(0, 900, rows)).astype(str)
    columns["y"] = np.where(columns["x0"] + generator.normal(size=rows) > 0, "yes", "no")
    write_csv(columns)
    return {"train": f"train table.csv --target y {TRAINING}"} | using("table.csv")


def pictures(rows, generator):
    """Each of ten classes has a brighter line of its own."""
    labels = (np.arange(rows) % 10).astype(np.uint8)
    images = generator.integers(0, 200, (rows, 28, 28), np.uint8)
    images[np.arange(rows), 2 * labels] += 40
    return images, labels


def idx(rows, generator):
    for name, array in zip(["x.idx", "y.idx"], pictures(rows, generator), strict=True):
        header = struct.pack(f">I{array.ndim}I", 0x800 + array.ndim, *array.shape)
        Path(name).write_bytes(header + array.tobytes())
    data = "x.idx --labels y.idx"
    train = f"train {data} {TRAINING} --model 'dense(64) relu dense softmax' --batch 128"
    return {"train": train} | using(data, "x.idx")


def save_arrays(inputs, labels):
    np.save("x.npy", inputs)
    np.save("y.npy", labels)
    return "x.npy --labels y.npy"


def npy(rows, generator):
    images, labels = pictures(rows, generator)
    data = save_arrays(images.astype(np.float32), labels)
    model = "conv2d(8, stride=2) batch_norm relu max_pool flatten dense softmax"
    return {"train": f"train {data} {TRAINING} --model '{model}'"} | using(data, "x.npy")


def png_directory(rows, generator):
    images, labels = pictures(100, generator)
    for row in range(rows):
        path = f"images/{labels[row % 100]}/{row}.png"
        if row < 100:
            write_png(path, images[row])
        else:
            os.link(f"images/{labels[row % 100]}/{row % 100}.png", path)
    train = f"train images {TRAINING} --model 'dense(64) relu dense softmax' --batch 128"
    return {"train": train} | using("images", " ".join(map(str, Path("images").glob("0/*"))))


def logistic_regression(rows, generator):
    data = save_arrays(*pictures(rows, generator))
    solver = "--model 'dense sigmoid' --optimizer 'lbfgs(tolerance=0)' --epochs 10"
    return {"train": f"train {data} -o model {solver}"}


def columns(count, generator):
    write_csv({f"c{i}": generator.normal(size=40).round(2) for i in range(count)})
    # One argument holds at most 128 KiB.
    names = ",".join(f"c{i}" for i in range(1, count // 2))
    train = f"train table.csv --target c0 {TRAINING} --number {names}"
    return {
        "train": f"{train} --model 'dense(8) relu dense' --checkpoint state",
        "resume": f"{train} --checkpoint state --resume",
        "info": "info model --json",
    } | using("table.csv")


def classes(count, generator):
    data = save_arrays(generator.normal(size=(200, 4)), np.arange(200) % 100)
    model = f"dense(8) relu dense({count}) softmax"
    return {
        "train": f"train {data} {TRAINING} --model '{model}'",
        "info": "info model --json",
    } | using(data, "x.npy --probabilities")


def layers(count, generator):
    data = save_arrays(generator.normal(size=(500, 16)), np.arange(500) % 3)
    model = "dense(16) layer_norm " * (count // 2 - 1) + "dense softmax"
    train = f"train {data} {TRAINING} --model '{model}' --optimizer 'sgd(lr=0)' --checkpoint state"
    return {"train": train, "resume": f"{train} --resume", "info": "info model --json"} | using(
        data, "x.npy"
    )


def vocabulary(texts, _):
    return {"job": f"vocabulary {texts}"}


def kmeans(rows, _):
    return {"job": f"kmeans {rows}"}


def store(weights, _):
    return {"job": f"store {weights}"}


LARGEST = {
    table: 1_000_000,
    idx: 600_000,
    npy: 100_000,
    png_directory: 50_000,
    logistic_regression: 50_000,
    vocabulary: 250_000,
    kmeans: 1_000_000,
    store: 100_000_000,
    columns: 30_000,
    classes: 65_536,
    layers: 1024,
}


def measure(name, line):
    program = PROGRAMS / "jobs" if name == "job" else COMMAND
    threads = [] if name in ("job", "info") else ["--threads", "1"]
    command = [PROGRAMS / "measure", program, *shlex.split(line), *threads]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, f"{name}: {result.stdout} {result.stderr}"
    return tuple(map(float, result.stdout.split()))


def costs(job, size, directory, monkeypatch):
    directory.mkdir()
    monkeypatch.chdir(directory)
    try:
        lines = job(size, np.random.default_rng(0))
        return {name: measure(name, line) for name, line in lines.items()}
    finally:
        shutil.rmtree(directory)


@pytest.mark.parametrize("job", LARGEST, ids=lambda job: job.__name__)
def test_ten_times_the_job_takes_about_ten_times_as_much(job, tmp_path, monkeypatch):
    small = costs(job, LARGEST[job] // 10, tmp_path / "small", monkeypatch)
    large = costs(job, LARGEST[job], tmp_path / "large", monkeypatch)
    print(f"\n{job.__name__} of {LARGEST[job] // 10:,} and {LARGEST[job]:,}")
    too_costly = []
    for name, (seconds, peak) in small.items():
        more_seconds, higher_peak = large[name]
        print(f"  {name:8}{seconds:6.2f}{more_seconds:7.2f} s", end="")
        print(f"{peak / 1e6:7.0f}{higher_peak / 1e6:6.0f} MB")
        if (
            more_seconds > MOST_TIME_RATIO * max(seconds, SHORTEST_SECONDS)
            or higher_peak > MOST_MEMORY_RATIO * peak
        ):
            too_costly.append(name)
    assert too_costly == []
