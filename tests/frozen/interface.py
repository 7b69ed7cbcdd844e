"""Compares a build's ABI, constants and options with the baselines beside this file."""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import abi
import listings
from changes import Changes

HERE = Path(__file__).resolve().parent
HEADERS = HERE.parents[1] / "include" / "origann"
LIBRARIES = ["src/liborigann.so", "src/read/liborigann-read.so", "src/mpi/liborigann-mpi.so"]

# The baseline's file name, what it would hold now, and how to compare two such texts.
Part = tuple[str, str, Callable[[str, str], Changes]]


def parts_of(build: Path) -> Iterator[Part]:
    project = json.loads((build / "meson-info" / "intro-projectinfo.json").read_text())
    compare_abi = partial(abi.compare, release=project["version"].rpartition(".")[0])
    for library in map(Path, LIBRARIES):
        yield f"{library.stem}.abi", abi.describe(build / library), compare_abi
    headers = [header for header in sorted(HEADERS.glob("*.h")) if header.name != "mpi.h"]
    yield "constants.txt", listings.describe_constants(headers), listings.compare
    catalog = subprocess.check_output([build / "tests" / "frozen" / "print_catalog"], text=True)
    yield "options.txt", listings.describe_options(catalog), listings.compare


def settle(parts: list[Part], folder: Path, refresh: bool) -> str | None:
    """Prints the differences, and returns why they fail. After a break it writes nothing."""
    broken, behind = False, {}
    for name, text, compare in parts:
        baseline = folder / name
        if baseline.exists():
            changes = compare(baseline.read_text(encoding="utf-8"), text)
        else:
            changes = Changes(additions=["the whole baseline"])
        for line in changes.breaks:
            print(f"{name}: BREAK: {line}")
        for line in changes.additions:
            print(f"{name}: added: {line}")
            behind[baseline] = text
        broken |= bool(changes.breaks)
    if broken:
        return "These changes break the released interface. Undo them, or make them additions."
    if behind and not refresh:
        return "The interface has grown. Run ./dev freeze to record that."
    for baseline, text in behind.items():
        baseline.write_text(text, encoding="utf-8")
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with MPI and debug information")
    parser.add_argument("--refresh", action="store_true", help="record additions")
    arguments = parser.parse_args()
    sys.exit(settle(list(parts_of(arguments.build)), HERE / "baselines", arguments.refresh))


if __name__ == "__main__":
    main()
