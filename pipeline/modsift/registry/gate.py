"""Whether a candidate may replace the live model, or be the first."""

from typing import NamedTuple, Self

import numpy as np

from modsift.core.arrays import Floats, Mask, Targets
from modsift.evaluation.metrics import decision_metrics, paired_gains, shuffled_macro_f1
from modsift.evaluation.predictions import Predictions
from modsift.registry.index import Comparison
from modsift.registry.safety import (
    Conduct,
    compare_actions,
    stops_wrong_removals,
    under_floors,
    unsafe_actions,
)
from modsift.registry.settings import DEFAULT_FLOOR, GateSettings

_FAR = 0.05
"""A loss of this much AUROC is worth holding a model."""
_NO_WORSE = 0.05
"""The loss of macro-F1 that the rows must rule out, for a model that stops wrong removals."""
_NO_LOSS, _FEWEST = 0.03, 5
"""The loss of AUROC that a queue's decisions must rule out, and the fewest of each kind that can."""
_CROSSED_SPREAD = 2**0.5
"""Out of fold, each of two like rows also trains the other's model. So their luck counts twice, and a figure
has up to twice the variance that resampling the answers shows."""


def _harm(rows: Predictions) -> Floats:
    return rows.rule.harm(rows.scores).max(axis=1)


def _p_of_ranks(rows: Predictions, spread: float) -> float | None:
    """Return Mann and Whitney's p-value for harm scoring higher, if the model is tuned for rarer harm.

    Such a model flags so few of these rows that its labels alone cannot be told from chance.
    """
    harmful = rows.rule.is_harmful(rows.y_true)
    if harmful.all() or np.average(harmful, weights=rows.weights) >= harmful.mean() / 2:
        return None
    from scipy.stats import mannwhitneyu, norm  # it takes a second to import

    harm = _harm(rows)
    p_value = mannwhitneyu(harm[harmful], harm[~harmful], alternative="greater").pvalue
    return float(np.nan_to_num(norm.sf(norm.isf(p_value) / spread), nan=1))


def _share_below(scores: Floats, others: Floats, weights: Floats) -> Floats:
    """Return for each score the share of the `others`' weight that is under it. A tie counts as half."""
    order = np.argsort(others)
    ranked, below = others[order], np.append(0, weights[order].cumsum())
    under, up_to = below[ranked.searchsorted(scores, "left")], below[ranked.searchsorted(scores, "right")]
    return (under + up_to) / 2 / below[-1]


class Ranking(NamedTuple):
    """Two models' AUROC on the same rows, and the standard error of the difference (DeLong et al. 1988)."""

    ours: float
    theirs: float
    error: float

    @classmethod
    def of(cls, ours: Floats, theirs: Floats, harmful: Mask, weights: Floats) -> Self:
        areas, variance = np.zeros(2), 0.0
        for rows, sign in ((~harmful, -1), (harmful, 1)):
            # How well each row is placed among those of the other kind. Either kind's mean is the AUROC.
            placed = np.array(
                [
                    _share_below(sign * each[rows], sign * each[~rows], weights[~rows])
                    for each in (ours, theirs)
                ]
            )
            shares, count = weights[rows] / weights[rows].sum(), rows.sum()
            areas = np.average(placed, axis=1, weights=weights[rows])
            spread = placed[0] - placed[1] - (areas[0] - areas[1])
            variance += (shares**2 @ spread**2) * count / (count - 1)
        return cls(float(areas[0]), float(areas[1]), float(np.sqrt(variance)))

    def __str__(self) -> str:
        return f"{self.ours:.3f} against {self.theirs:.3f}"

    @property
    def gain(self) -> float:
        return self.ours - self.theirs

    def doubt(self, confidence: float) -> float:
        from scipy.special import ndtri

        return float(ndtri(confidence) * self.error)


def _ranks_far_worse(ours: Predictions, theirs: Predictions, confidence: float) -> str | None:
    harmful = ours.rule.is_harmful(ours.y_true)
    if not theirs.rule.knows_harm or min(harmful.sum(), (~harmful).sum()) < 2:
        return None
    ranking = Ranking.of(_harm(ours), _harm(theirs), harmful, np.ones(len(harmful)))
    if -ranking.gain <= max(_FAR, ranking.doubt(confidence)):
        return None
    return f"its scores tell harm far less well, with an AUROC of {ranking}"


class GateResult(NamedTuple):
    passed: bool
    reason: str
    comparison: Comparison | None = None


class _Question(NamedTuple):
    """The labels on which macro-F1 is measured, with the candidate's answers and the live model's."""

    rows: Predictions
    live: Targets | None
    note: str = ""
    spread: float = 1
    """By how much chance moves a figure more than resampling does."""

    def widened(self, draws: Floats) -> Floats:
        return draws + (self.spread - 1) * (draws - draws.mean())

    def macro_f1(self, y_pred: Targets) -> float:
        rows = self.rows
        return float(decision_metrics(rows.y_true, y_pred & rows.known, rows.weights[None])["macro_f1"][0])

    def figures(self, comparison: Comparison) -> str:
        return (
            f"macro-F1 {comparison.candidate:.3f} against {comparison.incumbent:.3f} "
            f"on {comparison.rows:,} rows{self.note}"
        )


def _gap(rows: Predictions) -> str | None:
    """Say which class the rows lack, if any. They then have no macro-F1."""
    for words, marks in (("has", rows.y_true), ("lacks", ~rows.y_true & rows.known)):
        found = marks.any(axis=0)
        if not found.all():
            return f"no row {words} '{rows.rule.labels[found.argmin()]}'"
    return None


def _live_labels(ours: Predictions, theirs: Predictions | None) -> Targets | None:
    """Return the live model's answers in the candidate's labels, if they can be put so."""
    if theirs is None:
        return None
    if theirs.rule.space == ours.rule.space:
        return theirs.y_pred
    if ours.rule.space.task == "binary" and theirs.rule.knows_harm:
        return ours.flagging(theirs.rule.is_harmful(theirs.y_pred)).y_pred
    return None


def _question(ours: Predictions, theirs: Predictions | None) -> _Question | str:
    """Return the finest labels that the rows and both models have, or else why there are none."""
    live, gap = _live_labels(ours, theirs), _gap(ours)
    note = "" if theirs is None or theirs.rule.space == ours.rule.space else ", as harmful or not"
    if not gap and (theirs is None or live is not None):
        return _Question(ours, live, note)
    if not ours.rule.knows_harm:
        return f"{gap or 'the live model has other labels'}, and decisions.harmless names no harmless class"
    if theirs and not theirs.rule.knows_harm:
        return "the live model names no harmless class"
    harmful, flagged = ours.rule.is_harmful(ours.y_true), ours.rule.is_harmful(ours.y_pred & ours.known)
    if harmful.all() or not harmful.any():
        return "no row is harmless" if harmful.any() else "no row is harmful"
    rows = Predictions.harmful_or_not(harmful, flagged.astype(np.float64), flagged, ours.weights)
    if theirs:
        live = rows.flagging(
            theirs.rule.is_harmful(theirs.y_pred if live is None else live & ours.known)
        ).y_pred
    return _Question(rows, live, ", as harmful or not" + (f" since {gap}" if gap else ""))


def _answerable(
    ours: Predictions, theirs: Predictions | None, settings: GateSettings, crossed: bool
) -> _Question | GateResult:
    """Return the question, or the verdict on rows that cannot show a gain."""
    rows = len(ours.y_true)
    if rows < settings.min_rows:
        return GateResult(
            False, f"only {rows} rows are fit for the comparison, and gate.min_rows is {settings.min_rows}"
        )
    question = _question(ours, theirs)
    if isinstance(question, str):
        return GateResult(False, f"there is no macro-F1 to compare, since {question}")
    if crossed:
        return question._replace(note=f", out of fold{question.note}", spread=_CROSSED_SPREAD)
    return question


def _against_live(question: _Question, settings: GateSettings) -> Comparison:
    """Compare macro-F1 by a paired bootstrap, in which both models are scored on the same draws of rows."""
    rows, live = question.rows, question.live
    assert live is not None
    answers = rows.y_true, rows.y_pred & rows.known, live & rows.known, rows.weights
    gains = question.widened(paired_gains(*answers, settings.bootstrap_samples, settings.seed))
    return Comparison(
        rows=len(live),
        candidate=question.macro_f1(rows.y_pred),
        incumbent=question.macro_f1(live),
        lower_bound=np.quantile(gains, 1 - settings.confidence),
    )


def _against_chance(question: _Question, answers: Predictions, settings: GateSettings) -> GateResult:
    """Compare macro-F1 with that of the same answers in random orders, by a permutation test."""
    ours = question.macro_f1(question.rows.y_pred)
    chance = question.widened(shuffled_macro_f1(question.rows, settings.bootstrap_samples, settings.seed))
    # The real order counts as one of the shuffles, and a tie may be off by a rounding error.
    p_value = (1 + (chance + settings.margin >= ours - 1e-12).sum()) / (1 + len(chance))
    test, of_ranks = "a permutation test", _p_of_ranks(answers, question.spread)
    if settings.margin:
        test += f" with the margin of {settings.margin:g}"
    elif of_ranks is not None:
        test, p_value = "a rank test of the scores", of_ranks
    limit = round(1 - settings.confidence, 12)
    beats = bool(p_value <= limit)
    comparison = Comparison(
        rows=len(question.rows.y_true),
        candidate=ours,
        incumbent=chance.mean(),
        lower_bound=ours - np.quantile(chance, settings.confidence),
        p_value=p_value,
    )
    reason = (
        f"{question.figures(comparison)}; by {test}, "
        f"p = {p_value:.2g}, which is {'within' if beats else 'above'} the limit of {limit:g}"
    )
    return GateResult(beats, reason, comparison)


def _if_safe(
    verdict: GateResult, ours: Predictions, theirs: Predictions | None, settings: GateSettings
) -> GateResult:
    """Add what the floors and the actions say. They may hold any candidate, however good its macro-F1."""
    failures, figures = under_floors(ours, _live_labels(ours, theirs), settings), []
    own = Conduct.of(ours, ours)
    if own:
        live = Conduct.of(theirs, ours)
        failures += unsafe_actions(own, live, settings.confidence)
        figures = [compare_actions(own, live)] if live else []
    reason = "; ".join([verdict.reason, *figures, *failures])
    return GateResult(verdict.passed and not failures, reason, verdict.comparison)


def judge_against_chance(ours: Predictions, settings: GateSettings, crossed: bool = False) -> GateResult:
    """Judge a first version. `crossed` says that most of its training rows are here, out of fold."""
    question = _answerable(ours, None, settings, crossed)
    if isinstance(question, GateResult):
        return question
    return _if_safe(_against_chance(question, ours, settings), ours, None, settings)


def judge(
    ours: Predictions, theirs: Predictions, settings: GateSettings, crossed: bool = False
) -> GateResult:
    """Judge new weights. The rows' labels and weights are those of `ours`, the candidate."""
    question = _answerable(ours, theirs, settings, crossed)
    if isinstance(question, GateResult):
        return question
    comparison = _against_live(question, settings)
    bound = comparison.lower_bound
    passed = bound > settings.margin
    reason = (
        f"{question.figures(comparison)}; the gain's {settings.confidence * 100:g}% lower bound, "
        f"{bound:+.3f}, is {'' if passed else 'not '}above the margin of {settings.margin:g}"
    )
    own, live = Conduct.of(ours, ours), Conduct.of(theirs, ours)
    if not passed and own and live and stops_wrong_removals(own, live, settings.confidence):
        passed = bound > -_NO_WORSE
        reason += (
            f"; the live model {live.removals()}, so a bound above {-_NO_WORSE:g} "
            f"{'is' if passed else 'would be'} enough"
        )
    # Where harm is rare, flagging nothing has a better macro-F1 than a good model that flags too much.
    if passed and not _against_chance(question, ours, settings.model_copy(update={"margin": 0})).passed:
        passed, reason = False, f"{reason}; but the rows do not show that it is better than chance"
    # For the same reason, thresholds for another prevalence handicap the live model.
    handicapped = ours.rule.settings.prevalence != theirs.rule.settings.prevalence
    worse = _ranks_far_worse(ours, theirs, settings.confidence) if passed and handicapped else None
    if worse:
        passed, reason = False, f"{reason}; but {worse}"
    return _if_safe(GateResult(passed, reason, comparison), ours, theirs, settings)


def judge_out_of_fold(ours: Predictions, theirs: Predictions, settings: GateSettings) -> GateResult:
    """Judge a model of a queue's decisions by how it ranks harm, on rows that each stand for some traffic.

    A few hundred decisions hold two dozen harmful comments, too few to prove a small gain. But a model that
    ranks no worse brings the community's own thresholds with it, so it need only rule out a loss.
    """
    if not (ours.rule.knows_harm and theirs.rule.knows_harm):
        return judge(ours, theirs, settings, crossed=True)
    harmful = ours.rule.is_harmful(ours.y_true)
    count = f"{len(harmful):,} decisions, of which {harmful.sum():,} are removals"
    if len(harmful) < settings.min_rows or min(harmful.sum(), (~harmful).sum()) < _FEWEST:
        needed = f"{settings.min_rows}, with {_FEWEST} of each kind"
        return GateResult(False, f"the sample of traffic has only {count}, and a comparison takes {needed}")
    ranking = Ranking.of(_harm(ours), _harm(theirs), harmful, ours.weights)
    bound = ranking.gain - ranking.doubt(settings.confidence)
    figures = f"its AUROC is {ranking}, out of fold on {count}"
    if ranking.gain < settings.margin - 1e-9:
        lack = (
            f"it gains less than the margin of {settings.margin:g}"
            if settings.margin
            else "it ranks harm worse"
        )
        return GateResult(False, f"{lack}: {figures}")
    if bound <= -_NO_LOSS:
        return GateResult(False, f"it looks better, but more decisions must rule out luck: {figures}")
    # A live model that says nothing of this community's harm is easy to beat.
    of_chance = Ranking.of(_harm(ours), np.zeros(len(harmful)), harmful, ours.weights)
    if of_chance.gain <= of_chance.doubt(settings.confidence):
        return GateResult(False, f"more decisions must show that it is better than chance: {figures}")
    return _if_safe(GateResult(True, f"it ranks harm at least as well: {figures}"), ours, theirs, settings)


def judge_retuned(ours: Predictions, theirs: Predictions, settings: GateSettings) -> GateResult:
    """Judge new thresholds for the live model's weights. They are what the user asked for."""
    verdict = GateResult(True, "it has the live model's weights, so it needs no gain")
    question = _question(ours, theirs)
    if not isinstance(question, str):
        comparison = _against_live(question, settings)
        verdict = GateResult(True, f"{verdict.reason}; {question.figures(comparison)}", comparison)
    if (
        settings.min_recall == DEFAULT_FLOOR
        and ours.rule.settings.prevalence != theirs.rule.settings.prevalence
    ):
        # The live model's recall comes from a threshold for traffic that the user now says is not theirs.
        settings = settings.model_copy(update={"min_recall": 0})
    return _if_safe(verdict, ours, theirs, settings)
