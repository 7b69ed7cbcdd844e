"""Reads what a recipe prints, and makes the input of `online`."""

import gzip
import re
from collections.abc import Container
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "examples" / "data"
PIXELS = 400
DIGITS = [
    DATA / f"digits20-{part}-{name}.idx.gz"
    for part in ("train", "test")
    for name in ("images", "labels")
]


def figures(output: str, name: str) -> list[float]:
    """The numbers on the line that starts with the name and a colon."""
    (line,) = re.findall(rf"^{name}:(.*)", output, re.MULTILINE)
    return [float(word) for word in re.findall(r"(?<= )-?\d[\d.]*", line)]


def figure(output: str, name: str) -> float:
    return figures(output, name)[0]


def digit_stream(part: str, classes: Container[int]) -> str:
    images, labels = (gzip.decompress(path.read_bytes()) for path in DIGITS if part in path.name)
    rows = (
        (label, *images[16 + row * PIXELS : 16 + (row + 1) * PIXELS])
        for row, label in enumerate(labels[8:])
    )
    return "".join(",".join(map(str, row)) + "\n" for row in rows if row[0] in classes)
