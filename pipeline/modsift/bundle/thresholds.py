"""Choosing a model's thresholds and band for the user's aims, on rows that it was not fitted on."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from modsift.bundle.band import Band, Proof, prove
from modsift.bundle.manual import ColumnThresholds, ManualThresholds
from modsift.bundle.rule import REVIEW, DecisionRule, with_share
from modsift.core.arrays import Floats, Indices, Mask, Scores, Targets
from modsift.core.shares import unit_weight
from modsift.models.scores import macro_f1

REVIEW_CHANCE = 0.1
"""A comment is worth a moderator's time from this chance of being harmful."""
_READS, _FEWEST_READS = 4, 2
"""With no budget, people read at most this many comments for each harmful one that the traffic holds."""
_MOST_EXTRA = 0.09
"""Where harm is common, most comments are worth a look, so people read at most this share beyond it."""
_Z = 2.326
"""The margin, in standard errors, that holds 99 times in 100."""


class Reached(NamedTuple):
    threshold: float
    shown: float
    """The precision with half a false positive added. It decides, and is no figure to print."""
    precision: float
    flagged: int
    right: int
    """How many rows the threshold flags, and how many of those have the label."""


class ThresholdCurve:
    """The weighted counts at every threshold, from the highest down to one that flags all rows."""

    def __init__(self, scores: Floats, y_true: Mask, weights: Floats) -> None:
        from sklearn.metrics import confusion_matrix_at_thresholds  # scoring does not load scikit-learn

        _, self.false_positives, _, self.true_positives, distinct = confusion_matrix_at_thresholds(
            y_true, scores, sample_weight=weights
        )
        self._scores, self._y_true = scores, y_true
        self.thresholds = (distinct + np.append(distinct[1:], 0)) / 2
        self._expected = np.bincount(np.searchsorted(-distinct, -scores), weights * scores).cumsum()
        self._rarer, self._one_negative = min(y_true.sum(), (~y_true).sum()), weights[~y_true].mean()

    @classmethod
    def of(cls, scores: Floats, y_true: Mask, known: Mask, weights: Floats) -> Self | None:
        """Return the curve of the known rows, or None unless some have the label and some do not."""
        return cls(scores[known], y_true[known], weights[known]) if 0 < y_true.sum() < known.sum() else None

    def best_f1(self, macro: bool, half_trust: float = 500) -> float:
        """Return the threshold with the label's best F1, or with `macro`, the best mean with its absence's.

        With few rows, the peak of the measured F1 is mostly noise. So the true positives are mixed with those
        that the calibrated scores lead one to expect: half and half if the rarer class has `half_trust` rows.
        """
        if len(self.thresholds) == 1:
            return 0.5
        trust = self._rarer / (self._rarer + half_trust)
        tp = trust * self.true_positives + (1 - trust) * self._expected
        fp = self.true_positives + self.false_positives - tp
        fn, tn = tp[-1] - tp, fp[-1] - fp
        f1 = tp / (2 * tp + fn + fp) + macro * tn / (2 * tn + fn + fp)
        return float(self.thresholds[f1[:-1].argmax()])

    def with_recall(self, recall: float) -> float:
        tp = self.true_positives
        return float(self.thresholds[np.argmax(tp >= recall * tp[-1] * (1 - 1e-12))])

    def with_precision(self, precision: float) -> Reached:
        """Return the lowest threshold that shows this precision, or else the most precise.

        Half a false positive is added, so that three right out of three do not pass for certainty.
        """
        tp = self.true_positives
        shown = tp / (tp + self.false_positives + self._one_negative / 2)
        # A threshold that adds only false positives is never the better one.
        enough = np.flatnonzero((shown >= precision) & (np.diff(tp, prepend=0) > 0))
        best = enough[-1] if len(enough) else shown.argmax()
        threshold, measured = self.thresholds[best], tp[best] / (tp[best] + self.false_positives[best])
        flagged = self._y_true[self._scores >= threshold]
        return Reached(
            float(threshold), float(shown[best]), float(measured), len(flagged), int(flagged.sum())
        )


@dataclass(frozen=True)
class Measured:
    """The scores with which a model serves its held-out rows, and their labels."""

    scores: Scores
    y_true: Targets
    known: Targets
    sampling: Floats | None = None
    copies: Mask | None = None
    """The rows that repeat an earlier one's text, and so add nothing to a proof."""
    foreign: Collection[str] = ()
    """The labels that only other communities' rows have measured."""
    grounds: Callable[[DecisionRule], Scores] | None = None
    """From a rule to the harm columns on which it may remove each row, if they can be under its scores."""


class Traffic(NamedTuple):
    """Comments, or groups of them, with the actions that they get with no budget."""

    harm: Floats
    severity: Indices
    fixed: Mask
    """Those that no budget lets through."""
    weights: Floats

    def least_reviewed(self, budget: float) -> float:
        """Return the score from which comments fit in the budget, if the highest get it first."""
        queued, shares = self.severity == REVIEW, self.weights / self.weights.sum()
        (free,) = (queued & ~self.fixed).nonzero()
        ranked = free[np.argsort(-self.harm[free])]
        over = ranked[shares[ranked].cumsum() > budget - shares[queued & self.fixed].sum() + 1e-12]
        if not len(over):
            return 0
        # Comments with equal scores share a fate, so the threshold lies above the first that does not fit.
        dropped = self.harm[over[0]]
        return float(max((dropped + self.harm[self.harm > dropped].min(initial=1)) / 2, dropped + 1e-12))


def _class_thresholds(rule: DecisionRule, rows: Measured, weights: Floats) -> DecisionRule:
    """Give each class its share, to the power with the best macro-F1. At 0, the likeliest class wins."""
    shares = (weights @ rows.y_true + 0.5) / (weights.sum() + 0.5)
    choices = [
        replace(rule, thresholds=dict(zip(rule.labels, (shares**power).tolist(), strict=True)))
        for power in np.linspace(0, 1, 11)
    ]
    return max(choices, key=lambda each: macro_f1(rows.y_true, each.decide(rows.scores), weights))


def _shortfall(name: str, aim: float, best: Reached) -> str:
    message = (
        f"No threshold for {name} shows a precision of {aim:g}. The most precise one is right on "
        f"{best.right:,} of the {best.flagged:,} held-out rows that it flags"
    )
    if abs(best.precision - best.right / best.flagged) > 1e-9:
        message += f" ({best.precision:.3f} when they are weighted to real traffic)"
    if best.precision >= aim:
        message += ", which are too few to promise that"
    return f"{message}."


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


def choose_flags(rule: DecisionRule, rows: Measured) -> tuple[DecisionRule, list[str | None]]:
    """Return `rule` with the thresholds from which it gives its labels, and each harm column's warning."""
    aim, weights = rule.settings, rule.weights(rows.y_true, rows.known, rows.sampling)
    if not rule.knows_harm:
        return _class_thresholds(rule, rows, weights), []
    columns = zip(rule.harm(rows.scores).T, rule.harm(rows.y_true).T, rule.harm(rows.known).T, strict=True)
    curves = [ThresholdCurve.of(*each, weights) for each in columns]
    merged = len(curves) < len(rule.harmful)
    titles = ["harmful texts"] if merged else [f"'{name}'" for name in rule.harm_names]
    cuts, warnings = zip(*(_threshold(*each, rule) for each in zip(titles, curves, strict=True)), strict=True)
    if merged and not (aim.precision or aim.recall):
        return _class_thresholds(rule, rows, weights), list(warnings)
    return rule.flagging_from(cuts), list(warnings)


def _flags_by_hand(rule: DecisionRule, given: list[ColumnThresholds]) -> DecisionRule:
    """Put in the flags that were set by hand. The others move only as far as keeps them under removal."""
    own = rule.flag_thresholds()
    if not own:
        return rule if given[0].flag is None else rule.flagging_from([given[0].flag])
    cuts = [
        min(cut, 1 if each.remove is None else each.remove) if each.flag is None else each.flag
        for cut, each in zip(own, given, strict=True)
    ]
    return rule if cuts == own else rule.flagging_from(cuts)


def _rescaled(chances: Floats, odds_ratio: float) -> Floats:
    return chances * odds_ratio / (chances * odds_ratio + 1 - chances)


@dataclass(frozen=True)
class _BandChoice:
    """The steps from a rule with its flags to one with a band. What is `given` by hand stays."""

    rule: DecisionRule
    rows: Measured
    given: list[ColumnThresholds]

    @cached_property
    def harmful(self) -> Mask:
        return self.rule.is_harmful(self.rows.y_true)

    @cached_property
    def traffic(self) -> Floats:
        return self.rule.traffic(self.rows.y_true, self.rows.known, self.rows.sampling)

    @cached_property
    def inflation(self) -> float:
        """By how much a score's odds overstate those of harm in real traffic."""
        if self.harmful.all() or not self.harmful.any():
            return 1
        weights = self.rule.weights(self.rows.y_true, self.rows.known, self.rows.sampling)
        scored, real = (
            each[self.harmful].sum() / each[~self.harmful].sum() for each in (weights, self.traffic)
        )
        return scored / real

    @cached_property
    def own(self) -> Mask:
        """The harm columns that the community's own labels have measured."""
        present, judged = (self.rule.harm(each).sum(axis=0) for each in (self.rows.y_true, self.rows.known))
        foreign = [name in self.rows.foreign for name in self.rule.harm_names]
        return (present > 0) & (present < judged) & ~np.array(foreign)

    def _by_hand(self, kind: str) -> Floats:
        """Return a threshold for each column, with NaN where it is left to the aims."""
        return np.array([getattr(each, kind) for each in self.given], dtype=np.float64)

    def _review(self, flags: Floats) -> Floats:
        rule, rows = self.rule, self.rows
        if recall := rule.settings.band.recall:
            # The recall is of all harmful texts: that of each rare label would send everything to people.
            judged = rule.harm(rows.known)
            highest = (rule.harm(rows.scores) * judged).max(axis=1)
            curve = ThresholdCurve.of(highest, self.harmful, judged.sum(axis=1) > 0, self.traffic)
            return np.minimum(flags, curve.with_recall(recall) if curve else 1)
        worthwhile = _rescaled(np.array(REVIEW_CHANCE), self.inflation)
        return np.minimum(flags, np.where(self.own & rule.knows_share, worthwhile, 1))

    def _removal(self, band: Band, floors: Floats) -> tuple[Floats, Proof | None]:
        """Return the proven thresholds, none of which is under its floor, and the evidence."""
        rows, rule, never = self.rows, self.rule, np.full(len(floors), np.inf)
        floors = np.where(self.own & np.isnan(self._by_hand("remove")), floors, np.inf)
        if np.isinf(floors).all():
            return never, None
        judged = rule.harm(rows.known)
        counted = judged[:, np.isfinite(floors)].any(axis=1)
        if rows.copies is not None:
            counted &= ~rows.copies
        # Leaving rows out must not change the share of harm.
        share = float(np.average(self.harmful, weights=self.traffic))
        traffic = with_share(self.traffic[counted], self.harmful[counted], share)
        aim, sampling = (
            rule.settings.band.precision,
            None if rows.sampling is None else rows.sampling[counted],
        )

        def proven(harm: Scores) -> tuple[float | None, Proof | None]:
            # One proof for all the labels, since a comment is removed for any of them.
            scores = np.where(judged & (harm >= floors), harm, 0).max(axis=1)[counted]
            chances = _rescaled(scores.clip(0, 1), 1 / self.inflation)
            return prove(scores, chances, self.harmful[counted], traffic, aim, sampling)

        threshold, proof = proven(rule.harm(rows.scores))
        if threshold is not None and rows.grounds:
            trial = replace(rule, band=Band(review=band.review, remove=_listed(floors), sure=_listed(floors)))
            threshold, proof = proven(rows.grounds(trial))
        # A row's score may differ in its last digits when it is served.
        return never if threshold is None else np.maximum(floors, threshold - 1e-9), proof

    def _within(self, rule: DecisionRule, budget: float, moves_flags: bool) -> DecisionRule:
        """A flagged comment is never allowed, so a budget that those exceed must raise the flags, or fail."""
        assert rule.band
        scores = self.rows.scores
        flagged, harm = rule.flags(scores), rule.harm(scores)
        urgency = np.where(flagged[:, None] | (harm >= rule.band.review), harm, 0).max(axis=1)
        traffic = Traffic(urgency, rule.severity(scores), flagged & (not moves_flags), self.traffic)
        cut = traffic.least_reviewed(budget)
        if moves_flags and (flagged & (urgency < cut)).any():
            cuts = np.maximum(rule.flag_thresholds() or [0], cut)
            rule = rule.flagging_from(np.minimum(cuts, rule.band.removal).tolist())
        return rule.reviewing_from(cut)

    def _readable(self, rule: DecisionRule) -> DecisionRule:
        """Return the rule within the user's budget, or else within what people can be expected to read."""
        aims = rule.settings
        if not np.isnan(self._by_hand("review")).all():
            return rule
        moves_flags = not (aims.precision or aims.recall) and bool(np.isnan(self._by_hand("flag")).all())
        if aims.band.review_budget is not None:
            return self._within(rule, aims.band.review_budget, moves_flags)
        share = float(np.average(self.harmful, weights=self.traffic))
        if aims.band.recall or not (rule.knows_share and self.own.any()):
            return rule
        most = _READS * share
        if most < 1:
            # New traffic must keep to it too, so the held-out rows have to show that with a margin.
            rows = self.traffic.sum() / unit_weight(self.traffic)
            shown = most - _Z * np.sqrt(most * (1 - most) / rows)
            rule = self._within(rule, max(shown, _FEWEST_READS * share), moves_flags)
        return self._within(rule, share + _MOST_EXTRA, moves_flags=False)

    def chosen(self) -> DecisionRule:
        rule, flags = self.rule, np.array(self.rule.sure_flags())
        set_review, set_removal = self._by_hand("review"), self._by_hand("remove")
        review = np.where(np.isnan(set_review), np.fmin(self._review(flags), set_removal), set_review)
        least = _rescaled(np.array(rule.settings.band.min_probability), self.inflation)
        floors = np.maximum(np.maximum(flags, review), least)
        band = Band(
            review=review.tolist(),
            remove=[None] * len(review),
            sure=floors.tolist(),
            holds_flagged=not rule.flag_thresholds() and bool(np.isnan(set_review).all()),
        )
        proven, proof = self._removal(band, floors)
        removal = np.where(np.isnan(set_removal), proven, set_removal)
        changes = {"remove": _listed(removal), "sure": np.where(np.isinf(removal), floors, removal).tolist()}
        return self._readable(replace(rule, band=band.model_copy(update=changes), proof=proof))


def _listed(thresholds: Floats) -> list[float | None]:
    return [None if each == np.inf else each for each in thresholds.tolist()]


def choose_thresholds(
    rule: DecisionRule, rows: Measured, manual: ManualThresholds | None = None
) -> tuple[DecisionRule, list[str]]:
    """Return `rule` with thresholds and a band that meet its settings, and any warnings."""
    given = manual.columns(rule) if manual else [ColumnThresholds()] * len(rule.harm_names)
    rule, warnings = choose_flags(rule, rows)
    if not rule.knows_harm:
        return rule, []
    left = [warning for warning, each in zip(warnings, given, strict=True) if warning and each.flag is None]
    return _BandChoice(_flags_by_hand(rule, given), rows, given).chosen(), left
