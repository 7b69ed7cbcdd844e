"""--from and --freeze."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import CLASSES, INPUTS, QUICK, TRAIN, evaluate, fit, info, run
from tabular import AREAS, BRIEFLY, HOUSES, TRAIN_HOUSES, score, write_table

ONWARD = f"{TRAIN} {QUICK} --from base"


@pytest.fixture(autouse=True)
def base(working_directory):
    fit(CLASSES, "--model 'dense(16) tanh dense(8) tanh dense softmax' -o base")


def contents(path):
    """Returns the metadata, and the bytes of each tensor."""
    file = Path(path).read_bytes()
    start = 8 + struct.unpack("<Q", file[:8])[0]
    header = json.loads(file[8:start])
    notes = header.pop("__metadata__")
    return notes, {name: file[start:][slice(*at["data_offsets"])] for name, at in header.items()}


def unchanged_weights():
    before, after = contents("base")[1], contents("model")[1]
    return sorted(name for name in after if "weight" in name and before[name] == after[name])


def test_training_goes_on_from_the_weights_even_if_a_class_is_absent():
    np.save("few.npy", INPUTS[CLASSES > 0])
    np.save("their.npy", CLASSES[CLASSES > 0])
    line = "train few.npy --labels their.npy -o model --from base --epochs 1"
    assert "all its layers" in run(f"{line} --optimizer 'sgd(lr=0.001)'").stderr
    assert evaluate()["accuracy"] == 1
    assert unchanged_weights() == []


def test_frozen_layers_stay_as_they_are_for_this_run_only():
    run(f"{ONWARD} --freeze 2")
    assert unchanged_weights() == ["0.weight"]
    assert set(contents("model")[0]["origann.frozen"]) == {"0"}


@pytest.mark.parametrize(
    ("labels", "options", "task", "outputs"),
    [
        (np.array(["no", "yes"])[CLASSES % 2], "", "class", 2),
        (CLASSES + 5, "", "class", 3),
        (CLASSES * 1000.5, "--task regress", "numbers", 1),
    ],
)
def test_other_classes_or_targets_get_a_new_head(labels, options, task, outputs):
    np.save("y.npy", labels)
    assert "first 4 layers, under a new head" in run(f"{ONWARD} --freeze 4 {options}").stderr
    assert (info()["task"], info()["outputs"]) == (task, outputs)
    assert unchanged_weights() == ["0.weight", "2.weight"]
    assert evaluate()["r2" if task == "numbers" else "accuracy"] > 0.9


def test_a_resumed_run_keeps_its_layers_frozen():
    line = f"{ONWARD} --freeze 2"
    run(f"{line} --epochs 4 -o unbroken")
    run(f"{line} --epochs 2 --checkpoint state")
    run(f"{line} --epochs 4 --checkpoint state --resume --freeze 3", status=2)
    run(f"{line} --epochs 4 --checkpoint state --resume")
    assert Path("model").read_bytes() == Path("unbroken").read_bytes()


def test_a_table_is_encoded_as_the_first_model_s_was():
    write_table("houses.csv", HOUSES)
    run(f"{TRAIN_HOUSES} -o base")
    write_table("large.csv", {name: np.array(HOUSES[name])[AREAS > 120] for name in HOUSES})
    run("train large.csv --from base -o model --epochs 1 --optimizer 'sgd(lr=1e-5)'")
    assert score()["r2"] > 0.98


def test_a_table_s_other_classes_get_a_new_head():
    write_table("houses.csv", {**HOUSES, "size": np.where(AREAS > 100, "large", "small")})
    run(f"train houses.csv --target size {BRIEFLY} -o base")
    write_table("houses.csv", {**HOUSES, "size": np.where(AREAS > 80, "roomy", "snug")})
    line = f"train houses.csv --from base {BRIEFLY}"
    assert "give --target too" in run(f"{line} --task regress", status=2).stderr
    assert "new head" in run(f"{line} --target size").stderr
    assert info()["classes"] == ["roomy", "snug"]
    assert score()["accuracy"] > 0.9


def test_a_table_s_inputs_are_kept_for_another_target():
    write_table("houses.csv", HOUSES)
    run(f"{TRAIN_HOUSES} -o base")
    write_table("sizes.csv", {"size": np.where(AREAS > 100, "large", "small"), **HOUSES})
    line = f"train sizes.csv --from base {BRIEFLY}"
    assert "already has the role number" in run(f"{line} --target area", status=2).stderr
    assert "new head" in run(f"{line} --target size --checkpoint state").stderr
    assert (info()["targets"], info()["classes"]) == (["size"], ["large", "small"])
    assert score("sizes.csv")["accuracy"] > 0.9
    run(f"{line} --target size --checkpoint state --resume")
    run(f"{line} --target price --checkpoint state --resume", status=2)
    Path("model").replace("base")
    run(f"{line} --target price")
    assert score()["r2"] > 0.9


def test_fine_tuning_takes_missing_values_and_spelling_settings():
    write_table("houses.csv", HOUSES)
    run(f"{TRAIN_HOUSES} -o base")
    is_missing = np.arange(len(AREAS)) % 5 == 0
    columns = {
        "price": np.where(is_missing, -999, HOUSES["price"]),
        "rent": np.where(is_missing, -999, AREAS * 1.5),
        "size": np.where(AREAS > 100, "large", np.where(is_missing, "Small", "small")),
    }
    write_table("more.csv", HOUSES | columns)
    line = f"train more.csv --from base {BRIEFLY}"
    assert "set --missing to -999" in run(f"{line} --target rent", status=1).stderr
    for target in ("price", "rent"):
        options = f"--target {target} --missing -999 --checkpoint {target}"
        run(f"{line} {options}")
        run(f"{line} {options} --resume")
        metrics = score("more.csv")
        assert metrics["rows"] == np.count_nonzero(~is_missing)
        assert metrics["r2"] > 0.9
    for match, class_count in (("exact", 3), ("fold", 2)):
        run(f"{line} --target size --match {match}")
        assert len(info()["classes"]) == class_count
    assert "only to a new --target" in run(f"{line} --match fold", status=2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{TRAIN} --freeze 1", "needs --from"),
        (f"{ONWARD} --model dense", "determines --model"),
        (f"{ONWARD} --missing 5", "--missing"),
        (f"{ONWARD} --freeze 5", "the most is 4"),
        (f"{ONWARD} -o base", "would replace base"),
    ],
)
def test_wrong_usage_names_the_cause(line, message):
    assert message in run(line, status=2).stderr
