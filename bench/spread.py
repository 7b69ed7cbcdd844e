"""The command on two MPI ranks against one, and on a mapped file against one in memory."""

import gzip
import json
import math
import os
import random
import re
import shutil
import statistics
import struct
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import machine
from contest import Contest
from results import BenchError, Line, NotMeasuredError, Result, figure, verdict

SIDE = 28
IDX_TYPES = {1: 0x08, 2: 0x0B}
MPIRUN = "mpirun --allow-run-as-root --bind-to none --host localhost:2 --mca btl self,vader -n"

# The estimate's assumptions.
LINK_GIGABITS = (10, 100)
MACHINES = (2, 4, 8)
LATENCY_SECONDS = 20e-6
SUMS_IN_A_STEP = 3


@dataclass(frozen=True)
class Job:
    """Training on random images. A `batch` of 0 is a solver's, which sums in float64."""

    spec: str
    optimizer: str
    rows: int
    batch: int
    epochs: int
    value_bytes: int = 1

    @property
    def steps(self) -> int:
        return self.epochs * (math.ceil(self.rows / self.batch) if self.batch else 1)


@dataclass(frozen=True)
class Timing:
    step_seconds: list[float]
    loss: float

    @property
    def median(self) -> float:
        return statistics.median(self.step_seconds)


def program(contest: Contest, name: str) -> str:
    target = f"src/cli/{name}"
    built = subprocess.run(["ninja", "-C", contest.build, target], capture_output=True, check=False)
    if built.returncode:
        raise NotMeasuredError(f"{target} cannot be built; origann-mpi needs -Dmpi=enabled")
    return str(contest.build / target)


def write_data(job: Job, folder: Path) -> Path:
    generator = random.Random(1)
    labels = bytes(generator.randrange(10) for _ in range(job.rows))
    (folder / "labels.idx").write_bytes(struct.pack(">2xBBI", 8, 1, job.rows) + labels)
    path = folder / "images.idx"
    with path.open("wb") as file:
        file.write(struct.pack(">2xBB3I", IDX_TYPES[job.value_bytes], 3, job.rows, SIDE, SIDE))
        for _ in range(job.rows):
            file.write(generator.randbytes(SIDE * SIDE * job.value_bytes))
    return path


def train(contest: Contest, job: Job, command: list[str]) -> tuple[float, float]:
    """The seconds of a step, from the end of the banner to the last figure, and that figure."""
    options = {
        "labels": contest.scratch / "labels.idx",
        "output": contest.scratch / "model",
        "model": job.spec,
        "optimizer": job.optimizer,
        "batch": job.batch,
        "epochs": job.epochs,
        "validation": 0,
        "threads": 1,
    }
    with subprocess.Popen(
        [*command, *(f"--{key}={value}" for key, value in options.items())],
        env=machine.environment(contest.tier, 1),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        log = [(time.perf_counter(), line) for line in process.stderr or ()]
    last = rf"(?:epoch {job.epochs}/\d+  loss|{job.epochs} iterations.* cost) ([-+.e\d]+)"
    ends = [(when, float(found[1])) for when, line in log if (found := re.match(last, line))]
    if process.returncode or not ends:
        raise BenchError("".join(line for _, line in log))
    start = next(when for when, line in log if line == "\n")
    return (ends[0][0] - start) / job.steps, ends[0][1]


def race(contest: Contest, job: Job, commands: Mapping[str, list[str]]) -> dict[str, Timing]:
    order = list(commands)
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in order}
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, contest.cpus)
    try:
        for _ in range(contest.rounds):
            for name in order:
                runs[name].append(train(contest, job, commands[name]))
            order.reverse()
    finally:
        os.sched_setaffinity(0, allowed)
    return {name: Timing([run[0] for run in own], own[0][1]) for name, own in runs.items()}


def compare(timings: Mapping[str, Timing], target: float) -> Result:
    """The second side against the first."""
    lines = [
        {"Run": name, "Microseconds a step": figure(1e6 * timing.median)}
        for name, timing in timings.items()
    ]
    first, second = timings.values()
    speed = first.median / second.median
    right = math.isclose(first.loss, second.loss, rel_tol=0.01)
    lines[1] |= {"Speed": f"{speed:.2f}x"} | verdict(f"{target:g}x", speed >= target, right)
    return Result(lines, {name: timing.step_seconds for name, timing in timings.items()})


def estimate(one: float, two: float, step_bytes: int, gigabits: int) -> Line:
    """What two ranks did not halve stays whole. docs/scale.md gives the formula."""
    whole = min(one, max(0.0, 2 * two - one))

    def speed(machines: int) -> float:
        transfer = 2 * (machines - 1) / machines * 8 * step_bytes / (gigabits * 1e9)
        waiting = SUMS_IN_A_STEP * math.log2(machines) * LATENCY_SECONDS
        return one / (whole + (one - whole) / machines + transfer + waiting)

    return {
        "Run": f"ESTIMATE for {', '.join(map(str, MACHINES))} machines at {gigabits} Gbit/s",
        "Speed": ", ".join(f"{speed(machines):.1f}x" for machines in MACHINES),
    }


def ranks(job: Job, target: float, contest: Contest) -> Result:
    if len(contest.cpus) < 2 or not shutil.which("mpirun"):
        raise NotMeasuredError("it needs two cores and Open MPI")
    words = [program(contest, "origann-mpi"), "train", str(write_data(job, contest.scratch))]
    counts = {"one rank": "1", "two ranks": "2"}
    timings = race(
        contest, job, {name: [*MPIRUN.split(), count, *words] for name, count in counts.items()}
    )
    info = [program(contest, "origann"), "info", str(contest.scratch / "model"), "--json"]
    step_bytes = json.loads(subprocess.check_output(info))["weights"] * (4 if job.batch else 8)
    one, two = (timing.median for timing in timings.values())
    result = compare(timings, target)
    result.lines[1]["kB summed a step"] = figure(step_bytes / 1000)
    result.lines += [estimate(one, two, step_bytes, gigabits) for gigabits in LINK_GIGABITS]
    return result


def mapped(job: Job, target: float, contest: Contest) -> Result:
    """A gzipped copy is read into memory."""
    path = write_data(job, contest.scratch)
    packed = path.with_suffix(".gz")
    with path.open("rb") as source, gzip.open(packed, "wb", compresslevel=0) as copy:
        shutil.copyfileobj(source, copy)
    words = [program(contest, "origann"), "train"]
    commands = {"in memory": [*words, str(packed)], "mapped, cached": [*words, str(path)]}
    return compare(race(contest, job, commands), target)
