"""Help, wrong usage, and the pages that describe the command."""

import os
import re

import pytest
from harness import ROOT, TRAIN, run


@pytest.mark.parametrize(
    "name", ["train", "eval", "predict", "info", "import", "reference", "manual"]
)
def test_help_has_examples_and_its_options_are_documented(name):
    text = run(f"{name} --help").stdout
    assert f"Examples:\n  origann {name}" in text
    assert f"\n  {name} " in run("--help").stdout
    page = (ROOT / "docs" / "command.md").read_text()
    assert [option for option in re.findall(r"--[a-z-]+", text) if option not in page] == []


def test_version_names_the_release_and_the_kernels():
    assert re.match(r"origann \d+\.\d+\.\d+\nkernels: \w+\nblas: ", run("--version").stdout)


def test_the_reference_page_is_what_the_command_prints():
    page = (ROOT / "docs" / "reference.md").read_text()
    assert "### `dense`" in page
    assert run("reference").stdout == page, "run: origann reference > docs/reference.md"


def test_the_man_page_is_what_the_command_prints():
    page = (ROOT / "docs" / "origann.1").read_text()
    assert r"\-\-date\-order" in page
    assert run("manual").stdout == page, "run: origann manual > docs/origann.1"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "usage:"),
        ("fold", "no command 'fold'"),
        ("info", "needs a MODEL"),
        ("info a b", "did not expect the argument 'b'"),
        ("info a --epochs 2", "no option '--epochs'"),
        ("info a -q", "no option '-q'"),
        ("train x.npy --labels y.npy", "needs --output"),
        ("train x.npy -o model", "needs --labels"),
        (f"{TRAIN} --epochs", "--epochs needs a value"),
        (f"{TRAIN} --epochs -1", "whole number"),
        (f"{TRAIN} --seed 99999999999999999999", "whole number"),
        (f"{TRAIN} --validation 20", "fraction"),
        (f"{TRAIN} --task class", "classify|regress"),
        (f"{TRAIN} --header no", "true|false"),
        (f"{TRAIN} --epoch 2", "no option '--epoch'"),
        ("predict model x.csv --date=dmy", "no option '--date=dmy'"),
        (f"{TRAIN} --resume", "--checkpoint"),
        (f"{TRAIN} --validation-data x.npy", "needs --validation-labels"),
        (f"{TRAIN} --validation-labels y.npy", "go together"),
        (f"{TRAIN} --threshold 1.5", "from 0 to 1"),
        (f"{TRAIN} --threshold 0.7", "ends in sigmoid"),
        ("eval model x.npy", "needs --labels"),
        (f"{TRAIN} --optimizer adamm", "adamm"),
        (f"{TRAIN} --model 'dense(8) rleu dense softmax'", "relu"),
        (f"{TRAIN} --epochs '2, shuffle=false'", "whole number"),
        (f"{TRAIN} --scale 'none, shuffle=false'", "auto|none"),
        (f"{TRAIN} --validation '0, shuffle=false'", "fraction"),
        (f"{TRAIN} --optimizer 'adam, shuffle=false'", "one spec"),
        (f"{TRAIN} --optimizer 'adam(), loss=cross_entropy()'", "one spec"),
        (f"{TRAIN} --loss 'huber(' --optimizer 'adam)'", "one spec"),
    ],
)
def test_wrong_usage_is_status_2_with_the_cause(line, message):
    result = run(line, status=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert not os.path.exists("model")


def test_a_file_that_is_no_model_is_status_1():
    assert "x.npy" in run("info -- x.npy", status=1).stderr


def test_control_characters_in_arguments_do_not_reach_the_terminal():
    assert "'a?[2J??b'" in run("'a\x1b[2J\x9bb'", status=2).stderr
