"""What time and the law do to items: ageing, the retention period, and erasure."""

import time
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import delete, or_, select, update

from modsift.data.split import text_key
from modsift.queue.records import AUDIT, OVERDUE_AUDIT
from modsift.queue.store.database import Database
from modsift.queue.store.items import IS_WAITING
from modsift.queue.store.schema import events, items

DAY, _CHUNK = 86_400, 2000
_c = items.c


def raise_overdue_audits(database: Database) -> None:
    """A backlog that never empties would leave the audit sample undecided, and the model unmeasured."""
    overdue = update(items).where(IS_WAITING, _c.priority == AUDIT, _c.time < time.time() - DAY)
    with database.writing() as connection:
        connection.execute(overdue.values(priority=OVERDUE_AUDIT))


def expire(database: Database, days: float) -> int:
    """Delete the items that are older, with their histories, a few at a time. Return how many."""
    limit, count = time.time() - days * DAY, 0
    while True:
        with database.writing() as connection:
            # Items arrive in the order of time, so the first young chunk ends the search.
            oldest = select(_c.seq).order_by(_c.seq).limit(_CHUNK)
            deleted = connection.execute(delete(items).where(_c.seq.in_(oldest), _c.time < limit)).rowcount
        if not deleted:
            break
        count += deleted
    if count:
        database.scrub()
    return count


class Found(NamedTuple):
    comments: list[int]
    replies: list[int]
    """The items that hold one of the texts as their parent."""
    keys: set[str]
    """Of the texts that were found."""
    names: set[str]
    """The decision ids, callers' ids and authors of the comments."""


def find_copies(
    database: Database, ids: Collection[str], keys: Collection[str], authors: Collection[str]
) -> Found:
    """Return the items that are named, and the near-copies of their texts and of those with `keys`."""
    named = or_(_c.id.in_([id for id in ids if id.isascii()]), _c.caller_id.in_(ids), _c.author.in_(authors))
    columns = select(_c.seq, _c.id, _c.caller_id, _c.author, _c.text, _c.parent)
    with database.reading() as connection:
        comments = {row.seq: row for row in connection.execute(columns.where(named))}
        wanted, replies = {*keys, *(text_key(row.text) for row in comments.values() if row.text)}, {}
        for row in connection.execute(
            columns.where(_c.text.is_not(None)).execution_options(yield_per=_CHUNK)
        ):
            if text_key(row.text) in wanted:
                comments[row.seq] = row
            elif row.parent and text_key(row.parent) in wanted:
                replies[row.seq] = text_key(row.parent)
    names = {name for row in comments.values() for name in (row.id, row.caller_id, row.author) if name}
    found = {*replies.values(), *(text_key(row.text) for row in comments.values() if row.text)}
    return Found(list(comments), list(replies), found, names)


def erase(database: Database, found: Found) -> None:
    """Take away all that the comments' authors wrote. Scores and decisions stay, so a repeat adds nothing."""
    blank = dict.fromkeys(["text", "parent", "features", "author", "url", "explanation"])
    with database.writing() as connection:
        for start in range(0, max(len(found.comments), len(found.replies)), _CHUNK):
            comments, replies = (each[start : start + _CHUNK] for each in (found.comments, found.replies))
            connection.execute(update(items).where(_c.seq.in_(comments)).values(**blank, waiting=False))
            connection.execute(update(events).where(events.c.item.in_(comments)).values(note=None))
            connection.execute(update(items).where(_c.seq.in_(replies)).values(parent=None))
    database.scrub()
