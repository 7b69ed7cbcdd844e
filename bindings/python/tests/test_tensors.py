import json
import pickle

import numpy as np
import origann
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from origann import Context, Loss, Model, Optimizer

HEADS = (
    "input(4) dense(16) tanh as(trunk) dense(3) softmax output(policy) "
    "from(trunk) dense(1) output(value)"
)
PAIR = (
    "input(6, name=tokens) embedding(4, count=9) gru(5) as(text) "
    "input(3, name=features) dense(5) multiply(identity, from(text)) dense(2)"
)
SEQUENCE = "input(8x2) conv1d(3, padding=causal) lstm(4, output=all) dense(3) softmax"


def make_pair_inputs(random, row_count):
    return {
        "tokens": random.integers(0, 9, (row_count, 6)),
        "features": random.normal(size=(row_count, 3)),
    }


def compute_gradients(context, model):
    gradients = {name: context.gradient(name) for name in model.parameters}
    context.clear_gradients()
    return gradients


def test_describe_agrees_with_the_properties(tmp_path):
    model = Model(HEADS)
    model.save(tmp_path / "model")
    assert Model.describe_file(tmp_path / "model")["nodes"] == model.describe()["nodes"]
    description = json.loads(json.dumps(model.describe()))
    assert model.output_shapes == {"policy": (3,), "value": (1,)}
    assert model.output_shape == (3,)
    assert {port["name"]: tuple(port["shape"]) for port in description["outputs"]} == (
        model.output_shapes
    )
    assert [layer["spec"] for layer in description["layers"]] == [x.spec for x in model.layers]
    assert [entry["name"] for entry in description["parameters"]] == list(model.parameters)
    assert description["multiply_adds"] >= 4 * 16 + 16 * 3 + 16
    assert Model(PAIR).input_shapes == {"tokens": (6,), "features": (3,)}


@pytest.mark.parametrize("row_count", [1, 5, 700])
def test_named_outputs_follow_the_formulas(row_count, random):
    model, x = Model(HEADS), random.normal(size=(row_count, 4)).astype(np.float32)
    weights = model.parameters
    trunk = np.tanh(x @ weights["0.weight"].T + weights["0.bias"])
    policy = np.exp(trunk @ weights["3.weight"].T + weights["3.bias"])
    outputs = model.predict_tensors({"input": x})
    assert_allclose(outputs["policy"], policy / policy.sum(1, keepdims=True), atol=1e-6)
    assert_allclose(outputs["value"], trunk @ weights["7.weight"].T + weights["7.bias"], atol=1e-6)
    assert_allclose(model.predict(x), outputs["policy"], atol=1e-6)
    context = Context(model, max_batch=row_count)
    context.forward(x)
    assert_allclose(context.get_tensor("trunk"), trunk, atol=1e-6)


@pytest.mark.parametrize("dtype", ["u1", "i1", "i4", "i8", "u8", ">i4", "f2", "f4", "f8"])
def test_ids_of_any_type_and_layout_give_the_same_bits(dtype, random):
    model, inputs = Model(PAIR), make_pair_inputs(random, 40)
    converted = inputs | {"tokens": np.asfortranarray(inputs["tokens"].astype(dtype))}
    assert_array_equal(
        model.predict_tensors(converted)["output"], model.predict_tensors(inputs)["output"]
    )


def test_lengths_equal_shorter_sequences(random):
    model, inputs = Model(PAIR), make_pair_inputs(random, 300)
    lengths = random.integers(1, 7, 300)
    outputs = model.predict_tensors(inputs, lengths={"tokens": lengths})["output"]
    for length in range(1, 7):
        rows = lengths == length
        short = {"tokens": inputs["tokens"][rows, :length], "features": inputs["features"][rows]}
        assert_allclose(model.predict_tensors(short)["output"], outputs[rows], atol=1e-6)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"extra": np.zeros((2, 1))}, origann.ArgumentError, "extra.*tokens"),
        ({"features": np.zeros((3, 3))}, origann.ShapeError, "'tokens': 2, 'features': 3"),
        ({"features": np.zeros((2, 4))}, origann.ShapeError, "features"),
        ({"features": np.zeros(2)}, origann.ShapeError, "rank"),
        ({"features": 1.0}, origann.ShapeError, "features"),
        ({"features": np.full((2, 3), np.nan)}, origann.DataError, "row 0"),
        ({"tokens": np.zeros((2, 7), int)}, origann.ShapeError, "fewer steps"),
        ({"tokens": np.full((2, 6), 2**32)}, origann.DataError, "whole ids"),
        ({"tokens": np.zeros((0, 6)), "features": np.zeros((0, 3))}, origann.ShapeError, "0 rows"),
    ],
)
def test_bad_tensors_are_refused(change, error, message, random):
    with pytest.raises(error, match=message):
        Model(PAIR).predict_tensors(make_pair_inputs(random, 2) | change)


def test_misuse_of_several_inputs_is_refused(random):
    model, inputs = Model(PAIR), make_pair_inputs(random, 600)
    with pytest.raises(TypeError, match="tokens"):
        model.predict_tensors(inputs["tokens"])
    with pytest.raises(origann.ArgumentError, match="features"):
        model.predict_tensors({"tokens": inputs["tokens"]})
    with pytest.raises(origann.ShapeError, match="1 lengths"):
        model.predict_tensors(inputs, lengths={"tokens": [1]})
    with pytest.raises(origann.ArgumentError, match="token'"):
        model.predict_tensors(inputs, lengths={"token": np.ones(600)})
    for row_count in (1, 600):
        with pytest.raises(origann.Error, match="input"):
            model.predict(inputs["tokens"][:row_count].astype(np.float32))
    context = Context(model, max_batch=600)
    context.forward_tensors(inputs)
    with pytest.raises(origann.ShapeError, match="forward_tensors"):
        context.forward(inputs["tokens"])
    inputs["tokens"][555, 2] = 9
    with pytest.raises(origann.DataError, match="row 555"):
        model.predict_tensors(inputs)


def test_a_policy_head_and_a_value_head_train_together(random):
    model, x = Model(HEADS), random.normal(size=(200, 4))
    actions, returns = x[:, :3].argmax(1), x[:, 3] - x[:, 0]
    context, optimizer = Context(model, "train"), Optimizer(model, "adam", lr=0.02)
    for _ in range(300):
        context.forward_tensors({"input": x})
        Loss("cross_entropy").labels(context, actions, output="policy")
        Loss("mse").targets(context, returns, output="value", weight=0.5)
        context.backward()
        optimizer.step(context)
    outputs = pickle.loads(pickle.dumps(model)).predict_tensors({"input": x})
    assert np.mean(outputs["policy"].argmax(1) == actions) > 0.97
    assert np.mean((outputs["value"][:, 0] - returns) ** 2) < 0.02


def test_a_weighted_loss_equals_its_gradient_beside_another_loss(random):
    model, x = Model(HEADS), random.normal(size=(6, 4))
    actions, returns = random.integers(0, 3, 6), random.normal(size=(6, 1))
    context = Context(model, "train")
    errors = context.forward_tensors({"input": x})["value"] - returns
    Loss("cross_entropy").labels(context, actions)
    loss = Loss("mse").targets(context, returns, output="value", weight=3)
    assert loss == pytest.approx(np.mean(errors**2), rel=1e-5)
    context.backward()
    expected = compute_gradients(context, model)
    context.forward(x)
    Loss("cross_entropy").labels(context, actions, output="policy")
    context.backward({"value": 3 * 2 * errors / 6})
    for name, gradient in compute_gradients(context, model).items():
        assert_allclose(gradient, expected[name], atol=1e-5)
    with pytest.raises(origann.ArgumentError, match="policy"):
        Loss("mse").targets(context, returns, output="reward")


def test_the_gradient_of_a_second_input_matches_finite_differences(random):
    model, inputs = Model(PAIR), make_pair_inputs(random, 3)
    context = Context(model, "train")
    outputs = context.forward_tensors(inputs)["output"]
    context.backward(np.ones_like(outputs))
    gradient = context.input_gradient("features")
    for column, step in enumerate(np.eye(3)):  # the output is linear in the features
        moved = model.predict_tensors(inputs | {"features": inputs["features"] + step})["output"]
        assert_allclose(gradient[:, column], (moved - outputs).sum(1), atol=1e-5)


def test_a_shorter_sequence_trains_as_a_padded_one(random):
    model, x = Model(SEQUENCE), random.normal(size=(4, 8, 2))
    labels, loss = random.integers(0, 3, (4, 8)), Loss("cross_entropy")
    context = Context(model, "train")
    assert context.forward_tensors({"input": x[:, :3]})["output"].shape == (4, 3, 3)
    value = loss.labels(context, labels[:, :3])
    context.backward()
    input_gradient = context.input_gradient()
    expected = compute_gradients(context, model)
    context.forward(x, lengths=[3] * 4)
    assert loss.labels(context, labels) == pytest.approx(value, rel=1e-6)
    context.backward()
    assert_allclose(context.input_gradient()[:, :3], input_gradient, atol=1e-6)
    for name, gradient in compute_gradients(context, model).items():
        assert_allclose(gradient, expected[name], atol=1e-6)


def test_blending_moves_each_parameter_by_the_fraction():
    target, source = Model(HEADS, seed=1), Model(HEADS, seed=2)
    before = dict(target.parameters)
    target.blend_parameters(source, 0.25)
    for name, values in source.parameters.items():
        assert_allclose(target.parameters[name], 0.75 * before[name] + 0.25 * values, atol=1e-6)
    target.blend_parameters(target, 0.5)  # takes one model's lock twice
    with pytest.raises(origann.Error, match="parameter"):
        target.blend_parameters(Model(PAIR), 0.5)


def test_a_rate_multiplier_scales_the_step_of_its_layer_and_is_saved(random):
    model = Model("input(3) dense(4) dense(2)")
    model.layers[0].rate_multiplier = 0.25
    model = Model.from_bytes(model.to_bytes())
    assert [layer.rate_multiplier for layer in model.layers] == [0.25, 1]
    context, before = Context(model, "train"), dict(model.parameters)
    context.backward(context.forward(random.normal(size=(5, 3))))
    gradients = {name: context.gradient(name) for name in before}
    Optimizer(model, "sgd", lr=0.1, momentum=0).step(context)
    for name, rate in (("0.weight", 0.025), ("1.weight", 0.1)):
        assert_allclose(model.parameters[name], before[name] - rate * gradients[name], atol=1e-6)
    with pytest.raises(origann.ArgumentError, match="-1"):
        model.layers[0].rate_multiplier = -1
