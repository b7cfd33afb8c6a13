"""A model's answers on labelled rows, beside the labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.model import Model
from modsift.bundle.rule import DecisionRule
from modsift.bundle.verdicts import Verdicts
from modsift.core.arrays import Floats, Mask, Scores, Targets
from modsift.data.space import FLAGGED, OK, LabelSpace

if TYPE_CHECKING:
    from modsift.data.table import Table


@dataclass(frozen=True)
class Predictions:
    """Every array but `sampling` and `weights` is rows by labels."""

    rule: DecisionRule
    y_true: Targets
    known: Targets
    """The cells of `y_true` that someone has judged."""
    scores: Scores
    y_pred: Targets
    sampling: Floats | None = None
    """The rows' sampling weights, if they may differ."""
    held: Mask | None = None
    """The rows that go to people whatever their scores, such as for a quote."""

    @classmethod
    def of(
        cls,
        rule: DecisionRule,
        y_true: Targets,
        known: Targets,
        scores: Scores,
        sampling: Floats | None = None,
    ) -> Self:
        return cls(rule, y_true, known, scores, rule.decide(scores), sampling)

    @classmethod
    def served(cls, verdicts: Verdicts, y_true: Targets, known: Targets, sampling: Floats | None) -> Self:
        return replace(cls.of(verdicts.rule, y_true, known, verdicts.scores, sampling), held=verdicts.held)

    @classmethod
    def harmful_or_not(
        cls, harmful: Mask, harm: Floats, flagged: Mask, sampling: Floats | None = None
    ) -> Self:
        """Return any model's answers as those of a binary task. Each array has one value for each row."""
        rule = DecisionRule(LabelSpace(task="binary", labels=[OK, FLAGGED]))
        y_true, y_pred = (np.column_stack([~each, each]) for each in (harmful, flagged))
        return cls(rule, y_true, np.ones_like(y_true), np.column_stack([1 - harm, harm]), y_pred, sampling)

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight, under which the labels have the prevalence of real traffic."""
        return self.rule.weights(self.y_true, self.known, self.sampling)

    @cached_property
    def traffic(self) -> Floats:
        """Each row's weight, under which harm has the share that actions assume."""
        return self.rule.traffic(self.y_true, self.known, self.sampling)

    @cached_property
    def actions(self) -> NDArray[np.intp]:
        """Each row's position in ACTIONS, as it is served."""
        return self.rule.severity(self.scores, self.held)

    def column(self, k: int) -> tuple[Mask, Floats, Floats]:
        """Return the targets, scores and weights of the rows on which this label was judged."""
        rows = self.known[:, k]
        return self.y_true[rows, k], self.scores[rows, k], self.weights[rows]

    def majority(self, y_true: Targets, known: Targets, sampling: Floats | None = None) -> Self:
        """Return the baseline that always gives the commonest answer of these training rows."""
        share = np.average(
            y_true, axis=0, weights=self.rule.weights(y_true, known, sampling)[:, None] * known
        )
        answer = np.arange(len(share)) == share.argmax() if self.rule.space.exclusive else share > 0.5
        rows = (len(self.y_true), 1)
        return replace(self, scores=np.tile(share, rows), y_pred=np.tile(answer, rows))

    def flagging(self, flagged: Mask) -> Self:
        """Return the baseline of a binary task that flags exactly these rows."""
        y_pred = flagged[:, None] == (np.arange(2) != self.rule.harmless)
        return replace(self, scores=y_pred.astype(np.float64), y_pred=y_pred)


def unseen_predictions(model: Model, rows: "Table") -> Predictions:
    """Return a model's answers on its dataset's rows. For any that it trained on, they are out of fold."""
    stored, y_true = model.out_of_fold, rows.targets()
    if not stored:
        return Predictions.served(table_verdicts(model, rows), y_true, rows.known(), rows.weights())
    seen, at = stored.find(rows.frame["key"].tolist())
    shape = len(seen), len(model.labels)
    scores, y_pred, held = np.empty(shape), np.empty(shape, dtype=bool), np.empty_like(seen)
    scores[seen], y_pred[seen], held[seen] = stored.scores[at], stored.decisions[at], stored.held[at]
    if not seen.all():
        new = table_verdicts(model, rows.where(~seen))
        scores[~seen], y_pred[~seen], held[~seen] = new.scores, model.decide(new.scores), new.held
    return Predictions(model.rule, y_true, rows.known(), scores, y_pred, rows.weights(), held)


def table_scores(model: Model, rows: "Table") -> Scores:
    return table_verdicts(model, rows).scores


def table_verdicts(model: Model, rows: "Table") -> Verdicts:
    """Judge a table's rows, with as much of their context as the model was trained on."""
    parents = rows.contexts() if model.inputs.context and rows.columns and rows.columns.context else None
    features = {name: cells for name, cells in rows.features().items() if name in model.inputs.features}
    return model.judge(rows.texts(), parents, features)
