"""MNIST to 98% test accuracy, with each side at its defaults."""

import gzip
import json
import math
import os
import statistics
from pathlib import Path
from typing import Any

from contest import OPENBLAS_PEER, Contest
from results import Line, NotMeasuredError, Result, figure, verdict
from worker import Worker

GOAL = 0.98
MOST_PEER_EPOCHS = 50
SYSTEM_DATA = "/usr/share/datasets"
# The files of one part of the data set, with the sizes of their headers.
FILES = {"images-idx3-ubyte.gz": 16, "labels-idx1-ubyte.gz": 8}

# What one training run reports. A run that missed the goal has 0 for "epochs_to_goal".
Run = dict[str, Any]


def unpack(contest: Contest, part: str, data_set: str = "mnist") -> str:
    """Writes the pixels and then the labels, raw, as both sides read them."""
    for root in filter(None, (os.environ.get("ORIGANN_DATA"), SYSTEM_DATA)):
        sources = {Path(root, data_set, f"{part}-{name}"): size for name, size in FILES.items()}
        if all(path.exists() for path in sources):
            break
    else:
        raise NotMeasuredError(f"it needs the four gzipped files in $ORIGANN_DATA/{data_set}")
    raw = contest.scratch / f"{data_set}-{part}"
    raw.write_bytes(b"".join(gzip.decompress(p.read_bytes())[n:] for p, n in sources.items()))
    return str(raw)


def run_peer(peer: Worker, files: list[str], seed: int, epochs: int) -> Run:
    job = {"files": files, "seed": seed, "epochs": epochs, "goal": GOAL}
    return peer.ask(f"mnist {json.dumps(job)}")


def faster_pytorch(contest: Contest, files: list[str]) -> tuple[str, Worker] | None:
    """Warms up each build, and gives the one with the shorter epoch."""
    builds = []
    for name in ("PyTorch", OPENBLAS_PEER):
        if peer := contest.peer(name, len(contest.cpus)):
            seconds = min(run_peer(peer, files, 1, 1)["seconds"] for _ in range(2))
            builds.append((seconds, name, peer))
    return min(builds)[1:] if builds else None


def to_goal(runs: list[Run], what: str) -> list[float]:
    return [run[f"{what}_to_goal"] if run["epochs_to_goal"] else math.inf for run in runs]


def goal_line(side: str, runs: list[Run]) -> Line:
    seconds = statistics.median(to_goal(runs, "seconds"))
    line = {"Run": f"{side}, until it first reaches {GOAL:.0%}"}
    if math.isfinite(seconds):
        line["Seconds"] = figure(seconds)
        line["Epochs"] = f"{statistics.median(to_goal(runs, 'epochs')):g}"
    reached = sum(run["epochs_to_goal"] > 0 for run in runs)
    return line | {"Accuracy": f"reached with {reached} of {len(runs)} seeds"}


def race(target: float, contest: Contest) -> Result:
    files = [unpack(contest, "train"), unpack(contest, "t10k")]
    pytorch = faster_pytorch(contest, files)
    ours, theirs = [], []
    for seed in range(1, contest.rounds + 1):
        words = ["mnist", *files, str(len(contest.cpus)), str(seed)]
        ours.append(json.loads(contest.output(words)))
        if pytorch:
            theirs.append(run_peer(pytorch[1], files, seed, MOST_PEER_EPOCHS))

    raw = {name: [run[name] for run in ours] for name in ours[0]}
    seconds = statistics.median(raw["seconds"])
    first = goal_line("origann", ours)
    whole = {
        "Run": "origann, the whole default fit",
        "Seconds": figure(seconds),
        "Epochs": f"{statistics.median(raw['epochs']):g}",
        "Accuracy": f"{statistics.median(raw['accuracy']):.2%}",
    }
    if pytorch is None:
        return Result([whole, first], raw, partial=True)
    raw |= {f"PyTorch {name}": [run[name] for run in theirs] for name in theirs[0]}
    # A run that gave up short of the goal counts with the time that it had taken, in its favour.
    their_seconds = statistics.median(raw["PyTorch seconds"])
    ratio = their_seconds / statistics.median(to_goal(ours, "seconds"))
    whole["Speed"] = f"{their_seconds / seconds:.2f}x"
    first |= {"Speed": f"{ratio:.2f}x"} | verdict(f"{target:g}x", ratio >= target)
    return Result([whole, first, goal_line(pytorch[0], theirs)], raw, ratio, target)
