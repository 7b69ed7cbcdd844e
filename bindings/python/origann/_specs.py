"""Writing options as spec text."""

from collections.abc import Mapping

import numpy as np

from origann._errors import SpecError


def format_options(options: Mapping[str, object]) -> list[tuple[str, str]]:
    """Keys and values as the library reads them. None leaves an option to the library."""
    return [
        (key, str(value).lower() if isinstance(value, bool | np.bool_) else str(value))
        for key, value in options.items()
        if value is not None
    ]


def join_options(options: Mapping[str, object]) -> str:
    return ", ".join(map("=".join, format_options(options)))


def get_enumerator(name: str, word: str, enumerators: Mapping[str, int]) -> int:
    """The C enumerator for a word."""
    if word not in enumerators:
        raise SpecError(f"{name} must be one of {', '.join(enumerators)}, not {word!r}")
    return enumerators[word]


def add_options(spec: str, options: Mapping[str, object]) -> str:
    """Adds options to `kind` or to `kind(...)`."""
    added = join_options(options)
    if not added:
        return spec
    kind, _, arguments = spec.strip().partition("(")
    arguments = arguments.removesuffix(")").strip()
    return f"{kind}({arguments}{', ' if arguments else ''}{added})"
