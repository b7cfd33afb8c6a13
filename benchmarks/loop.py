"""A corpus replayed as traffic, with its labels as the moderator: `loop.py PLOT.svg [SPLIT]`.

The queue's decisions are compared with as many labels drawn at random from the same traffic.
"""

import random
import sys
import warnings
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, f1_score

from modsift.api.calibrating import calibrated
from modsift.api.training import fit_table
from modsift.bundle.model import Model
from modsift.bundle.settings import BandSettings, DecisionSettings
from modsift.data.catalog import corpora as catalog
from modsift.data.decided import add_decided
from modsift.data.rows import Row
from modsift.data.split import TEST, TRAIN, VALIDATION, SplitShares, assign_splits
from modsift.data.store import RowStore
from modsift.data.table import Table
from modsift.queue.arrivals import Comment, arrivals, judge
from modsift.queue.budget import ReviewBudget
from modsift.queue.records import Version
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.queue.store.items import Filter
from modsift.queue.store.labels import decided_items
from modsift.queue.store.moderating import Moderation, Tab, take_next

CORPORA, PREVALENCE, BUDGET, AUDIT_RATE = ("edos", "told-br"), 0.1, 0.1, 0.02
START, ROUNDS, SEEDS, SHARES = 400, 6, 5, SplitShares()
METRICS = ("Average precision", "Macro-F1")


def _is_harmful(row: Row) -> bool:
    return row.labels != ["ok"]


class Replay:
    def __init__(self, name: str, split: str) -> None:
        self.corpus = catalog.corpus(name)
        rows = assign_splits(self.corpus.rows(), SHARES)
        self.scored = [row for row in rows if row.split == split]
        held_out = {row.key for row in rows if row.split != TRAIN}
        pool = {row.key: row._replace(split=None, official=False) for row in rows if row.key not in held_out}
        self.harmful = list(filter(_is_harmful, pool.values()))
        self.harmless = [row for row in pool.values() if not _is_harmful(row)]

    def fit(self, rows: list[Row]) -> Model:
        table, aims = Table.from_rows(rows, self.corpus.space, {}), BandSettings(review_budget=BUDGET)
        return calibrated(fit_table(table, "linear", {}, self.corpus.language), DecisionSettings(band=aims))

    def measure(self, model: Model) -> list[float]:
        """The scored rows are weighted to the traffic's prevalence."""
        y_true = np.array(list(map(_is_harmful, self.scored)))
        weights = np.where(y_true, PREVALENCE / y_true.sum(), (1 - PREVALENCE) / (~y_true).sum())
        scores = model.predict_proba([row.text for row in self.scored])
        return [
            average_precision_score(y_true, scores[:, 1], sample_weight=weights),
            f1_score(y_true, model.decide(scores)[:, 1], average="macro", sample_weight=weights),
        ]

    def moderate(self, database: Database, model: Model, rows: list[Row]) -> None:
        """Do with these comments what the server does, and decide all that then wait."""
        texts, budget = [row.text for row in rows], ReviewBudget(model, BUDGET)
        judged = [budget.apply([each])[0] for each in judge(model, texts)]
        version = Version.of(model, "replay", str(id(model)))
        Intake(database).add(arrivals("", version, list(map(Comment, texts)), judged, AUDIT_RATE))
        moderation, verdicts = Moderation(database), {row.text: _is_harmful(row) for row in rows}
        while item := take_next(database, Tab("labels"), Filter())[0]:
            moderation.decide(
                "labels", [item.decision_id], "remove" if verdicts[item.text or ""] else "allow"
            )

    def run(self, seed: int) -> Iterator[list[float]]:
        """Yield each round's decisions so far, and the metrics of the queue's model and of the random one."""
        random.seed(seed)
        traffic = self.harmless + random.sample(
            self.harmful, round(len(self.harmless) * PREVALENCE / (1 - PREVALENCE))
        )
        random.shuffle(traffic)
        start, traffic = assign_splits(traffic[:START], SHARES), traffic[START:]
        model, step = self.fit(start), len(traffic) // ROUNDS
        yield [0, *self.measure(model) * 2]
        with (
            TemporaryDirectory() as scratch,
            Database(f"sqlite:///{scratch}/queue.db", create=True) as database,
        ):
            for end in range(step, step * ROUNDS + 1, step):
                self.moderate(database, model, traffic[end - step : end])
                decided = list(decided_items(database, [""]))
                add_decided(rows := RowStore(start), decided, self.corpus.space, 0, SHARES)
                model = self.fit(list(rows))
                # None of these is spent on the gate or the test, which favours them.
                drawn = assign_splits(traffic[: len(decided)], SHARES)
                drawn = [row if row.split == VALIDATION else row._replace(split=TRAIN) for row in drawn]
                at_random = self.fit(start + drawn)
                yield [len(decided), *self.measure(model), *self.measure(at_random)]


def plot(results: dict[str, NDArray[np.float64]], path: str) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": ""}
    figure, rows = plt.subplots(
        len(METRICS), len(results), figsize=(8, 5.5), sharex="col", layout="constrained"
    )
    for k, (metric, row) in enumerate(zip(METRICS, rows, strict=True)):
        for axes, (name, found) in zip(row, results.items(), strict=True):
            means, errors = found.mean(axis=0), found.std(axis=0, ddof=1) / SEEDS**0.5
            for column, label in ((1 + k, "The queue"), (3 + k, "At random")):
                axes.errorbar(means[:, 0], means[:, column], errors[:, column], label=label, marker="o")
            axes.set(ylabel=metric, **({"xlabel": "Decisions made"} if k else {"title": name}))
    rows[0][0].legend()
    figure.savefig(path, metadata={"Date": None})


def main(path: str, split: str = TEST) -> None:
    warnings.simplefilter("ignore")  # of the few labels
    results = {}
    print("| Corpus | Decisions | Metric | At the start | At random | The queue | Gain |")
    print("|---|--:|---|---|---|---|---|")
    for name in CORPORA:
        replay = Replay(name, split)
        found = results[name] = np.array([list(replay.run(seed)) for seed in range(SEEDS)])
        for k, metric in enumerate(METRICS, start=1):
            first, last = found[:, 0].mean(axis=0), found[:, -1].mean(axis=0)
            gains = found[:, -1, k] - found[:, -1, k + 2]
            cells = " | ".join(f"{each:.3f}" for each in (first[k], last[k + 2], last[k]))
            gain = f"{gains.mean():+.3f} ± {gains.std(ddof=1) / SEEDS**0.5:.3f}"
            print(f"| {name} | {last[0]:,.0f} | {metric} | {cells} | {gain} |", flush=True)
    plot(results, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
