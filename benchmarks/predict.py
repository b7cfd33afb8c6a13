"""`modsift predict` beside a plain copy with the csv module, and with --jobs and --ray beside one process."""

import argparse
import csv
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import chdir
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from modsift.core.files import sha256
from modsift.data.split import TRAIN
from ray_cluster import local_cluster
from workspace import labelled, run, workspace

ROWS = 800_000


def write(name: str, rows: Iterable[Iterable[object]]) -> None:
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def write_input(texts: list[str], rows: int) -> None:
    """A number makes each text a new one."""
    numbered = ((n, f"{text} {n}") for n, text in enumerate(islice(cycle(texts), rows)))
    write("in.csv", chain([("id", "text")], numbered))
    print(f"{rows:,} rows, {Path('in.csv').stat().st_size / 1e6:.0f} MB")


def copy_seconds() -> float:
    start = time.perf_counter()
    with Path("in.csv").open(newline="", encoding="utf-8") as source:
        write("copy.csv", csv.reader(source))
    return time.perf_counter() - start


def predict(model: Path, *options: str) -> tuple[float, str]:
    """Return the command's seconds and its output's hash. `run` would take some of a core to watch it."""
    start = time.perf_counter()
    subprocess.run(
        ["modsift", "predict", model, "in.csv", "-o", "out.csv", *options], stdout=sys.stderr, check=True
    )
    return time.perf_counter() - start, sha256(Path("out.csv"))


def against_a_copy(model: Path) -> None:
    before = copy_seconds()
    one, peak = run(f"modsift predict {model} in.csv -o out.csv")
    expected, (two, written) = sha256(Path("out.csv")), predict(model, "--jobs", "2")
    print(f"  copy: {(copy := (before + copy_seconds()) / 2):.1f} s")
    print(f"  fast: {one:.1f} s, {one / copy:.2f}× the copy; {peak / 1e9:.2f} GB")
    print(f"  fast --jobs 2: {two:.1f} s, {two / copy:.2f}× the copy; same output: {written == expected}")


def against_one_process(model: Path) -> None:
    one, expected = predict(model)
    print(f"  lstm: {one:.1f} s")
    runs = {"--jobs 2": predict(model, "--jobs", "2")}
    with local_cluster({}, {}) as cluster:
        runs["--ray"] = predict(model, "--ray", cluster.address)
    for name, (seconds, written) in runs.items():
        same = written == expected
        print(f"  lstm {name}: {seconds:.1f} s, {one / seconds:.2f}× as fast; same output: {same}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("rows", nargs="?", type=int, default=ROWS)
    parser.add_argument("--workspace", help="One that has davidson's models. By default, they are trained.")
    options = parser.parse_args()
    with chdir(options.workspace) if options.workspace else workspace(["davidson"]):
        if not options.workspace:
            run("dvc repro calibrate@davidson-fast calibrate@davidson-lstm")
        models, texts = Path("models/davidson").resolve(), labelled("davidson", TRAIN).texts()
        with TemporaryDirectory() as folder, chdir(folder):
            os.environ["OMP_NUM_THREADS"] = "1"
            write_input(texts, options.rows)
            against_a_copy(models / "fast")
            against_one_process(models / "lstm")
            del os.environ["OMP_NUM_THREADS"]
            write_input(texts, options.rows // 10)
            print(f"  lstm, with a thread for each core: {predict(models / 'lstm')[0]:.1f} s")


if __name__ == "__main__":
    main()
