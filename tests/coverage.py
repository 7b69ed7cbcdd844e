"""Prints the line coverage of each directory of src/, and fails if the total is below MIN_PERCENT.

usage: coverage.py BUILD, after the tests of a build with -Db_coverage=true
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

MIN_PERCENT = 90
ROOT = Path(__file__).resolve().parent.parent


def count_lines(build: Path) -> tuple[Counter[str], Counter[str]]:
    """Returns the counts of covered lines and of all lines, by directory."""
    command = ["gcovr", "--root", str(ROOT), "--filter", f"{ROOT}/src/", "--json-summary", "-"]
    output = subprocess.run([*command, build], check=True, stdout=subprocess.PIPE).stdout
    covered: Counter[str] = Counter()
    lines: Counter[str] = Counter()
    for entry in json.loads(output)["files"]:
        directory = "/".join(Path(entry["filename"]).parts[:2])
        covered[directory] += entry["line_covered"]
        lines[directory] += entry["line_total"]
    return covered, lines


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    covered, lines = count_lines(Path(sys.argv[1]).resolve())
    if not lines.total():
        sys.exit(f"{sys.argv[1]} has no coverage data")
    rows = [(directory, covered[directory], lines[directory]) for directory in sorted(lines)]
    for name, covered_count, line_count in [*rows, ("all", covered.total(), lines.total())]:
        coverage = covered_count / line_count
        print(f"{name:<12}{covered_count:>6} of {line_count:>6} lines  {coverage:6.1%}")
    if 100 * covered.total() < MIN_PERCENT * lines.total():
        sys.exit(f"the tests run fewer than {MIN_PERCENT}% of the lines")


if __name__ == "__main__":
    main()
