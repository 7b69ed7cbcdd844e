"""Files as NumPy itself writes them, seen through a model that passes its inputs on."""

import gzip
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import import_dense, predict, run

VALUES = np.arange(24).reshape(2, 3, 4) * 5


@pytest.fixture(autouse=True)
def identity(working_directory):
    import_dense(np.eye(12), np.zeros(12))


def assert_read_as(array, path):
    assert np.array_equal(np.array(predict(data=path)[1], float), array.reshape(-1, 12))


@pytest.mark.parametrize(
    "kind", ["b1", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
)
def test_every_type_is_read_in_every_order_and_version(kind):
    values = VALUES if kind[0] in "bu" else VALUES - 60
    for byte_order, order, version in [("<", "C", 1), (">", "F", 2), ("<", "F", 3)]:
        array = values.astype(byte_order + kind, order=order)
        with open("array", "wb") as file:
            np.lib.format.write_array(file, array, version=(version, 0))
        assert_read_as(array, "array")


def test_a_large_gzipped_file_is_read_from_a_pipe():
    array = np.random.default_rng(1).integers(0, 1000, size=(12_000, 12))
    np.save("array.npy", array)
    Path("packed").write_bytes(gzip.compress(Path("array.npy").read_bytes(), 1))
    with subprocess.Popen(["cat", "packed"], stdout=subprocess.PIPE) as cat:
        lines = run("predict model /dev/stdin", stdin=cat.stdout).stdout.splitlines()
    assert np.array_equal(np.loadtxt(lines[1:], delimiter=","), array)


@pytest.mark.parametrize(
    ("save", "array", "message"),
    [
        (np.save, VALUES.astype(object), "pickle"),
        (np.save, VALUES.astype(complex), "complex"),
        (np.save, np.zeros(2, [("a", "f4")]), "structured"),
        (np.save, np.zeros(12), "reshape(1, -1)"),
        (np.save, np.zeros((2, 5)), "a row has 5 values, and the model takes 12"),
        (np.save, np.where(VALUES == 65, np.nan, VALUES), "row 1"),
        (np.savez, VALUES, ".npz"),
        (np.savetxt, VALUES[0], "CSV"),
    ],
)
def test_unusable_files_are_explained(save, array, message):
    with open("array", "wb") as file:
        save(file, array)
    result = run("predict model array", status=1)
    assert message in result.stderr
    assert result.stdout == ""
