"""What time does to items: ageing, and the retention period."""

import time
from collections import deque
from collections.abc import Collection

from sqlalchemy import ColumnElement, FromClause, and_, delete, exists, func, select, update

from modsift.queue.records import AUDIT, OVERDUE_AUDIT
from modsift.queue.store.database import Database
from modsift.queue.store.items import IS_WAITING
from modsift.queue.store.outbox import has_receiver, subject_of
from modsift.queue.store.schema import communities as served
from modsift.queue.store.schema import events, items, outbox, sightings
from modsift.queue.store.waves import WINDOW_SECONDS

STEADY_SECONDS = 3600
DAY, _CHUNK = 86_400, 2000
_c = items.c


class SteadyClock:
    """It follows a jump forward by an hour at most, until the jump has lasted for an hour."""

    def __init__(self, last_known: float) -> None:
        """`last_known` is a time that has passed, since the clock may be wrong from the start."""
        ticks = time.monotonic()
        self._offsets = deque([(ticks, last_known - ticks)])

    def now(self) -> float:
        ticks, wall = time.monotonic(), time.time()
        self._offsets.append((ticks, wall - ticks))
        # One reading from before the hour stays, however rarely the clock is read.
        while self._offsets[1][0] < ticks - STEADY_SECONDS:
            self._offsets.popleft()
        return min(wall, ticks + min(offset for _, offset in self._offsets) + STEADY_SECONDS)


def raise_overdue_audits(database: Database) -> None:
    """A backlog that never empties would leave the audit sample undecided, and the model unmeasured."""
    overdue = update(items).where(IS_WAITING, _c.priority == AUDIT, _c.time < time.time() - DAY)
    with database.writing() as connection:
        connection.execute(overdue.values(priority=OVERDUE_AUDIT))


def forget_sightings(database: Database) -> None:
    """Delete the hashes that can no longer make a wave. One from the future had a clock that was wrong."""
    now, seen = time.time(), sightings.c
    for is_old in (seen.time < now - WINDOW_SECONDS, seen.time > now + WINDOW_SECONDS):
        some = delete(sightings).where(seen.seq.in_(select(seen.seq).where(is_old).limit(_CHUNK)))
        count = _CHUNK
        while count == _CHUNK:
            with database.writing(flush=False) as connection:
                count = connection.execute(some).rowcount


def latest_arrival(database: Database) -> float | None:
    with database.reading() as connection:
        return connection.execute(select(_c.time).order_by(_c.seq.desc()).limit(1)).scalar()


def _is_finished(table: FromClause, limit: float) -> ColumnElement[bool]:
    """Whether an item waits for nobody, and nothing has happened to it since the limit."""
    touched = exists().where(events.c.item == table.c.seq, events.c.time >= limit)
    return and_(table.c.time < limit, table.c.edited | ~table.c.waiting, ~touched)


def expire(database: Database, communities: Collection[str], limit: float) -> int:
    """Delete the comments that were finished before a time, with all their texts. Return how many items."""
    other = items.alias()
    same = other.c.caller_id == _c.caller_id, other.c.community == _c.community, other.c.editable
    in_use = _c.editable & exists().where(*same, ~_is_finished(other, limit))
    # An edit must be able to recall a message that the site has yet to get.
    about = outbox.c.community == _c.community, outbox.c.subject == subject_of("") + _c.caller_id
    untold = _c.editable & exists().where(*about, has_receiver())
    expired = _c.community.in_(communities), _is_finished(items, limit), ~in_use, ~untold
    count, after = 0, 0
    while True:
        some = select(_c.seq).where(_c.seq > after, *expired).order_by(_c.seq).limit(_CHUNK)
        with database.reading() as connection:
            seqs = connection.execute(some).scalars().all()
        if not seqs:
            break
        with database.writing() as connection:
            deleted = delete(items).where(_c.seq.in_(seqs), *expired).returning(_c.community)
            names = connection.execute(deleted).scalars().all()
            behind = served.c.name.in_(set(names)), func.coalesce(served.c.expired_until, 0) < limit
            connection.execute(update(served).where(*behind).values(expired_until=limit))
        count += len(names)
        after = seqs[-1]
    if count:
        unwanted = outbox.c.community.in_(communities), outbox.c.due < limit, ~has_receiver()
        with database.writing() as connection:
            connection.execute(delete(outbox).where(*unwanted))
        database.scrub()
    return count
