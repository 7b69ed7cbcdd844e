"""Composes images of five-digit codes from the bundled digits, and scores postal_code on them.

Usage: postal_codes.py PROGRAM train|test CODES [--network]
"""

import gzip
import re
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

type Array = np.ndarray[Any, Any]
DATA = Path(__file__).resolve().parents[2] / "examples" / "data"
LENGTH = 5


class Score(NamedTuple):
    """Percentages."""

    clean: float
    digits: float
    codes: float
    wrong_length: float


def bundled(part: str) -> tuple[Array, Array]:
    def read(name: str, header: int) -> Array:
        content = gzip.decompress((DATA / f"digits20-{part}-{name}.idx.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    return read("images", 16).reshape(-1, 20, 20) / 255, read("labels", 8)


def write_png(path: Path, grey: Array) -> None:
    height, width = grey.shape
    rows = np.pad(np.clip(np.rint(grey), 0, 255).astype(np.uint8), ((0, 0), (1, 0)))
    content = b"\x89PNG\r\n\x1a\n"
    for chunk in (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(rows.tobytes(), 1),
        b"IEND",
    ):
        content += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(content)


def enlarge(digit: Array, side: int) -> Array:
    """Resizes bilinearly, and trims the empty columns at both sides."""
    places = (np.arange(side) + 0.5) * 20 / side - 0.5
    weights = np.maximum(0, 1 - abs(places[:, None] - np.arange(20)))
    large: Array = weights @ digit @ weights.T
    inked = np.flatnonzero(large.max(axis=0) > 0.1)
    return large[:, inked[0] : inked[-1] + 1]


def compose(digits: Array, random: np.random.Generator, dark_ink: bool, size: float) -> Array:
    """`size` is the side in pixels to which a digit's cell is scaled, on average."""
    height = int(size * random.uniform(1.6, 2.6))
    strips = [np.zeros((height, int(size * random.uniform(0.2, 1))))]
    for digit in digits:
        large = enlarge(digit, round(size * random.uniform(0.8, 1.2)))
        top = int((height - len(large)) / 2 + size * random.uniform(-0.15, 0.15))
        gap = round(size * random.uniform(0.12, 0.7))
        padding = ((top, height - len(large) - top), (0, gap))
        strips.append(np.pad(large * random.uniform(0.75, 1), padding))
    ink = np.hstack(strips)
    light, dark = random.uniform(180, 250), random.uniform(10, 70)
    grey = light + (dark - light) * ink if dark_ink else dark + (light - dark) * ink
    y, x = np.meshgrid(np.linspace(0, 1, height), np.linspace(0, 1, ink.shape[1]), indexing="ij")
    shade = random.uniform(0, 0.4) * (x - random.uniform()) ** 2
    shade += random.uniform(0, 0.2) * abs(y - random.integers(2))
    image: Array = grey * (1 - shade) + random.normal(0, random.uniform(2, 12), ink.shape)
    return image


def measure(program: str, part: str, codes: int, *options: str) -> Score:
    """Uses each digit at most once per pass over the set. A code that is read with the wrong
    number of digits, or not at all, counts as five errors."""
    images, labels = bundled(part)
    random = np.random.default_rng(0)
    chosen = np.resize(random.permutation(len(labels)), (codes, LENGTH))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{index}.png" for index in range(codes)]
        for index, path in enumerate(paths):
            size = 24 * 5 ** random.uniform()
            write_png(path, compose(images[chosen[index]], random, index % 2 == 0, size))
        command = [program, *options, str(DATA), *map(str, paths)]
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode not in (0, 1):
        result.check_returncode()
    read = np.full(chosen.shape, -1)
    for name, code in re.findall(r"(\d+)\.png: (\d+) ", result.stdout):
        if len(code) == LENGTH:
            read[int(name)] = [int(digit) for digit in code]
    right = read == labels[chosen]
    clean = float(re.findall(r"([\d.]+)% of", result.stdout)[0])
    shares = right, right.all(axis=1), read[:, 0] < 0
    return Score(clean, *(round(100 * float(share.mean()), 2) for share in shares))


if __name__ == "__main__":
    print(measure(sys.argv[1], sys.argv[2], int(sys.argv[3]), *sys.argv[4:]))
