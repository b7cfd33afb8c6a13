"""Counts of what the queue has seen."""

import time
from collections import defaultdict
from datetime import UTC, date, datetime

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, and_, case, func, select

from modsift.queue.records import APPEAL, TO_LABEL
from modsift.queue.store.items import IS_WAITING, KINDS
from modsift.queue.store.schema import items, outbox
from modsift.queue.store.upkeep import DAY

DAYS, MAX_ITEMS = 30, 200_000
"""Traffic is counted over this many days, or over this many of the latest items if those are fewer."""
_c = items.c


class Day(BaseModel):
    day: date
    allow: int = 0
    review: int = 0
    remove: int = 0


class Backlog(BaseModel):
    waiting: int
    appeals: int
    audit: int
    oldest_seconds: float


class Decisions(BaseModel):
    decided: int
    removals: int = Field(description="The model's removals that people have decided.")
    overturned: int
    disputed: int


class Pair(BaseModel):
    """The comments on which the live and the shadow model took these actions."""

    live: str
    shadow: str
    comments: int
    removed: int = Field(description="By people, as is `allowed`.")
    allowed: int


class Undelivered(BaseModel):
    messages: int
    problem: str | None


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _latest(community: str) -> ColumnElement[bool]:
    newest = select(func.max(items.alias().c.seq)).scalar_subquery()
    recent = and_(_c.seq > newest - MAX_ITEMS, _c.time > time.time() - DAYS * DAY)
    return and_(recent, _c.community == community, _c.action != TO_LABEL)


def traffic(connection: Connection, community: str) -> list[Day]:
    rows = select(func.floor(_c.time / DAY).label("day"), _c.action).where(_latest(community)).subquery()
    days = defaultdict[int, dict[str, int]](dict)
    for day, action, count in connection.execute(
        select(rows.c.day, rows.c.action, func.count()).group_by(*rows.c)
    ):
        days[int(day)][action] = count
    return [Day(day=datetime.fromtimestamp(day * DAY, UTC).date(), **days[day]) for day in sorted(days)]


def latest_scores(connection: Connection, community: str, version_key: str, count: int) -> list[float]:
    query = select(_c.harm).where(_latest(community), _c.version == version_key).order_by(_c.seq.desc())
    return list(connection.execute(query.limit(count)).scalars())


def backlog(connection: Connection, community: str) -> Backlog:
    counts = func.count(), _count(_c.priority >= APPEAL), func.count(_c.audit_rate), func.min(_c.time)
    own = (_c.community == community) | (_c.action == TO_LABEL)
    waiting, appeals, audit, oldest = connection.execute(select(*counts).where(IS_WAITING, own)).one()
    return Backlog(
        waiting=waiting, appeals=appeals, audit=audit, oldest_seconds=time.time() - oldest if oldest else 0
    )


def decisions(connection: Connection, community: str) -> Decisions:
    counts = func.count(), *(_count(KINDS[kind]) for kind in ("removed", "overturned", "disputed"))
    own = _c.outcome.is_not(None), _c.community == community, _c.time > time.time() - DAYS * DAY
    return Decisions(
        **dict(
            zip(Decisions.model_fields, connection.execute(select(*counts).where(*own)).one(), strict=True)
        )
    )


def shadow_pairs(connection: Connection, community: str, version_key: str, shadow: str) -> list[Pair]:
    counts = func.count(), _count(_c.outcome == "remove"), _count(_c.outcome == "allow")
    own = _latest(community), _c.version == version_key, _c.shadow_model == shadow
    actions = _c.action, _c.shadow_action
    found = connection.execute(select(*actions, *counts).where(*own).group_by(*actions).order_by(*actions))
    return [Pair(**dict(zip(Pair.model_fields, row, strict=True))) for row in found]


def undelivered(connection: Connection) -> Undelivered:
    messages, problem = connection.execute(select(func.count(), func.max(outbox.c.problem))).one()
    return Undelivered(messages=messages, problem=problem)
