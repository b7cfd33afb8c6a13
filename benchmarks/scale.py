"""The time and memory of every stage as the data grows, with each size's defaults: `scale.py [ROWS...]`."""

import math
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from modsift.workspace.params import load_params
from modsift.workspace.plan import plan
from modsift.workspace.results import evaluated
from synthetic import write_comments
from workspace import workspace

SIZES = (10_000, 100_000, 1_000_000, 10_000_000)


class Cost(NamedTuple):
    seconds: float
    """Of CPU time, which other programs on the machine change less than they do the clock's."""
    gigabytes: float


def cost(command: str) -> Cost:
    process = subprocess.Popen(
        ["modsift", *command.split()], stdout=sys.stderr, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`modsift {command}` failed.")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)


def commands() -> Iterator[tuple[str, str]]:
    """Yield each stage's name and command. The later ones depend on what `dataset add` has chosen."""
    yield "dataset add", "dataset add d d.csv --text text --label label --positive rude --id id"
    groups = plan(params := load_params())
    needed = ["embed"] * len(groups["vectors"]) + ["build_graph"] * len(groups["graphs"])
    for name in ("ingest", "validate", "preprocess", *needed):
        yield name, f"stage {name} d"
    for name in ("train", "calibrate", "evaluate"):
        for key, run in params.runs.items():
            yield f"{name} {run.model}", f"stage {name} {key}"
    yield "report", "stage report d"


def measure(rows: int) -> dict[str, Cost]:
    costs = {}
    with workspace(corpora=()):
        with ProcessPoolExecutor(1) as other:  # a command's peak would otherwise start at this process's
            words = other.submit(write_comments, Path("d.csv"), rows).result()
        print(f"{rows:,} rows have {words:,} different words.")
        for name, command in commands():
            costs[name] = cost(command)
            print(f"{rows:,} rows, {name}: {costs[name]}", file=sys.stderr, flush=True)
        for model, run in evaluated(load_params(), "d").items():
            print(f"  {model} read {run.labels_read:,} labels: macro-F1 {run.validation.macro_f1:.3f}")
    times, peaks = zip(*costs.values(), strict=True)
    return costs | {"all": Cost(sum(times), max(peaks))}


def main() -> None:
    results = {rows: measure(rows) for rows in map(int, sys.argv[1:] or SIZES)}
    print("\n| Stage |", *(f"{rows:,} rows |" for rows in results), "Time for 10× the rows | Peak memory |")
    print("|---|" + "--:|" * (len(results) + 2))
    for name in dict.fromkeys(name for each in results.values() for name in each):
        costs = {rows: each[name] for rows, each in results.items() if name in each}
        growth = ", ".join(
            f"{(costs[large].seconds / costs[small].seconds) ** (1 / math.log10(large / small)):.1f}×"
            for small, large in pairwise(costs)
        )
        print(
            f"| {name} |",
            *(f"{costs[rows].seconds:.1f} s |" if rows in costs else "|" for rows in results),
            f"{growth} | {max(each.gigabytes for each in costs.values()):.1f} GB |",
        )


if __name__ == "__main__":
    main()
