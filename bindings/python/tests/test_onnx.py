import json
import re

import numpy as np
import onnx
import origann
import pytest
from numpy.testing import assert_allclose
from origann import Model

EXPORTED = [
    "input(5) dense(8) relu dropout dense(8, bias=false) leaky_relu(0.2) dense(3) softmax",
    "input(5) dense(8) elu(0.5) dense(8) gelu dense(8) gelu(tanh) dense(8) silu dense(2)",
    "input(5) dense(8) softplus batch_norm(eps=0.1) tanh layer_norm(eps=0.2) dense(2) sigmoid",
    "input(5) waves(2, columns=3, highest=5) residual(dense(17) relu) "
    "parallel(identity, columns(2, from=1)) dense(1)",
    "input(9x8x2) shift flip conv2d(4, kernel=3x2, padding=same) batch_norm relu "
    "max_pool flatten dense(2)",
    "input(9x8x2) conv2d(3, stride=2x1, padding=1x2, dilation=2) "
    "avg_pool(3, stride=2, padding=1) softmax",
    "input(6x6x2) residual(conv2d(4, stride=2, padding=1), conv2d(4, kernel=1, stride=2)) "
    "global_avg_pool dense(2)",
    "input(6x6x2) residual(conv2d(2, padding=same) residual(relu)) layer_norm global_max_pool",
    "input(6x6x2) parallel(conv2d(3, kernel=1), dense(2), max_pool(3, stride=1, padding=1)) "
    "flatten(positions) dense(2)",
    "input(24) reshape(3x4x2, order=channels) conv2d(2, kernel=2) reshape(4x3) dense(2)",
    "input(4x4x2) parallel(conv2d(3, kernel=4), global_avg_pool) dense(2)",
    "input(8x3) positions waves(1) conv1d(4, kernel=4, padding=same) batch_norm "
    "max_pool flatten dense(2)",
    "input(5) dense(8) relu6 dense(8) hardswish multiply(dense(3), dense(3) sigmoid, columns(3))",
    "input(8x3) conv1d(4, dilation=2, padding=causal) conv1d(2, stride=2, padding_end=2)",
    "input(7x6x2) conv2d(3, kernel=3x2, padding=causal) conv2d(2, padding=1x0, padding_end=0x2)",
    "input(8x2) residual(conv1d(2, padding=causal), conv1d(2, kernel=1)) lstm(3)",
    "input(4x2) dense(2) residual(gru(2, output=all)) gru(3)",
    "input(5x2) lstm(3, output=all, bidirectional=true) lstm(2, bidirectional=true)",
    "input(5x2) gru(3, output=all, bidirectional=true) gru(2, bidirectional=true) dense(2)",
    "input(4) dense(4) tanh as(skip) reuse(0) residual(reuse(0), from(skip))",
    "input(6x6x16) conv2d(16, padding=1) global_avg_pool",  # runs by Winograd's algorithm
    "input(6x7x4) conv2d(6, groups=2, padding=1) conv2d(6, groups=6) conv2d(12, groups=6)",
    "input(8x4) conv1d(4, groups=4, padding=causal) conv1d(2, groups=2, stride=2)",
    "input(3x4x2) conv_transpose2d(3, kernel=4x3, stride=2x3, padding=1x0, output_padding=1x2) "
    "conv_transpose2d(2, kernel=2, dilation=2, bias=false)",
    "input(3x4x2) upsample(3x2) upsample(2x3, mode=bilinear)",
    "input(4x2) upsample(3, mode=bilinear) upsample",
    "input(4x3x6) group_norm(3, eps=0.1) prelu(per_channel=true) rms_norm prelu(per_channel=true)",
    "input(6) group_norm(1) prelu(slope=0.5) rms_norm(eps=0.1) reshape(3x2) group_norm(2) prelu",
    "input(2x3x2x4) dense(6) group_norm(2) prelu(per_channel=true) layer_norm",
    "input(8x8x1) conv2d(4, padding=same) relu as(skip) max_pool conv2d(4, padding=same) "
    "conv_transpose2d(4, kernel=2, stride=2) parallel(identity, from(skip)) conv2d(1, kernel=1)",
]
GRAPHS = [
    "input(6x6x2) conv2d(3) relu as(trunk) flatten dense(1) output(value) "
    "from(trunk) conv2d(2, kernel=1) softmax output(policy)",
    "input(3, name=left) dense(4) as(first) input(3, name=right) reuse(0) "
    "multiply(identity, from(first)) output(product) from(left) output(copy)",
    "input(4x2, name=steps) gru(3) as(summary) input(5, name=tokens) embedding(3, count=4) "
    "global_max_pool parallel(identity, from(summary)) dense(2)",
]
TRAINING_OPTIONS = {"init", "momentum", "spread"}
UNSUPPORTED = {
    "same name 'x'": "input(2, name=x) dense(2) output(x)",
    "padding of the input 'b'": "input(2) output(a) input(4x2, padding=0, name=b) global_avg_pool",
    "output_padding": "input(2x2x1) conv_transpose2d(1, dilation=2, output_padding=1)",
    "attention": "input(4x2) attention",
    "dot": "input(4x2) dot",
    "padding": "input(4x2, padding=0) global_avg_pool",
}


def run_tensors(exported, inputs):
    onnx.checker.check_model(exported, full_check=True)
    onnxruntime = pytest.importorskip("onnxruntime", reason="it has no build for this Python")
    session = onnxruntime.InferenceSession(exported.SerializeToString())
    outputs = session.run(None, {name: x.astype(np.float32) for name, x in inputs.items()})
    return dict(zip((output.name for output in session.get_outputs()), outputs, strict=True))


def run(exported, x):
    return run_tensors(exported, {"input": x})["output"]


@pytest.mark.parametrize("spec", EXPORTED)
def test_onnx_runtime_agrees_for_any_number_of_rows(spec, random):
    model = Model(spec, seed=1)
    for name, values in model.parameters.items():
        if values.ndim == 1:
            model.parameters[name] = random.uniform(0.1, 1, values.shape)
    centers = random.normal(1e4, 100, model.input_shape)
    spreads = random.uniform(0.5, 2, model.input_shape)
    spreads.flat[0] = 0
    model.input_scaling = centers, spreads
    if model.task == "numbers":
        model.output_scaling = 1, 0.5
    x = random.normal(centers, 2, (7, *model.input_shape)).astype(np.float32)
    for rows in (1, 7):
        assert_allclose(run(model.to_onnx(), x[:rows]), model.predict(x[:rows]), 0, 1e-5)


@pytest.mark.parametrize("spec", GRAPHS)
def test_named_inputs_and_outputs_are_exported_with_the_scaling_of_the_first(spec, random):
    model = Model(spec, seed=1)
    model.input_scaling, model.output_scaling = (1, 2), (3, 0.5)
    inputs = {
        name: random.integers(0, 4, (5, *shape)) for name, shape in model.input_shapes.items()
    }
    expected = model.predict_tensors(inputs)
    outputs = run_tensors(model.to_onnx(), inputs)
    assert list(outputs) == list(expected)
    for name in expected:
        assert_allclose(outputs[name], expected[name], 0, 1e-5)


@pytest.mark.parametrize("activation", ["relu6", "hardswish"])
def test_piecewise_activations_agree_on_every_piece(activation):
    model, x = Model(f"input(1) {activation}"), np.linspace(-8, 8, 65)[:, None]
    assert_allclose(run(model.to_onnx(), x), model.predict(x), 0, 1e-5)


def test_ids_are_exported(random):
    ids = "columns(2) embedding(3, count=4) flatten"
    model = Model(f"input(5) parallel({ids}, columns(from=2)) dense(1)")
    x = random.integers(0, 4, (6, 5))
    assert_allclose(run(model.to_onnx(), x), model.predict(x), 0, 1e-5)


@pytest.mark.parametrize("name", UNSUPPORTED)
def test_what_cannot_go_is_refused_by_name(name, tmp_path):
    with pytest.raises(origann.ExportError, match=name):
        Model(UNSUPPORTED[name]).to_onnx(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_every_kind_of_layer_and_every_option_is_exported_or_refused_here():
    specs = [*EXPORTED, *GRAPHS]
    tested = set(re.findall(r"\w+", " ".join([*specs, *UNSUPPORTED])))
    for kind in origann.catalog():
        if kind["family"] == "layer" and kind["kind"] not in UNSUPPORTED:
            # The first option is given without its key.
            keys = {option["key"] for option in kind["options"][1:]}
            assert {kind["kind"], *keys} <= tested | TRAINING_OPTIONS


def test_default_models_are_exported(digits, blobs, tmp_path):
    for x, labels in (blobs, (digits[0][::10], digits[1][::10])):
        classifier = origann.Classifier(epochs=3, random_state=0).fit(x, labels)
        classifier.model_.to_onnx(tmp_path / "model.onnx")
        exported = onnx.load(tmp_path / "model.onnx")
        shaped = x.reshape(-1, *classifier.model_.input_shape)
        assert_allclose(run(exported, shaped), classifier.predict_proba(x), 0, 1e-5)
        notes = {note.key: note.value for note in exported.metadata_props}
        assert json.loads(notes["classes"]) == list(map(str, classifier.classes_))


def test_an_input_that_was_constant_in_training_is_ignored_as_it_is_here(random):
    x = random.normal(size=(40, 3))
    model = Model("input(3) waves(2) dense(1)")
    model.fit(x * [1, 1, 0] + 5, x[:, 0], epochs=2)
    assert_allclose(run(model.to_onnx(), x + 5), model.predict(x * [1, 1, 0] + 5), 0, 1e-5)


def test_a_tables_encoding_is_left_behind_only_on_request(penguins):
    inputs = penguins.drop(columns="species")
    model = origann.Classifier(epochs=3, random_state=0).fit(inputs, penguins["species"]).model_
    with pytest.raises(origann.ExportError, match="encoding"):
        model.to_onnx()
    encoded = origann.Encoder.from_model(model).encode(inputs).inputs()
    assert_allclose(
        run(model.to_onnx(encoded_inputs=True), encoded), model.predict(inputs), 0, 1e-5
    )


def test_input_bounds_are_exported(random):
    model = Model("input(3) dense(2)")
    model.input_bounds = [-1, -np.inf, -np.inf], [1, 0.5, np.inf]
    model.input_scaling = 1, 2
    x = random.normal(0, 3, (50, 3))
    assert_allclose(run(model.to_onnx(), x), model.predict(x), 0, 1e-5)
    assert_allclose(model.predict(x), model.predict(x.clip(*model.input_bounds)), 0, 1e-6)
