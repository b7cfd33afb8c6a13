"""What is wrong with a live model, beyond doubt."""

import time
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from modsift.bundle.model import Model
from modsift.core.arrays import Floats
from modsift.queue.audit import Bounds, Estimate, Posterior, Stratum, is_flagged, is_removed, share_draws
from modsift.queue.drift import ScoreDrift, Validation
from modsift.queue.store.upkeep import DAY

ALERT_TAIL = 0.0005
"""A check runs every minute, and a 95% interval would sooner or later miss the truth by chance."""
RECENT_DAYS = 7
_TOLERANCE = 0.9
"""Of the expected precision. A threshold flatters the rows on which it was chosen."""


def _is_unflagged(stratum: Stratum) -> bool:
    return not stratum.flagged


class Rates(NamedTuple):
    """Draws of the shares of harmful and of harmless comments that a model flags.

    Its precision follows the share of harm in the traffic, and these two do not.
    """

    harmful: Floats
    harmless: Floats

    @classmethod
    def on_validation(cls, model: Model) -> Self | None:
        """None unless one score decides whether a comment is flagged."""
        validation = Validation.of(model)
        cuts = model.rule.flag_thresholds() if validation else None
        if not validation or not cuts or cuts[1:]:
            return None
        random, (edges, harmless, harmful, _) = np.random.default_rng(1), validation
        # The bin that holds the threshold counts against the model, so that no more is expected than it gave.
        right, wrong = harmful.shares[edges[:-1] >= cuts[0]].sum(), harmless.shares[edges[1:] > cuts[0]].sum()
        return cls(
            share_draws(min(right, 1), harmful.rows, random),
            share_draws(min(wrong, 1), harmless.rows, random),
        )

    @classmethod
    def in_audit(cls, audit: Posterior) -> Self | None:
        """The comments that wait count against the model."""
        if not audit.measures(is_flagged):
            return None
        right, missed = audit.harmful(is_flagged).low, audit.harmful(_is_unflagged).high
        wrong, passed = audit.comments(is_flagged) - right, audit.comments(_is_unflagged) - missed
        with np.errstate(invalid="ignore"):
            return cls(right / (right + missed), wrong / (wrong + passed))

    def precision_in(self, audit: Posterior) -> Floats:
        """Return the precision that these rates give at the audit's share of harm, or at its least."""
        harmful = audit.harmful(is_flagged).high + audit.harmful(_is_unflagged).low
        right = self.harmful * harmful
        wrong = self.harmless * (audit.comments(lambda _: True) - harmful)
        with np.errstate(invalid="ignore"):
            return right / (right + wrong)


def expected_precision(model: Model, audit: Posterior) -> Estimate | None:
    """Return the precision on validation data, at the audit's share of harm."""
    if not (rates := Rates.on_validation(model)) or not audit.measures(is_flagged):
        return None
    expected = rates.precision_in(audit)
    return Bounds(expected, expected).estimate()


def _falls_short(audit: Posterior, rates: Rates | None, tail: float) -> Estimate | None:
    """Return the audit's precision, if it is surely under what the rates give."""
    if not rates or not audit.measures(is_flagged):
        return None
    live = audit.harmful(is_flagged).high / audit.comments(is_flagged)
    is_short = live < _TOLERANCE * rates.precision_in(audit)
    return audit.precision(is_flagged) if is_short[1:].mean() > 1 - tail else None


def _measured(share: Estimate) -> str:
    span = f"{share.low:.0%} to {share.high:.0%}"
    return span if share.value is None else f"{share.value:.0%} (95% interval {span})"


def _fall_in_precision(model: Model, whole: Posterior, tail: float) -> str | None:
    start, on_validation = time.time() - RECENT_DAYS * DAY, Rates.on_validation(model)
    cases = [(whole, "", on_validation, "the validation data")]
    if earlier := [each for each in whole.sample if each.time <= start]:
        recent = Posterior([each for each in whole.sample if each.time > start])
        cases.append((recent, " in the last week", on_validation, "the validation data"))
        cases.append((recent, " in the last week", Rates.in_audit(Posterior(earlier, 2)), "the weeks before"))
    for audit, period, rates, basis in cases:
        if rates and (live := _falls_short(audit, rates, tail)):
            expected = np.nanmedian(rates.precision_in(audit)[1:])
            return f"{_measured(live)}{period}. At that share of harm, {basis} gave about {expected:.0%}."
    return None


def find_concerns(
    name: str, model: Model, audit: Posterior, drift: ScoreDrift, tail: float = ALERT_TAIL
) -> Iterator[tuple[str, str]]:
    """Yield the kind and the message of each concern. `tail` is the doubt that may remain."""
    if drift.drifted:
        index = f"stability index {drift.stability_index:.2f}"
        yield (
            "drift",
            f"The scores of {name} on live traffic differ from those on {drift.reference_is} ({index}).",
        )
    aim = model.rule.settings.band.precision
    if fall := _fall_in_precision(model, audit, tail):
        yield "precision", f"The live precision of {name} is {fall}"
    shown, at_best = audit.precision(is_removed), audit.precision(is_removed, tail)
    if shown and at_best and at_best.high < aim:
        yield (
            "removals",
            f"Of the removals of {name}, {_measured(shown)} are right, and the aim is {aim:.0%}.",
        )
