"""transfer: a model from outside the dataset, such as an imported one or a policy, fitted to its labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from modsift.core.arrays import Floats, Scores
from modsift.data.space import LabelSpace
from modsift.models.frozen.regression import as_logits, fit_regression
from modsift.models.protocol import Arrays, Composite, Fitted, TrainingData, load_arrays, save_arrays
from modsift.models.scores import from_logits, log_odds
from modsift.models.settings import RunSettings

MAX_ROWS = 1000
"""The training rows that are read. A weight for each pair of labels needs no more."""


class Settings(RunSettings):
    reads_text: ClassVar[bool] = True
    slow: ClassVar[bool] = True
    parts_from: ClassVar[int] = 75

    source: str
    """A bundle's folder: an imported model, a policy, or a model of another dataset."""

    def watch(self) -> str:
        return self.source

    def outside_model(self) -> str:
        return self.source


@dataclass(frozen=True)
class Classifier(Composite):
    """A logistic regression from the source's log-odds to the dataset's labels."""

    arrays: Arrays

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        sums = log_odds(self.models[0].whole_scores(texts)) @ self.arrays["weights"] + self.arrays["bias"]
        return from_logits(as_logits(sums, self.space), self.space)

    def unread_share(self, texts: Sequence[str]) -> Floats | None:
        return self.models[0].classifier.unread_share(texts)

    def save(self, folder: Path) -> None:
        save_arrays(folder, self.arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, (), load_arrays(folder))


def fit(settings: Settings, data: TrainingData) -> Fitted:
    assert data.prior
    order = np.random.default_rng(settings.seed).permutation(len(data.train.docs))
    rows = data.train.take(order[:MAX_ROWS])
    odds = log_odds(data.prior.whole_scores(list(rows.texts)))
    mean, spread = odds.mean(axis=0), odds.std(axis=0).clip(1e-3)
    standard = ((odds - mean) / spread).astype(np.float32)
    no_terms = csr_array((len(odds), 0), dtype=np.float32)
    found = fit_regression(standard, no_terms, rows.targets, rows.known.astype(np.float64), data.space)
    weights = found.dense / spread[:, None]
    arrays = {"weights": weights, "bias": found.bias - mean @ weights}
    classifier = Classifier(data.space, [data.prior], arrays)
    scores = classifier.predict_proba(list(data.validation.texts))
    return Fitted(classifier, scores, data.validation, len(rows.docs) + len(data.validation.docs))
