"""What `modsift run` costs beside the training that it does, and beside DVC when nothing is stale."""

import subprocess
import sys
import time
from statistics import median

from modsift.data.split import TRAIN
from samples import Sample, rows_of
from workspace import workspace

FAMILIES = ("frozen", "linear", "lstm", "gcn", "lgc", "ensemble", "fast")
LABELS, REPEATS = 200, 5
IN_ONE_PROCESS = f"""
import modsift
for family in {FAMILIES}:
    modsift.train("labels.csv", positive=["flagged"], model=family)
"""


def seconds(*command: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    frame = Sample.of(rows_of("olid", TRAIN)[:LABELS]).frame()
    with workspace(()):
        frame.to_csv("labels.csv", index=False)
        options = f"--text text --label label --positive flagged --models {','.join(FAMILIES)}"
        seconds(*f"modsift dataset add d labels.csv {options}".split())
        alone, whole = seconds(sys.executable, "-c", IN_ONE_PROCESS), seconds("modsift", "run")
        pairs = [(seconds("modsift", "run"), seconds("dvc", "status")) for _ in range(REPEATS)]
    idle, status = map(median, zip(*pairs, strict=True))
    print("| | `modsift run` | Beside it | Ratio |\n|---|--:|--:|--:|")
    for name, ours, other, theirs in [
        (f"Seven families on {LABELS} labels", whole, "`modsift.train`", alone),
        ("Nothing to do", idle, "`dvc status`", status),
    ]:
        print(f"| {name} | {ours:.1f} s | {other}, {theirs:.1f} s | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
