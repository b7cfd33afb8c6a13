"""What `modsift run` costs beside its training, beside DVC when nothing is stale, and beside a release."""

import argparse
import compileall
import os
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sklearn.metrics import roc_auc_score

import modsift
from modsift.data.split import TRAIN, VALIDATION
from samples import Sample, rows_of
from workspace import workspace

FAMILIES = ("frozen", "linear", "lstm", "gcn", "lgc", "ensemble", "fast")
LABELS, REPEATS = 200, 15
ADD = "modsift dataset add d labels.csv --text text --label label --positive flagged"
IN_ONE_PROCESS = f"""
import modsift
for family in {FAMILIES}:
    modsift.train("labels.csv", positive=["flagged"], model=family)
"""


def seconds(*command: str, **variables: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - start


def overhead() -> None:
    frame = Sample.of(rows_of("olid", TRAIN)[:LABELS]).frame()
    with workspace(()):
        frame.to_csv("labels.csv", index=False)
        seconds(*ADD.split(), "--models", ",".join(FAMILIES))
        alone, whole = seconds(sys.executable, "-c", IN_ONE_PROCESS), seconds("modsift", "run")
        pairs = [(seconds("modsift", "run"), seconds("dvc", "status")) for _ in range(REPEATS)]
    idle, status = map(median, zip(*pairs, strict=True))
    print("| | `modsift run` | Beside it | Ratio |\n|---|--:|--:|--:|")
    for name, ours, other, theirs in [
        (f"Seven families on {LABELS} labels", whole, "`modsift.train`", alone),
        ("Nothing to do", idle, "`dvc status`", status),
    ]:
        print(f"| {name} | {ours:.1f} s | {other}, {theirs:.1f} s | {ours / theirs:.2f} |")


def with_defaults(corpus: str, language: str, **variables: str) -> tuple[float, float]:
    """Return the seconds of a first run, and its best model's AUROC on other rows."""
    unseen = Sample.of(rows_of(corpus, VALIDATION)[:500])
    frame = Sample.of(rows_of(corpus, TRAIN)[:LABELS]).frame()
    with TemporaryDirectory() as folder, chdir(folder):
        seconds("modsift", "init", ".", **variables)
        frame.to_csv("labels.csv", index=False)
        seconds(*ADD.split(), "--language", language, **variables)
        taken = seconds("modsift", "run", **variables)
        scores = modsift.load("models/d/best").predict_proba(unseen.texts)[:, 1]
    return taken, roc_auc_score(unseen.harmful, scores)


def defaults(release: Path) -> None:
    print("| Corpus | Now | That release | Ratio | AUROC now | AUROC then |\n|---|--:|--:|--:|--:|--:|")
    for corpus, language in (("olid", "en"), ("told-br", "pt"), ("covid-constraint", "en")):
        now, ours = with_defaults(corpus, language)
        then, theirs = with_defaults(corpus, language, PYTHONPATH=str(release.resolve() / "pipeline"))
        cells = f"{now:.1f} s | {then:.1f} s | {then / now:.1f} | {ours:.3f} | {theirs:.3f}"
        print(f"| {corpus} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="The checkout of a release, whose defaults to compare.")
    release = parser.parse_args().against
    # pip has compiled DVC, and does that for modsift too, unless it is installed as a checkout.
    for folder in filter(None, [Path(modsift.__file__).parent, release and release / "pipeline"]):
        compileall.compile_dir(folder, quiet=1)
    if release:
        defaults(release)
    else:
        overhead()


if __name__ == "__main__":
    main()
