"""How the live model does, and what is wrong with it beyond doubt."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from modsift.bundle.model import Model
from modsift.core.arrays import Floats
from modsift.queue.audit import (
    TAIL,
    Audit,
    Bounds,
    Drawn,
    Estimate,
    Posterior,
    Stratum,
    is_flagged,
    is_removed,
    share_draws,
)
from modsift.queue.budget import Spending
from modsift.queue.comparison import Comparison, Counted, Pair, compare
from modsift.queue.drift import LATEST, ScoreDrift, Validation, score_drift
from modsift.queue.records import Version
from modsift.queue.store import activity, outbox
from modsift.queue.store.activity import Window
from modsift.queue.store.database import Database
from modsift.queue.store.labels import audit_sample
from modsift.queue.store.upkeep import DAY

ALERT_TAIL = 0.0005
"""A check runs every minute, and a 95% interval would sooner or later miss the truth by chance."""
RECENT_DAYS = 7
_TOLERANCE = 0.9
"""Of the expected precision. A threshold flatters the rows on which it was chosen."""
DAYS = 30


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
        if not validation or not cuts or len(cuts) > 1:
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
    rates = Rates.on_validation(model)
    if not rates or not audit.measures(is_flagged):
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
        live = _falls_short(audit, rates, tail)
        if rates and live:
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


class Subject(NamedTuple):
    """What a server knows, and the database does not."""

    community: str
    model: Model
    version: Version
    shadow: str | None = None
    budget: Spending | None = None
    retention_days: float | None = None
    problem: str | None = None

    @property
    def days(self) -> float:
        """What outlives the retention period is the work that is still open, which is no sample."""
        return min(DAYS, self.retention_days or DAYS)

    def window(self) -> Window:
        return Window(self.community, time.time() - self.days * DAY)


class Dashboard(BaseModel):
    community: str
    model: str
    days: float = Field(description="The period of all figures but the backlog.")
    problem: str | None = Field(description="Why the server cannot store the comments that it scores now.")
    traffic: list[activity.Day]
    scores: ScoreDrift
    backlog: activity.Backlog
    decisions: activity.Decisions
    audit: Audit = Field(description="Of this version.")
    audit_of_all_versions: Audit
    validation_precision: Estimate | None = Field(description="At the audit sample's share of harm.")
    budget: Spending | None
    shadow: str | None
    shadow_pairs: list[Pair]
    comparison: Comparison | None
    undelivered: outbox.Undelivered
    alerts: list[outbox.Alert]


def _drift(connection: Connection, subject: Subject) -> ScoreDrift:
    validation = Validation.of(subject.model)
    count = LATEST if validation else 10 * LATEST
    return score_drift(
        activity.latest_scores(connection, subject.window(), subject.version.key, count), validation
    )


def _of_version(sample: list[Drawn], version: Version) -> list[Drawn]:
    return [each for each in sample if each.version == version.key]


def _shadow_pairs(database: Database, subject: Subject) -> list[Counted]:
    if not subject.shadow:
        return []
    with database.reading() as connection:
        return activity.shadow_pairs(connection, subject.window(), subject.version.key, subject.shadow)


def dashboard(database: Database, subject: Subject) -> Dashboard:
    community, model, version, shadow, *_ = subject
    window = subject.window()
    with ThreadPoolExecutor(1) as thread, database.reading() as connection:
        counted = thread.submit(_shadow_pairs, database, subject)  # it takes as long as all the rest
        traffic, drift = activity.traffic(connection, window), _drift(connection, subject)
        backlog, decisions = activity.backlog(connection, community), activity.decisions(connection, window)
        whole_sample = audit_sample(connection, window.has)
        undelivered = outbox.undelivered(connection, community)
        raised = outbox.raised(connection, community, version.key)
    sample = _of_version(whole_sample, version)
    own = Posterior(sample)
    of_all = own if len(sample) == len(whole_sample) else Posterior(whole_sample)
    pairs, comparison = list[Pair](), None
    if shadow:
        shadowed = [each for each in sample if each.shadow_model == shadow]
        pairs, comparison = compare(counted.result(), shadowed, model.rule.settings.band.precision)
    if raised:
        # It takes less evidence to keep an alert than to raise one, or a borderline one would come and go.
        holding = dict(find_concerns(version.name, model, own, drift, TAIL))
        raised = [each.model_copy(update={"holds": each.kind in holding}) for each in raised]
    return Dashboard(
        community=community,
        model=version.name,
        days=subject.days,
        problem=subject.problem,
        traffic=traffic,
        scores=drift,
        backlog=backlog,
        decisions=decisions,
        audit=own.audit(),
        audit_of_all_versions=of_all.audit(),
        validation_precision=expected_precision(model, own),
        budget=subject.budget,
        shadow=shadow,
        shadow_pairs=pairs,
        comparison=comparison,
        undelivered=undelivered,
        alerts=raised,
    )


def concerns(database: Database, subject: Subject) -> dict[str, str]:
    """Return the message of each kind of thing that is wrong beyond doubt."""
    with database.reading() as connection:
        drift = _drift(connection, subject)
        sample = _of_version(audit_sample(connection, subject.window().has), subject.version)
    return dict(find_concerns(subject.version.name, subject.model, Posterior(sample), drift))
