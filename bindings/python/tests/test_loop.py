import pickle

import numpy as np
import origann
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from origann import Context, Loss, Model, Optimizer


def test_the_four_calls_learn(blobs):
    x, labels = blobs
    model = Model("input(4) dense(8) relu dense(3) softmax")
    context, loss = Context(model, "train", max_batch=240), Loss("cross_entropy")
    optimizer = Optimizer(model, "sgd(momentum=0.9)", lr=0.05, nesterov=True)
    for _ in range(50):
        context.forward(x)
        value = loss.labels(context, labels)
        context.backward()
        optimizer.step(context)
    assert value < 0.1
    assert (optimizer["step"], optimizer["lr"], optimizer["momentum"]) == (50, 0.05, 0.9)


def test_gradients_are_those_of_the_formula(random):
    x, y = random.normal(size=(5, 3)), random.normal(size=(5, 1))
    weights = np.array([1, 2, 0, 1, 1])
    model = Model("input(3) dense(1)")
    context = Context(model, "train")
    error = context.forward(x, row_weights=weights) - y
    value = Loss("mse").targets(context, y)
    context.backward()
    slope = 2 * error * weights[:, None] / weights.sum()
    assert value == pytest.approx(np.average(error[:, 0] ** 2, weights=weights), rel=1e-5)
    assert_allclose(context.gradient("0.weight"), slope.T @ x, atol=1e-5)
    assert_allclose(context.input_gradient(), slope @ model.parameters["0.weight"], atol=1e-5)


def test_a_step_follows_a_gradient_of_ones_own(random):
    model = Model("input(3) dense(2) softmax")
    context, optimizer = Context(model, "train"), Optimizer(model, "sgd")
    optimizer["lr"] = 1
    context.forward(random.normal(size=(1, 3)))
    context.backward([[1, -2]], logits=True)
    context.set_gradient("0.weight", np.zeros((2, 3)))
    before = model.parameters["0.weight"]
    optimizer.step(context)
    assert_allclose(model.parameters["0.bias"], [-1, 2])
    assert_array_equal(model.parameters["0.weight"], before)


def test_a_layers_output_has_its_shape(random):
    model = Model("input(6x6x1) conv2d(2) relu max_pool flatten dense(1)")
    context = Context(model)
    context.forward(random.normal(size=(3, 6, 6)))
    assert context.layer_output(2).shape == (3, 2, 2, 2)
    assert_array_equal(context.layer_output(1), np.maximum(context.layer_output(0), 0))


def test_padding_changes_no_result(random):
    model = Model("input(5x2) gru(4) dense(1)")
    short = Model.from_state_dict(model.parameters, "input(3x2) gru(4) dense(1)")
    x = random.normal(size=(300, 5, 2))
    expected = short.predict(x[:, :3])
    assert_allclose(model.predict(x, lengths=[3] * 300), expected, atol=1e-6)
    assert_allclose(Context(model).forward(x[:2], lengths=[3, 3]), expected[:2], atol=1e-6)


def test_a_stream_gives_the_steps_of_the_whole_sequence(random):
    model = Model("input(5x2) lstm(4, output=all) dense(1)")
    x = random.normal(size=(2, 5, 2))
    whole = model.predict(x)
    context = Context(model, "stream", max_batch=2)
    steps = [context.predict(x[:, step]) for step in range(5)]
    assert_allclose(np.stack(steps, axis=1), whole, atol=1e-6)
    context.reset_streams(1)
    again = context.predict(x[:, 0])
    assert_allclose(again[1], whole[1, 0], atol=1e-6)
    assert abs(again[0, 0] - whole[0, 0, 0]) > 1e-4


def test_each_position_has_a_label(random):
    ids = random.integers(0, 4, (64, 6))
    model = Model("input(6) embedding(8, count=4) dense(4) softmax")
    model.fit(ids, (ids + 1) % 4, epochs=40, optimizer="adam(lr=0.05)")
    assert_array_equal(model.decide(model.predict(ids)), (ids + 1) % 4)
    context = Context(model, "train")
    context.forward(ids)
    assert Loss("cross_entropy").labels(context, (ids + 1) % 4) < 0.1
    with pytest.raises(origann.ShapeError, match=r"\(64, 6\)"):
        Loss("cross_entropy").labels(context, ids[:, 0])


def test_a_data_set_gives_back_the_label_of_each_position():
    vocabulary = origann.Vocabulary(["a b c"])
    data = vocabulary.encode(["a b c", "c"], next_tokens=True)
    assert data.indexes().shape == (2, vocabulary.steps)
    assert_array_equal(data.indexes()[0, :-1], data.inputs()[0, 1:])
    assert data.indexes()[1, -1] == -1


def test_a_model_keeps_its_vocabulary():
    texts, labels = ["a good film", "a bad film"] * 20, ["yes", "no"] * 20
    data = origann.Vocabulary(texts).encode(texts)
    data.set(labels=labels)
    spec = "input(4, padding=0) embedding(4, count=7) global_avg_pool dense softmax"
    model = Model.for_data(data, spec)
    model.fit(data, epochs=30, optimizer="adam(lr=0.05)")
    vocabulary = origann.Vocabulary.from_model(Model.from_bytes(model.to_bytes()))
    assert "good" in vocabulary.tokens
    decided = model.decide(model.predict(vocabulary.encode(["BAD", "Good"])))
    assert [model.class_names[index] for index in decided] == ["no", "yes"]


@pytest.mark.parametrize("medium", ["pickle", "file"])
def test_a_saved_optimizer_resumes_bit_for_bit(blobs, medium, tmp_path):
    def take_step(optimizer):
        context = Context(optimizer.model, "train")
        context.forward(blobs[0])
        Loss("cross_entropy").labels(context, blobs[1])
        context.backward()
        optimizer.step(context)
        return optimizer.model.to_bytes()

    original = Optimizer(Model("input(4) dense(3) softmax"), "adam", lr=0.1)
    take_step(original)
    original.save(tmp_path / "optimizer")
    if medium == "pickle":
        restored = pickle.loads(pickle.dumps(original))
    else:
        restored = Optimizer.load(original.model.copy(), tmp_path / "optimizer")
    assert take_step(restored) == take_step(original)
    assert restored["step"] == 2
    with pytest.raises(origann.FormatError):
        Optimizer.from_bytes(Model("input(4) dense(2)"), original.to_bytes())
