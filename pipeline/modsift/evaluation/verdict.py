"""Which of a dataset's models wins, and whether its lead is more than chance."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from modsift.core.arrays import Mask
from modsift.evaluation.metrics import paired_gains
from modsift.evaluation.predictions import Predictions
from modsift.evaluation.run import Results, best_model
from modsift.evaluation.settings import EvaluateSettings

_MIN_ROWS = 30
"""A bootstrap of fewer rows is far too sure of itself."""


def _packed(marks: Mask) -> list[str]:
    return ["".join(map(str, column)) for column in marks.T.astype(int).tolist()]


def _unpacked(columns: list[str]) -> Mask:
    return np.column_stack([np.array(list(column)) == "1" for column in columns])


class Answers(BaseModel):
    """A model's answers on the test rows. Each label has a string, with a 0 or a 1 for each row."""

    y_true: list[str]
    y_pred: list[str]
    majority: list[str]
    weights: list[float]

    @classmethod
    def of(cls, rows: Predictions, majority: Predictions) -> Self:
        return cls(
            y_true=_packed(rows.y_true),
            y_pred=_packed(rows.y_pred & rows.known),
            majority=_packed(majority.y_pred & rows.known),
            weights=rows.weights.tolist(),
        )


class Lead(NamedTuple):
    """The best model's test macro-F1 less its strongest rival's, with a 95% interval."""

    rival: str | None
    """None for the majority baseline, which is the rival of an only model."""
    gain: float
    low: float
    high: float


class Verdict(NamedTuple):
    headline: str
    grounds: str


def lead_of(results: Results, answers: Mapping[str, Answers], settings: EvaluateSettings) -> Lead | None:
    """Return None while the two models have not been evaluated on the same rows.

    The winner was chosen on validation data, where its lead is flattered by that choice. So the lead is
    measured on the test rows, against whichever other model is best there.
    """
    best = best_model(results)
    others = [model for model in results if model != best]
    rival = max(others, key=lambda model: results[model].test.macro_f1, default=None)
    ours, theirs = answers.get(best), answers.get(rival or best)
    if not (ours and theirs) or (ours.y_true, ours.weights) != (theirs.y_true, theirs.weights):
        return None
    y_true, y_pred, other = map(
        _unpacked, (ours.y_true, ours.y_pred, theirs.y_pred if rival else theirs.majority)
    )
    gains = paired_gains(
        y_true, y_pred, other, np.array(ours.weights), settings.bootstrap_samples, settings.seed
    )
    against = results[rival].test if rival else results[best].majority
    return Lead(rival, results[best].test.macro_f1 - against.macro_f1, *np.quantile(gains, [0.025, 0.975]))


def _choice(results: Results, best: str) -> str:
    run = results[best]
    if len(results) == 1:
        return ""
    if run.set_by_hand:
        return "Its thresholds were set by hand, which makes it the dataset's best whatever its metrics. "
    if any(each.held_out.macro_f1 > run.held_out.macro_f1 for each in results.values()):
        return (
            f"It was cross-validated on {run.held_out.rows:,} labels, and no other model has the validation "
            "comments to show that it is better. "
            if run.cross_validated
            else "It is the surest to beat the cross-validated model on validation data. "
        )
    rows = "cross-validated" if run.cross_validated else "validation"
    return f"It has the best macro-F1 on its {run.held_out.rows:,} {rows} comments. "


def verdict(results: Results, answers: Mapping[str, Answers], settings: EvaluateSettings) -> Verdict:
    best, lead = best_model(results), lead_of(results, answers, settings)
    run, choice = results[best], _choice(results, best)
    wins = f"{best} " + (
        "is the only model" if len(results) == 1 else "is your choice" if run.set_by_hand else "wins"
    )
    if not lead:
        return Verdict(f"{wins}.", f"{choice}To measure its lead, run: modsift run")
    rival = lead.rival or "the majority baseline"
    role = "which always gives the commonest answer" if not lead.rival else "the best of the others there"
    side = "ahead of" if lead.gain > 0 else "behind"
    gap = f"{abs(lead.gain):.3f} {side}" if round(lead.gain, 3) else "level with"
    grounds = f"{choice}On the {run.test.rows:,} test comments, its macro-F1 is {gap} {rival}, {role}."
    if run.test.rows < _MIN_ROWS:
        return Verdict(f"{wins}, but there are too few test comments to tell if it really leads.", grounds)
    if lead.low > 0:
        headline = f"{wins}, and its lead over {rival} is real."
    elif lead.high < 0:
        headline = f"{wins}, but {rival} is really better on the test comments."
    else:
        headline = f"{wins}, but it has no sure lead: the gap to {rival} may be chance."
    return Verdict(
        headline,
        f"{grounds} By a paired bootstrap, which scores both on the same random draws of those comments, the "
        f"95% interval of its lead is {lead.low:+.3f} to {lead.high:+.3f}.",
    )
