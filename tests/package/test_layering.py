"""The directories of src/ depend on each other in one direction only."""

import re

import pytest
from installation import ROOT, without_comments

SOURCE = ROOT / "src"
# A directory includes from itself and from the rows above it.
ROWS = [
    {"util"},
    {"host"},
    {"spec", "kernel"},
    {"graph"},
    {"op"},
    {"layer", "loss", "optim"},
    {"runtime"},
    {"data"},
    {"model"},
    {"store"},
    {"train"},
]
PUBLIC_API_ONLY = {"read", "mpi", "cli"}
DIRECTORIES = sorted(directory.name for directory in SOURCE.iterdir() if directory.is_dir())


def includes(directory):
    """Yields each file under the directory with the delimiter and the name of what it includes."""
    for file in sorted(directory.rglob("*.[ch]")):
        for delimiter, name in re.findall(r'#\s*include\s*(["<])(.+?)[">]', without_comments(file)):
            yield str(file.relative_to(SOURCE)), delimiter, name


def allowed_for(directory):
    if directory in PUBLIC_API_ONLY:
        return {directory, "util"}
    row = next(index for index, members in enumerate(ROWS) if directory in members)
    return {directory}.union(*ROWS[:row])


def test_every_directory_has_a_row():
    assert sorted(PUBLIC_API_ONLY.union(*ROWS)) == DIRECTORIES


@pytest.mark.parametrize("directory", DIRECTORIES)
def test_a_directory_includes_only_from_the_rows_above_it(directory):
    allowed = allowed_for(directory)
    wrong = []
    for file, delimiter, name in includes(SOURCE / directory):
        is_internal = delimiter == '"' or (SOURCE / name).exists()
        # Users of the public API include their own headers by relative paths.
        is_own = directory in PUBLIC_API_ONLY and (
            "/" not in name or (SOURCE / directory / name).exists()
        )
        target = directory if is_own else name.partition("/")[0]
        if is_internal and (target not in allowed or ".." in name):
            wrong.append(f"{file} includes {name}")
    assert wrong == []


def test_one_file_includes_cblas():
    files = {file for file, _, name in includes(SOURCE) if "cblas" in name}
    assert len(files) == 1
    assert files.pop().startswith("kernel/")
