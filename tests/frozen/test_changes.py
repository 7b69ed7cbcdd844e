"""The comparisons tell a break from an addition, and both from what no caller can see."""

import json
import subprocess

import abi
import interface
import listings
import pytest

LIBRARY = """
typedef enum nn_side { NN_LEFT = 1, NN_RIGHT = 2 } nn_side;
typedef struct nn_thing { int hidden; } nn_thing;
typedef int (*nn_visit)(double value, void *user);
int nn_walk(const nn_thing *thing, nn_side side, nn_visit visit, unsigned long steps) { return 0; }
int nn_rest(void) { return 0; }
static int nn_new(void) { return 0; }
"""
NODES = "TOY_1.0 { global: nn_walk; nn_rest; local: *; }; TOY_1.1 { nn_new; } TOY_1.0;"


def library_abi(folder, source=LIBRARY, nodes=NODES):
    (folder / "toy.c").write_text(source)
    (folder / "toy.map").write_text(nodes)
    link = "-Wl,-soname,libtoy.so.1,--version-script=toy.map,--undefined-version"
    subprocess.run(["cc", "-g", "-shared", "-fPIC", link, "toy.c"], cwd=folder, check=True)
    return abi.describe(folder / "a.out")


def verdict(changes):
    return "break" if changes.breaks else "addition" if changes.additions else "same"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("unsigned long steps", "unsigned steps", "break"),
        ("unsigned long steps", "unsigned long steps, int more", "break"),
        ("const nn_thing", "nn_thing", "break"),
        ("NN_RIGHT = 2", "NN_RIGHT = 3", "break"),
        ("double value", "float value", "break"),
        ("int nn_rest", "long nn_rest", "break"),
        ("int nn_rest", "static int nn_rest", "break"),
        ("static int nn_new", "int nn_new", "addition"),
        ("NN_RIGHT = 2", "NN_RIGHT = 2, NN_MIDDLE = 3", "addition"),
        ("int hidden;", "char other[9]; double hidden;", "same"),
        ("steps", "count", "same"),
    ],
)
def test_a_change_to_a_library_is_judged(old, new, expected, tmp_path):
    before, after = library_abi(tmp_path), library_abi(tmp_path, LIBRARY.replace(old, new))
    assert verdict(abi.compare(before, after, "1.1")) == expected
    assert (before == after) == (expected == "same")
    assert str(tmp_path) not in after


def test_a_function_belongs_in_the_node_of_the_release_that_added_it(tmp_path):
    before = library_abi(tmp_path)
    grown = library_abi(tmp_path, LIBRARY.replace("static ", ""))
    assert verdict(abi.compare(before, grown, "1.2")) == "break"
    moved = library_abi(tmp_path, nodes=NODES.replace("nn_rest;", "").replace("nn_new", "nn_rest"))
    assert verdict(abi.compare(before, moved, "1.1")) == "break"


RATE = {"key": "rate", "type": "real", "range": "0 to 1", "default": "0.5", "help": ""}
MODE = {"key": "mode", "type": "choice", "range": "one, two", "default": "one", "help": ""}


def options(*rows, kinds=("toy",)):
    entries = [{"family": "layer", "kind": kind, "options": rows} for kind in kinds]
    return listings.describe_options(json.dumps(entries))


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (options(RATE), "break"),
        (options(MODE, RATE), "break"),
        (options(RATE | {"default": "0.1"}, MODE), "break"),
        (options(RATE | {"type": "integer"}, MODE), "break"),
        (options(RATE | {"range": "1e-09 to 2"}, MODE), "break"),
        (options(RATE, MODE | {"range": "one, three"}), "break"),
        (options(RATE, MODE, kinds=["other"]), "break"),
        (options(RATE, MODE, RATE | {"key": "more"}), "addition"),
        (options(RATE | {"range": "-1 to 1e+35"}, MODE), "addition"),
        (options(RATE, MODE | {"range": "one, two, three"}), "addition"),
        (options(RATE, MODE, kinds=["other", "toy"]), "addition"),
        (options(RATE | {"help": "in other words"}, MODE), "same"),
    ],
    ids=lambda value: "after" if "\n" in value else value,
)
def test_a_change_to_the_options_is_judged(after, expected):
    assert verdict(listings.compare(options(RATE, MODE), after)) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("NN_LAST SIZE_MAX", "NN_LAST UINT32_MAX", "break"),
        ("NN_SECOND", "NN_BETWEEN, NN_SECOND", "break"),
        ("NN_SECOND", "NN_SECOND, NN_THIRD", "addition"),
        ("NN_VERSION_MINOR 0", "NN_VERSION_MINOR 1", "same"),
    ],
)
def test_a_change_to_the_constants_is_judged(old, new, expected, tmp_path):
    def constants(text):
        (tmp_path / "toy.h").write_text(text)
        return listings.describe_constants([tmp_path / "toy.h"])

    header = "#define NN_VERSION_MINOR 0\n#define NN_LAST SIZE_MAX\nenum { NN_FIRST, NN_SECOND };\n"
    changes = listings.compare(constants(header), constants(header.replace(old, new)))
    assert verdict(changes) == expected


def test_an_addition_fails_until_it_is_recorded_and_a_break_is_never_recorded(tmp_path):
    def passes(text, refresh):
        return not interface.settle([("list", text, listings.compare)], tmp_path, refresh)

    (tmp_path / "list").write_text("a | 1\n")
    assert not passes("a | 1\nb | 2\n", refresh=False)
    assert passes("a | 1\nb | 2\n", refresh=True)
    assert not passes("a | 3\nb | 2\nc | 3\n", refresh=True)
    assert passes("a | 1\nb | 2\n", refresh=False)
