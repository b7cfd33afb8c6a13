"""How often the gate passes a model that it should pass, and one that it should not, where harm is rare."""

import argparse
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pandas as pd

from modsift.api.calibrating import calibrated
from modsift.api.training import fit_table
from modsift.bundle.rule import ASSUMED_SHARE
from modsift.bundle.settings import DecisionSettings
from modsift.core.cache import cache_folder
from modsift.data.catalog.corpora import CORPORA
from modsift.data.rows import Row
from modsift.data.space import FLAGGED, OK
from modsift.data.split import TRAIN, SplitShares, assign
from modsift.data.table import Table
from modsift.encoders.frozen_encoder import vector_cache
from modsift.registry.models import ModelRegistry
from modsift.registry.promotion import submit_model
from modsift.registry.settings import GateSettings
from samples import rows_of

NAMES, SIZES, SEEDS, POOL = ("olid", "told-br", "sms-spam"), (1000, 3000), 10, 4000
CASES = {
    "First model": (None, "all"),
    "First, of shuffled labels": (None, "shuffled"),
    "Four times the labels": ("quarter", "all"),
    "2% more labels": ("most", "all"),
}
"""The labels of the live model, if there is one, and of the candidate."""


def export(corpus: str, size: int, random: Random) -> list[Row]:
    """Draw rows of which 3% are harmful, in any part from the start, and split them anew."""
    harmful, harmless = (
        [row for row in rows_of(corpus, TRAIN) if row.labels == [label]][:POOL] for label in (FLAGGED, OK)
    )
    count, salt = round(size * ASSUMED_SHARE), random.random()
    rows = random.sample(harmless, size - count)
    for k, row in enumerate(random.sample(harmful, count)):
        rows.insert(k * size // count, row)
    return [
        row._replace(split=assign("", f"{salt} {row.key}", SplitShares()), official=False) for row in rows
    ]


def train(corpus: str, rows: list[Row], folder: Path) -> None:
    table = Table.from_rows(rows, CORPORA[corpus].space, {})
    table.save(folder)
    trained = fit_table(table, "frozen", {}, CORPORA[corpus].language)
    calibrated(trained, DecisionSettings()).save(folder / "frozen")


def passes(folder: Path, live: str | None, candidate: str) -> bool:
    with TemporaryDirectory() as location:
        registry = ModelRegistry("forum", location)
        for each in filter(None, [live, candidate]):
            decision = submit_model(
                registry, folder / each / "frozen", 0, folder / each, GateSettings(), None
            )
            if each == live and decision.action == "held":
                registry.promote(str(decision.version), "it is the one to beat")
    return decision.action == "promoted"


def draws(corpus: str) -> Iterator[dict[str, object]]:
    for size, seed in product(SIZES, range(SEEDS)):
        random = Random(seed)
        rows = export(corpus, size, random)
        others = random.sample(rows, size)
        parts = {
            "all": rows,
            "shuffled": [row._replace(labels=other.labels) for row, other in zip(rows, others, strict=True)],
            "quarter": rows[: size // 4],
            "most": rows[: round(size / 1.02)],
        }
        with TemporaryDirectory() as folder:
            for name, part in parts.items():
                train(corpus, part, Path(folder, name))
            found = {name: passes(Path(folder), *case) for name, case in CASES.items()}
        yield {"corpus": corpus, "labels": size} | found


def measure(corpus: str) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"), vector_cache(cache_folder() / "benchmarks" / corpus):
        return pd.DataFrame(draws(corpus))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    with ProcessPoolExecutor(parser.parse_args().jobs) as pool:
        found = pd.concat(pool.map(measure, NAMES)).groupby(["corpus", "labels"], sort=False).sum()
    print(f"Candidates that go live, of {SEEDS}\n")
    print(f"| Corpus | Labels | {' | '.join(found)} |\n|---|--:|{'--:|' * found.shape[1]}")
    for corpus, size, *counts in found.reset_index().itertuples(index=False):
        print(f"| {corpus} | {size:,} | {' | '.join(map(str, counts))} |")


if __name__ == "__main__":
    main()
