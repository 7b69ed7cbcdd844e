"""A finished model is replaced only by a finished one, and a trained model is never lost."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import CLASSES, INPUTS, QUICK, TRAIN, evaluate, fit, run, words
from test_interrupt import ENDLESS, SMALL, started, wait_for_an_epoch

# Its log is more than a pipe holds, so it cannot finish until the test reads on.
BLOCKING = f"{SMALL} --epochs 4000"


def interrupt(line, number=signal.SIGINT):
    with started(line) as process:
        wait_for_an_epoch(process)
        process.send_signal(number)
        log = process.stderr.read()
        assert process.wait(60) == 1
    return log


def read_files(*paths):
    return [Path(path).read_bytes() for path in paths]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_an_interrupted_run_is_saved_beside_the_finished_model(number):
    fit(CLASSES, "--report page.html")
    expected = read_files("model", "page.html")
    log = interrupt(f"{ENDLESS} --report page.html", number)
    assert read_files("model", "page.html") == expected
    assert "saved the model so far to model.interrupted\nmodel is unchanged" in log
    assert "dropout" in run("info model.interrupted").stdout


def test_an_interrupted_model_overwrites_nothing_and_keeps_the_permissions():
    fit(CLASSES)
    Path("model").chmod(0o640)
    Path("model.interrupted").write_text("notes")
    Path("model.interrupted.2").symlink_to("elsewhere")
    assert "to model.interrupted.3\n" in interrupt(ENDLESS)
    assert Path("model.interrupted").read_text() == "notes"
    assert not Path("elsewhere").exists()
    assert Path("model.interrupted.3").stat().st_mode & 0o777 == 0o640


def test_an_interrupted_model_with_the_longest_name_is_saved():
    name = "é" * 127
    fit(CLASSES, f"-o {name}")
    saved_path = re.search(r"so far to (.*)", interrupt(f"{ENDLESS} -o {name}"))[1]
    assert saved_path.endswith("é.interrupted")
    run(f"info {saved_path}")


def test_a_resumed_run_replaces_the_model_only_once_it_finishes():
    run(f"{SMALL} --epochs 3 --checkpoint state")
    expected = read_files("model")
    assert "--resume" in interrupt(f"{TRAIN} --checkpoint state --resume --epochs 4000")
    assert read_files("model") == expected
    run(f"{TRAIN} --checkpoint state --resume --quiet")
    assert read_files("model") != expected


def test_a_run_that_diverges_leaves_the_finished_model():
    fit(CLASSES)
    expected = read_files("model")
    np.save("y.npy", INPUTS[:, 0])
    run(f"{TRAIN} --model 'dense(8) relu dense' --optimizer 'sgd(lr=1e30)' --epochs 9", status=1)
    assert read_files("model") == expected


@pytest.mark.parametrize(
    ("damage", "expected_path"),
    [
        (lambda: Path("out/model").mkdir(), "out/model.recovered"),
        (lambda: shutil.rmtree("out"), "./model.recovered"),
    ],
)
def test_a_model_whose_save_fails_is_saved_elsewhere(damage, expected_path):
    Path("out").mkdir()
    with started(f"{BLOCKING} -o out/model") as process:
        wait_for_an_epoch(process)
        damage()
        log = process.stderr.read()
        assert process.wait(60) == 1
    assert "origann: out/model: " in log
    assert f"saved the finished model to {expected_path} instead" in log
    run(f"{BLOCKING} --quiet")
    assert read_files(expected_path) == read_files("model")


def test_a_model_is_saved_in_the_home_directory_if_the_working_one_is_gone(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("work").mkdir()
    monkeypatch.chdir("work")
    with started(re.sub(r"\w\.npy", r"../\g<0>", BLOCKING)) as process:
        wait_for_an_epoch(process)
        (tmp_path / "work").rmdir()
        assert f"to {tmp_path}/model.recovered instead" in process.stderr.read()
    assert (tmp_path / "model.recovered").stat().st_mode & 0o777 == 0o600


def test_a_bind_mounted_model_and_report_are_written():
    probe = shutil.which("unshare") and subprocess.run(["unshare", "-rm", "true"], check=False)
    if not probe or probe.returncode:
        pytest.skip("needs a mount namespace")
    for name in ["model", "page.html", "mounted", "mounted.html"]:
        Path(name).touch()
    script = 'mount --bind model mounted && mount --bind page.html mounted.html && exec "$@"'
    command = words(f"{TRAIN} {QUICK} -q -o mounted --report mounted.html")
    subprocess.run(["unshare", "-rm", "sh", "-c", script, "sh", *command], check=True)
    assert evaluate()["accuracy"] == 1
    assert Path("page.html").read_text().endswith("</html>\n")


@pytest.mark.parametrize(
    "options",
    [
        "--report link.html",
        "--report chain.html",
        "--report here/link.html",
        "--checkpoint link.html",
        "-o link.html --report model",
        "-o other --checkpoint model --report chain.html",
    ],
)
def test_outputs_that_are_one_future_file_are_refused(options):
    Path("link.html").symlink_to("model")
    Path("here").symlink_to(".")
    Path("chain.html").symlink_to(Path("here/link.html").absolute())
    assert "which this command also uses" in run(f"{TRAIN} {options}", status=2).stderr
    assert not Path("model").exists()


def test_a_report_does_not_replace_another_model_through_a_link():
    fit(CLASSES)
    Path("link.html").symlink_to("model")
    assert "not an HTML page" in run(f"{TRAIN} -o other --report link.html", status=2).stderr


def test_a_link_into_a_missing_directory_is_refused_before_training():
    Path("model").symlink_to("absent/model")
    assert (
        run(TRAIN, status=1).stderr == "origann: model: cannot write: No such file or directory\n"
    )


def test_a_report_is_written_through_a_dangling_link():
    Path("link.html").symlink_to("page.html")
    fit(CLASSES, "--report link.html")
    assert Path("link.html").is_symlink()
    assert sorted(os.listdir()) == ["link.html", "model", "page.html", "x.npy", "y.npy"]
