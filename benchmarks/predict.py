"""`modsift predict` on a large file, beside a plain copy with the csv module: `predict.py [ROWS]`."""

import csv
import sys
import time
from collections.abc import Iterable
from itertools import chain, cycle, islice
from pathlib import Path

from modsift.data.split import TRAIN
from workspace import labelled, run, workspace

ROWS = 5_000_000


def copy_seconds() -> float:
    start = time.perf_counter()
    with Path("in.csv").open(newline="", encoding="utf-8") as source:
        write("copy.csv", csv.reader(source))
    return time.perf_counter() - start


def write(name: str, rows: Iterable[Iterable[object]]) -> None:
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def main(rows: int = ROWS) -> None:
    with workspace(["davidson"]):
        run("dvc repro calibrate@davidson-fast")
        # A number makes each text a new one.
        texts = enumerate(islice(cycle(labelled("davidson", TRAIN).frame["text"]), rows))
        write("in.csv", chain([("id", "text")], ((n, f"{text} {n}") for n, text in texts)))
        seconds, peak = run("modsift predict models/davidson/fast in.csv -o out.csv")
        with Path("out.csv").open(newline="", encoding="utf-8") as file:
            kept = all(a == int(b["id"]) for a, b in zip(range(rows), csv.DictReader(file), strict=True))
        print(
            f"{rows:,} rows, {Path('in.csv').stat().st_size / 1e6:.0f} MB: {seconds:.0f} s, "
            f"{seconds / copy_seconds():.1f}× the copy; {peak / 1e9:.2f} GB; order kept: {kept}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
