"""Choosing a model's thresholds and band for the user's aim, on rows that it was not fitted on."""

from dataclasses import replace

import numpy as np

from modsift.bundle.band import Band
from modsift.bundle.rule import DecisionRule
from modsift.bundle.threshold_curve import ThresholdCurve
from modsift.core.arrays import Floats, Scores, Targets
from modsift.models.scores import macro_f1


def _class_thresholds(rule: DecisionRule, scores: Scores, y_true: Targets, weights: Floats) -> DecisionRule:
    """Give each class its share, to the power with the best macro-F1. At 0, the likeliest class wins."""
    shares = (weights @ y_true + 0.5) / (weights.sum() + 0.5)
    choices = [
        replace(rule, thresholds=dict(zip(rule.labels, (shares**power).tolist(), strict=True)))
        for power in np.linspace(0, 1, 11)
    ]
    return max(choices, key=lambda each: macro_f1(y_true, each.decide(scores), weights))


def _threshold(name: str, curve: ThresholdCurve | None, rule: DecisionRule) -> tuple[float, str | None]:
    """Return one harm column's threshold, and a warning if it falls short of the aim."""
    aim = rule.settings
    if not curve:
        return (
            0.5,
            f"The threshold for {name} is a guess: it needs held-out rows with that label, and without.",
        )
    if aim.recall:
        return curve.with_recall(aim.recall), None
    if not aim.precision:
        return curve.best_f1(macro=rule.space.exclusive), None
    threshold, shown = curve.with_precision(aim.precision)
    short = f"No threshold for {name} shows a precision of {aim.precision:g}. The best is {shown:.3f}."
    return threshold, short if shown < aim.precision else None


def choose_thresholds(
    rule: DecisionRule, scores: Scores, y_true: Targets, known: Targets
) -> tuple[DecisionRule, list[str]]:
    """Return `rule` with thresholds and a band that meet its settings, and any warnings."""
    aim, weights = rule.settings, rule.weights(y_true, known)
    if not rule.knows_harm:
        return _class_thresholds(rule, scores, y_true, weights), []
    names, values = [rule.labels[k] for k in rule.harmful], rule.harm(scores)
    present, judged = rule.harm(y_true), rule.harm(known)
    curves = [ThresholdCurve.of(*each, weights) for each in zip(values.T, present.T, judged.T, strict=True)]
    merged = len(curves) < len(names)
    titles = ["harmful texts"] if merged else [f"'{name}'" for name in names]
    cuts, warnings = zip(*(_threshold(*each, rule) for each in zip(titles, curves, strict=True)), strict=True)
    if not merged:
        rule = replace(rule, thresholds=dict(zip(names, cuts, strict=True)))
    elif aim.precision or aim.recall:
        rule = replace(rule, thresholds={str(aim.harmless): 1 - cuts[0]})
    else:
        rule = _class_thresholds(rule, scores, y_true, weights)
    overall = ThresholdCurve.of(
        (values * judged).max(axis=1), rule.is_harmful(y_true), judged.sum(axis=1) > 0, weights
    )
    return replace(rule, band=Band.choose(curves, overall, list(cuts), aim.band)), list(
        filter(None, warnings)
    )
