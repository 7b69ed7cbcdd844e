"""The same jobs from Rust and from C, both linked statically, on one thread."""

import math
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import machine
from contest import Contest, medians
from network import Network
from results import NotMeasuredError, Result, figure, verdict
from worker import Worker

MANIFEST = Path(__file__).resolve().parent / "rust" / "Cargo.toml"
MOST_COST = 1.05
JOBS = {"ordered": "a trainer's step", "loop": "the four calls", "predict": "a prediction"}


def build(contest: Contest) -> Path:
    if not shutil.which("cargo"):
        raise NotMeasuredError("it needs cargo")
    target = contest.build / "bench" / "rust"
    packages = [str(contest.build / "meson-uninstalled"), os.environ.get("PKG_CONFIG_PATH", "")]
    subprocess.run(
        ["cargo", "build", "-q", "--release", "--manifest-path", MANIFEST, "--target-dir", target],
        env=os.environ | {"PKG_CONFIG_PATH": ":".join(packages), "ORIGANN_STATIC": "1"},
        check=True,
    )
    return target / "release" / "origann-bench-rust"


def race(mode: str, network: Network, contest: Contest) -> Result:
    program, task = build(contest), contest.scratch / "rust-task"
    predicts = mode == "predict"
    words = [network.spec, str(network.batch), "1"] if predicts else network.words(1)
    from_c = contest.ours([mode, *words], 1)
    steps = from_c.ask(f"export {task}")["rows"] // network.batch
    command = [str(program), str(task), network.spec, str(network.batch), str(steps), mode]
    command += [] if predicts else [network.loss, network.optimizer_spec]
    with closing(Worker(command, machine.environment(contest.tier, 1), contest.cpus[:1])) as ours:
        workers = {"C": from_c, "Rust": ours}
        for worker in workers.values():
            worker.run()
        # C prints nine digits.
        same = math.isclose(from_c.outcome(), ours.outcome(), rel_tol=1e-8)
        raw = contest.race(workers)
    median = medians(raw)
    cost = median["Rust"] / median["C"]
    line = {"Job": JOBS[mode]} | {name: figure(time) for name, time in median.items()}
    line |= {"Cost": f"{cost:.2f}x"} | verdict(f"at most {MOST_COST}x", cost <= MOST_COST, same)
    return Result([line], raw)
