"""The options and the constants as text: a line for each, with its name and then its fields."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from changes import Changes

BAR = " | "
NO_CONSTANT = re.compile(r"NN_API|NN_\w+_DECLARATIONS|NN_VERSION_\w+")


def describe_options(catalog: str) -> str:
    """From nn_catalog's JSON. An option's fields are its position, type, default and range."""

    def lines() -> Iterator[list[str]]:
        for entry in sorted(json.loads(catalog), key=lambda each: (each["family"], each["kind"])):
            kind = f"{entry['family']} {entry['kind']}"
            yield [kind]
            for position, option in enumerate(entry["options"]):
                fields = (option[field] for field in ("type", "default", "range"))
                yield [f"{kind} {option['key']}", str(position), *fields]

    return "".join(f"{BAR.join(line)}\n" for line in lines())


def describe_constants(headers: list[Path]) -> str:
    """Every macro and enumerator. A library's debug information has no macros, and only those
    enums that its functions take."""
    text = "".join(header.read_text(encoding="utf-8") for header in headers)
    code = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    names = sorted({*re.findall(r"\bNN_\w+", code)})
    program = [
        "#include <stdint.h>",
        "#include <stdio.h>",
        *(f'#include "{header}"' for header in headers),
        "int main(void) {",
        *(
            f'printf("{name}{BAR}%ju\\n", (uintmax_t){name});'
            for name in names
            if not NO_CONSTANT.fullmatch(name)
        ),
        "}",
    ]
    with tempfile.TemporaryDirectory() as folder:
        executable = Path(folder, "constants")
        command = ["cc", "-x", "c", f"-I{headers[0].parents[1]}", "-o", str(executable), "-"]
        subprocess.run(command, input="\n".join(program), text=True, check=True)
        return subprocess.check_output([executable], text=True)


def covers(new: str, old: str) -> bool:
    """Whether one part of a range, a word or "LOW to HIGH", allows all that another does."""
    ends = [re.fullmatch(r"(-?\d\S*) to (-?\d\S*)", part) for part in (new, old)]
    if not (ends[0] and ends[1]):
        return new == old
    return float(ends[0][1]) <= float(ends[1][1]) and float(ends[0][2]) >= float(ends[1][2])


def only_widens(old: list[str], new: list[str]) -> bool:
    """Whether two lines of an option differ in nothing but a range that has grown."""
    return (
        len(old) == len(new) == 4
        and old[:3] == new[:3]
        and all(any(covers(b, a) for b in new[3].split(", ")) for a in old[3].split(", "))
    )


def fields_by_name(text: str) -> dict[str, list[str]]:
    return {name: fields for name, *fields in (line.split(BAR) for line in text.splitlines())}


def compare(old_text: str, new_text: str) -> Changes:
    old, new = fields_by_name(old_text), fields_by_name(new_text)
    changes = Changes(
        [f"{name} is gone" for name in old if name not in new],
        [name for name in new if name not in old],
    )
    for name in old:
        if name in new and old[name] != new[name]:
            found = changes.additions if only_widens(old[name], new[name]) else changes.breaks
            found.append(f"{name} was '{BAR.join(old[name])}', and is '{BAR.join(new[name])}'")
    return changes
