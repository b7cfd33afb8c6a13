"""Choosing a model's thresholds and band for the user's aim, on rows that it was not fitted on."""

from typing import NamedTuple

import numpy as np

from modsift.config.decisions import DecisionSettings
from modsift.config.labels import LabelSpace
from modsift.evaluation.metrics import decision_figures
from modsift.evaluation.traffic import harm, is_harmful
from modsift.models.base.band import Band
from modsift.models.base.cuts import Cuts, Floats, cuts_of
from modsift.models.base.decisions import decide
from modsift.models.base.protocol import Scores, Targets


class Choice(NamedTuple):
    thresholds: dict[str, float]
    band: Band | None
    warnings: list[str]


def _class_thresholds(scores: Scores, truth: Targets, weights: Floats, space: LabelSpace) -> dict[str, float]:
    """Return each class's share to the power that gives the best macro-F1. At 0, the likeliest class wins."""
    shares = (weights @ truth + 0.5) / (weights.sum() + 0.5)
    choices = [
        dict(zip(space.labels, (shares**power).tolist(), strict=True)) for power in np.linspace(0, 1, 11)
    ]
    return max(
        choices,
        key=lambda each: decision_figures(truth, decide(scores, each, space), weights[None])["macro_f1"][0],
    )


def _cut(name: str, cuts: Cuts | None, macro: bool, settings: DecisionSettings) -> tuple[float, str | None]:
    if not cuts:
        return (
            0.5,
            f"The threshold for {name} is a guess: it needs held-out rows with that label, and without.",
        )
    if settings.recall:
        return cuts.with_recall(settings.recall), None
    if not settings.precision:
        return cuts.best_f1(macro), None
    threshold, shown = cuts.with_precision(settings.precision)
    short = f"No threshold for {name} shows a precision of {settings.precision:g}. The best is {shown:.3f}."
    return threshold, short if shown < settings.precision else None


def choose(
    scores: Scores,
    truth: Targets,
    known: Targets,
    weights: Floats,
    space: LabelSpace,
    settings: DecisionSettings,
) -> Choice:
    harmless = settings.harmless_column(space)
    if space.task == "multiclass" and harmless is None:
        return Choice(_class_thresholds(scores, truth, weights, space), None, [])
    names = [label for k, label in enumerate(space.labels) if k != harmless]
    values, marks, judged = (harm(each, harmless) for each in (scores, truth, known))
    columns = [cuts_of(values[:, k], marks[:, k], judged[:, k], weights) for k in range(values.shape[1])]
    titles = ["harmful texts"] if space.task == "multiclass" else [f"'{name}'" for name in names]
    cuts, warnings = zip(
        *(
            _cut(title, each, harmless is not None, settings)
            for title, each in zip(titles, columns, strict=True)
        ),
        strict=True,
    )
    if space.task != "multiclass":
        thresholds = dict(zip(names, cuts, strict=True))
    elif settings.precision or settings.recall:
        thresholds = {str(settings.harmless): 1 - cuts[0]}
    else:
        thresholds = _class_thresholds(scores, truth, weights, space)
    overall = cuts_of(
        (values * judged).max(axis=1), is_harmful(truth, harmless), judged.sum(axis=1) > 0, weights
    )
    return Choice(
        thresholds, Band.choose(columns, overall, list(cuts), settings.band), list(filter(None, warnings))
    )
