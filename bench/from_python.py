"""Rows for the Python package: a fit against C, and one row against ONNX Runtime."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import machine
from compare import PREDICTION_TOLERANCE, agree, export
from contest import Contest, medians
from network import Network
from results import NotMeasuredError, Result, figure, verdict
from worker import Worker

PYTHON = "From Python"
PEER = "ONNX Runtime"
EXTENSION = "bindings/python/origann/_core.abi3.so"
FIT_EPOCHS = 20  # as in peers/with_origann.py
FIT_MILLISECONDS = 300


@cache
def build_package(build: Path, python: Path) -> Path:
    """Builds the extension with the Meson of `python`. Returns the directory to import from."""
    root = Path(__file__).resolve().parent.parent
    if not (build / "build.ninja").exists():
        meson = str(python.with_name("meson"))
        setup = [meson, "setup", str(build), str(root), "-Dpython=true", "-Dtests=disabled"]
        subprocess.run(setup, stdout=subprocess.DEVNULL, check=True)
    subprocess.run(["ninja", "-C", build, EXTENSION], stdout=sys.stderr, check=True)
    return (build / EXTENSION).parent.parent


@contextmanager
def package(contest: Contest, cores: int) -> Iterator[Worker]:
    """A worker that runs the package, in the interpreter that ONNX Runtime has."""
    python = contest.find_python and contest.find_python(PEER)
    if not python:
        raise NotMeasuredError("it runs in the peers' environment")
    environment = machine.environment(contest.tier, cores)
    environment["PYTHONPATH"] = str(build_package(contest.build / "python", python))
    command = [str(python), "-m", "peers", "with_origann"]
    with closing(Worker(command, environment, contest.cpus[:cores])) as worker:
        if worker.ask("version")["version"] != contest.info["blas"]:
            raise NotMeasuredError("Python loaded another BLAS than the C program")
        yield worker


def fit(networks: Sequence[Network], most_cost: float, contest: Contest) -> Result:
    result = Result([])
    for network in networks:
        for cores in contest.thread_counts:
            with package(contest, cores) as python:
                in_c = contest.ours(["train", *network.words(cores)], cores)
                python.ask(export(contest, in_c, network))
                in_c.run(FIT_EPOCHS)
                python.run()
                loss = in_c.outcome()
                right = agree({PYTHON: python.outcome()}, loss, PREDICTION_TOLERANCE * loss)
                raw = contest.race({"C": in_c, PYTHON: python}, FIT_MILLISECONDS)
            median = medians(raw)
            cost = median[PYTHON] / median["C"]
            line = {
                "Job": f"{network.title}, a step of {network.batch} rows",
                "Threads": str(cores),
                PYTHON: figure(median[PYTHON]),
                "Against": f"{figure(median['C'])} (C)",
                "Ratio": f"{cost:.2f}x the time",
            }
            result.lines.append(line | verdict(f"at most {most_cost}x", cost <= most_cost, right))
            result.raw |= {f"{network.title}, {side}, {cores}": raw[side] for side in raw}
    return result


def prediction(networks: Sequence[Network], target: float, contest: Contest) -> Result:
    result = Result([])
    for network in networks:
        with package(contest, 1) as python:
            peer = contest.peer(PEER, 1)
            assert peer
            load = export(contest, contest.ours(["predict", network.spec, "1", "1"], 1), network)
            python.ask(load)
            peer.ask(load)
            raw = contest.race({PYTHON: python, PEER: peer})
            expected = python.outcome()
        right = agree({PEER: peer.outcome()}, expected, PREDICTION_TOLERANCE * expected)
        median = medians(raw)
        speed = median[PEER] / median[PYTHON]
        line = {
            "Job": f"{network.title}, predicting one row",
            "Threads": "1",
            PYTHON: figure(median[PYTHON]),
            "Against": f"{figure(median[PEER])} ({PEER})",
            "Ratio": f"{speed:.2f}x the speed",
        }
        result.lines.append(line | verdict(f"{target:g}x", speed >= target, right))
        result.raw |= {f"{network.title}, {side}": raw[side] for side in raw}
    return result
