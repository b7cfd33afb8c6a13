"""What the default actions do to unseen comments, at several shares of harm."""

import argparse
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from random import Random

import numpy as np
import pandas as pd

from modsift.api.calibrating import calibrated
from modsift.api.training import fit_table
from modsift.bundle.rule import ASSUMED_SHARE, with_share
from modsift.bundle.settings import BandSettings, DecisionSettings
from modsift.core.cache import cache_folder
from modsift.data.catalog.corpora import CORPORA
from modsift.data.space import FLAGGED
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.encoders.frozen_encoder import vector_cache
from modsift.models.families import default_model
from samples import held_out, rows_of, unseen_by

NAMES = ("davidson", "olid", "edos", "told-br", "sms-spam", "clickbait")
SIZES, SEEDS, POOL, UNSEEN = (200, 3000), 5, 4500, 2000
AIM, OWN = BandSettings().precision, "own"
_SPLITS = [*[TRAIN] * 7, VALIDATION, GATE, TEST]


def export(corpus: str, size: int, seed: int, balanced: bool) -> Table:
    """Draw labelled rows, and split them as by default. A balanced draw is as even as the corpus allows."""
    random, pool = Random(seed), rows_of(corpus, TRAIN)[: None if balanced else POOL]
    if balanced:
        kinds = ([row for row in pool if (row.labels == [FLAGGED]) == kind] for kind in (True, False))
        rarer, commoner = sorted(kinds, key=len)
        drawn = random.sample(rarer, min(size // 2, len(rarer)))
        drawn += random.sample(commoner, size - len(drawn))
    else:
        drawn = sorted(random.sample(pool, size), key=lambda row: row.labels or [])
    rows = [row._replace(split=_SPLITS[k % len(_SPLITS)], official=False) for k, row in enumerate(drawn)]
    return Table.from_rows(rows, CORPORA[corpus].space, {})


def runs(corpus: str, options: argparse.Namespace) -> Iterator[dict[str, object]]:
    texts, harmful = held_out(corpus, options.split, UNSEEN)
    own = float(np.mean([row.labels == [FLAGGED] for row in rows_of(corpus, TRAIN)]))
    shares = {"1%": 0.01, "3%": 0.03, OWN: own}
    for size, seed in product(SIZES, range(SEEDS)):
        family, table = options.model or default_model(size)[0], export(corpus, size, seed, options.balanced)
        trained = fit_table(table, family, unseen_by(family, corpus), CORPORA[corpus].language)
        unstated = calibrated(trained, DecisionSettings()).judge(texts)
        for name, share in shares.items():
            weights = with_share(np.ones(len(texts)), harmful, share)
            stated = calibrated(trained, DecisionSettings(prevalence=share)).judge(texts)
            for verdicts in (stated, unstated):
                actions = np.array(verdicts.actions())
                removed = actions == "remove"
                yield {
                    "corpus": corpus,
                    "labels": size,
                    "harm": name,
                    "stated": verdicts is stated,
                    "promised": verdicts is stated or share >= ASSUMED_SHARE,
                    "precision": np.average(harmful[removed], weights=weights[removed])
                    if removed.any()
                    else np.nan,
                    "removed": removed[harmful].mean(),
                    "people": np.average(actions == "review", weights=weights),
                    "flagged": np.average(np.equal(verdicts.labels, FLAGGED), weights=weights),
                    "missed": (actions == "allow")[harmful].mean(),
                }


def measure(corpus: str, options: argparse.Namespace) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"), vector_cache(cache_folder() / "benchmarks" / corpus):
        return pd.DataFrame(runs(corpus, options))


def _cell(found: pd.DataFrame) -> str:
    """Return the means over the seeds, in percent."""
    cell = f"{100 * found['people'].mean():.0f} / {100 * found['missed'].mean():.0f}"
    if removing := found["precision"].count():
        cell += (
            f" / {100 * found['removed'].mean():.0f} at {100 * found['precision'].mean():.1f} ({removing})"
        )
    return cell


def report(found: pd.DataFrame) -> None:
    columns = list(product((True, False), ("1%", "3%", OWN)))
    titles = (f"{harm}, {'stated' if stated else 'not stated'}" for stated, harm in columns)
    print("To people / missed / harm removed, at what precision (in how many seeds)\n")
    print(f"| Corpus | Labels | {' | '.join(titles)} |\n|---|--:|{'---|' * len(columns)}")
    for (corpus, size), own in found.groupby(["corpus", "labels"], sort=False):
        cells = (_cell(own[(own["stated"] == stated) & (own["harm"] == harm)]) for stated, harm in columns)
        print(f"| {corpus} | {size:,} | {' | '.join(cells)} |")
    promised, unstated = found[found["promised"]], found[~found["stated"]]
    rare = found[found["stated"] & (found["harm"] == "3%")]["people"]
    print(
        f"\nOf {len(promised)} runs with the share stated or no lower than the assumed one, "
        f"{promised['precision'].count()} remove, and {(promised['precision'] < AIM).sum()} miss the aim. "
        f"The lowest precision is {promised['precision'].min():.1%}.\n"
        f"With 3% stated, {rare.mean():.1%} go to people on average, and {rare.max():.1%} at most.\n"
        "With no share stated, those who go to people exceed the flagged by at most "
        f"{100 * (unstated['people'] - unstated['flagged']).max():.1f} points."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=[VALIDATION, TEST], default=VALIDATION)
    parser.add_argument("--model", help="A family, in place of the default for that many labels.")
    parser.add_argument("--balanced", action="store_true", help="Train on as many harmful rows as harmless.")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        report(pd.concat(pool.map(partial(measure, options=options), NAMES)))


if __name__ == "__main__":
    main()
