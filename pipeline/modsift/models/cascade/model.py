from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Floats, Scores
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.models.cascade.band import doubt, least_doubt
from modsift.models.cascade.settings import Settings
from modsift.models.ensemble.stacking import combine, evidence, fit_stack
from modsift.models.protocol import Composite, Fitted, Member, TrainingData, labels_read, word_list_of
from modsift.models.storage import load_arrays, save_arrays

_DRAWS, _RISK = 50, 0.1
"""The validation rows are resampled, and the band may be too narrow for this share of the draws."""


def _first_pass(first: Member, texts: Sequence[str]) -> tuple[Scores, Floats]:
    """Return its scores and its doubts. A text in a script that it cannot read only looks harmless to it."""
    scores = first.whole_scores(texts)
    return scores, np.where(first.unread(texts), 1, doubt(scores))


@dataclass(frozen=True)
class Classifier(Composite):
    least_doubt: float

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        if missing := [name for name in settings.members if name not in data.others]:
            raise ModsiftError(f"The cascade needs its member '{missing[0]}': a model of the same dataset.")
        first, second = members = [data.others[name] for name in settings.members]
        rows, space, texts = data.validation, data.space, list(data.validation.texts)
        (quick, doubts), slow = _first_pass(first, texts), second.whole_scores(texts)
        logits, y_first, y_second = evidence([quick, slow], space), second.decide(quick), second.decide(slow)

        def least_on(at: NDArray[np.intp]) -> float:
            some = rows.take(at)
            chances = combine(logits[at], fit_stack(logits[at], some, space), space)
            weights = some.sampling[:, None] * some.known
            return least_doubt(doubts[at], y_first[at], y_second[at], chances, weights, settings.max_loss)

        draws = np.random.default_rng(settings.seed).integers(len(texts), size=(_DRAWS, len(texts)))
        least = float(np.quantile(list(map(least_on, draws)), _RISK))
        handed = doubts >= least
        details = {"handed_over": round(float(np.average(handed, weights=rows.sampling)), 4)}
        return Fitted(
            cls(space, members, least),
            np.where(handed[:, None], slow, quick),
            rows,
            labels_read(data),
            details | word_list_of(members),
        )

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        first, second = self.models
        scores, doubts = _first_pass(first, texts)
        if rows := np.flatnonzero(doubts >= self.least_doubt).tolist():
            scores[rows] = second.whole_scores([texts[row] for row in rows])
        return scores

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"least_doubt": np.array(self.least_doubt)})

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, (), float(load_arrays(folder)["least_doubt"]))
