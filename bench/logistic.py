"""Logistic and softmax regression, until our cost is at or below scikit-learn's objective."""

import json
import operator
import random
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import mnist
from compare import OURS, agree
from contest import Contest
from mnist import Run
from results import Line, Result, figure, verdict
from worker import Worker

PEER = "scikit-learn"
# The share by which a cost in float32 may differ from the same cost in float64.
ROUNDING = 2e-6


@dataclass(frozen=True)
class Problem:
    """A file of bytes and then labels. Both sides see (byte - center) / spread, in float32."""

    write: Callable[[Contest], str]
    rows: int
    columns: int
    outputs: int
    head: str
    center: float = 0
    spread: float = 255

    @property
    def large(self) -> bool:
        return self.rows > 10_000


def images(name: str, head: str) -> Problem:
    return Problem(lambda contest: mnist.unpack(contest, "train", name), 60_000, 784, 10, head)


def synthetic(rows: int, columns: int) -> Problem:
    """Uniform inputs of mean 0 and variance 1, and a noisy linear teacher's two classes."""

    def write(contest: Contest) -> str:
        generator = random.Random(1)
        teacher = [generator.gauss(0, 1) for _ in range(columns)]
        inputs = [generator.randbytes(columns) for _ in range(rows)]
        scores = [sum(map(operator.mul, row, teacher, strict=True)) for row in inputs]
        middle, noise = statistics.median(scores), statistics.stdev(scores) / 2
        labels = bytes(generator.gauss(score, noise) > middle for score in scores)
        path = contest.scratch / "synthetic"
        path.write_bytes(b"".join([*inputs, labels]))
        return str(path)

    return Problem(write, rows, columns, 1, "sigmoid", center=127.5, spread=73.9)


def fastest_way(peer: Worker, problem: Problem, contest: Contest) -> tuple[str, list[Run]]:
    """Tries each way of using the cores on the loaded problem, and gives the best one's runs."""
    cores = len(contest.cpus)
    ways = {f"BLAS on {cores}": {"threads": cores, "jobs": 1}}
    if problem.head == "sigmoid" and problem.outputs > 1:
        ways[f"{cores} classes at once"] = {"threads": 1, "jobs": cores}
    else:
        ways["BLAS on 1"] = {"threads": 1, "jobs": 1}
    rounds = 1 if problem.large else contest.rounds
    runs = {
        name: [peer.ask(f"fit {json.dumps(way)}") for _ in range(rounds)]
        for name, way in ways.items()
    }
    return min(runs.items(), key=lambda item: median(item[1], "seconds"))


def median(runs: list[Run], name: str) -> float:
    return float(statistics.median(run[name] for run in runs))


def line(title: str, runs: list[Run]) -> Line:
    cells = {
        "Run": title,
        "Milliseconds": figure(1000 * median(runs, "seconds")),
        "Objective": f"{median(runs, 'cost'):.7g}",
        "Iterations": f"{median(runs, 'iterations'):,.0f}",
    }
    return cells | ({"Passes": f"{median(runs, 'passes'):,.0f}"} if "passes" in runs[0] else {})


def race(problem: Problem, target: float, contest: Contest) -> Result:
    path = problem.write(contest)
    weights = contest.scratch / "weights"
    spec = f"input({problem.columns}) dense({problem.outputs}) {problem.head}"
    options = f"optimizer=lbfgs(l2={1 / problem.rows!r}), scale=none, threads={len(contest.cpus)}"

    def fit(goal: float) -> Run:
        words = [spec, path, problem.center, problem.spread, options, goal, weights]
        run: Run = json.loads(contest.output(["logistic", *map(str, words)]))
        return run

    whole = [fit(0) for _ in range(1 if problem.large else contest.rounds)]
    whole_line = line(f"{OURS}, to its own stop", whole)
    raw = {"seconds to its own stop": [run["seconds"] for run in whole]}
    peer = contest.peer(PEER, len(contest.cpus))
    if peer is None:
        return Result([whole_line], raw, partial=True)

    job = {name: value for name, value in vars(problem).items() if name != "write"}
    peer.ask(f"regression {json.dumps(job | {'path': path})}")
    way, theirs = fastest_way(peer, problem, contest)
    goal = median(theirs, "cost")
    ours = [fit(goal) for _ in range(contest.rounds)]
    checked = peer.ask(f"objective {weights}")["cost"]
    right = agree({"our weights in float64": checked}, ours[-1]["cost"], ROUNDING * goal)
    reached = checked <= goal * (1 + ROUNDING)

    raw |= {name: [run[name] for run in ours] for name in ours[0]}
    raw |= {f"{PEER} {name}": [run[name] for run in theirs] for name in theirs[0]}
    their_seconds = median(theirs, "seconds")
    ratio = their_seconds / median(ours, "seconds")
    whole_line["Speed"] = f"{their_seconds / median(whole, 'seconds'):.2f}x"
    first = line(f"{OURS}, {'to' if reached else 'short of'} that objective", ours)
    first |= {"Speed": f"{ratio:.2f}x"}
    first |= verdict(f"{target:g}x", reached and ratio >= target, right)
    lines = [line(f"{PEER}, {way}", theirs), first, whole_line]
    return Result(lines, raw, ratio if right and reached else None, target)
