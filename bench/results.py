"""What a row yields, and the file that keeps a tier's results between runs."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

# One line of a table: its cells by column.
Line = dict[str, str]

MET = "Met"
WRONG = "WRONG"


class BenchError(Exception):
    """The benchmark cannot go on."""


class NotMeasuredError(Exception):
    """A row lacks something that it needs."""


@dataclass
class Result:
    lines: list[Line]
    raw: dict[str, list[float]] = field(default_factory=dict)
    # Our speed over the fastest peer's, and its target, for the chart.
    ratio: float | None = None
    target: float | None = None
    # A side is missing, so the result may be shown but not published.
    partial: bool = False


@dataclass
class Tier:
    """The latest result of each row, by group and name, and what they were measured on."""

    facts: dict[str, str] = field(default_factory=dict)
    groups: dict[str, dict[str, Result]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Tier:
        if not path.exists():
            return cls()
        saved = json.loads(path.read_text())
        groups = {
            group: {name: Result(**fields) for name, fields in results.items()}
            for group, results in saved["groups"].items()
        }
        return cls(saved["facts"], groups)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


def figure(value: float) -> str:
    """Three significant digits, or every whole one."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def verdict(target: str, met: bool, right: bool = True) -> Line:
    """The last two cells of a line. A wrong answer is no result, however fast."""
    return {"Target": target, MET: ("yes" if met else "no") if right else WRONG}
