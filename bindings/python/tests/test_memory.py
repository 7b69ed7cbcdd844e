"""Peak memory, from Linux's counters in a process of its own."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

SCRIPT = """
import pickle, numpy as np, origann

def read_bytes(key):
    return 1024 * int(open("/proc/self/status").read().partition(key + ":")[2].split()[0])

{setup}
with open("/proc/self/clear_refs", "w") as counters:
    counters.write("5")  # resets VmHWM
before = read_bytes({current!r})
{statement}
print(read_bytes({peak!r}) - before)
"""
MODEL = 'model = origann.Model("input(4096) dense(4096)")'
MODEL_BYTES = 4 * 4096 * 4096


def measure_growth(setup, statement, directory, current="VmRSS", peak="VmHWM"):
    script = SCRIPT.format(setup=setup, statement=statement, current=current, peak=peak)
    return int(subprocess.check_output([sys.executable, "-c", script], cwd=directory))


@pytest.mark.parametrize("call", ["predict(x", "predict_tensors({'input': x}"])
def test_many_large_images_reserve_memory_for_a_few(call, tmp_path):
    setup = (
        'model = origann.Model("input(512x512x3) conv2d(16, kernel=1) relu global_avg_pool")\n'
        "x = np.ones((33, 512, 512, 3), np.float32)\n"
        "model.predict(x[:2], threads=1)"
    )
    growth = measure_growth(setup, f"model.{call}, threads=1)", tmp_path, "VmSize", "VmPeak")
    assert growth < 8 * (4 * 512 * 512 * 16)


@pytest.mark.parametrize(
    ("setup", "statement", "copy_count"),
    [
        ("", "pickle.dump(model, open('model', 'wb'))", 1),
        ("", "pickle.dump(model, open('model', 'wb'), protocol=4)", 1),
        ("buffers = []", "pickle.dumps(model, 5, buffer_callback=buffers.append)", 1),
        (
            "buffers = []; header = pickle.dumps(model, 5, buffer_callback=buffers.append)\n"
            "assert len(header) < 1000",
            "assert pickle.loads(header, buffers=buffers).spec == model.spec",
            1,
        ),
        (
            "with open('model', 'wb') as file: pickle.dump(model, file)",
            "pickle.load(open('model', 'rb'))",
            2,
        ),
    ],
)
def test_pickling_makes_no_intermediate_copy(setup, statement, copy_count, tmp_path):
    growth = measure_growth(f"{MODEL}\n{setup}", statement, tmp_path)
    assert growth < (copy_count + 0.2) * MODEL_BYTES
