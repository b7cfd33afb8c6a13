"""ensemble: a weighted sum of the members' log-probabilities, with a shift for each label."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from modsift.core.arrays import Floats, Scores
from modsift.core.errors import ModsiftError
from modsift.core.settings import Share
from modsift.data.space import LabelSpace
from modsift.models.calibration import logarithm, logits_of
from modsift.models.protocol import Composite, Fitted, Labelled, TrainingData, labels_read, word_list_of
from modsift.models.scores import from_logits
from modsift.models.settings import Needs, RunSettings
from modsift.models.storage import load_arrays, save_arrays

_PULL = 10
"""The pull towards equal weights, from which a few dozen validation rows should barely move them."""
FOLDS = 5


class Settings(RunSettings):
    needs: ClassVar[Needs] = "members"
    reads_text: ClassVar[bool] = True

    members: list[str] = []
    """Models of the same dataset. With none named, all but its ensembles and students."""
    min_weight: Share = 0.05
    """A member with a smaller share of the weight is left out, since it would only slow scoring."""

    def learns_from(self) -> list[str]:
        return self.members


def evidence(scores: list[Scores], space: LabelSpace) -> Floats:
    """Return the members' logits, as rows by labels by members."""
    return logits_of(np.stack(scores, axis=2), space)


def combine(logits: Floats, values: Floats, space: LabelSpace) -> Scores:
    """Return the stacked scores. `values` are the weights, then the shifts."""
    return from_logits(logits @ values[: logits.shape[2]] + values[logits.shape[2] :], space)


def fit_stack(logits: Floats, rows: Labelled, space: LabelSpace) -> Floats:
    """Return weights and shifts. No weight is negative, so a member's higher score never lowers the sum."""
    from scipy.optimize import minimize  # scoring does not load SciPy

    _, labels, members = logits.shape
    start = np.append(np.full(members, 1 / members), np.zeros(labels))

    def loss(values: Floats) -> tuple[float, Floats]:
        scores, away = combine(logits, values, space), values - start
        fit = logarithm(scores)[rows.targets].sum()
        if not space.exclusive:
            fit += logarithm(1 - scores)[rows.known & ~rows.targets].sum()
        residual = (scores - rows.targets) * rows.known
        gradient = np.append(np.einsum("rl,rlm->m", residual, logits), residual.sum(axis=0))
        return _PULL * away @ away / 2 - fit, gradient + _PULL * away

    bounds = [(0, None)] * members + [(None, None)] * labels
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x


def cross_fitted(logits: Floats, rows: Labelled, space: LabelSpace, seed: int) -> Scores:
    """Return each row's scores from a stack that was fitted without it."""
    fold = np.random.default_rng(seed).permutation(len(logits)) % FOLDS
    scores = np.empty(logits.shape[:2])
    for held in (fold == each for each in np.unique(fold)):
        values = fit_stack(logits[~held], rows.take(np.flatnonzero(~held)), space)
        scores[held] = combine(logits[held], values, space)
    return scores


@dataclass(frozen=True)
class Classifier(Composite):
    values: Floats

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        if not data.others:
            raise ModsiftError("An ensemble needs members: other models of the same dataset.")
        rows, space = data.validation, data.space
        logits = evidence([each.whole_scores(list(rows.texts)) for each in data.others.values()], space)
        weights = fit_stack(logits, rows, space)[: len(data.others)]
        kept = weights >= min(settings.min_weight * weights.sum(), weights.max())
        members = {name: each for (name, each), keep in zip(data.others.items(), kept, strict=True) if keep}
        values = fit_stack(logits := logits[..., kept], rows, space)
        details = {"weights": dict(zip(members, values.round(4).tolist(), strict=False))}
        return Fitted(
            cls(space, list(members.values()), values),
            cross_fitted(logits, rows, space, settings.seed),
            rows,
            labels_read(data),
            details | word_list_of(members.values()),
            combine(logits, values, space),
        )

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        logits = evidence([each.whole_scores(texts) for each in self.models], self.space)
        return combine(logits, self.values, self.space)

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"values": self.values})

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, (), load_arrays(folder)["values"])
