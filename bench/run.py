"""Times origann beside its peers. docs/performance.md describes the method."""

import argparse
import json
import subprocess
import sys
from contextlib import closing
from functools import cache
from itertools import groupby
from pathlib import Path

import environments
import machine
import report
from contest import OPENBLAS_PEER, PROGRAM, UNTILED_PROGRAM, Contest, FindPython
from results import MET, WRONG, BenchError, NotMeasuredError, Result, Tier
from rows import TITLES, Row, all_rows

ROOT = Path(__file__).resolve().parent.parent
LEAST_ROUNDS = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, metavar="DIR", help="a release build of origann")
    add("--row", action="append", metavar="NAME", help="a row or a group; may be repeated")
    add("--list", action="store_true", help="name the groups and their rows")
    add("--seed", type=int, metavar="N", help="add the group 'drawn': twenty shapes from this seed")
    add("--rounds", type=int, default=LEAST_ROUNDS, metavar="N", help="fewer than 5 are not saved")
    add("--tier", choices=machine.TIERS, default="native", help="the kernels that all sides use")
    add("--no-peers", action="store_true", help="time origann alone")
    add("--peers", type=Path, metavar="DIR", help="an existing environment, not build/peers")
    add("--peers-openblas", type=Path, metavar="DIR", help="likewise for PyTorch on OpenBLAS")
    add("--skip-tests", action="store_true", help="do not run the numerical tests first")
    add("--write", action="store_true", help="then put all saved results in docs/performance.md")
    add("--write-only", action="store_true", help="do that and measure nothing")
    arguments = parser.parse_args()
    arguments.build = arguments.build.resolve()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    known = {name for row in all_rows(arguments.seed) for name in (row.name, row.group)}
    for name in set(arguments.row or ()) - known:
        hint = "it needs --seed" if name.startswith("drawn") else "--list names them"
        parser.error(f"no row or group is named {name!r}: {hint}")
    return arguments


def python_finder(arguments: argparse.Namespace) -> FindPython:
    @cache
    def find(name: str) -> Path | None:
        if name == OPENBLAS_PEER:
            return environments.find_openblas_pytorch_python(arguments.peers_openblas)
        return environments.find_peers_python(arguments.peers)

    return find


def prepare(build: Path, tier: str, test: bool) -> None:
    """Builds the programs, and tests the kernels that this tier's environment selects."""
    options = build / "meson-info" / "intro-buildoptions.json"
    if not options.exists():
        raise BenchError(f"{build} is not a Meson build directory")
    values = {option["name"]: option["value"] for option in json.loads(options.read_text())}
    if values["optimization"] not in ("2", "3"):
        raise BenchError(f"{build} is not an optimised build")
    targets = [PROGRAM, UNTILED_PROGRAM, "origann:shared_library", "origann:executable"]
    subprocess.run(["meson", "compile", "-C", str(build), *targets], stdout=sys.stderr, check=True)
    if test:
        tests = json.loads((options.parent / "intro-tests.json").read_text())
        if not any("origann:numeric" in entry["suite"] for entry in tests):
            raise BenchError(f"{build} has no numerical tests: enable them, or use --skip-tests")
        command = ["meson", "test", "-C", str(build), "--suite", "numeric", "--print-errorlogs"]
        subprocess.run(command, env=machine.environment(tier), stdout=sys.stderr, check=True)


def results_path(build: Path, tier: str) -> Path:
    return build / "bench" / f"results-{tier}.json"


def measure_row(contest: Contest, row: Row, seed: int | None) -> Result | None:
    """Measures a row, and saves the result if it is fit to publish."""
    print(f"{row.name}...", file=sys.stderr)
    try:
        result = row.measure(contest)
    except NotMeasuredError as reason:
        print(f"{row.name} is not measured: {reason}", file=sys.stderr)
        return None
    finally:
        contest.end_row()
    if row.group == "drawn":
        result.lines = [{"Seed": str(seed)} | line for line in result.lines]
    if not result.partial and contest.rounds >= LEAST_ROUNDS:
        path = results_path(contest.build, contest.tier)
        tier = Tier.load(path)
        tier.facts |= contest.facts()
        saved = tier.groups.get(row.group, {}) | {row.name: result}
        order = (other.name for other in all_rows(seed) if other.group == row.group)
        tier.groups[row.group] = {name: saved[name] for name in order if name in saved}
        tier.save(path)
    return result


def measure(arguments: argparse.Namespace, rows: list[Row]) -> bool:
    """Prints a table for each group. Says whether every answer was right."""
    prepare(arguments.build, arguments.tier, test=not arguments.skip_tests)
    finder = None if arguments.no_peers else python_finder(arguments)
    verdicts: list[str] = []
    with closing(Contest(arguments.build, arguments.tier, arguments.rounds, finder)) as contest:
        if arguments.tier not in ("native", contest.info["kernels"]):
            raise BenchError(f"this processor cannot run the {arguments.tier} tier")
        for group, members in groupby(rows, key=lambda row: row.group):
            results = {
                row.name: result
                for row in members
                if (result := measure_row(contest, row, arguments.seed))
            }
            if results:
                print(f"\n{report.group_section(group, results)}\n", flush=True)
            lines = (line for result in results.values() for line in result.lines)
            verdicts += [line[MET] for line in lines if MET in line]
        print(report.facts_table(contest.facts()))
    if verdicts:
        print(f"\n{verdicts.count('yes')} of {len(verdicts)} targets met")
    return WRONG not in verdicts


def main() -> None:
    arguments = parse_arguments()
    rows = all_rows(arguments.seed)
    if arguments.list:
        for group in TITLES:
            names = " ".join(row.name for row in rows if row.group == group)
            print(f"{group}: {names or '(with --seed)'}")
        return
    if arguments.row:
        rows = [row for row in rows if {row.name, row.group} & set(arguments.row)]
    if not arguments.write_only and not measure(arguments, rows):
        raise BenchError(f"the sides disagree on the rows marked {WRONG}")
    if arguments.write or arguments.write_only:
        tiers = {name: Tier.load(results_path(arguments.build, name)) for name in machine.TIERS}
        report.write(tiers, ROOT / "docs" / "performance.md")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
