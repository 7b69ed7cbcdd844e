"""Runs the command, and holds a small problem: three well separated clouds of points."""

import csv
import io
import json
import os
import shlex
import struct
import subprocess
from pathlib import Path

import numpy as np

COMMAND = os.environ["ORIGANN_COMMAND"]
ROOT = Path(__file__).resolve().parents[2]

CLASSES = np.arange(120) % 3
INPUTS = 6 * np.eye(4)[CLASSES] + np.random.default_rng(0).normal(size=(120, 4)) / 2
TRAIN = "train x.npy --labels y.npy -o model"
QUICK = "--epochs 30 --batch 16 --validation 0 --optimizer 'adam(lr=0.01)'"


def words(line):
    return [COMMAND, *shlex.split(line)]


def run(line, status=0, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    result = subprocess.run(words(line), encoding="utf-8", timeout=120, check=False, **streams)
    assert result.returncode == status, result.stderr
    return result


def fit(labels, options=""):
    np.save("y.npy", labels)
    return run(f"{TRAIN} {QUICK} {options}")


def info():
    return json.loads(run("info model --json").stdout)


def evaluate(options=""):
    return json.loads(run(f"eval model x.npy --labels y.npy --json {options}").stdout)


def predict(options="", data="x.npy"):
    """Returns the header and the rows."""
    header, *rows = csv.reader(io.StringIO(run(f"predict model {data} {options}").stdout))
    return header, rows


def import_dense(weight, bias, activation=""):
    """Makes `model` from the state dict of one Linear module."""
    header, data = {}, b""
    for name, tensor in {"0.weight": weight, "0.bias": bias}.items():
        offsets = [len(data), len(data) + 4 * tensor.size]
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": offsets}
        data += tensor.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    Path("weights").write_bytes(struct.pack("<Q", len(text)) + text + data)
    outputs, inputs = weight.shape
    run(f"import weights -o model --model 'input({inputs}) dense({outputs}) {activation}'")
