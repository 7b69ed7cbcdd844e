"""One run of the benchmark: its workers, and the interleaved rounds that time them."""

import os
import statistics
import subprocess
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

import description
import machine
from worker import Worker

ROUND_MILLISECONDS = 50
PROGRAM = "origann-bench"
UNTILED_PROGRAM = "origann-bench-untiled"
OPENBLAS_PEER = "PyTorch OpenBLAS"

# Each peer's module in peers/.
PEER_MODULES = {
    "JAX": "with_jax",
    "PyTorch": "with_torch",
    OPENBLAS_PEER: "with_torch",
    "scikit-learn": "with_sklearn",
    "ONNX Runtime": "with_onnx",
    "scikit-learn pipelines": "with_pipelines",
    "pandas": "with_pandas",
}

# Gives the interpreter that has a peer, or None if the peer is not to be measured.
FindPython = Callable[[str], Path | None]


class Contest:
    def __init__(self, build: Path, tier: str, rounds: int, find_python: FindPython | None) -> None:
        self.build = build
        self.tier = tier
        self.rounds = rounds
        self.find_python = find_python
        self.cpus = machine.cores()[:2]
        self.thread_counts = range(1, len(self.cpus) + 1)
        os.environ[description.PROGRAM_VARIABLE] = str(build / "bench" / PROGRAM)
        self.scratch = build / "bench" / "scratch"
        self.scratch.mkdir(exist_ok=True)
        self.peer_facts: dict[str, str] = {}
        self._peers: dict[tuple[str, int], Worker] = {}
        self._ours: list[Worker] = []

    def _start(self, command: list[str], cores: int) -> Worker:
        return Worker(command, machine.environment(self.tier, cores), self.cpus[:cores])

    def ours(self, words: list[str], cores: int, program: str = PROGRAM) -> Worker:
        """Starts origann-bench on one job, until the end of the row."""
        worker = self._start([str(self.build / "bench" / program), "--serve", *words], cores)
        self._ours.append(worker)
        worker.ask("ready")
        return worker

    def output(self, words: list[str]) -> str:
        """Runs origann-bench to its end."""
        return subprocess.run(
            [self.build / "bench" / PROGRAM, *words],
            env=machine.environment(self.tier, len(self.cpus)),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout

    def peer(self, name: str, cores: int) -> Worker | None:
        """A peer's worker, which lasts for the contest so that its imports are paid once."""
        if self.find_python and (name, cores) not in self._peers:
            python = self.find_python(name)
            if python is None:
                self.peer_facts[name] = "not measured"
                return None
            worker = self._start([str(python), "-m", "peers", PEER_MODULES[name]], cores)
            self._peers[name, cores] = worker
            self.peer_facts[name] = worker.ask("version")["version"]
        return self._peers.get((name, cores))

    def race(
        self, workers: Mapping[str, Worker], milliseconds: int = ROUND_MILLISECONDS
    ) -> dict[str, list[float]]:
        """Each worker's time in each round, after a warm-up. The order reverses every round."""
        order = list(workers)
        times: dict[str, list[float]] = {name: [] for name in order}
        for worker in workers.values():
            worker.run()
        for _ in range(self.rounds):
            for name in order:
                times[name].append(workers[name].run(1, milliseconds))
            order.reverse()
        return times

    @cached_property
    def info(self) -> dict[str, str]:
        pairs = (line.partition("\t") for line in self.output(["info"]).splitlines())
        return {key: value for key, _, value in pairs}

    @cached_property
    def peak_gflops(self) -> float:
        """One core's best rate."""
        return float(self.output(["peak"]).split()[0])

    def share_of_peak(self, multiply_adds: int, microseconds: float, cores: int) -> str:
        return f"{2 * multiply_adds / (1000 * microseconds * self.peak_gflops * cores):.0%}"

    def facts(self) -> dict[str, str]:
        info = self.info
        facts = {
            "Processor": machine.processor(),
            "FMA peak": f"{self.peak_gflops:.0f} GFLOP/s a core",
            "origann": f"{info['version']}, {info['kernels']} kernels, {info['compiler']}",
            "BLAS": f"{info['blas']}; {info['blas_kernels']} kernels in use",
        }
        return facts | self.peer_facts

    def end_row(self) -> None:
        while self._ours:
            self._ours.pop().close()

    def close(self) -> None:
        self.end_row()
        for worker in self._peers.values():
            worker.close()
        for path in self.scratch.iterdir():
            path.unlink()


def medians(times: Mapping[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(values) for name, values in times.items()}
