"""Five-fold cross-validation of the command at its defaults, beside scikit-learn's at theirs."""

import csv
import json
import os
import random
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import machine
from compare import OURS
from contest import Contest
from mnist import Run
from results import Line, NotMeasuredError, Result, figure, verdict

PEER = "scikit-learn pipelines"
MLP, BOOSTING = "MLP", "Boosting"
FOLDS = 5
MOST_BELOW_MLP = 0.01
MOST_SECONDS = 5


@dataclass(frozen=True)
class Table:
    """A file in $ORIGANN_DATA/tables, or among the examples. Neither side sees `ignored`."""

    name: str
    target: str
    task: str
    ignored: tuple[str, ...] = ()
    separator: str = ","

    def read(self) -> list[list[str]]:
        folders = [Path(__file__).parent.parent / "examples" / "data"]
        if root := os.environ.get("ORIGANN_DATA"):
            folders.append(Path(root, "tables"))
        for path in filter(Path.exists, (folder / f"{self.name}.csv" for folder in folders)):
            with path.open(newline="") as file:
                rows = list(csv.reader(file, delimiter=self.separator))
            kept = [i for i, name in enumerate(rows[0]) if name not in self.ignored]
            return [[row[i] for i in kept] for row in rows]
        raise NotMeasuredError(f"it needs $ORIGANN_DATA/tables/{self.name}.csv")


TABLES = [
    Table("penguins", "species", "classify"),
    Table("titanic", "Survived", "classify", ("PassengerId", "Name", "Ticket", "Cabin")),
    Table("california_housing", "median_house_value", "regress"),
    Table("concrete", "strength", "regress"),
    Table("winequality-red", "quality", "regress", separator=";"),
]


def write(path: Path, rows: list[list[str]]) -> str:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return str(path)


def run_ours(table: Table, train: str, test: str, contest: Contest) -> Run:
    def command(*words: str) -> str:
        return subprocess.run(
            [contest.build / "src" / "cli" / "origann", *words, "--threads", "1"],
            env=machine.environment(contest.tier, 1),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout

    model = str(contest.scratch / "model.safetensors")
    start = time.perf_counter()
    command("train", train, "--target", table.target, "--task", table.task, "-o", model, "-q")
    seconds = time.perf_counter() - start
    metrics = json.loads(command("eval", model, test, "--json"))
    return {"score": metrics["accuracy" if table.task == "classify" else "r2"], "seconds": seconds}


def cross_validate(table: Table, contest: Contest) -> list[dict[str, Run]]:
    """Each fold's runs, by model."""
    header, *rows = table.read()
    random.Random(1).shuffle(rows)
    peer = contest.peer(PEER, 1)
    folds = []
    for fold in range(FOLDS):
        others = [row for i, row in enumerate(rows) if i % FOLDS != fold]
        train = write(contest.scratch / "train.csv", [header, *others])
        test = write(contest.scratch / "test.csv", [header, *rows[fold::FOLDS]])
        job = {"train": train, "test": test, "target": table.target, "task": table.task}
        theirs = peer.ask(f"table {json.dumps(job)}") if peer else {}
        folds.append(theirs | {OURS: run_ours(table, train, test, contest)})
    return folds


def race(contest: Contest) -> Result:
    result = Result([], partial=contest.peer(PEER, 1) is None)
    scores: dict[str, list[float]] = {}
    for table in TABLES:
        folds = cross_validate(table, contest)
        line: Line = {"Table": table.name}
        for name in folds[0]:
            result.raw[f"{table.name} {name}"] = values = [fold[name]["score"] for fold in folds]
            scores.setdefault(name, []).append(statistics.mean(values))
            longest = max(fold[name]["seconds"] for fold in folds)
            line[name] = f"{scores[name][-1]:.3f} ({figure(longest)} s)"
        if not result.partial:
            quick = all(fold[OURS]["seconds"] < MOST_SECONDS for fold in folds)
            close = scores[OURS][-1] >= scores[MLP][-1] - MOST_BELOW_MLP
            line |= verdict(f"{MLP} - {MOST_BELOW_MLP}, in {MOST_SECONDS} s", quick and close)
        result.lines.append(line)

    means = {name: statistics.mean(values) for name, values in scores.items()}
    line = {"Table": "mean"} | {name: f"{mean:.3f}" for name, mean in means.items()}
    if not result.partial:
        half_way = (means[MLP] + means[BOOSTING]) / 2
        line |= verdict(f"half-way, {half_way:.3f}", means[OURS] >= half_way)
    result.lines.append(line)
    return result
