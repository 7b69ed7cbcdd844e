import gc
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import origann
import pytest
from numpy.testing import assert_array_equal
from origann import Context, Dataset, Model, Optimizer, Trainer

SPEC = "input(4) dense(64) relu dense(3) softmax"


def test_threads_that_share_a_context_get_their_own_predictions(random):
    context = Context(Model("input(64) dense(256) tanh dense(4)"))
    batches = [random.normal(size=(rows, 64)).astype(np.float32) for rows in range(100, 108)]
    expected = [context.forward(x) for x in batches]
    with ThreadPoolExecutor(8) as pool:
        for got, expected_outputs in zip(
            pool.map(context.forward, batches * 40), expected * 40, strict=True
        ):
            assert_array_equal(got, expected_outputs)


def test_a_prediction_never_sees_half_a_step():
    """Each step adds 1 to every weight, so a whole one leaves all the outputs equal."""
    model = Model("input(512) dense(512, init=zeros)")
    context, optimizer = Context(model, "train", threads=1), Optimizer(model, "sgd(lr=1)")
    ones = np.ones((1, 512), np.float32)
    finished = threading.Event()

    def watch():
        seen = set()
        while not finished.is_set():
            outputs = model.predict(ones)
            assert outputs.min() == outputs.max()
            seen.add(outputs[0, 0])
        return seen

    with ThreadPoolExecutor(2) as pool:
        watchers = [pool.submit(watch) for _ in range(2)]
        try:
            for _ in range(300):
                context.forward(ones)
                context.backward(-ones)
                optimizer.step(context)
        finally:
            finished.set()
        assert len(watchers[0].result() | watchers[1].result()) > 1


def test_other_threads_may_read_a_model_in_training_but_not_change_it(blobs):
    model = Model(SPEC)
    trainer = Trainer(model, Dataset(*blobs), 0, epochs=10**9)
    started, enough = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(trainer.run, lambda *_: started.set() or enough.is_set())
        try:
            assert started.wait(60)
            assert np.isfinite(model.predict(blobs[0])).all()
            with pytest.raises(origann.StateError, match="being trained"):
                model.parameters["0.bias"] = np.zeros(64)
            with pytest.raises(origann.StateError, match="being trained"):
                trainer.run()
        finally:
            enough.set()
        assert run.result().stop_reason == "cancelled"
    model.parameters["0.bias"] = np.zeros(64)


def test_a_resumed_trainer_guards_its_model_too(blobs, tmp_path):
    data = Dataset(*blobs)
    Trainer(Model(SPEC), data, epochs=2).save(tmp_path / "checkpoint")
    trainer = Trainer.load(tmp_path / "checkpoint", data)
    with pytest.raises(origann.StateError, match="being trained"):
        trainer.run(lambda trainer, _: trainer.model.fit(data))


def test_a_context_outlives_its_model(blobs):
    context = Context(Model(SPEC))
    expected = context.predict(blobs[0])
    del context.model
    gc.collect()
    assert_array_equal(context.predict(blobs[0]), expected)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_train_while_the_parent_does(blobs):
    model = Model(SPEC)
    children = []

    def fork(*_):
        fit = lambda: model.fit(*blobs, epochs=1)  # noqa: E731
        children.append(multiprocessing.get_context("fork").Process(target=fit, daemon=True))
        children[0].start()
        return True

    model.fit(*blobs, callback=fork)
    children[0].join(60)
    assert children[0].exitcode == 0


def run_script(script):
    result = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", script], capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("inputs", ["array", "frame"])
def test_a_fork_during_another_threads_first_prediction_works(inputs, tmp_path):
    """Every import in the predicting thread is delayed, so that the fork comes during the first."""
    frame = {"x": [1.0, 2.0, 4.0], "kind": ["a", "b", "a"], "y": [1.5, 2.5, 3.5]}
    data = origann.Encoder(frame, {"y": "target", "kind": "category"}).encode(frame, targets=True)
    (Model.for_data(data) if inputs == "frame" else Model(SPEC)).save(tmp_path / "model")
    script = f"""
import os, signal, sys, threading, time, numpy as np, origann
if {inputs == "frame"}:
    import pandas
    inputs = pandas.DataFrame({frame}).convert_dtypes()
else:
    inputs = np.ones((100, 4))
model, may_fork = origann.Model.load({str(tmp_path / "model")!r}), threading.Event()
def delay_import(event, _):
    if event == "exec" and threading.current_thread().name == "predict" and not may_fork.is_set():
        may_fork.set()
        time.sleep(0.5)
sys.addaudithook(delay_import)
thread = threading.Thread(target=lambda: (model.predict(inputs), may_fork.set()), name="predict")
thread.start()
may_fork.wait()
if not os.fork():
    signal.alarm(60)
    model.predict(inputs)
    os._exit(0)
print(os.wait()[1])
"""
    assert run_script(script) == "0\n"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_never_inherits_half_a_step():
    model = Model("input(1024) dense(1024, init=zeros)")
    context, optimizer = Context(model, "train", threads=1), Optimizer(model, "sgd(lr=1)")
    ones, finished = np.ones((1, 1024), np.float32), threading.Event()

    def train():
        while not finished.is_set():
            context.forward(ones)
            context.backward(-ones)
            optimizer.step(context)

    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(train)
        try:
            for _ in range(20):
                if not (child := os.fork()):
                    os._exit(int(np.ptp(model.parameters["0.weight"]) != 0))
                assert os.waitpid(child, 0)[1] == 0
        finally:
            finished.set()
        training.result()


@pytest.mark.parametrize(
    "call",
    [
        "model.predict(x)",
        "model.predict(origann.Dataset(x))",
        "origann.Context(model).predict(x)",
        "model.evaluate(x, np.ones(len(x)))",
        "model.evaluate(origann.Dataset(x, targets=np.ones(len(x))))",
    ],
)
def test_ctrl_c_stops_a_long_prediction(call):
    """The last row is invalid, so a prediction that ran to its end would raise DataError."""
    script = f"""
import signal, numpy as np, origann
model = origann.Model("input(2) dense(2048) relu dense(2048) relu dense(1)")
x = np.ones((200_000, 2), np.float32)
x[-1] = np.nan
def interrupt(*_):
    raise KeyboardInterrupt
signal.signal(signal.SIGVTALRM, interrupt)
signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
try:
    {call}
except KeyboardInterrupt as error:
    print(error.__context__, model.predict(x[:1]).shape)
"""
    assert run_script(script) == "None (1, 1)\n"
