"""Arrays that stay in their files."""

import gzip
import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import COMMAND, INPUTS, QUICK, TRAIN, run, words

# OpenBLAS takes 128 MiB of that for each thread that calls it.
HEAP = 200 << 20
SANITIZED = b"__asan_init" in Path(COMMAND).read_bytes()


def limit_heap():
    resource.setrlimit(resource.RLIMIT_DATA, (HEAP, HEAP))


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's own memory is past the limit")
def test_a_sorted_file_of_four_times_the_heap_is_learnt_judged_and_predicted():
    rows, columns = 52_000, 4096
    classes = np.arange(rows) * 4 // rows
    # Most of each row stays a hole in the file.
    inputs = np.lib.format.open_memmap("x.npy", "w+", "<f4", (rows, columns))
    inputs[:, :4] = 3 * np.eye(4)[classes] + np.random.default_rng(0).normal(size=(rows, 4)) / 2
    del inputs
    np.save("y.npy", classes)
    limited = {"preexec_fn": limit_heap, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}
    try:
        assert Path("x.npy").stat().st_size > 4 * HEAP
        model = "--model 'dense(8) relu dense softmax' --optimizer 'adam(lr=0.01)'"
        run(f"{TRAIN} {model} --epochs 1 --threads 1 --report page.html", **limited)
        figures = run("eval model x.npy --labels y.npy --json --threads 1", **limited).stdout
        answers = run("predict model x.npy --threads 1", **limited).stdout.split()[1:]
    finally:
        Path("x.npy").unlink()
    accuracy = json.loads(figures)["accuracy"]
    assert accuracy > 0.98
    assert np.mean(np.array(answers, dtype=int) == classes) == pytest.approx(accuracy)


@pytest.mark.parametrize("kind", ["u1", "<f4", ">f4", "<f2", ">i2", "<i8"])
def test_a_mapped_file_gives_the_model_of_a_gzipped_one(kind):
    # Past the size up to which other types are converted at once.
    inputs = np.zeros((1100, 4000), kind)
    inputs[:, :4] = np.resize(10 + 4 * INPUTS, (1100, 4))
    np.save("x.npy", inputs)
    np.save("y.npy", np.arange(1100) % 3)
    Path("x.gz").write_bytes(gzip.compress(Path("x.npy").read_bytes(), 1))
    options = "--labels y.npy --model 'dense(4) relu dense softmax' --epochs 1"
    run(f"train x.npy {options} -o mapped")
    run(f"train x.gz {options} -o read")
    assert Path("mapped").read_bytes() == Path("read").read_bytes()


def disturb_training(disturb, options):
    # Its log is more than a pipe holds, so it cannot finish first.
    line = f"{TRAIN} {QUICK} --epochs 4000 {options}"
    with subprocess.Popen(words(line), stderr=subprocess.PIPE, text=True) as process:
        assert any(text.startswith("epoch ") for text in process.stderr)
        disturb()
        log = process.stderr.read()
    return process.returncode, log


def cut():
    os.truncate("x.npy", 0)


def overwrite():
    with Path("x.npy").open("r+b") as file:
        file.seek(-64, os.SEEK_END)
        file.write(bytes(64))


@pytest.mark.parametrize("disturb", [cut, overwrite])
def test_a_file_that_changes_ends_training_and_spoils_neither_model_nor_checkpoint(disturb):
    Path("model").write_text("an older model")
    status, log = disturb_training(disturb, "--threads 2 --checkpoint state")
    assert status == 1
    assert "while it was in use" in log
    assert "epoch 4000/" not in log
    assert Path("model").read_text() == "an older model"
    if disturb is overwrite:
        run("info model.unsure")
    np.save("x.npy", INPUTS)
    run(f"{TRAIN} --checkpoint state --resume --quiet")
    run(f"{TRAIN} {QUICK} --epochs 4000 -o unbroken --quiet")
    assert Path("model").read_bytes() == Path("unbroken").read_bytes()


def test_reading_past_the_end_of_a_cut_file_gives_a_message():
    run(f"{TRAIN} {QUICK}")
    np.save("x.npy", np.resize(INPUTS, (100_000, 4)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words("predict model x.npy --probabilities"), **pipes) as process:
        process.stdout.readline()
        cut()
        log = process.communicate()[1]
    assert process.returncode == 1
    assert b"a data file was cut short" in log


def test_a_file_that_is_replaced_does_no_harm():
    np.save("new.npy", INPUTS[:5])
    assert disturb_training(lambda: Path("new.npy").replace("x.npy"), "--batch 0")[0] == 0


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's own memory is past the limit")
def test_two_large_images_take_memory_for_two():
    np.save("x.npy", np.random.default_rng(0).integers(0, 256, (2, 512, 512, 3), np.uint8))
    np.save("y.npy", [0, 1])
    run(f"{TRAIN} --model 'conv2d(16) relu global_avg_pool dense softmax' --epochs 1")
    limited = {"preexec_fn": limit_heap, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}
    assert len(run("predict model x.npy --threads 1", **limited).stdout.splitlines()) == 3
    run("eval model x.npy --labels y.npy --threads 1 --report report.html", **limited)
    assert "Accuracy" in Path("report.html").read_text()
