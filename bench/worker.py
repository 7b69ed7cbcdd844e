"""A child process that answers requests, and is stopped between them so that it cannot spin."""

import json
import os
import signal
import subprocess
from pathlib import Path
from typing import Any

from results import BenchError


class Worker:
    def __init__(self, command: list[str], environment: dict[str, str], cpus: list[int]) -> None:
        def place() -> None:
            # In a group of its own, a stopped worker gets SIGHUP if the driver is killed.
            os.setpgrp()
            os.sched_setaffinity(0, cpus)

        self.command = command
        self.process = subprocess.Popen(
            command,
            cwd=Path(__file__).parent,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            preexec_fn=place,
        )

    def ask(self, request: str) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        try:
            self.process.stdin.write(f"{request}\n".encode())
            line = self.process.stdout.readline()
        except BrokenPipeError:
            line = b""
        if not line:
            raise BenchError(f"{' '.join(self.command)} ended with status {self.process.wait()}")
        os.kill(self.process.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        answer: dict[str, Any] = json.loads(line)
        return answer

    def run(self, passes: int = 1, milliseconds: int = 0) -> float:
        """Microseconds a step, over at least that many passes and that long."""
        return float(self.ask(f"run {passes} {milliseconds}")["microseconds"])

    def outcome(self) -> float:
        """The loss over all rows, or the mean square of the predictions."""
        return float(self.ask("check")["outcome"])

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
