"""How the live model does, and whether someone should be told."""

import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from modsift.bundle.budget import Spending
from modsift.bundle.model import Model
from modsift.queue.audit import Audit, Estimate, estimate
from modsift.queue.records import Version
from modsift.queue.store import activity, alerts
from modsift.queue.store.database import Database
from modsift.queue.store.labels import audit_cells
from modsift.queue.store.schema import items
from modsift.queue.store.upkeep import DAY
from modsift.registry.index import NOTABLE_PSI
from modsift.registry.stability import stability_index

BINS, LATEST, MIN_DRIFT_COMMENTS, RECENT_DAYS = 10, 2000, 200, 7
_NOISE = 27.9
"""With no drift, the index is a scaled chi-square of 9 degrees of freedom. This is its 99.9th percentile."""


class ScoreDrift(BaseModel):
    """The shares of comments in ten equal bins of the score."""

    comments: int
    live: list[float]
    reference: list[float] | None
    reference_is: Literal["validation data", "earlier traffic"] | None
    stability_index: float | None
    drifted: bool


class Subject(NamedTuple):
    """What a server knows, and the database does not."""

    community: str
    model: Model
    version: Version
    shadow: str | None = None
    budget: Spending | None = None


class Dashboard(BaseModel):
    community: str
    model: str
    traffic: list[activity.Day]
    scores: ScoreDrift
    backlog: activity.Backlog
    decisions: activity.Decisions
    audit: Audit = Field(description="Of this version, over the latest 30 days.")
    audit_of_all_versions: Audit
    validation_precision: float | None
    budget: Spending | None
    shadow: str | None
    shadow_pairs: list[activity.Pair]
    undelivered: activity.Undelivered
    alerts: list[alerts.Alert]


def score_drift(scores: list[float], model: Model) -> ScoreDrift:
    """Compare the latest scores, which come first, with those of validation data or earlier traffic."""

    def histogram(values: list[float]) -> NDArray[np.int64]:
        return np.histogram(np.clip(values, 0, 1), BINS, (0, 1))[0]

    live, earlier = histogram(scores[:LATEST]), histogram(scores[LATEST:])
    stored = model.manifest.training.get("validation_scores")
    if stored:
        shares = np.add(stored["harmless"], stored["harmful"]).reshape(BINS, -1).sum(axis=1)
        earlier = shares * stored["rows"]
    compared = bool(live.sum() and earlier.sum())
    index = stability_index(earlier, live) if compared else None
    enough = index is not None and live.sum() >= MIN_DRIFT_COMMENTS
    return ScoreDrift(
        comments=live.sum(),
        live=(live / max(live.sum(), 1)).tolist(),
        reference=(earlier / earlier.sum()).tolist() if earlier.sum() else None,
        reference_is="validation data" if stored else "earlier traffic" if earlier.sum() else None,
        stability_index=index,
        drifted=enough and (index or 0) > max(NOTABLE_PSI, _NOISE * (1 / live.sum() + 1 / earlier.sum())),
    )


def _validation_precision(model: Model) -> float | None:
    """Only with two classes does one score decide whether a comment is flagged."""
    rule, stored = model.rule, model.manifest.training.get("validation_scores")
    if not stored or rule.space.task != "binary":
        return None
    middles = np.convolve(stored["edges"], [0.5, 0.5], "valid")
    flagged = rule.flags(rule.with_harm(middles))
    right, wrong = (np.sum(stored[kind], where=flagged) for kind in ("harmful", "harmless"))
    return float(right / (right + wrong)) if right else None


def dashboard(database: Database, subject: Subject) -> Dashboard:
    community, key = subject.community, subject.version.key
    own = items.c.community == community, items.c.time > time.time() - activity.DAYS * DAY
    with database.reading() as connection:
        return Dashboard(
            community=community,
            model=subject.version.name,
            traffic=activity.traffic(connection, community),
            scores=score_drift(
                activity.latest_scores(connection, community, key, 10 * LATEST), subject.model
            ),
            backlog=activity.backlog(connection, community),
            decisions=activity.decisions(connection, community),
            audit=estimate(audit_cells(connection, *own, items.c.version == key)),
            audit_of_all_versions=estimate(audit_cells(connection, *own)),
            validation_precision=_validation_precision(subject.model),
            budget=subject.budget,
            shadow=subject.shadow,
            shadow_pairs=activity.shadow_pairs(connection, community, key, subject.shadow)
            if subject.shadow
            else [],
            undelivered=activity.undelivered(connection),
            alerts=alerts.raised(connection, community, key),
        )


def _measured(share: Estimate) -> str:
    return f"{share.value:.0%} (95% interval {share.low:.0%} to {share.high:.0%})"


def concerns(database: Database, subject: Subject) -> Iterator[tuple[str, str]]:
    """Yield the kind and the message of each thing that is wrong beyond doubt."""
    (community, model, version, *_), now = subject, time.time()
    own = (
        items.c.community == community,
        items.c.version == version.key,
        items.c.time > now - activity.DAYS * DAY,
    )
    is_recent = items.c.time > now - RECENT_DAYS * DAY
    with database.reading() as connection:
        drift = score_drift(activity.latest_scores(connection, community, version.key, 10 * LATEST), model)
        whole, recent, earlier = (
            estimate(audit_cells(connection, *own, *period)) for period in ([], [is_recent], [~is_recent])
        )
    name, expected, aim = version.name, _validation_precision(model), model.rule.settings.band.precision
    if drift.drifted:
        index = f"stability index {drift.stability_index:.2f}"
        yield (
            "drift",
            f"The scores of {name} on live traffic differ from those on {drift.reference_is} ({index}).",
        )
    if whole.precision and expected and whole.precision.high < expected:
        against = f"{expected:.0%} on validation data"
        yield "precision", f"The live precision of {name} is {_measured(whole.precision)}, against {against}."
    elif recent.precision and earlier.precision and recent.precision.high < earlier.precision.low:
        fall = f"from {_measured(earlier.precision)} to {_measured(recent.precision)}"
        yield "precision", f"The live precision of {name} has fallen {fall}."
    if (removals := whole.removal_precision) and removals.high < aim:
        yield (
            "removals",
            f"Of the removals of {name}, {_measured(removals)} are right, and the aim is {aim:.0%}.",
        )
