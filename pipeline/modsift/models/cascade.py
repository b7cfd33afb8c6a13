"""cascade: a quick model that hands the texts of which it is unsure to a better one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from pydantic import field_validator

from modsift.core.arrays import Floats, Indices, Scores, Targets
from modsift.core.errors import ModsiftError
from modsift.core.settings import Share
from modsift.data.space import LabelSpace
from modsift.models.ensemble import combine, evidence, fit_stack
from modsift.models.protocol import (
    Composite,
    Fitted,
    Member,
    TrainingData,
    labels_read,
    load_arrays,
    save_arrays,
    word_list_of,
)
from modsift.models.settings import Needs, RunSettings

_DRAWS, _RISK = 50, 0.1
"""The validation rows are resampled, and the band may be too narrow for this share of the draws."""


class Settings(RunSettings):
    needs: ClassVar[Needs] = "members"
    reads_text: ClassVar[bool] = True
    parts_from: ClassVar[int] = 98

    members: list[str] = ["fast", "transformer"]
    """Two models of the same dataset: the one that scores every text, and the one that it hands over to."""
    max_loss: Share = 0.005
    """The macro-F1 that may be given up against the second member alone, as validation data predicts it."""

    @field_validator("members")
    @classmethod
    def _two(cls, members: list[str]) -> list[str]:
        if len(members) != 2 or members[0] == members[1]:
            raise ValueError("name two different models, the quicker first")
        return members

    def learns_from(self) -> list[str]:
        return self.members


def doubt(scores: Scores) -> Floats:
    """Return how far each text's least certain label is from 0 or 1."""
    return np.minimum(scores, 1 - scores).max(axis=1)


def least_doubt(
    doubts: Floats, y_first: Targets, y_second: Targets, chances: Scores, weights: Floats, max_loss: float
) -> float:
    """Return the doubt from which texts must be handed over, to lose at most `max_loss` of macro-F1.

    The F1 is the one that `chances`, each label's probability, lead one to expect. Measured on a few dozen
    harmful rows, it would choose whichever band was lucky. `weights` are for rows by labels.
    """
    order = np.argsort(-doubts)

    def totals(values: Floats) -> Floats:
        """Sum the values of the predicted cells, when 1, 2, … and at last all rows are handed over."""
        first, second = values * y_first, values * y_second
        return first.sum(axis=0) + (second - first)[order].cumsum(axis=0)

    expected = weights * chances
    macro_f1 = (2 * totals(expected) / (totals(weights) + expected.sum(axis=0)).clip(1e-12)).mean(axis=1)
    # Every wider band must be good enough too.
    worst = np.minimum.accumulate(macro_f1[::-1])[::-1]
    return float(doubts[order[np.argmax(worst >= macro_f1[-1] - max_loss)]])


def _first_pass(first: Member, texts: Sequence[str]) -> tuple[Scores, Floats]:
    """Return its scores and its doubts. A text in a script that it cannot read only looks harmless to it."""
    scores = first.whole_scores(texts)
    return scores, np.where(first.unread(texts), 1, doubt(scores))


@dataclass(frozen=True)
class Classifier(Composite):
    least_doubt: float

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        first, second = self.models
        scores, doubts = _first_pass(first, texts)
        rows = np.flatnonzero(doubts >= self.least_doubt).tolist()
        if rows:
            scores[rows] = second.whole_scores([texts[row] for row in rows])
        return scores

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"least_doubt": np.array(self.least_doubt)})

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, (), float(load_arrays(folder)["least_doubt"]))


def fit(settings: Settings, data: TrainingData) -> Fitted:
    missing = [name for name in settings.members if name not in data.others]
    if missing:
        raise ModsiftError(f"The cascade needs its member '{missing[0]}': a model of the same dataset.")
    members = [data.others[name] for name in settings.members]
    first, second = members
    rows, space, texts = data.validation, data.space, list(data.validation.texts)
    quick, doubts = _first_pass(first, texts)
    slow = second.whole_scores(texts)
    logits = evidence([quick, slow], space)
    y_first, y_second = second.decide(quick), second.decide(slow)

    def least_on(at: Indices) -> float:
        some = rows.take(at)
        chances = combine(logits[at], fit_stack(logits[at], some, space), space)
        weights = some.sampling[:, None] * some.known
        return least_doubt(doubts[at], y_first[at], y_second[at], chances, weights, settings.max_loss)

    draws = np.random.default_rng(settings.seed).integers(len(texts), size=(_DRAWS, len(texts)))
    least = float(np.quantile([least_on(draw) for draw in draws], _RISK))
    handed = doubts >= least
    details = {"handed_over": round(float(np.average(handed, weights=rows.sampling)), 4)}
    return Fitted(
        Classifier(space, members, least),
        np.where(handed[:, None], slow, quick),
        rows,
        labels_read(data),
        details | word_list_of(members),
    )
