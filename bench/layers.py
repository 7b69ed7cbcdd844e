"""Rows that time one kind of layer beside PyTorch, forward and then with its backward pass."""

import json
import sys
from dataclasses import dataclass

import description
from compare import OURS, key
from contest import OPENBLAS_PEER, Contest, medians
from network import work
from results import Line, Result, figure, verdict
from worker import Worker

PEERS = ("PyTorch", OPENBLAS_PEER)
PASSES = {"forward": "Forward", "backward": "Both passes"}
ROUND_MILLISECONDS = 12
TOLERANCE = 1e-3

# So small that thousands of steps along one gradient leave the weights much as they were.
RATE = 1e-9
# Ids change from batch to batch, so that the rows of a large table are not in the cache.
ID_BATCHES = 32
# Each side draws its own moves, so their values cannot be compared.
RANDOM_KINDS = ("shift", "flip")


@dataclass(frozen=True)
class Case:
    shape: str
    layers: str
    batch: int

    @property
    def spec(self) -> str:
        return f"input({self.shape}) {self.layers}"

    @property
    def kinds(self) -> list[str]:
        return [layer.kind for layer in description.read(self.spec)[1]]

    @property
    def input_gradient(self) -> bool:
        return len(self.kinds) == 1 and self.kinds != ["embedding"]

    @property
    def multiply_adds(self) -> int:
        """Of both passes."""
        products = work(self.spec)
        spared = 0 if self.input_gradient else products.on_input
        return self.batch * ((2 if self.kinds == ["dot"] else 3) * products.forward - spared)

    def words(self, direction: str, threads: int) -> list[str]:
        """What origann-bench takes."""
        steps = ID_BATCHES if self.kinds == ["embedding"] else 1
        words = [direction, self.spec, *map(str, (self.batch, threads, steps))]
        if direction == "backward":
            words += [f"sgd(lr={RATE})", "inputs" if self.input_gradient else "weights"]
        return words


def twice(shape: str, layer: str, batch: int) -> Case:
    """For a layer whose backward pass nn_context_get_input_gradient would have to repeat.

    The second one gives the first its gradient, as inside a network."""
    return Case(shape, f"{layer} {layer}", batch)


def start(case: Case, direction: str, contest: Contest) -> dict[str, Worker]:
    workers = {
        key(OURS, threads): contest.ours(case.words(direction, threads), threads)
        for threads in contest.thread_counts
    }
    path = contest.scratch / "task"
    job = workers[key(OURS, 1)].ask(f"export {path}")
    job |= {"path": str(path), "spec": case.spec, "batch": case.batch}
    job |= {"optimizer": "sgd", "rate": RATE}
    options = {"backward": direction == "backward", "input_gradient": case.input_gradient}
    for name in PEERS:
        for threads in contest.thread_counts:
            if peer := contest.peer(name, threads):
                peer.ask(f"layer {json.dumps([job, options])}")
                workers[key(name, threads)] = peer
    return workers


def agree(workers: dict[str, Worker], contest: Contest) -> bool:
    """Whether each peer's outputs and gradients are ours, on the most threads."""
    path = contest.scratch / "gradients"
    threads = contest.thread_counts[-1]
    workers[key(OURS, threads)].ask(f"gradients {path}")
    right = True
    for name in PEERS:
        if peer := workers.get(key(name, threads)):
            for what, error in peer.ask(f"gradients {path}").items():
                if not error <= TOLERANCE:
                    print(f"{name} differs by {error:.3g} in the {what}", file=sys.stderr)
                    right = False
    return right


def measure(case: Case, targeted: bool, contest: Contest) -> Result:
    line: Line = {"Input": f"{case.batch:,} of {case.shape}", "Layers": f"`{case.layers}`"}
    result = Result([line], partial=contest.find_python is None)
    counts = contest.thread_counts
    right = met = True
    for direction, title in PASSES.items():
        workers = start(case, direction, contest)
        if direction == "backward" and case.kinds[0] not in RANDOM_KINDS:
            right = agree(workers, contest)
        raw = contest.race(workers, ROUND_MILLISECONDS)
        contest.end_row()
        result.raw |= {f"{case.spec}, {direction}, {side}": raw[side] for side in raw}
        median = medians(raw)
        ours = [median[key(OURS, threads)] for threads in counts]
        line[title] = " / ".join(map(figure, ours))
        if peers := [name for name in PEERS if key(name, 1) in median]:
            theirs = [min(median[key(name, threads)] for name in peers) for threads in counts]
            speeds = (theirs[0] / ours[0], min(theirs) / min(ours))
            line[f"PyTorch, {title.lower()}"] = " / ".join(map(figure, theirs))
            line[f"Speed, {title.lower()}"] = " / ".join(f"{speed:.2f}x" for speed in speeds)
            met = met and min(speeds) >= 1
    products = case.multiply_adds
    line["Share of peak"] = contest.share_of_peak(products, ours[0], 1) if products else ""
    if not right or (targeted and not result.partial):
        line |= verdict("1x", met, right)
    return result


def race(cases: tuple[Case, ...], targeted: bool, contest: Contest) -> Result:
    result = Result([])
    for case in cases:
        part = measure(case, targeted, contest)
        result.lines += part.lines
        result.raw |= part.raw
        result.partial |= part.partial
    return result
