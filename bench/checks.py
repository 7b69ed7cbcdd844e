"""Rows that need no peer: origann against itself, and against its stated bounds."""

import subprocess

from contest import Contest, medians
from network import Network
from results import NotMeasuredError, Result, figure, verdict
from worker import Worker

MEGABYTE = 1_000_000

LOOP_COST = 1.15
VARIANT_COST = 1.25
CROWDED_THREADS = 8
CROWDED_COST = 1.3
PARAMETER_COPIES = 5
SPARE_BYTES = 16 * MEGABYTE
LIBRARY_BYTES = MEGABYTE

# Targets of "no slower", "no CPU", "ten times" and "no memory", with room for the noise.
NO_SLOWER = 0.95
IDLE_SHARE = 0.005
TENFOLD_COST = 11
SCALING_SLACK_BYTES = MEGABYTE

ORDER_BYTES_A_ROW = 8
IDLE_MILLISECONDS = 500


def megabytes(size: float) -> str:
    return f"{size / MEGABYTE:.2f} MB"


def need_two_cores(contest: Contest) -> None:
    if len(contest.cpus) < 2:
        raise NotMeasuredError("it needs two cores")


def same_bits(workers: dict[str, Worker]) -> bool:
    """Whether fresh workers hold the same weights after an epoch."""
    for worker in workers.values():
        worker.run()
    return len({worker.ask("check")["hash"] for worker in workers.values()}) == 1


def loop(network: Network, contest: Contest) -> Result:
    result = Result([])
    for count in contest.thread_counts:
        words = network.words(count)
        workers = {mode: contest.ours([mode, *words], count) for mode in ("ordered", "loop")}
        same = same_bits(workers)
        raw = contest.race(workers)
        median = medians(raw)
        cost = median["loop"] / median["ordered"]
        line = {
            "Threads": str(count),
            "Trainer": figure(median["ordered"]),
            "Four calls": figure(median["loop"]),
            "Cost": f"{cost:.2f}x",
            "Same bits": "yes" if same else "no",
        }
        result.lines.append(line | verdict(f"at most {LOOP_COST}x", cost <= LOOP_COST, same))
        result.raw |= {f"{mode}, {count}": times for mode, times in raw.items()}
    return result


def variants(base: Network, networks: dict[str, Network], contest: Contest) -> Result:
    every = {"base": base} | networks
    raw = contest.race({name: contest.ours(["train", *n.words(1)], 1) for name, n in every.items()})
    median = medians(raw)
    lines = []
    for name in networks:
        cost = median[name] / median["base"]
        line = {"Kind": f"`{name}`", "Microseconds": figure(median[name]), "Cost": f"{cost:.2f}x"}
        lines.append(line | verdict(f"at most {VARIANT_COST}x", cost <= VARIANT_COST))
    return Result(lines, raw)


def threads(network: Network, least_gain: float, contest: Contest) -> Result:
    need_two_cores(contest)
    counts = (1, 2, CROWDED_THREADS)
    workers = {str(count): contest.ours(["train", *network.words(count)], 2) for count in counts}
    same = same_bits(workers)
    raw = contest.race(workers)
    one, two, crowded = medians(raw).values()
    line = {
        f"1 / 2 / {CROWDED_THREADS} threads": " / ".join(map(figure, (one, two, crowded))),
        "Gain of 2": f"{one / two:.2f}x",
        f"Cost of {CROWDED_THREADS}": f"{crowded / two:.2f}x",
        "Same bits": "yes" if same else "no",
    }
    met = one / two >= least_gain and crowded / two <= CROWDED_COST
    return Result([line | verdict(f"gain {least_gain}x, cost {CROWDED_COST}x", met, same)], raw)


def idle(network: Network, contest: Contest) -> Result:
    need_two_cores(contest)
    worker = contest.ours(["loop", *network.words(2)], 2)
    worker.run()
    share = worker.ask(f"idle {IDLE_MILLISECONDS}")["share"]
    line = {"CPU use with idle workers": f"{share:.2%}"}
    return Result(
        [line | verdict(f"under {IDLE_SHARE:.1%}", share < IDLE_SHARE)], {"idle": [share]}
    )


def memory(network: Network, contest: Contest) -> Result:
    """The whole process's peak, with validation, so that the best weights are kept too."""
    cores = len(contest.cpus)
    worker = contest.ours(["validated", *network.words(cores)], cores)
    worker.run(2)
    peak = worker.peak_bytes()
    data = network.data_bytes(network.steps)
    floats = PARAMETER_COPIES * network.parameters + network.batch * sum(network.widths)
    bound = data + 4 * floats + SPARE_BYTES
    line = {"Size": megabytes(peak), "Of which data": megabytes(data)}
    return Result([line | verdict(f"at most {megabytes(bound)}", peak <= bound)], {"peak": [peak]})


def library_size(contest: Contest) -> Result:
    stripped = contest.scratch / "stripped"
    subprocess.run(["strip", "-o", stripped, contest.build / "src" / "liborigann.so"], check=True)
    size = stripped.stat().st_size
    target = verdict(f"under {megabytes(LIBRARY_BYTES)}", size < LIBRARY_BYTES)
    return Result([{"Size": megabytes(size)} | target], {"size": [size]})


def scaling(network: Network, contest: Contest) -> Result:
    steps = network.steps
    small, large = (contest.ours(["train", *network.words(1, n)], 1) for n in (steps, 10 * steps))
    raw = contest.race({"small": small, "large": large})
    median = medians(raw)
    cost = 10 * median["large"] / median["small"]
    rows = steps * network.batch
    growth = large.peak_bytes() - small.peak_bytes()
    # The data set keeps its own copy of the labels or targets.
    answers = network.data_bytes(9 * steps) - 4 * 9 * rows * network.widths[0]
    allowed = network.data_bytes(9 * steps) + answers + 9 * rows * ORDER_BYTES_A_ROW
    allowed += SCALING_SLACK_BYTES
    line = {
        "Rows": f"{rows:,} to {10 * rows:,}",
        "Time": f"{cost:.1f}x",
        "More memory": megabytes(growth),
    }
    met = cost <= TENFOLD_COST and growth <= allowed
    return Result([line | verdict(f"at most {TENFOLD_COST}x and {megabytes(allowed)}", met)], raw)
