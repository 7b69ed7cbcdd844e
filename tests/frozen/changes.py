"""How an interface differs from its baseline."""

from dataclasses import dataclass, field


@dataclass
class Changes:
    breaks: list[str] = field(default_factory=list)  # a program or a file could notice these
    additions: list[str] = field(default_factory=list)
