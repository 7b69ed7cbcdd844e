"""The Python package, in the interpreter that PACKAGE_PYTHON names."""

import os

import pytest
from installation import VERSION, run

PYTHON = os.environ.get("PACKAGE_PYTHON")


@pytest.mark.skipif(not PYTHON, reason="no PACKAGE_PYTHON")
def test_the_package_names_the_release():
    assert run(PYTHON, "-c", "import origann; print(origann.__version__)").strip() == VERSION
