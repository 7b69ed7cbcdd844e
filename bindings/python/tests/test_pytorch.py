"""pytorch/make.py wrote the stored files with PyTorch."""

import json
from pathlib import Path

import numpy as np
import origann
import pytest
from numpy.testing import assert_allclose
from origann import Model

DIRECTORY = Path(__file__).parent / "pytorch"


def tensors_in(contents):
    size = int.from_bytes(contents[:8], "little")
    header, data = json.loads(contents[8 : 8 + size]), contents[8 + size :]
    header.pop("__metadata__", None)
    return {
        name: (entry["dtype"], entry["shape"], data[slice(*entry["data_offsets"])])
        for name, entry in header.items()
    }


@pytest.fixture(params=["dense", "image", "sequence"])
def case(request):
    path = DIRECTORY / f"{request.param}.safetensors"
    case = json.loads(path.with_suffix(".json").read_text())
    model = Model.from_state_dict(path, case["spec"])
    return case | {"model": model, "tensors": tensors_in(path.read_bytes())}


def test_an_imported_state_dict_predicts_as_in_pytorch(case):
    assert_allclose(case["model"].predict(case["inputs"]), case["outputs"], atol=1e-6)


def test_our_file_holds_the_very_tensors_that_pytorch_saves(case):
    assert tensors_in(case["model"].to_bytes()) == case["tensors"]


def test_a_scaling_makes_a_strict_load_of_our_file_fail(case):
    case["model"].input_scaling = case["scaling"]
    assert tensors_in(case["model"].to_bytes()).keys() > case["tensors"].keys()


def test_pytorch_predicts_the_same_with_the_scaling_folded_in(case):
    model = case["model"]
    model.input_scaling = case["scaling"]
    folded = Model.from_state_dict(model.state_dict(), case["spec"])
    assert_allclose(model.predict(case["inputs"]), case["scaled_outputs"], atol=1e-5)
    assert_allclose(folded.predict(case["inputs"]), case["scaled_outputs"], atol=1e-5)


@pytest.mark.parametrize(
    "spec",
    [
        "input(3x4x2) dropout flatten dense(5) relu dense(2)",
        "input(3x4x2) flatten(positions) dense(2)",
        "input(4x2) gru(3) dense(2)",
        "input(3x3x2) conv2d(6, groups=2) flatten dense(2)",
        "input(4x2) lstm(3, bidirectional=true) dense(2)",
        "input(2) as(x) dense(3) tanh multiply(identity, from(x) dense(3)) dense(2) as(y)",
    ],
)
def test_a_trained_scaling_is_folded_in_at_both_ends(spec, random):
    model = Model(spec)
    x = random.normal([50, -3], [10, 0.1], (40, *model.input_shape))
    model.fit(x, random.normal([100, 0], [20, 1], (40, 2)), epochs=2, batch=8)
    folded = Model.from_state_dict(model.state_dict(), spec)
    assert_allclose(folded.predict(x), model.predict(x), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("spec", "mean", "reason"),
    [
        ("input(2) layer_norm dense(1)", 1, "layer_norm"),
        ("input(2) dense(1, bias=false)", 1, "no bias"),
        ("input(2) dense(1)", 1e6, "far from zero"),
        ("input(4x4x1) conv2d(1, padding=1)", 1, "pads"),
        ("input(4x1) conv1d(1, padding=causal)", 1, "pads"),
        ("input(4x1) conv1d(1, padding_end=1)", 1, "pads"),
        ("input(2x2x2) conv_transpose2d(2)", 1, "conv_transpose2d"),
        ("input(2) dense(2) relu reuse(0)", 1, "reuses"),
        ("input(2) dense(2) residual(relu, from(input))", 1, r"layer 1 \(add\)"),
        ("input(2) dense(2) output(y) from(input) output(copy)", 1, "reaches an output"),
        ("input(3x1) conv1d(1)", [[1], [2], [3]], "differently"),
    ],
)
def test_a_scaling_that_cannot_be_folded_in_is_refused(spec, mean, reason):
    model = Model(spec)
    model.input_scaling = mean, 2
    with pytest.raises(origann.ExportError, match=reason):
        model.state_dict()


def test_an_output_scaling_is_not_folded_into_a_value_that_another_output_reads():
    model = Model("input(2) dense(2) as(shared) output(first) from(shared) relu output(second)")
    model.output_scaling = 1, 2
    with pytest.raises(origann.ExportError, match="another layer reads"):
        model.state_dict()


@pytest.mark.parametrize("scale", [0, np.finfo(np.float64).max])
def test_an_ignored_input_needs_no_bias_to_be_folded_in(scale):
    model = Model("input(2) dense(1, bias=false)")
    model.input_scaling = [0, 5], [2, scale]
    folded = Model.from_state_dict(model.state_dict(), model.spec)
    assert_allclose(folded.predict([[1, 100]]), model.predict([[1, 100]]), rtol=1e-6)


def test_a_tables_encoding_is_left_behind_only_on_request(penguins):
    data = origann.Encoder(penguins, {"species": "target"}).encode(penguins, targets=True)
    model = Model.for_data(data, "dense softmax")
    model.fit(data)
    with pytest.raises(origann.ExportError, match="encoding"):
        model.state_dict()
    assert tensors_in(model.to_bytes()).keys() > set(model.parameters)  # a strict load fails
    bare = Model.from_state_dict(model.state_dict(encoded_inputs=True), model.spec)
    assert_allclose(bare.predict(data.inputs()), model.predict(penguins), atol=1e-6)


def test_a_misshapen_tensor_is_refused_by_name():
    state = {"0.weight": np.zeros((2, 3)), "0.bias": np.zeros(3)}
    with pytest.raises(origann.Error, match=r"0\.weight"):
        Model.from_state_dict(state, "input(2) dense(3)")


def test_input_bounds_are_not_dropped_from_a_state_dict():
    model = Model("input(2) dense(1)")
    model.input_bounds = -1, 1
    with pytest.raises(origann.ExportError, match="input_bounds"):
        model.state_dict()
