"""Signals, and the progress bar on a terminal."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest
from harness import TRAIN, info, run, words

SMALL = f"{TRAIN} --model 'dense(8) relu dropout(0.2) dense softmax' --batch 32 --validation 0"
ENDLESS = f"{SMALL} --epochs 1000000"


@contextlib.contextmanager
def started(line, stderr=subprocess.PIPE, on_hangup=signal.SIG_DFL):
    with subprocess.Popen(
        words(line),
        stderr=stderr,
        env={**os.environ, "TERM": "xterm"},
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, on_hangup),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_an_epoch(process):
    assert any(line.startswith("epoch ") for line in process.stderr)


def read_terminal(terminal, until):
    text = ""
    while until not in text:
        text += os.read(terminal, 4096).decode()
    return text


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_run_resumes_to_the_model_of_an_unbroken_one(number):
    # Its log is more than a pipe holds, so it cannot finish before the signal.
    line = f"{SMALL} --epochs 4000"
    with started(f"{line} --checkpoint state") as process:
        wait_for_an_epoch(process)
        process.send_signal(number)
        log = process.stderr.read()
        status = process.wait()
    assert status == 1
    assert "saved the model so far to model" in log
    assert "--resume" in log
    assert info()["outputs"] == 3
    run(f"{TRAIN} --checkpoint state --resume --quiet")
    run(f"{line} -o unbroken --quiet")
    assert Path("model").read_bytes() == Path("unbroken").read_bytes()


def test_a_run_under_nohup_outlasts_a_hangup():
    with started(f"{SMALL} --epochs 4000", on_hangup=signal.SIG_IGN) as process:
        wait_for_an_epoch(process)
        process.send_signal(signal.SIGHUP)
        assert "epoch 4000/4000" in process.stderr.read()
        assert process.wait() == 0


def test_the_model_is_saved_when_ctrl_c_also_ends_the_reader_of_the_log():
    with started(ENDLESS) as process:
        wait_for_an_epoch(process)
        process.stderr.close()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
    assert info()["outputs"] == 3


def test_a_second_ctrl_c_ends_a_run_that_is_stuck():
    terminal, device = pty.openpty()
    with started(ENDLESS, device) as process:
        read_terminal(terminal, "left")
        termios.tcflow(device, termios.TCOOFF)
        while process.poll() is None:
            process.send_signal(signal.SIGINT)
            time.sleep(0.02)
        assert process.returncode == -signal.SIGINT
    os.close(device)
    os.close(terminal)


def test_a_terminal_gets_a_bar_with_the_time_left():
    terminal, device = pty.openpty()
    with started(ENDLESS, device) as process:
        os.close(device)
        screen = read_terminal(terminal, "\x1b[K\r[")
        process.send_signal(signal.SIGINT)
        screen += read_terminal(terminal, "saved the model so far")
        assert process.wait(60) == 1
    os.close(terminal)
    bars = re.findall(r"\r(\[[#-]+\] \d+:\d\d left  epoch \d+/1000000.*?)\x1b\[K", screen)
    assert len(bars) >= 2
    assert max(map(len, bars)) < 80
    assert screen.count("\n") < 12
