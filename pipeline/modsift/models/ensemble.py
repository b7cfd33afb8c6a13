"""ensemble: a weighted sum of the members' log-probabilities, with a shift for each label."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from modsift.core.arrays import Floats, Scores
from modsift.core.errors import ModsiftError
from modsift.core.settings import Share
from modsift.data.space import LabelSpace
from modsift.models.calibration import logarithm, logits_of
from modsift.models.folds import assign_folds, held_out
from modsift.models.protocol import (
    Composite,
    Fitted,
    Labelled,
    TrainingData,
    labels_read,
    load_arrays,
    save_arrays,
    word_list_of,
)
from modsift.models.scores import from_logits
from modsift.models.settings import Needs, RunSettings

_PULL = 10
"""The pull towards equal weights, from which a few dozen validation rows should barely move them."""
_FOLDS = 5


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
    members = logits.shape[2]
    return from_logits(logits @ values[:members] + values[members:], space)


def fit_stack(logits: Floats, rows: Labelled, space: LabelSpace) -> Floats:
    """Return weights and shifts. No weight is negative, so a member's higher score never lowers the sum."""
    from scipy.optimize import minimize  # scoring does not load SciPy

    _, labels, members = logits.shape
    start = np.append(np.full(members, 1 / members), np.zeros(labels))

    def loss(values: Floats) -> tuple[float, Floats]:
        scores, away = combine(logits, values, space), values - start
        likelihood = logarithm(scores)[rows.targets].sum()
        if not space.exclusive:
            likelihood += logarithm(1 - scores)[rows.known & ~rows.targets].sum()
        residual = (scores - rows.targets) * rows.known
        gradient = np.append(np.einsum("rl,rlm->m", residual, logits), residual.sum(axis=0))
        return _PULL * away @ away / 2 - likelihood, gradient + _PULL * away

    bounds = [(0, None)] * members + [(None, None)] * labels
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x


def cross_fitted(logits: Floats, rows: Labelled, space: LabelSpace) -> Scores:
    """Return each row's scores from a stack that was fitted without it. One with no rows weighs all alike."""
    scores = np.empty(logits.shape[:2])
    for held in held_out(assign_folds(rows.targets, _FOLDS, rows.groups, rows.keys)):
        values = fit_stack(logits[~held], rows.take(np.flatnonzero(~held)), space)
        scores[held] = combine(logits[held], values, space)
    return scores


@dataclass(frozen=True)
class Classifier(Composite):
    values: Floats

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        # The members are of one dataset, so those that read tokens all have its tokeniser.
        tokenisers = [each.tokeniser for each in self.models if each.tokeniser]
        docs = tokenisers[0].docs(texts) if tokenisers else []
        scores = [
            each.token_scores(docs) if each.tokeniser else each.whole_scores(texts) for each in self.models
        ]
        return combine(evidence(scores, self.space), self.values, self.space)

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"values": self.values})

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, (), load_arrays(folder)["values"])


def fit(settings: Settings, data: TrainingData) -> Fitted:
    if not data.others:
        raise ModsiftError("An ensemble needs members: other models of the same dataset.")
    rows, space = data.validation, data.space
    logits = evidence([each.whole_scores(list(rows.texts)) for each in data.others.values()], space)
    weights = fit_stack(logits, rows, space)[: len(data.others)]
    kept = weights >= min(settings.min_weight * weights.sum(), weights.max())
    members, logits = dict(compress(data.others.items(), kept)), logits[..., kept]
    values = fit_stack(logits, rows, space)
    details = {"weights": dict(zip(members, values.round(4).tolist(), strict=False))}
    return Fitted(
        Classifier(space, list(members.values()), values),
        cross_fitted(logits, rows, space),
        rows,
        labels_read(data),
        details | word_list_of(members.values()),
        own_scores=combine(logits, values, space),
    )
