"""A review budget that follows live traffic."""

import numpy as np

from modsift.bundle.budget import Spending, Traffic
from modsift.bundle.model import Model
from modsift.bundle.rule import ACTIONS
from modsift.queue.arrivals import Judged

WINDOW, ENOUGH, _EVERY = 5000, 200, 20


def _on_validation(model: Model, budget: float) -> Spending | None:
    rule, stored = model.rule, model.manifest.training.get("validation_scores")
    if not rule.band or not stored:
        return None
    tops, harmful = np.array(stored["edges"][1:]), np.array(stored["harmful"])
    scores = rule.with_harm(tops - np.diff(stored["edges"]) / 2)
    traffic = Traffic(tops, rule.severity(scores), rule.flags(scores), harmful + stored["harmless"])
    return Spending.of(budget, "the validation data", traffic, harmful)


class ReviewBudget:
    """One model's threshold of review, which follows the latest WINDOW comments. It only narrows the band."""

    def __init__(self, model: Model, share: float) -> None:
        self._share, self._seen, self._counted = share, 0, 0
        self._harm, self._severity = np.zeros(WINDOW), np.zeros(WINDOW, dtype=np.intp)
        self._fixed, self._whole = np.zeros(WINDOW, dtype=bool), model.rule.acting
        self._spend(_on_validation(model, share))
        self._needed = ENOUGH if self.spending else _EVERY

    def _spend(self, spending: Spending | None) -> None:
        self.spending, self._cut = spending, spending.review_from if spending else 0
        self._rule = self._whole.reviewing_from(self._cut)

    def apply(self, judged: list[Judged]) -> list[Judged]:
        """Count the comments, and return them with the actions that the budget allows."""
        for each in judged:
            at, self._seen = self._seen % WINDOW, self._seen + 1
            self._harm[at], self._severity[at] = each.harm, ACTIONS.index(each.action)
            self._fixed[at] = each.flagged or bool(each.reason)
        known = min(self._seen, WINDOW)
        if self._seen >= self._needed and self._seen - self._counted >= max(_EVERY, known / 10):
            harm = self._harm[:known]
            traffic = Traffic(harm, self._severity[:known], self._fixed[:known], np.ones(known))
            # A calibrated score is the chance that a comment is harmful.
            self._spend(
                Spending.of(self._share, f"the scores of the latest {known:,} comments", traffic, harm)
            )
            self._counted = self._seen
        return self.narrowed(judged)

    def narrowed(self, judged: list[Judged]) -> list[Judged]:
        if not (self._cut and judged):
            return judged
        held = np.array([bool(each.reason) for each in judged])
        severity = self._rule.severity(np.array([each.scores for each in judged]), held)
        return [
            each._replace(action=ACTIONS[k], review_from=self._cut)
            for each, k in zip(judged, severity.tolist(), strict=True)
        ]
