import re

import numpy as np
import origann
import pytest
from numpy.testing import assert_allclose


@pytest.fixture
def get_examples(data_directory):
    manual = (data_directory.parents[1] / "docs" / "python.md").read_text()
    return lambda language: re.findall(rf"```{language}\n(.*?)```", manual, re.S)


def test_the_manuals_examples_run(get_examples, data_directory, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(data_directory.parent)
    monkeypatch.chdir(tmp_path)
    exec("".join(get_examples("python")), {})
    printed = capsys.readouterr().out
    assert printed.startswith("['Adelie' 'Adelie']")
    assert "unseen_category island\n" in printed
    assert (tmp_path / "model.onnx").exists()


def test_the_manuals_pytorch_examples_predict_as_the_model_does(get_examples):
    """They are marked `py`."""
    pytest.importorskip("torch")
    folding, preprocessing = get_examples("py")
    names = {"np": np, "origann": origann}
    exec(folding, names)
    model, images = names["model"], names["images"]
    assert_allclose(names["outputs"], model.predict(images), atol=1e-4)
    model.input_bounds, model.output_scaling = (80, 130), ([5, -5], [2, 3])
    exec(preprocessing, names)
    assert_allclose(names["outputs"], model.predict(images), atol=1e-4)
