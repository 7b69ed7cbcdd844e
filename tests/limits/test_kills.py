"""Runs that are killed at random moments, and resume to the bytes of an unbroken run.

A moment is drawn in the run's own CPU time, so it does not depend on the machine's load.
ORIGANN_KILLS is the least number of kills, over all kinds of run, that must land in mid-run.
"""

import collections
import contextlib
import json
import math
import os
import random
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import run, words
from tabular import HOUSES, write_table

# Epochs are long enough for checkpoints to fall within them.
IMAGES = "x.npy --labels y.npy"
KINDS = {
    "dense": f"{IMAGES} --model 'dense(256) relu dropout(0.3) dense softmax' --epochs 8 --batch 4"
    " --optimizer 'adamw(lr=0.01, schedule=cosine(warmup=20))' --validation 0.2 --patience 0",
    "table": "houses.csv --target price --epochs 4 --batch 8",
    "convolution": f"{IMAGES} --epochs 3 --batch 8 --validation 0.1 --patience 0"
    " --model 'shift(1) conv2d(32) batch_norm relu max_pool conv2d(32) flatten dense softmax'",
    "recurrent": f"{IMAGES} --model 'lstm(32, output=all) gru(16) dense softmax' --epochs 2"
    " --batch 8 --optimizer 'sgd(lr=0.1, momentum=0.9, clip_norm=1)' --validation 0",
    "solver": f"{IMAGES} --model 'dense(32) tanh dense softmax' --epochs 60"
    " --optimizer 'lbfgs(l2=1e-4, tolerance=0)'",
}
ROWS = 4000
KILLS_OF_EACH_KIND = math.ceil(int(os.environ.get("ORIGANN_KILLS", "10")) / len(KINDS))
MAX_KILLS_OF_ONE_RUN = 4
CHECKPOINT = Path("state")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(0)
    images = generator.normal(size=(ROWS, 8, 8)).astype(np.float32)
    np.save("x.npy", images)
    np.save("y.npy", (images[:, -1, :3] + generator.normal(size=(ROWS, 3))).argmax(axis=1))
    write_table("houses.csv", {name: np.resize(values, ROWS) for name, values in HOUSES.items()})


def read_trainer_state():
    """The checkpoint's steps, and its rows of an unfinished epoch."""
    if not CHECKPOINT.exists():
        return 0, 0
    data = CHECKPOINT.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    offset = json.loads(data[8:start])["trainer.standing"]["data_offsets"][0]
    _, steps, _, rows = struct.unpack_from("<4d", data, start + offset)
    return steps, rows


def get_child_cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def get_cpu_seconds(process):
    # Linux's number for a process's CPU clock, as clock_getcpuclockid gives it.
    return time.clock_gettime(~process.pid << 3 | 2)


def is_saving(process):
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            if link.lstat().st_mode & 0o200 and link.readlink().parent == Path.cwd():
                return True
    return False


def wait_until(process, condition):
    while process.poll() is None and not condition():
        time.sleep(0.0002)


def freeze(process):
    process.send_signal(signal.SIGSTOP)
    if process.returncode is None:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


def kill(line, seconds, in_a_save):
    """Returns whether the process was still running, and whether it was saving."""
    with subprocess.Popen(words(line), stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(process, lambda: get_cpu_seconds(process) >= seconds)
            freeze(process)
            while in_a_save and process.poll() is None and not is_saving(process):
                process.send_signal(signal.SIGCONT)
                wait_until(process, lambda: is_saving(process))
                freeze(process)
            saving = is_saving(process)
        finally:
            process.kill()
    assert process.returncode in (0, -signal.SIGKILL)
    return process.returncode != 0, saving


def continuing(line):
    return f"{line} --resume" if CHECKPOINT.exists() else line


@pytest.mark.parametrize("kind", KINDS)
def test_a_killed_run_resumes_to_the_bytes_of_an_unbroken_one(kind):
    line = f"train {KINDS[kind]} -o model --checkpoint {CHECKPOINT} --quiet --threads 1"
    before = get_child_cpu_seconds()
    run(line)
    seconds = get_child_cpu_seconds() - before
    steps = read_trainer_state()[0]
    unbroken = Path("model").read_bytes(), CHECKPOINT.read_bytes()
    generator = random.Random(kind)
    counts = collections.Counter()
    needed = {"in mid-run": KILLS_OF_EACH_KIND, "in a save": math.ceil(KILLS_OF_EACH_KIND / 4)}
    needed |= {"of a resumed run": 1, "resumed in mid-epoch": int(kind != "solver")}
    while any(counts[what] < least for what, least in needed.items()):
        counts["runs"] += 1
        assert counts["runs"] <= 20 + 2 * KILLS_OF_EACH_KIND, f"the kills miss: {counts}"
        CHECKPOINT.unlink()
        Path("model").unlink()
        for _ in range(generator.randint(1, MAX_KILLS_OF_ONE_RUN)):
            start = read_trainer_state()[0]
            moment = generator.random() * seconds * (1 - start / steps)
            killed, saving = kill(continuing(line), moment, generator.random() < 0.4)
            if not killed:
                break
            reached, rows = read_trainer_state()
            assert start <= reached <= steps
            counts["kills"] += 1
            if 0 < reached < steps:
                counts["in mid-run"] += 1
                counts["in a save"] += saving
                counts["of a resumed run"] += start > 0
                counts["resumed in mid-epoch"] += rows > 0
        run(continuing(line))
        assert (Path("model").read_bytes(), CHECKPOINT.read_bytes()) == unbroken
    print(f"\n{kind}:", ", ".join(f"{count} {what}" for what, count in counts.items()))
