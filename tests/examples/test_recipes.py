"""Each recipe learns, on bundled digits or generated data, and refuses what it cannot use."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from postal_codes import bundled
from recipes import DIGITS, digit_stream, figure, figures

FOLDER = Path(os.environ["ORIGANN_EXAMPLES"])


def start(name, *arguments, stream=""):
    command = [FOLDER / name, *map(str, arguments)]
    return subprocess.run(command, input=stream, capture_output=True, text=True, check=False)


def run(name, *arguments, stream=""):
    result = start(name, *arguments, stream=stream)
    assert result.returncode == 0, result.stderr
    return result.stdout


def listed(output):
    return [line.strip() for line in output.splitlines() if line.startswith("  ")]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def write(tmp_path):
    def write_rows(rows, separator=","):
        path = tmp_path / "rows.txt"
        path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
        return path

    return write_rows


@pytest.fixture(scope="module")
def few_digits(tmp_path_factory):
    """A thousand digits to train on, and the bundled ones to test on."""
    folder = tmp_path_factory.mktemp("digits")
    images, labels = bundled("train")
    np.save(folder / "images.npy", np.rint(255 * images[:1000]).astype(np.uint8))
    np.save(folder / "labels.npy", labels[:1000])
    return [folder / "images.npy", folder / "labels.npy", *DIGITS[2:]]


def test_regression_follows_a_curve_that_a_line_cannot(random, write):
    x, z = random.uniform(-2, 2, (2, 1000))
    kind = random.choice(["flat", "house"], 1000)
    y = 1000 * (np.sin(3 * x) + z * z + (kind == "flat"))
    output = run(
        "regression", write([("x", "z", "kind", "y"), *zip(x, z, kind, y, strict=True)]), "y"
    )
    assert figure(output, "linear") < 0.3
    assert figure(output, "network") > 0.95


def test_regression_needs_no_column_of_numbers(write):
    rows = [("abc"[i % 3], "de"[i % 2], (i % 3 == i % 2) * 10) for i in range(600)]
    assert figure(run("regression", write([("p", "q", "y"), *rows]), "y"), "network") > 0.95


def test_codes_group_digits_better_than_pixels(few_digits):
    output = run("clustering", *few_digits)
    assert 0.35 < figure(output, "k-means on pixels") < figure(output, "k-means on codes") - 0.05


def test_anomalies_that_break_a_pattern_are_caught_at_the_chosen_rate(random, write):
    label = np.arange(3000) % 10 == 0
    values = random.normal(size=(3000, 1)) + 0.1 * random.normal(size=(3000, 6))
    values[label] = random.normal(size=(300, 6))
    rows = [("label", *"abcdef"), *np.column_stack([label, values])]
    output = run("anomaly", write(rows), "label", 0.1)
    area, _, false_alarms, caught = figures(output, "autoencoder")
    assert area > 0.95 > 0.8 > figure(output, "distance from the mean")
    assert 6 < false_alarms < 14
    assert caught > 85


def test_a_change_in_a_column_that_is_always_constant_is_an_anomaly(random, write):
    rows = [(*random.normal(size=3), 20 * (i % 10 == 0), int(i % 10 == 0)) for i in range(500)]
    output = run("anomaly", write([(*"abcd", "label"), *rows]), "label")
    assert figure(output, "autoencoder") > 0.99


def test_a_forecast_beats_the_last_value_and_the_seasons(random, write):
    def truth(step):
        return 50 + 10 * np.sin(2 * np.pi * step / 24) + 8 * np.sin(step / 6)

    series = truth(np.arange(3000)) + random.normal(0, 0.5, 3000)
    output = run("forecast", write([("step", "load"), *enumerate(series)]), "load", 24, 3)
    errors = [series[now : now + 3] - series[now - 1] for now in range(2400, 2998)]
    assert figure(output, "last value") == pytest.approx(np.sqrt(np.mean(np.square(errors))), 1e-3)
    best = min(
        figure(output, name) for name in ("last value", "last season", "mean of all seasons")
    )
    assert figure(output, "network") < best / 2
    assert figure(output, "linear autoregression") < best / 2
    assert figures(output, "next, by [a-z ]+") == pytest.approx(
        truth(np.arange(3000, 3003)), abs=2.5
    )


def test_the_steps_after_the_end_follow_a_trend_far_from_zero(random, write):
    truth = 1e6 + np.arange(303) + 10 * np.sin(np.arange(303) * np.pi / 6)
    series = truth[:300] + random.normal(0, 0.3, 300)
    output = run("forecast", write([("step", "load"), *enumerate(series)]), "load", 12, 3)
    assert figures(output, "next, by linear autoregression") == pytest.approx(truth[300:], abs=2)


def test_suggestions_suit_a_users_taste_and_a_stranger_gets_the_best_liked(random, write):
    pairs = [(user, item) for user in range(200) for item in range(60) if random.random() < 0.5]
    rows = [(f"u{u}", f"{i:03}", 3 + 4 * (u % 2 == i % 2) + 2 * (i < 10)) for u, i in pairs]
    path = write([("user", "item", "stars"), *rows])
    output = run("recommend", path, "u0")
    assert figure(output, "embeddings") < figure(output, "damped means") / 2
    items = [int(line.split()[1]) for line in listed(output)]
    assert len(set(items)) == 10
    assert all(item % 2 == 0 and (0, item) not in pairs for item in items)
    output = run("recommend", path, "nobody")
    assert "unknown user" in output
    assert sorted(line.split()[1] for line in listed(output)) == [f"{i:03}" for i in range(10)]


def test_a_convolutional_network_beats_a_linear_one(few_digits):
    output = run("vision", *few_digits)
    assert figure(output, "network") > max(93, figure(output, "linear") + 3)


def test_a_telling_word_is_learnt_and_the_saved_model_works_alone(random, write, tmp_path):
    rows = []
    for index in range(600):
        words = [f"w{word}" for word in random.integers(30, size=6)]
        words.insert(random.integers(7), ("storm", "calm")[index % 2])
        rows.append((("news", "usual")[index % 2], " ".join(words)))
    output = run("text", write(rows + rows[:50], "\t"), tmp_path / "model")
    assert "480 different texts" in output
    assert figure(output, "network") > 0.95
    assert run("text", "--use", tmp_path / "model", "w1 STORM w2 w3").startswith("news ")
    assert run("text", "--use", tmp_path / "model", "w1 calm w2 w3").startswith("usual ")


def test_a_byte_order_mark_is_no_part_of_a_line(tmp_path):
    lines = "".join(f"line {index}\r\n" for index in [*range(20), 0])
    (tmp_path / "lines").write_text(lines, "utf-8-sig")
    assert "18 different lines" in run("generate", tmp_path / "lines")


def test_a_new_model_overwrites_a_model_and_no_other_file(write, tmp_path):
    path = write([("ab"[index % 2], f"{'xy'[index % 2]} {index}") for index in range(100)], "\t")
    before = path.read_bytes()
    assert "not a model" in start("text", path, path).stderr
    assert path.read_bytes() == before
    assert run("text", path, tmp_path / "model") == run("text", path, tmp_path / "model")


def test_generated_lines_keep_a_rule_that_spans_the_line(random, write):
    words = ["".join(random.choice(list("abcdefghij"), 3)) for _ in range(3000)]
    output = run("generate", write([(word, word) for word in words], "-"), 0.5)
    assert figure(output, "transformer") < 0.6 * figure(output, "previous character alone")
    assert len(set(listed(output))) > 5
    assert sum(bool(re.fullmatch(r"(...)-\1", line)) for line in listed(output)) >= 9


def test_the_pole_stays_up_on_four_seeds_of_five():
    outputs = [run("reinforce", seed) for seed in range(5)]
    assert all(15 < figure(output, "random actions") < 30 for output in outputs)
    assert sum(figure(output, "policy") >= 475 for output in outputs) >= 4


def test_unlabelled_digits_help():
    output = run("semi_supervised", *DIGITS)
    assert "100 labelled, 3900 unlabelled" in output
    assert figure(output, "with the unlabelled") > figure(output, "labelled alone") + 3


def test_layers_from_other_digits_learn_new_ones():
    output = run("transfer", *DIGITS)
    assert figure(output, "frozen body") > 85
    assert figure(output, "fine-tuned") > figure(output, "from scratch")


def test_replay_keeps_old_classes_and_a_restart_changes_no_bit(tmp_path):
    old, new = digit_stream("train", range(5)), digit_stream("train", range(5, 10))
    (tmp_path / "test").write_text(digit_stream("test", range(10)))

    def learn(name, *streams):
        (tmp_path / name).mkdir()
        for rows in streams:
            output = run("online", tmp_path / name, 10, tmp_path / "test", stream=rows)
        return output, {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()}

    output, state = learn("twice", old, new)
    forgotten, kept = figures(output, "other classes")
    assert forgotten < 20 < 85 < kept
    assert min(figures(output, "classes in this stream")) > 80
    assert learn("once", old + new)[1] == state


def test_a_stream_of_other_classes_leaves_the_state_alone(write, tmp_path):
    held_out = write([(0, 1, 2, 3)])
    run("online", tmp_path, 2, held_out, stream="0 1 2 3\n1 3 2 1\n")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for classes, row, words in [(3, "0 1 2 3", "number of classes"), (2, "0.5 1 2 3", "whole")]:
        assert words in start("online", tmp_path, classes, held_out, stream=row).stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "content", "arguments", "words"),
    [
        ("regression", "a,b\n" + "1,2\n3,4\n" * 5, ["price"], "price"),
        ("anomaly", "a,label\n" + "1,0\n" * 50, ["label"], "too few anomalies"),
        ("forecast", "t,x\n1,2\n2,\n3,4\n", ["x", 1, 1], "field 2 on line 3"),
        ("forecast", "t,x\n1,2\n2,3\n3,4\n", ["x", 12, 1], "no window"),
        ("forecast", "x\n1\n2\n\n4\n5\n6\n7\n", ["x", 1, 1], "blank line"),
        ("forecast", "x\n1\n2\n", ["x", 52.18, 1], "whole number"),
        ("generate", "one\rtwo\n", [], "lines end in"),
        ("generate", "o\0n\0e\0\n\0", [], "UTF-8"),
        ("recommend", "a,b\n1,2\n", ["1"], "three columns"),
        ("text", "\n".join("abcdefghijk"), ["model"], "a tab"),
        ("generate", "same\nSAME\n" * 20, [], "ten different lines"),
        ("vision", "no image", ["labels"], "input"),
    ],
)
def test_a_file_that_does_not_suit_is_refused(tmp_path, name, content, arguments, words):
    (tmp_path / "input").write_text(content)
    result = start(name, tmp_path / "input", *arguments)
    assert result.returncode == 1
    assert words in result.stderr
