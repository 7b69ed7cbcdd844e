"""A library's ABI in libabigail's XML, cut down to what a program that links it can see."""

import copy
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from changes import Changes

# What describes the build, and not the interface.
NOISE = {"filepath", "line", "column", "mangled-name", "visibility", "binding", "hash"}


class Types:
    """Gathers the types that functions use, under ids that spell them. A struct loses its members,
    since no public one has any, and the C library's own typedefs are seen through."""

    def __init__(self, corpus: Element) -> None:
        self.known = {item.attrib["id"]: item for item in corpus.iter() if "id" in item.attrib}
        self.used: dict[str, Element] = {}

    def rewrite(self, original: Element) -> Element:
        item = Element(original.tag, {k: v for k, v in original.items() if k not in NOISE})
        if "type-id" in item.attrib:
            item.set("type-id", self.use(item.attrib["type-id"]))
        item.extend(self.rewrite(child) for child in original)
        return item

    def use(self, old_id: str) -> str:
        original = self.known[old_id]
        name = original.get("name", "")
        if original.tag == "typedef-decl" and name.startswith("__"):
            return self.use(original.attrib["type-id"])
        if original.tag == "class-decl":
            opaque = {"name": name, "is-struct": "yes", "is-declaration-only": "yes"}
            item = Element(original.tag, opaque)
        else:
            item = self.rewrite(original)
        item.set("id", spelling(item))
        self.used[item.attrib["id"]] = item
        return item.attrib["id"]


def spelling(item: Element) -> str:
    name, target = item.get("name", ""), item.get("type-id", "")
    match item.tag:
        case "type-decl" | "typedef-decl":
            return name
        case "class-decl":
            return f"struct {name}"
        case "enum-decl":
            return f"enum {name}"
        case "pointer-type-def":
            return f"{target}*"
        case "qualified-type-def":
            return " ".join([target, *filter(item.get, ["const", "volatile", "restrict"])])
        case "function-type":
            *parameters, result = (part.attrib["type-id"] for part in item)
            return f"{result}({', '.join(parameters)})"
    raise ValueError(f"the interface has a {item.tag}, which {__file__} cannot describe")


def describe(library: Path) -> str:
    """The library must have debug information."""
    command = ["abidw", "--exported-interfaces-only", "--no-parameter-names", str(library)]
    corpus = ElementTree.fromstring(subprocess.check_output(command))
    symbols = sorted(corpus.iter("elf-symbol"), key=lambda symbol: symbol.attrib["name"])
    functions = {
        item.attrib["name"]: item
        for item in corpus.iter("function-decl")
        if "elf-symbol-id" in item.attrib
    }
    if untyped := [item.attrib["name"] for item in symbols if item.get("name") not in functions]:
        raise ValueError(f"{library} has no debug information on a function {untyped[0]}")

    types = Types(corpus)
    public = [types.rewrite(functions[symbol.attrib["name"]]) for symbol in symbols]
    result = Element(corpus.tag, {key: corpus.attrib[key] for key in ("version", "soname")})
    ElementTree.SubElement(result, "elf-function-symbols").extend(symbols)
    unit = ElementTree.SubElement(result, "abi-instr", {"address-size": "64", "path": "public"})
    unit.extend([*(types.used[name] for name in sorted(types.used)), *public])
    ElementTree.indent(result)
    return ElementTree.tostring(result, encoding="unicode") + "\n"


def names(corpus: Element, tag: str) -> set[str]:
    return {item.attrib["name"] for item in corpus.iter(tag)}


def abidiff(old: Element, new: Element) -> str:
    """Its report on what has changed or gone, or "" for nothing. The changes that it calls
    harmless count: a lost `const` breaks a build, and a promise about threads."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("old", "new")]
        for path, corpus in zip(paths, (old, new), strict=True):
            ElementTree.ElementTree(corpus).write(path)
        options = ["--no-default-suppression", "--harmless", "--no-added-syms"]
        result = subprocess.run(
            ["abidiff", *options, *paths], capture_output=True, text=True, check=False
        )
    return f"abidiff: {result.stdout}{result.stderr}" if result.returncode else ""


def without_new_enumerators(new: Element, old: Element) -> Element:
    known, result = names(old, "enumerator"), copy.deepcopy(new)
    for enum in result.iter("enum-decl"):
        enum[:] = [item for item in enum if item.tag != "enumerator" or item.get("name") in known]
    return result


def compare(old_text: str, new_text: str, release: str) -> Changes:
    """`release` is MAJOR.MINOR, which names the version node that new functions belong in."""
    old, new = ElementTree.fromstring(old_text), ElementTree.fromstring(new_text)
    changes = Changes()
    if report := abidiff(old, without_new_enumerators(new, old)):
        changes.breaks.append(report)
    changes.additions += sorted(names(new, "enumerator") - names(old, "enumerator"))
    known = names(old, "elf-symbol")
    for symbol in new.iter("elf-symbol"):
        name, node = symbol.attrib["name"], symbol.get("version", "")
        if name not in known and node.endswith(f"_{release}"):
            changes.additions.append(name)
        elif name not in known:
            changes.breaks.append(f"{name} is new in {release}, but is in the node '{node}'")
    return changes
