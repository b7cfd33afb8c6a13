"""Labels chosen by `modsift review` against random ones: `review.py [SPLIT [FIRST_SEED [FAMILY...]]]`.

A corpus's training rows are the unlabelled pool, and their labels are revealed when asked for. Both ways
start with the same random rows, of which VALIDATION_LABELS are for validation. Those count as labels too.
"""

import sys
from statistics import mean, stdev

import numpy as np
import pandas as pd

from modsift.api.calibrating import calibrated
from modsift.api.fitting import fit
from modsift.api.preparing import tokenise, training_data
from modsift.bundle.model import Model
from modsift.bundle.settings import DecisionSettings
from modsift.data.catalog import corpora as catalog
from modsift.data.split import TEST, TRAIN, VALIDATION, SplitShares, assign_splits
from modsift.data.table import Table
from modsift.features.graph import TextGraph
from modsift.features.settings import EmbedSettings, GraphSettings
from modsift.features.vectors import Vectors
from modsift.models.families import family_settings
from modsift.models.settings import Compute
from modsift.queue.choice import sheet_rows
from modsift.queue.sheet import KEY_PREFIX
from modsift.text.settings import TextSettings
from workspace import CORPORA, macro_f1

VALIDATION_LABELS, START, SHEET, CHOSEN, RANDOM, SEEDS = 100, 200, 100, 1200, 2000, 5
FAMILIES = ("linear", "lgc")


class Simulation:
    def __init__(self, name: str, family: str, split: str) -> None:
        corpus = catalog.corpus(name)
        table = Table.from_rows(assign_splits(corpus.rows(), SplitShares()), corpus.space, {})
        self.family, self.scored = family, table.labelled(split)
        pool, self.tokeniser = tokenise(table.labelled(TRAIN), TextSettings(), corpus.language)
        self.pool = pool.frame[~pool.frame["key"].isin(self.scored.frame["key"])].drop_duplicates("key")

    def revealed(self, random: pd.Index, reviewed: pd.Index) -> Table:
        rows = self.pool
        return Table(
            rows.assign(
                labels=rows["labels"].where(rows.index.isin(random.union(reviewed)), None),
                split=np.where(rows.index.isin(random[:VALIDATION_LABELS]), VALIDATION, TRAIN),
                reviewed=rows.index.isin(reviewed),
            ),
            self.scored.space,
        )

    def fit(self, table: Table) -> Model:
        data = training_data(
            table,
            self.tokeniser,
            compute=Compute(),
            vectors=lambda: Vectors.train(table.fitting_docs(), EmbedSettings()),
            graph=lambda: TextGraph.build(table.fitting_docs(), GraphSettings()),
        )
        settings = family_settings(self.family, {}, "The run")
        return calibrated(fit(self.family, settings, data), DecisionSettings())

    def macro_f1(self, table: Table) -> float:
        return macro_f1(self.fit(table), self.scored)

    def run(self, seed: int) -> list[float]:
        order = self.pool.sample(frac=1, random_state=seed).index
        reviewed = order[:0]
        baselines = [self.macro_f1(self.revealed(order[:size], reviewed)) for size in (CHOSEN, RANDOM)]
        for _ in range((CHOSEN - START) // SHEET):
            table = self.revealed(order[:START], reviewed)
            keys = [
                row[-1].removeprefix(KEY_PREFIX) for row in sheet_rows(table, self.fit(table), SHEET, 0)[1:]
            ]
            reviewed = reviewed.union(self.pool.index[self.pool["key"].isin(keys)])
        return [*baselines, self.macro_f1(self.revealed(order[:START], reviewed))]


def main(split: str = TEST, first_seed: str = "0", *families: str) -> None:
    print(
        f"| Corpus | Model | {CHOSEN:,} random | {RANDOM:,} random | {CHOSEN:,} with review | Gain on "
        f"{RANDOM:,} random |"
    )
    print("|---|---|---|---|---|---|")
    for family in families or FAMILIES:
        for name in reversed(CORPORA):
            simulation = Simulation(name, family, split)
            few, many, chosen = zip(*(simulation.run(int(first_seed) + n) for n in range(SEEDS)), strict=True)
            gains = np.subtract(chosen, many).tolist()
            cells = [f"{mean(each):.3f}" for each in (few, many, chosen)]
            print(
                f"| {name} | {family} | {' | '.join(cells)} | {mean(gains):+.3f} ± "
                f"{stdev(gains) / SEEDS**0.5:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
