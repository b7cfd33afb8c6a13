"""Counts of what the queue has seen of one community. Each reads an index, and no item."""

import time
from datetime import UTC, date, datetime
from itertools import product
from operator import itemgetter
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import (
    ColumnElement,
    Connection,
    ScalarSelect,
    and_,
    bindparam,
    case,
    func,
    literal_column,
    select,
)

from modsift.bundle.rule import ACTIONS
from modsift.queue.comparison import Counted
from modsift.queue.records import APPEAL, HELD_AUDIT
from modsift.queue.store.items import IS_WAITING, KINDS
from modsift.queue.store.labels import BY_MODERATOR
from modsift.queue.store.schema import LIVE_TRAFFIC, events, items
from modsift.queue.store.upkeep import DAY

_c = items.c
_IS_TRAFFIC: ColumnElement[Any] = literal_column(LIVE_TRAFFIC)


class Window(NamedTuple):
    """A community's comments since some time."""

    community: str
    start: float

    @property
    def has(self) -> ColumnElement[bool]:
        return and_(_c.community == self.community, _c.time >= self.start)


class Day(BaseModel):
    day: date
    allow: int = 0
    review: int = 0
    remove: int = 0


class Backlog(BaseModel):
    waiting: int
    appeals: int
    audit: int
    oldest_seconds: float = Field(description="The longest wait. An appeal or a report begins a new one.")


class Decisions(BaseModel):
    decided: int
    removals: int = Field(description="The model's removals that people have decided.")
    overturned: int
    disputed: int


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _size(*conditions: ColumnElement[bool]) -> ScalarSelect[int]:
    """Counting one range of an index is several times as fast as GROUP BY."""
    return select(func.count()).select_from(items).where(*conditions).scalar_subquery()


def traffic(connection: Connection, window: Window) -> list[Day]:
    """Return the days that have comments."""
    own = (
        _IS_TRAFFIC,
        _c.community == window.community,
        _c.time >= bindparam("start"),
        _c.time < bindparam("end"),
    )
    counts, days = select(*(_size(*own, _c.action == action).label(action) for action in ACTIONS)), []
    for day in range(int(window.start // DAY), int(time.time() // DAY) + 1):
        period = {"start": max(window.start, day * DAY), "end": (day + 1) * DAY}
        found = connection.execute(counts, period).one()
        if any(found):
            days.append(Day(day=datetime.fromtimestamp(day * DAY, UTC).date(), **found._asdict()))
    return days


def latest_scores(connection: Connection, window: Window, version_key: str, count: int) -> list[float]:
    own = select(_c.time, _c.harm).where(_IS_TRAFFIC, window.has, _c.version == version_key)
    latest = own.order_by(_c.time.desc()).limit(count)
    rows = [row for action in ACTIONS for row in connection.execute(latest.where(_c.action == action))]
    return [harm for _, harm in sorted(rows, key=itemgetter(0), reverse=True)[:count]]


def _first_open_appeal(connection: Connection, appealed: ColumnElement[bool]) -> float | None:
    later = events.alias()
    answers = func.sum(case((later.c.kind == "decision", 1), (later.c.kind == "undo", -1), else_=0))
    answered = select(answers).where(later.c.item == events.c.item, later.c.seq >= events.c.seq)
    own = events.c.item.in_(select(_c.seq).where(appealed)), events.c.kind == "appeal"
    return connection.execute(
        select(func.min(events.c.time)).where(*own, answered.scalar_subquery() <= 0)
    ).scalar()


def backlog(connection: Connection, community: str) -> Backlog:
    own, is_appeal = and_(IS_WAITING, _c.community == community), _c.priority >= APPEAL
    reported = select(func.max(events.c.time)).where(events.c.item == _c.seq, events.c.kind == "report")
    # Only appeals and reports go before the audit sample.
    since = case((_c.priority > HELD_AUDIT, reported.scalar_subquery()), else_=_c.time)
    others, oldest = connection.execute(select(func.count(), func.min(since)).where(own, ~is_appeal)).one()
    in_sample = _c.audit_rate.is_not(None), _c.time > 0  # the time leads to the sample's own index
    appeals, audit = connection.execute(select(_size(own, is_appeal), _size(own, *in_sample))).one()
    starts = oldest, _first_open_appeal(connection, own & is_appeal) if appeals else None
    waits = [time.time() - start for start in starts if start is not None]
    return Backlog(waiting=appeals + others, appeals=appeals, audit=audit, oldest_seconds=max([0, *waits]))


def decisions(connection: Connection, window: Window) -> Decisions:
    """A wave is one decision, and what a rule or a precedent removed is not held against the model."""
    removed = func.coalesce(_c.model_action, _c.action) == "remove"
    counts = func.count(), *map(_count, (removed, removed & (_c.outcome == "allow"), KINDS["disputed"]))
    found = connection.execute(select(*counts).where(window.has, BY_MODERATOR, ~_c.decided_along)).one()
    return Decisions(**dict(zip(Decisions.model_fields, found, strict=True)))


def shadow_pairs(connection: Connection, window: Window, version_key: str, shadow: str) -> list[Counted]:
    own, pair = (window.has, _c.version == version_key), (_c.shadow_model, _c.action, _c.shadow_action)
    # A condition on the shadow would lead through all of its comments, in place of the few decided ones.
    outcomes = select(*pair, _count(_c.outcome == "remove"), _count(_c.outcome == "allow"))
    by_people = connection.execute(outcomes.where(*own, BY_MODERATOR).group_by(*pair))
    decided, pairs = {row[:3]: row[3:] for row in by_people}, []
    for ours, theirs in product(ACTIONS, ACTIONS):
        size = _size(*own, _c.shadow_model == shadow, _c.action == ours, _c.shadow_action == theirs)
        removed, allowed = decided.get((shadow, ours, theirs), (0, 0))
        if comments := connection.execute(select(size)).scalar_one():
            pairs.append(Counted(ours, theirs, comments, removed, allowed))
    return pairs
