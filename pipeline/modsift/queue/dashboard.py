"""How the live model does, and whether someone should be told."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from modsift.bundle.budget import Spending
from modsift.bundle.model import Model
from modsift.queue.audit import TAIL, Audit, Drawn, Estimate, Posterior
from modsift.queue.comparison import Comparison, Counted, Pair, compare
from modsift.queue.concerns import expected_precision, find_concerns
from modsift.queue.drift import LATEST, ScoreDrift, Validation, score_drift
from modsift.queue.records import Version
from modsift.queue.store import activity, outbox
from modsift.queue.store.activity import Window
from modsift.queue.store.database import Database
from modsift.queue.store.labels import audit_sample
from modsift.queue.store.upkeep import DAY

DAYS = 30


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
    shadowed = [each for each in sample if each.shadow_model == shadow]
    pairs, comparison = (
        compare(counted.result(), shadowed, model.rule.settings.band.precision) if shadow else ([], None)
    )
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
