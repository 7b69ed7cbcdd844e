import gc
import signal
import subprocess
import sys

import numpy as np
import origann
import pytest
from origann import Dataset, Model, Trainer

SPEC = "input(4) dense(8) relu dropout(0.1) dense(3) softmax"


def test_the_callback_sees_each_epoch_and_can_cancel(blobs):
    losses = []

    def watch(trainer, event):
        if event == "epoch":
            losses.append(trainer["loss"])
            trainer.model.predict(blobs[0])
        return len(losses) == 4

    trainer = Model(SPEC).fit(*blobs, epochs=10, validation=0.25, callback=watch)
    assert (trainer.stop_reason, trainer["epoch"]) == ("cancelled", 4)
    assert losses[-1] < losses[0]
    assert len(trainer.held_out()) == 60
    assert "epochs=10" in trainer.options


def test_a_checkpoint_resumes_bit_for_bit(blobs, tmp_path):
    data = Dataset(*blobs)
    whole = Trainer(Model(SPEC), data, epochs=6).run()
    half = Trainer(Model(SPEC), data, epochs=6).run(lambda trainer, _: trainer["epoch"] == 3)
    half.save(tmp_path / "checkpoint")
    resumed = Trainer.load(tmp_path / "checkpoint", data).run()
    assert resumed.model.to_bytes() == whole.model.to_bytes()


def test_an_exception_in_the_callback_is_raised_and_the_run_can_go_on(blobs):
    trainer = Trainer(Model(SPEC), Dataset(*blobs), epochs=3)
    with pytest.raises(ZeroDivisionError):
        trainer.run(lambda *_: 1 / 0)
    assert trainer.run().stop_reason == "epochs"


def test_a_trainer_keeps_its_arrays_alive(blobs):
    x, labels = blobs
    trainer = Trainer(Model(SPEC), Dataset(x.copy(), labels), Dataset(x + 0, labels), epochs=60)
    gc.collect()
    allocations = [x * float("nan") for _ in range(10)]
    assert trainer.run()["validation_accuracy"] > 0.9
    assert len(allocations) == 10


def test_divergence_is_an_exception(blobs):
    with pytest.raises(origann.DivergedError):
        Model(SPEC).fit(*blobs, optimizer="sgd(lr=1e30)")


def test_an_unknown_option_is_refused_with_the_nearest(blobs):
    with pytest.raises(origann.SpecError, match="epochs"):
        Model(SPEC).fit(*blobs, epoch=3)


def test_the_progress_bar_is_off_unless_asked_for(blobs, capfd):
    Model(SPEC).fit(*blobs, epochs=3)
    assert capfd.readouterr() == ("", "")
    Model(SPEC).fit(*blobs, epochs=3, progress=True)
    output = capfd.readouterr()
    assert output.out == ""
    assert "[####################] epoch 3/3  loss " in output.err


@pytest.mark.parametrize("optimizer", ["adam", "gd(lr=1e-3, tolerance=0)"])
def test_ctrl_c_ends_a_fit_and_leaves_the_model_usable(optimizer):
    script = f"""
import signal, threading, time, numpy as np, origann
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.random.default_rng(0).normal(size=(5000, 20))
model = origann.Model("input(20) dense(64) relu dense(1)")
trainer = origann.Trainer(model, origann.Dataset(x, targets=x[:, 0]), 0, epochs=10**9,
                          optimizer="{optimizer}")
def announce():
    while not trainer["step"] and not trainer["epoch"]:
        time.sleep(0.01)
    print("training", flush=True)
threading.Thread(target=announce).start()
try:
    trainer.run()
except KeyboardInterrupt:
    print(trainer.stop_reason, np.isfinite(model.predict(x)).all())
"""
    child = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True)
    try:
        assert child.stdout.readline() == "training\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0] == "cancelled True\n"
    finally:
        child.kill()


def test_a_new_head_keeps_the_hidden_layers(blobs):
    x, labels = blobs
    source = origann.Model.for_data(origann.Dataset(x, labels), "dense(8) relu dense softmax")
    data = origann.Dataset(x, np.where(x[:, 0] > np.median(x[:, 0]), "high", "low"))
    assert source.match_head(origann.Dataset(x, labels)) and not source.match_head(data)
    model = source.replace_head(data)
    assert np.array_equal(model.parameters["0.weight"], source.parameters["0.weight"])
    model.fit(data, epochs=2)
    assert model.class_names == ["high", "low"] and model.match_head(data)
    targets = origann.Dataset(x, targets=x[:, :1] > 0)
    assert source.replace_head(targets).task == "numbers"
    assert source.replace_head(targets, "yes_no").task == "yes_no"
    with pytest.raises(origann.SpecError, match="yes_no"):
        source.replace_head(targets, "binary")


def test_a_holdout_run_scores_a_copy_on_rows_that_it_did_not_train_on(random):
    x = random.normal(size=(200, 3))
    y = x[:, :1] + random.normal(size=(200, 1))
    data, model = origann.Dataset(x, targets=y), origann.Model("input(3) dense(4) tanh dense(1)")
    before = model.to_bytes()

    def change_source(trainer, event):
        model.layers[0].frozen = False  # the run does not lock it

    trainer = origann.Trainer.create_holdout(model, data, epochs=3).run(change_source)
    rows = trainer.held_out()
    errors = trainer.model.predict(x[rows]) - y[rows]
    assert len(rows) == 40 and model.to_bytes() == before
    assert trainer.evaluate()["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-5)
    with pytest.raises(origann.UndefinedError):
        model.fit(data, validation=0, epochs=1).evaluate()
