"""Giving each moderator an item that no other has on their screen."""

import time
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, exists, or_, select, update

from modsift.queue.records import Item
from modsift.queue.store.database import Database
from modsift.queue.store.items import (
    HOLD_SECONDS,
    IS_WAITING,
    MOST_URGENT,
    Filter,
    count_waiting,
    holder,
    whole,
)
from modsift.queue.store.schema import events, items

SKIP_SECONDS, MAX_COUNTED = 3600, 1000
RELEASED = {"held_by": None, "held_in": None, "held_until": None}
_c = items.c


class Tab(NamedTuple):
    """One window of one moderator, which holds one item at a time."""

    moderator: str
    id: str = ""

    def release(self, connection: Connection) -> None:
        own = _c.held_by == self.moderator, or_(_c.held_in == self.id, _c.held_in.is_(None))
        connection.execute(update(items).where(*own).values(RELEASED))

    def hold(self, connection: Connection) -> dict[str, object]:
        """Release what the tab has, and return the values that hold another item."""
        self.release(connection)
        return {"held_by": self.moderator, "held_in": self.id, "held_until": time.time() + HOLD_SECONDS}


def other_holder(row: Row[Any], moderator: str) -> str | None:
    return None if row.held_by == moderator else holder(row)


def take_next(database: Database, tab: Tab, only: Filter) -> tuple[Item | None, int]:
    """Hold the most urgent free item. Count those that wait, up to MAX_COUNTED."""
    while True:
        now = time.time()
        skipped = exists().where(
            events.c.item == _c.seq,
            events.c.by == tab.moderator,
            events.c.kind == "skip",
            events.c.time.between(now - SKIP_SECONDS, now + SKIP_SECONDS),
        )
        own = _c.held_by == tab.moderator
        lapsed = ~_c.held_until.between(now, now + 2 * HOLD_SECONDS)
        free = or_(_c.held_by.is_(None), own & (_c.held_in == tab.id), lapsed)
        first = select(items).where(IS_WAITING, ~skipped, *only.conditions()).order_by(*MOST_URGENT).limit(1)
        # A search may be slow, and must not keep the server from writing.
        with database.reading() as connection:
            found = connection.execute(first.where(free)).first()
            waiting = count_waiting(connection, only, MAX_COUNTED)
        with database.writing(flush=False) as connection:
            values = tab.hold(connection)
            if found:
                take = update(items).where(_c.seq == found.seq, IS_WAITING, free).values(values)
                if rows := connection.execute(take.returning(items)).all():
                    return whole(connection, rows)[0], waiting
            else:
                # The moderator's other tab may have been closed without a word.
                shared = whole(connection, connection.execute(first.where(own)).all())
                return (shared[0] if shared else None), waiting


def release(database: Database, tab: Tab) -> None:
    with database.writing(flush=False) as connection:
        tab.release(connection)
