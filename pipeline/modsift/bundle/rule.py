"""From scores to labels and actions. This is the only module that interprets thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from math import inf
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.band import Band, Proof, or_never
from modsift.bundle.settings import DecisionSettings
from modsift.core.arrays import Floats, Mask, Scores, Targets
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.models.calibration import logarithm

ACTIONS = ("allow", "review", "remove")
ALLOW, REVIEW, REMOVE = range(len(ACTIONS))
ASSUMED_SHARE = 0.03
"""The most harm that actions assume of traffic whose share nobody has stated or measured."""
_FITTING_ROUNDS = 30
_BELOW = 1e-3
"""How far under the removal threshold a quote leaves a score, so that it is under it when rounded too."""
_Values = TypeVar("_Values", Scores, Targets)


def _log_odds(chances: Floats) -> Floats:
    return logarithm(chances) - logarithm(1 - chances)


def highest(columns: NDArray[Any]) -> NDArray[Any]:
    """Return each row's maximum. Most models have one harm column, and NumPy is slow to reduce that."""
    return columns[:, 0] if columns.shape[1] == 1 else columns.max(axis=1)


def with_share(weights: Floats, present: Mask, share: float) -> Floats:
    """Return the weights, scaled so that the `present` rows have this share of the same total."""
    if present.all() or not present.any():
        return weights
    own = weights[present].sum() / weights.sum()
    return weights * np.where(present, share / own, (1 - share) / (1 - own))


@dataclass(frozen=True)
class DecisionRule:
    """A model's labels, which of them are harmful, its thresholds and its band.

    `thresholds` has one of three forms:

    - Labels that do not exclude each other have one each, and a label is chosen at or above its own.
    - Classes that exclude each other may have one in all. It chooses its class, and below it the likeliest
      other class wins.
    - Such classes may instead have one each. The class wins whose score is the highest multiple of its own.
    """

    space: LabelSpace
    settings: DecisionSettings = field(default_factory=DecisionSettings)
    thresholds: dict[str, float] = field(default_factory=dict)
    band: Band | None = None
    proof: Proof | None = None
    """The evidence for removing, or the lack of it. None if none was sought."""
    audited_share: float | None = None
    """The share of harm in the review queue's audit sample, if that is known well enough."""

    @classmethod
    def unmeasured(cls, space: LabelSpace, settings: DecisionSettings, thresholds: dict[str, float]) -> Self:
        """Return the rule of a model that no labels of the community have measured: it never removes."""
        rule = cls(space, settings, thresholds)
        if not rule.knows_harm:
            return rule
        cuts = rule.sure_flags()
        band = Band(
            review=cuts,
            remove=[None] * len(cuts),
            sure=[max(cut, settings.band.min_probability) for cut in cuts],
            holds_flagged=not rule.flag_thresholds(),
        )
        return replace(rule, band=band)

    @property
    def labels(self) -> list[str]:
        return self.space.labels

    @cached_property
    def harmless(self) -> int | None:
        """The position of the class that calls for no action, if the labels have one."""
        return self.settings.harmless_column(self.space)

    @cached_property
    def harmful(self) -> list[int]:
        """The positions of the labels that call for action."""
        named = self.settings.harmful or self.labels
        return [k for k, label in enumerate(self.labels) if k != self.harmless and label in named]

    @property
    def knows_harm(self) -> bool:
        """False for several classes of which none is named harmless. Such a rule has no band."""
        return self.harmless is not None or not self.space.exclusive

    @property
    def knows_share(self) -> bool:
        """Whether the real share of harm has been stated or measured."""
        return self.audited_share is not None or self.settings.prevalence is not None

    @property
    def harm_names(self) -> list[str]:
        """A name for each harm column."""
        names = [self.labels[k] for k in self.harmful]
        return ["harmful"] if self.harmless is not None and len(names) > 1 else names

    @property
    def no_harm(self) -> Floats:
        """The scores of a text that is certainly harmless."""
        return (np.arange(len(self.labels)) == self.harmless).astype(np.float64)

    @cached_property
    def _cuts(self) -> Floats:
        cuts = np.array([self.thresholds.get(label, 1.0) for label in self.labels])
        return cuts if self.space.exclusive else np.where(np.isin(range(len(cuts)), self.harmful), cuts, inf)

    @cached_property
    def _one_hot(self) -> Targets:
        return np.eye(len(self.labels), dtype=bool)

    def harm(self, values: _Values) -> _Values:
        """Return the harm columns: all harmful classes as one, or each label of a multi-label task."""
        columns = values.take(self.harmful, axis=1)
        if self.harmless is None or len(self.harmful) == 1:
            return columns
        return columns.sum(axis=1, keepdims=True).astype(values.dtype)

    def is_harmful(self, targets: Targets) -> Mask:
        return highest(targets.take(self.harmful, axis=1))

    def any_of(self, scores: Scores, labels: list[int]) -> Floats:
        """Return one score for having any of these labels."""
        return (np.sum if self.space.exclusive else np.max)(scores[:, labels], axis=1)

    def decide(self, scores: Scores) -> Targets:
        """Return which labels the scores choose."""
        if not self.space.exclusive:
            return scores >= self._cuts
        if len(self.thresholds) == 1:
            ((label, cut),) = self.thresholds.items()
            merit = scores.copy()
            judged = self.labels.index(label)
            merit[:, judged] = np.where(scores[:, judged] >= cut, inf, -inf)
        else:
            merit = scores / self._cuts
        return self._one_hot.take(merit.argmax(axis=1), axis=0)

    def name(self, decisions: Targets) -> list[str]:
        """Return each row's class, or its labels joined with '|'."""
        if self.space.exclusive:
            return list(map(self.labels.__getitem__, decisions.argmax(axis=1).tolist()))
        return ["|".join(compress(self.labels, row)) for row in decisions.tolist()]

    def flags(self, scores: Scores) -> Mask:
        """Return which rows get a harmful label."""
        return self.is_harmful(self.decide(scores))

    @cached_property
    def _band_cuts(self) -> tuple[Floats, Floats]:
        if not self.band:
            cause = "Retrain it." if self.knows_harm else "Name its harmless class as decisions.harmless."
            raise ModsiftError(f"This model has no band of allow, review and remove. {cause}")
        return np.array(self.band.review), self.band.removal

    def severity(self, scores: Scores, held: Mask | None = None) -> NDArray[np.intp]:
        """Return each row's position in ACTIONS. Those that are `held` go to people whatever their scores."""
        (review, removal), harm = self._band_cuts, self.harm(scores)
        severity = highest(np.add(harm >= review, harm >= removal, dtype=np.intp))
        if self.band and self.band.holds_flagged:
            severity = np.maximum(severity, self.flags(scores))
        if held is not None:
            severity[held] = REVIEW
        return severity

    @cached_property
    def acting(self) -> Self:
        """The rule itself, or for a bundle that has no band, one that sends what it flags to people."""
        return self if self.band else self.unmeasured(self.space, self.settings, self.thresholds)

    def describe_removals(self) -> str:
        """Return why the model removes, or what it would take."""
        if self.proof:
            return self.proof.describe()
        if self.band and self.band.removes:
            return "Its removal threshold was set by hand, so nothing proves its precision."
        return (
            "It removes nothing. Removal is earned by a proof on a community's own labels, and it has none."
        )

    def reviewing_from(self, cut: float) -> Self:
        """Return the rule that sends no score under `cut` to people, unless it is flagged."""
        assert self.band
        review = np.maximum(
            self.band.review, np.minimum(cut, np.minimum(self.sure_flags(), self.band.removal))
        )
        return replace(self, band=self.band.model_copy(update={"review": review.tolist()}))

    def with_harm(self, harm: Floats) -> Scores:
        """Return scores in which every harm column has this value, which harmful classes share equally."""
        if self.harmless is None:
            return np.repeat(harm[:, None], len(self.labels), axis=1)
        return np.where(self.no_harm, 1 - harm[:, None], harm[:, None] / len(self.harmful))

    def cleared(self, scores: Scores) -> Scores:
        """Return the scores, with those that would be flagged or not allowed replaced by no harm at all."""
        if not self.knows_harm:
            return scores
        held = self.flags(scores)
        if self.band:
            held |= self.severity(scores) > 0
        return np.where(held[:, None], self.no_harm, scores)

    def with_quote(self, own: Scores, whole: Scores) -> tuple[Scores, Mask]:
        """Return the scores of comments that hold a quote, and for which of them the reason lies in it.

        A comment scores as its author's `own` words do, unless the `whole` scores higher. The quote can then
        raise it as far as review, and never to removal.
        """
        if not self.band:
            return whole, np.zeros(len(whole), dtype=bool)
        limits = np.minimum(or_never(self.band.sure) - _BELOW, 1)
        harm = np.maximum(self.harm(own), np.minimum(self.harm(whole), limits))
        if self.harmless is None:
            scores = own.copy()
            scores[:, self.harmful] = harm
        else:
            scores = np.where(harm > self.harm(own), whole * harm / self.harm(whole).clip(1e-300), own)
            scores[:, self.harmless] = 1 - harm[:, 0]
        flags_more = (self.harm(self.decide(whole)) & ~self.harm(self.decide(own))).sum(axis=1) > 0
        severity, with_it = self.severity(own), self.severity(whole)
        # With a review threshold that was set by hand, a flagged comment may still be allowed.
        return scores, (severity < REMOVE) & ((flags_more & (with_it > ALLOW)) | (with_it > severity))

    def flag_thresholds(self) -> list[float] | None:
        """Return the score from which each harm column is flagged, or None if the classes compete."""
        if self.harmless is None:
            return None if self.space.exclusive else self._cuts[self.harmful].tolist()
        if len(self.thresholds) != 1:
            return None
        (cut,) = self.thresholds.values()
        return [1 - cut if self.labels[self.harmless] in self.thresholds else cut]

    def sure_flags(self) -> list[float]:
        """Return the score from which each harm column is flagged, however competing classes share it."""
        if cuts := self.flag_thresholds():
            return cuts
        return [float(self._cuts[self.harmful].sum() / self._cuts.sum())]

    def flagging_from(self, cuts: Sequence[float]) -> Self:
        """Return the rule that flags each harm column from its score in `cuts`."""
        if self.harmless is not None and len(self.harmful) > 1:
            return replace(self, thresholds={self.labels[self.harmless]: 1 - cuts[0]})
        return replace(self, thresholds=dict(zip(self.harm_names, cuts, strict=True)))

    def margins(self, scores: Scores) -> Floats:
        """Return by how many log-odds each harm column is over the point at which it is flagged."""
        if self.harmless is None:
            return _log_odds(self.harm(scores)) - _log_odds(self._cuts[self.harmful])
        if len(self.thresholds) > 1:
            merit = logarithm(scores / self._cuts)
            return merit[:, self.harmful].max(axis=1, keepdims=True) - merit[:, [self.harmless]]
        (cut,) = self.thresholds.values()
        limit = cut if self.labels[self.harmless] in self.thresholds else 1 - cut
        return _log_odds(np.array([limit])) - _log_odds(scores[:, [self.harmless]])

    def doubt(self, scores: Scores) -> Floats:
        """Return p(1 - p) for each row's closest call, where p is one half at the threshold."""
        rest = 1 - sum(self.thresholds.values())
        cuts = np.array([self.thresholds.get(label, rest) for label in self.labels]).clip(1e-6, 1 - 1e-6)
        if self.space.exclusive:
            ranked = np.sort(scores / cuts, axis=1)
            first, second = ranked[:, -1:], ranked[:, -2:-1]
        else:
            first, second = self.harm(scores / cuts), self.harm((1 - scores) / (1 - cuts))
        return (first * second / (first + second) ** 2).max(axis=1)

    def weights(self, y_true: Targets, known: Targets, sampling: Floats | None = None) -> Floats:
        """Return row weights under which the labels have the prevalence of real traffic.

        They start from the rows' `sampling` weights. Several shares are met by scaling for each in turn
        (iterative proportional fitting).
        """
        prevalence = self.settings.prevalence
        weights = np.ones(len(y_true)) if sampling is None else sampling.astype(np.float64)
        if prevalence is None or not len(y_true):
            return weights
        if isinstance(prevalence, dict):
            columns = {self.labels.index(label): share for label, share in prevalence.items()}
            aims = [(y_true[:, k], known[:, k], share) for k, share in columns.items()]
        else:
            aims = [(self.is_harmful(y_true), np.ones(len(y_true), dtype=bool), prevalence)]
        for present, judged, share in aims * _FITTING_ROUNDS:
            weights[judged] = with_share(weights[judged], present[judged], share)
        return weights

    def traffic(self, y_true: Targets, known: Targets, sampling: Floats | None = None) -> Floats:
        """Return row weights under which harm has the share that actions assume."""
        weights, harmful = self.weights(y_true, known, sampling), self.is_harmful(y_true)
        if self.audited_share is not None:
            return with_share(weights, harmful, self.audited_share)
        if self.settings.prevalence is None and weights[harmful].sum() > ASSUMED_SHARE * weights.sum():
            return with_share(weights, harmful, ASSUMED_SHARE)
        return weights
