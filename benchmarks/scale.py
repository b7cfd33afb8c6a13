"""The time and memory of every stage as the data grows: `scale.py [ROWS...]`."""

import math
import sys
from itertools import pairwise
from pathlib import Path

from modsift.models.families import DEFAULT_FAMILIES
from synthetic import write_comments
from workspace import configure_model, run, workspace

SIZES = (25_000, 250_000, 1_000_000)
COMMANDS = {
    "dataset add": "dataset add d d.csv --text text --label label --positive rude --id id",
    **{name: f"stage {name} d" for name in ("ingest", "validate", "preprocess", "embed", "build_graph")},
    **{
        f"{name} {each}": f"stage {name} d-{each}"
        for each in DEFAULT_FAMILIES
        for name in ("train", "calibrate", "evaluate")
    },
    "report": "stage report d",
}


def measure(rows: int) -> dict[str, tuple[float, int]]:
    results = {}
    with workspace(corpora=()):
        print(f"{rows:,} rows have {write_comments(Path('d.csv'), rows):,} different words.")
        for name, command in COMMANDS.items():
            seconds, peak = results[name] = run(f"modsift {command}")
            print(f"{rows:,} rows, {name}: {seconds:.1f} s, {peak / 1e9:.1f} GB", file=sys.stderr)
            if name == "dataset add":
                for family in ("lstm", "gcn", "fast"):
                    configure_model("d", family, epochs=1)
    times, peaks = zip(*results.values(), strict=True)
    return results | {"all": (sum(times), max(peaks))}


def main() -> None:
    results = {rows: measure(rows) for rows in map(int, sys.argv[1:] or SIZES)}
    print("\n| Stage |", *(f"{rows:,} rows |" for rows in results), "Time for 10× the rows | Peak memory |")
    print("|---|" + "--:|" * (len(results) + 2))
    for name, (_, peak) in results[max(results)].items():
        seconds = {rows: each[name][0] for rows, each in results.items()}
        growth = ", ".join(
            f"{(seconds[large] / seconds[small]) ** (1 / math.log10(large / small)):.1f}×"
            for small, large in pairwise(seconds)
        )
        print(
            f"| {name} |",
            *(f"{each:.1f} s |" for each in seconds.values()),
            f"{growth} | {peak / 1e9:.1f} GB |",
        )


if __name__ == "__main__":
    main()
