"""meson-python's build hooks, run at the repository's root, where the library's build starts."""

import os
from pathlib import Path

from mesonpy import build_sdist, build_wheel, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_wheel"]

os.chdir(Path(__file__).resolve().parents[3])
