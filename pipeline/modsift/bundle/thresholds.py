"""Choosing a model's thresholds and band for the user's aim, on rows that it was not fitted on."""

from dataclasses import replace

import numpy as np

from modsift.bundle.band import Band
from modsift.bundle.manual import ColumnThresholds, ManualThresholds
from modsift.bundle.rule import DecisionRule
from modsift.bundle.threshold_curve import Reached, ThresholdCurve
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


def _shortfall(name: str, aim: float, best: Reached) -> str:
    weighted = abs(best.precision - best.right / best.flagged) > 1e-9
    return (
        f"No threshold for {name} shows a precision of {aim:g}. The most precise one is right on "
        f"{best.right:,} of the {best.flagged:,} held-out rows that it flags"
        + f" ({best.precision:.3f} when they are weighted to real traffic)" * weighted
        + ", which are too few to promise that" * (best.precision >= aim)
        + "."
    )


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
    best = curve.with_precision(aim.precision)
    return best.threshold, _shortfall(name, aim.precision, best) if best.shown < aim.precision else None


def _overridden(rule: DecisionRule, band: Band, given: list[ColumnThresholds]) -> tuple[DecisionRule, Band]:
    """Put in the thresholds that were set by hand. The others move only as far as keeps them in order."""
    own, budgeted = rule.flag_thresholds(), rule.settings.band.review_budget is not None
    flags, reviews, removals = [], [], []
    for k, (flag, review, remove) in enumerate(given):
        if remove is None:
            remove = max(float(band.removal[k]), flag or 0, review or 0)
        if review is None:
            review = min(band.review[k], remove, 1 if flag is None or budgeted else flag)
        if flag is not None:
            flags.append(flag)
        elif own:
            flags.append(min(own[k], remove))
        reviews.append(review)
        removals.append(None if remove == np.inf else remove)
    return rule.flagging_from(flags) if flags else rule, Band(review=reviews, remove=removals)


def choose_thresholds(
    rule: DecisionRule,
    scores: Scores,
    y_true: Targets,
    known: Targets,
    sampling: Floats | None = None,
    manual: ManualThresholds | None = None,
) -> tuple[DecisionRule, list[str]]:
    """Return `rule` with thresholds and a band that meet its settings, and any warnings."""
    aim, weights = rule.settings, rule.weights(y_true, known, sampling)
    given = manual.columns(rule) if manual else [ColumnThresholds()] * len(rule.harm_names)
    if not rule.knows_harm:
        return _class_thresholds(rule, scores, y_true, weights), []
    values, present, judged = rule.harm(scores), rule.harm(y_true), rule.harm(known)
    curves = [ThresholdCurve.of(*each, weights) for each in zip(values.T, present.T, judged.T, strict=True)]
    merged = len(curves) < len(rule.harmful)
    titles = ["harmful texts"] if merged else [f"'{name}'" for name in rule.harm_names]
    cuts, warnings = zip(*(_threshold(*each, rule) for each in zip(titles, curves, strict=True)), strict=True)
    if merged and not (aim.precision or aim.recall):
        rule = _class_thresholds(rule, scores, y_true, weights)
    else:
        rule = rule.flagging_from(cuts)
    overall = ThresholdCurve.of(
        (values * judged).max(axis=1), rule.is_harmful(y_true), judged.sum(axis=1) > 0, weights
    )
    band = Band.choose(curves, overall, cuts, aim.band)
    if manual:
        rule, band = _overridden(rule, band, given)
    if aim.band.review_budget is not None and all(each.review is None for each in given):
        band = band.within(aim.band.review_budget, values, weights)
    return replace(rule, band=band), [
        warning for warning, each in zip(warnings, given, strict=True) if warning and each.flag is None
    ]
