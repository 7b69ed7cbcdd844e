"""Each test runs in a directory of its own, which holds x.npy and y.npy."""

import numpy as np
import pytest
from harness import CLASSES, INPUTS


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", INPUTS)
    np.save("y.npy", CLASSES)
