"""Which of a dataset's models wins, and whether its lead is more than chance."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from modsift.core.arrays import Mask
from modsift.evaluation.metrics import EvaluateSettings, format_metric, paired_gains
from modsift.evaluation.predictions import Predictions
from modsift.evaluation.run import Results, best_model, ranking

_MIN_ROWS, _MIN_OF_A_CLASS = 30, 5
"""A bootstrap of fewer rows, in all or of any class, is far too sure of itself."""


def _packed(marks: Mask) -> list[str]:
    return ["".join(map(str, column)) for column in marks.T.astype(int).tolist()]


def _unpacked(columns: list[str]) -> Mask:
    return np.column_stack([np.array(list(column)) == "1" for column in columns])


class Answers(BaseModel):
    """A model's answers on the test rows, at the thresholds that the aims chose.

    Each label has a string, with a 0 or a 1 for each row.
    """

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
    """The winner's test macro-F1 less its strongest rival's, with a 95% interval."""

    rival: str | None
    """None for the majority baseline, which is the rival of an only model."""
    gain: float
    low: float
    high: float


class Verdict(NamedTuple):
    headline: str
    grounds: str


def _leader(results: Results) -> str:
    return ranking(results).winner or best_model(results)


def lead_of(results: Results, answers: Mapping[str, Answers], settings: EvaluateSettings) -> Lead | None:
    """Return None unless the two models have a macro-F1 on the same rows.

    The winner was chosen on validation data, where its lead is flattered by that choice. So the lead is
    measured on the test rows, against whichever other model is best there.
    """
    leader = _leader(results)
    others = {model: run.compared.test.macro_f1 for model, run in results.items() if model != leader}
    rival = max(others, key=lambda model: others[model] or 0, default=None)
    figure = results[leader].compared.test.macro_f1
    against = others[rival] if rival else results[leader].majority.macro_f1
    if figure is None or against is None:
        return None
    ours, theirs = answers.get(leader), answers.get(rival or leader)
    if not (ours and theirs) or (ours.y_true, ours.weights) != (theirs.y_true, theirs.weights):
        return None
    y_true, y_pred, other = map(
        _unpacked, (ours.y_true, ours.y_pred, theirs.y_pred if rival else theirs.majority)
    )
    gains = paired_gains(
        y_true, y_pred, other, np.array(ours.weights), settings.bootstrap_samples, settings.seed
    )
    return Lead(rival, figure - against, *np.quantile(gains, [0.025, 0.975]))


def choice(results: Results) -> str:
    """Say why `best_model` is that one, with the figure that the table shows."""
    best, ranked = best_model(results), ranking(results)
    if results[best].set_by_hand:
        return "whose thresholds were set by hand"
    if len(results) == 1:
        return "the only model"
    if not ranked.winner:
        return "the first of the models, since no figure can rank them"
    return f"with the highest {ranked.measure}, {ranked.merits[best]}"


def _ranked(results: Results) -> list[str]:
    """Return the sentences on how the winner was chosen."""
    ranked = ranking(results)
    if len(results) == 1:
        return []
    winner = ranked.winner
    if not winner:
        return [*ranked.notes, "Label more comments of each class."]
    value = ranked.merits[winner].value
    level = [model for model, merit in ranked.merits.items() if merit.value == value and model != winner]
    tie = f" It ties with {', '.join(level)}, and is listed first." if level else ""
    return [f"It has the highest {ranked.measure}, {format_metric(value)}.{tie}", *ranked.notes]


def _by_hand(results: Results) -> list[str]:
    """Return the sentences on a model that is served at other thresholds than it is compared at."""
    best = best_model(results)
    run = results[best]
    if not run.set_by_hand:
        return []
    sentences = [f"The thresholds of {best} were set by hand, which makes it the dataset's best."]
    if run.aimed:
        sentences.append("It is compared at those that the aims chose, as every model is.")
    if run.aimed and run.test.macro_f1 is not None:
        sentences.append(
            f"Yours take its test macro-F1 from {format_metric(run.aimed.test.macro_f1)} to "
            f"{format_metric(run.test.macro_f1)}."
        )
    return sentences


def _tested(results: Results, lead: Lead | None) -> tuple[str, str]:
    """Return what the test rows say of the lead: the end of the headline, and its grounds."""
    test = results[_leader(results)].test
    gap = test.gap("test row")
    if gap:
        return ", but the test comments cannot show how good it is", gap
    if not lead:
        return "", "To measure its lead, run: modsift run"
    rival = lead.rival or "the majority baseline"
    role = "which always gives the commonest answer" if not lead.rival else "the best of the others there"
    side = "ahead of" if lead.gain > 0 else "behind"
    distance = f"{abs(lead.gain):.3f} {side}" if round(lead.gain, 3) else "level with"
    grounds = f"On the {test.rows:,} test comments, its macro-F1 is {distance} {rival}, {role}."
    rarest, of_rarest = min(test.per_class.items(), key=lambda each: each[1].support)
    if of_rarest.support < _MIN_OF_A_CLASS:
        grounds += f" The label {rarest!r} is on only {of_rarest.support} of them."
    if test.rows < _MIN_ROWS or of_rarest.support < _MIN_OF_A_CLASS:
        return ", but there are too few test comments to tell if it really leads", grounds
    grounds += (
        " By a paired bootstrap, which scores both on the same random draws of those comments, the "
        f"95% interval of its lead is {lead.low:+.3f} to {lead.high:+.3f}."
    )
    if lead.low > 0:
        return f", and its lead over {rival} is real", grounds
    if lead.high < 0:
        return f", but {rival} is really better on the test comments", grounds
    return f", but it has no sure lead: the gap to {rival} may be chance", grounds


def verdict(results: Results, answers: Mapping[str, Answers], settings: EvaluateSettings) -> Verdict:
    leader = _leader(results)
    ending, tested = _tested(results, lead_of(results, answers, settings))
    if len(results) == 1:
        headline = f"{leader} is the only model{ending}."
    elif ranking(results).winner:
        headline = f"{leader} wins{ending}."
    else:
        headline = f"No model wins, since no figure can rank them. {leader} stands in as the best."
    return Verdict(headline, " ".join([*_ranked(results), tested, *_by_hand(results)]))
