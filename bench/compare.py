"""Rows that set origann beside its peers: a training step, and a prediction."""

import json
import math
import sys

from contest import OPENBLAS_PEER, UNTILED_PROGRAM, Contest, medians
from network import LEARNING_RATE, Network
from results import Result, figure, verdict
from worker import Worker

OURS = "origann"
UNTILED = "Whole sgemm"
FANN = "FANN"
DENSE_PEER = "scikit-learn"
TRAINING_PEERS = ("JAX", "PyTorch", OPENBLAS_PEER, DENSE_PEER)

# Each side shuffles in its own way, so losses agree only to a share of what was learnt.
LOSS_TOLERANCE = 0.2
MOST_WARM_UPS = 8
PREDICTION_TOLERANCE = 1e-4


def export(contest: Contest, ours: Worker, network: Network) -> str:
    """Saves our data and weights, and gives the request that makes a peer start from them."""
    path = contest.scratch / "task"
    job = ours.ask(f"export {path}") | {
        "path": str(path),
        "spec": network.spec,
        "batch": network.batch,
        "optimizer": network.optimizer,
        "rate": LEARNING_RATE,
    }
    return f"load {json.dumps(job)}"


def agree(outcomes: dict[str, float], expected: float, tolerance: float) -> bool:
    wrong = [name for name, value in outcomes.items() if not abs(value - expected) <= tolerance]
    for name in wrong:
        print(f"{name} reached {outcomes[name]:.6g}, not {expected:.6g}", file=sys.stderr)
    return not wrong


def key(side: str, threads: int) -> str:
    return f"{side}, {threads}"


def start_training(contest: Contest, network: Network) -> dict[str, Worker]:
    workers = {}
    for threads in contest.thread_counts:
        workers[key(OURS, threads)] = contest.ours(["train", *network.words(threads)], threads)
        # Here the threads are OpenBLAS's own.
        untiled = contest.ours(["train", *network.words(1)], threads, UNTILED_PROGRAM)
        workers[key(UNTILED, threads)] = untiled
    load = export(contest, workers[key(OURS, 1)], network)
    for name in TRAINING_PEERS:
        if name == DENSE_PEER and not network.widths:
            continue
        for threads in contest.thread_counts:
            if peer := contest.peer(name, threads):
                peer.ask(load)
                workers[key(name, threads)] = peer
    return workers


def training(network: Network, target: float, contest: Contest) -> Result:
    workers = start_training(contest, network)
    first_losses = {name: worker.outcome() for name, worker in workers.items()}
    first_loss = first_losses[key(OURS, 1)]
    right = agree(first_losses, first_loss, PREDICTION_TOLERANCE * first_loss)
    # The tolerance is a share of the loss's fall, so a noisy start trains on until it has fallen.
    for _ in range(MOST_WARM_UPS):
        for worker in workers.values():
            worker.run(math.ceil(network.checked_steps / network.steps))
        losses = {name: worker.outcome() for name, worker in workers.items()}
        if max(losses.values()) < first_loss:
            break
    our_loss = losses[key(OURS, 1)]
    # Shuffling alone spreads the peers, so the tolerance runs from the middle of that spread.
    middle = (min(losses.values()) + max(losses.values())) / 2
    right &= agree(losses, middle, LOSS_TOLERANCE * (first_loss - our_loss))

    raw = contest.race(workers)
    median = medians(raw)
    times = {
        side: [median[key(side, threads)] for threads in contest.thread_counts]
        for side in (OURS, UNTILED, *TRAINING_PEERS)
        if key(side, 1) in median
    }
    raw |= {f"loss of {name}": [first_losses[name], loss] for name, loss in losses.items()}
    ours = times[OURS]
    line = {"Network": f"{network.title}, batch {network.batch}, {network.optimizer}"}
    line |= {side: " / ".join(map(figure, values)) for side, values in times.items()}
    line["Share of peak"] = " / ".join(
        contest.share_of_peak(network.step_multiply_adds, time, threads)
        for threads, time in enumerate(ours, 1)
    )
    peers = [times[name] for name in TRAINING_PEERS if name in times]
    if not peers:
        return Result([line if right else line | verdict("", False, right)], raw, partial=True)
    alone = min(peer[0] for peer in peers) / ours[0]
    best = min(map(min, peers)) / min(ours)
    line |= {"One thread": f"{alone:.2f}x", "Best": f"{best:.2f}x"}
    line |= verdict(f"{target:g}x", best >= target and alone >= 1, right)
    return Result([line], raw, best if right else None, target)


def start_predicting_peer(
    contest: Contest, name: str, network: Network, load: str
) -> Worker | None:
    if name != FANN:
        if peer := contest.peer(name, 1):
            peer.ask(load)
        return peer
    if contest.find_python is None:
        return None
    contest.peer_facts[FANN] = contest.info.get("fann", "not measured: libfann-dev is missing")
    return contest.ours(["fann", network.spec], 1) if "fann" in contest.info else None


def prediction(network: Network, peer_name: str, target: float, contest: Contest) -> Result:
    workers = {OURS: contest.ours(["predict", network.spec, str(network.batch), "1"], 1)}
    load = export(contest, workers[OURS], network)
    if peer := start_predicting_peer(contest, peer_name, network, load):
        workers[peer_name] = peer
    raw = contest.race(workers)
    median = medians(raw)
    line = {
        "Network": network.title,
        "Rows": f"{network.batch:,}",
        OURS: figure(median[OURS]),
        "Share of peak": contest.share_of_peak(network.forward_multiply_adds, median[OURS], 1),
    }
    if peer is None:
        return Result([line], raw, partial=True)
    expected = workers[OURS].outcome()
    right = agree({peer_name: peer.outcome()}, expected, PREDICTION_TOLERANCE * expected)
    ratio = median[peer_name] / median[OURS]
    line |= {"Peer": f"{figure(median[peer_name])} ({peer_name})", "Speed": f"{ratio:.2f}x"}
    line |= verdict(f"{target:g}x", ratio >= target, right)
    return Result([line], raw, ratio if right else None, target)
