"""origann-mpi under Open MPI's mpirun, on this machine's shared memory."""

import contextlib
import gzip
import json
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import CLASSES, INPUTS, TRAIN, info, predict, run

PROGRAM = os.environ["ORIGANN_MPI_COMMAND"]
MPIRUN = shlex.split(
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --host localhost:3 "
    "--mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none "
    "--mca plm isolated --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1"
)
STEPS = "--model 'dense(8) batch_norm tanh dense softmax' --batch 16 --optimizer 'sgd(lr=0.05)'"
ORDER = np.argsort(CLASSES, kind="stable")[:-1]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """119 rows, sorted by class: the shards are unequal, and lack classes."""
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", INPUTS[ORDER])
    np.save("y.npy", np.array(["cat", "ant", "bee"])[CLASSES[ORDER]])


def job(ranks, line):
    return [*MPIRUN, "-n", str(ranks), PROGRAM, *shlex.split(line)]


def launch(ranks, line, status=0):
    result = subprocess.run(
        job(ranks, line),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == status, result.stderr
    return result


def find_errors(log):
    return re.findall(r"^origann: .*", log, flags=re.MULTILINE)


def read_predictions(options="--probabilities"):
    header, rows = predict(options)
    return header, np.array([row[bool(options) :] for row in rows], dtype=float)


@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (2, f"{STEPS} --epochs 5 --validation 0.2"),
        (3, f"{STEPS} --epochs 5 --validation-data x.npy --validation-labels y.npy"),
        (3, "--model 'dense softmax' --optimizer 'lbfgs(l2=0.1)'"),
    ],
)
def test_ranks_learn_and_report_what_one_process_does(ranks, options):
    def read_metrics():
        return re.findall(r'Evaluated on .*|id="accuracy-figure">[^<]*', Path("page").read_text())

    run(f"{TRAIN} {options} --report page")
    header, expected = read_predictions()
    expected_metrics = read_metrics()
    Path("model").unlink()
    Path("page").unlink()
    log = launch(ranks, f"{TRAIN} {options} --report page").stderr
    assert read_predictions()[0] == header
    assert read_predictions()[1] == pytest.approx(expected, abs=1e-3)
    assert read_metrics() == expected_metrics
    assert log.count("119 rows of 4 inputs") == log.count("saved model") == 1
    threads = int(re.search(r"(\d+) threads?$", log, flags=re.MULTILINE)[1])
    assert threads <= max(1, len(os.sched_getaffinity(0)) // ranks)


def test_all_labels_decide_the_task_and_gzip_is_shared_too():
    # The first shard alone would pass for two classes.
    np.save("y.npy", np.where(np.arange(119) < 70, np.arange(119) % 2, INPUTS[ORDER, 2]))
    Path("x.npy").write_bytes(gzip.compress(Path("x.npy").read_bytes()))
    run(f"{TRAIN} --epochs 3")
    expected = read_predictions("")[1]
    launch(2, f"{TRAIN} --epochs 3")
    assert info()["task"] == "numbers"
    assert read_predictions("")[1] == pytest.approx(expected, abs=1e-3)
    assert json.loads(launch(2, "info model --json").stdout) == info()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        (f"{TRAIN} --model 'dence softmax'", 2, "dence"),
        ("train table.csv --target b -o model", 2, "cannot share a table"),
        (f"{TRAIN} -o nowhere/model", 1, "nowhere/model: cannot write"),
        ("train bad.npy --labels y.npy -o model", 1, "rank 2: bad.npy: row 100, column 1 is NaN"),
    ],
)
def test_an_error_on_all_ranks_or_on_one_is_said_once(line, status, words):
    Path("table.csv").write_text("a,b\n1,2\n3,4\n")
    bad = INPUTS[ORDER]
    bad[100, 1] = np.nan
    np.save("bad.npy", bad)
    [error] = find_errors(launch(3, line, status).stderr)
    assert words in error
    assert not Path("model").exists()


@contextlib.contextmanager
def training(line):
    """Gives mpirun once an epoch has ended, and ends it at the last."""
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    # Seconds from SIGTERM to SIGKILL: the usual one is too short on a busy machine.
    environment = os.environ | {"OMPI_MCA_odls_base_sigkill_timeout": "3"}
    with subprocess.Popen(job(2, line), text=True, env=environment, **streams) as process:
        try:
            assert any(text.startswith("epoch ") for text in process.stderr)
            yield process
        finally:
            process.terminate()


def list_rank_pids(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    return [int(child) for child in children.split()]


@pytest.mark.parametrize("way", ["ctrl-c", "usr1", "killed rank"])
def test_a_stopped_job_ends_and_resumes_to_the_model_of_an_unbroken_one(way):
    # At a constant rate, the number of epochs that were planned makes no difference.
    line = f"{TRAIN} {STEPS} --validation 0"
    with training(f"{line} --epochs 100000000 --checkpoint state") as process:
        if way == "killed rank":
            os.kill(list_rank_pids(process)[-1], signal.SIGKILL)
        else:
            process.send_signal(signal.SIGINT if way == "ctrl-c" else signal.SIGUSR1)
        log = process.stderr.read()
        assert process.wait(60) != 0
    if way == "killed rank":
        assert "signal 9" in log
    else:
        assert info()["outputs"] == 3
    if way == "usr1":
        assert log.count("add --resume") == 1
    at = launch(2, f"{line} --checkpoint state --resume --epochs 1").stderr
    epochs = int(re.search(r"at step (\d+)", at)[1]) // 8 + 3
    launch(2, f"{line} --checkpoint state --resume --epochs {epochs} --quiet")
    launch(2, f"{line} -o unbroken --epochs {epochs} --quiet")
    assert Path("model").read_bytes() == Path("unbroken").read_bytes()


def test_an_interrupted_job_leaves_the_finished_model():
    line = f"{TRAIN} {STEPS} --validation 0"
    run(f"{line} --epochs 1")
    expected = Path("model").read_bytes()
    with training(f"{line} --epochs 100000000") as process:
        os.kill(list_rank_pids(process)[-1], signal.SIGUSR1)
        assert process.stderr.read().count("so far to model.interrupted") == 1
        assert process.wait(60) == 1
    assert Path("model").read_bytes() == expected
    assert [path.name for path in Path().glob("model.*")] == ["model.interrupted"]
    run("info model.interrupted")
