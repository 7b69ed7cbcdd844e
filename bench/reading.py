"""Reading, learning and encoding a table, against pandas' read_csv alone."""

import json
import random
from pathlib import Path

from compare import OURS
from contest import Contest
from logistic import median
from mnist import Run
from results import Result, figure, verdict

PEER = "pandas"
ROWS = 1_000_000
MOST_ROUNDS = 5
MOST_MEMORY = 2


def write(path: Path) -> None:
    """20 columns of decimals, four with gaps; 6 of whole numbers; 3 of words; and a target."""
    generator = random.Random(1)
    words = [["north", "south", "east", "west"], ["red", "green", "blue", ""], ["f", "m"]]

    def decimal(column: int) -> str:
        if column < 4 and generator.random() < 0.05:
            return ""
        return f"{generator.gauss(0, 10 ** (column % 4)):.{2 + column % 5}f}"

    with path.open("w") as file:
        print(*(f"x{column}" for column in range(29)), "y", sep=",", file=file)
        for _ in range(ROWS):
            fields = [decimal(column) for column in range(20)]
            fields += [str(generator.randrange(10**digits)) for digits in range(1, 7)]
            fields += [generator.choice(choices) for choices in words]
            file.write(f"{','.join(fields)},{decimal(22)}\n")


def race(target: float, contest: Contest) -> Result:
    path = contest.scratch / "table.csv"
    write(path)
    peer = contest.peer(PEER, len(contest.cpus))
    theirs: list[Run] = []
    ours: dict[int, list[Run]] = {threads: [] for threads in contest.thread_counts}
    for _ in range(min(contest.rounds, MOST_ROUNDS)):
        if peer:
            theirs.append(peer.ask(f"read {path}"))
        for threads, runs in ours.items():
            runs.append(json.loads(contest.output(["table", str(path), "y", str(threads)])))
    path.unlink()

    result = Result([], target=target, partial=peer is None)
    if theirs:
        result.lines.append(
            {"Run": f"{PEER}, read_csv", "Seconds": figure(median(theirs, "seconds"))}
        )
        result.raw[PEER] = [run["seconds"] for run in theirs]
    for threads, runs in ours.items():
        name = f"{OURS}, {threads} thread{'s' if threads > 1 else ''}"
        peak = median(runs, "peak_bytes")
        memory = peak / (4 * ROWS * median(runs, "inputs"))
        line = {
            "Run": name,
            "Seconds": figure(median(runs, "seconds")),
            "Peak MB": figure(peak / 1e6),
            "Over the float32 result": f"{memory:.2f}x",
        }
        if theirs:
            ratio = median(theirs, "seconds") / median(runs, "seconds")
            right = all(run["rows"] == ROWS for run in [*runs, *theirs])
            goal = f"{target:g}x, in {MOST_MEMORY}x the memory"
            line |= {"Speed": f"{ratio:.2f}x"}
            line |= verdict(goal, ratio >= target and memory <= MOST_MEMORY, right)
            result.ratio = ratio if right else None
        result.lines.append(line)
        result.raw[name] = [run["seconds"] for run in runs]
    return result
