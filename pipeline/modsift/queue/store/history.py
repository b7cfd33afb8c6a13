"""Adding to an item's history, and telling the site in the same transaction."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, insert, select, update

from modsift.queue.records import (
    APPEAL,
    HELD_AUDIT,
    TO_LABEL,
    AuthorRecord,
    Event,
    Item,
)
from modsift.queue.standing import Standing, standing_action, strictest
from modsift.queue.store import outbox
from modsift.queue.store.database import Database
from modsift.queue.store.items import histories, locked, read_versions
from modsift.queue.store.schema import events, items

MAX_EARLIER = 500
"""An author's record counts this many of their latest comments."""
_c = items.c


def standing_of(connection: Connection, row: Row[Any]) -> Standing:
    return Standing.of(histories(connection, [row.seq])[row.seq])


def append(connection: Connection, row: Row[Any], by: str, kind: str, **details: object) -> Event:
    new = insert(events).values(item=row.seq, time=time.time(), by=by, kind=kind, **details)
    return Event.model_validate(connection.execute(new.returning(events)).one()._asdict())


def _reported_priority(reporters: int) -> float:
    """A reported comment is on the site for all to read, so only appeals go before it."""
    return APPEAL - (APPEAL - HELD_AUDIT) / (1 + reporters)


def settle(connection: Connection, row: Row[Any], **changes: object) -> Row[Any]:
    """Bring the item's columns in line with its events."""
    standing = standing_of(connection, row)
    verdict, readable = standing.verdict, changes.get("text", row.text) is not None
    state: dict[str, object] = {
        "waiting": readable and standing.waits(row.action, row.audit_rate is not None),
        "outcome": verdict and verdict.action,
        "labels": verdict and verdict.labels,
        "decided_rule": verdict and verdict.rule,
        "decided_by": verdict and verdict.by,
        "disputed": standing.disputed,
    }
    if standing.appeals:
        state["priority"] = APPEAL
    elif standing.is_reported(row.action):
        state["priority"] = _reported_priority(len(standing.reports))
    change = update(items).where(_c.seq == row.seq).values(state | changes)
    return connection.execute(change.returning(items)).one()


def reopen(connection: Connection, row: Row[Any], by: str, reason: str | None, text: str) -> Row[Any]:
    """Put an item ahead of all others. An appeal that waits is joined only by one with another reason."""
    waiting = standing_of(connection, row).appeals
    if not waiting or (reason and reason not in [each.note for each in waiting]):
        append(connection, row, by, "appeal", note=reason)
    return settle(connection, row, text=text)


def action_of(row: Row[Any]) -> str:
    return standing_action(row.action, row.outcome, row.erased)


def rule_of(row: Row[Any]) -> str | None:
    """Return the rule behind the action that stands. A moderator may have named none."""
    if action_of(row) == "allow":
        return None
    rule: str | None = row.decided_rule if row.outcome else row.rule
    return None if not row.outcome and action_of(row) != row.action else rule


def author_record(connection: Connection, item: Item) -> AuthorRecord | None:
    """Return what became of the author's other comments in the community, each counted once."""
    if not item.author:
        return None
    columns = _c["id", "caller_id", "editable", "edited", "action", "outcome", "erased", "waiting"]
    own: Select[Any] = select(*columns).add_columns(_c.rule, _c.decided_rule).where(_c.author == item.author)
    own = own.where(_c.community == item.community, _c.action != TO_LABEL, _c.id != item.decision_id)
    comments = dict[str, Row[Any]]()
    for row in connection.execute(own.order_by(_c.seq.desc()).limit(MAX_EARLIER)):
        if row.editable and row.caller_id == item.id:
            continue
        # An edit does not wipe out a removal, unless a moderator has judged the later text.
        later = comments.setdefault(key := row.caller_id if row.editable else row.id, row)
        if action_of(row) == "remove" and not later.outcome and action_of(later) != "remove":
            comments[key] = row
    removed = [row for row in comments.values() if action_of(row) == "remove"]
    return AuthorRecord(
        removed=len(removed),
        allowed=sum(row.outcome == "allow" for row in comments.values()),
        waiting=sum(row.waiting and not row.edited for row in comments.values()),
        rules=dict(Counter(filter(None, map(rule_of, removed))).most_common()),
    )


def rivals(connection: Connection, row: Row[Any]) -> Sequence[Row[Any]]:
    """Return the comment's other texts that the site may be showing."""
    if not row.editable:
        return []
    same = _c.community == row.community, _c.caller_id == row.caller_id, _c.editable
    return connection.execute(select(items).where(*same, ~_c.edited, _c.seq != row.seq)).all()


def announce(
    connection: Connection, kind: str, row: Row[Any], event: Event, previous: str, due: float | None = None
) -> None:
    """Tell the site that the row's action is its comment's."""
    data = {
        "decision_id": row.id,
        "id": row.caller_id,
        "community": row.community,
        "labels": row.labels,
        "rule": rule_of(row),
        "action": action_of(row),
        "previous_action": previous,
        "by": event.by,
        "seq": event.seq,
        "model": read_versions(connection, [row.version])[row.version].name,
        "model_action": row.model_action or row.action,
    }
    subject = outbox.subject_for(row)
    outbox.post(connection, outbox.SITE, subject, kind, data, due)
    # Discourse tells of an edit once it has shown it, so nothing waits there for a reply.
    if event.kind != "edit" and (row.caller_id or "").startswith(f"{outbox.DISCOURSE}:"):
        outbox.post(connection, outbox.DISCOURSE, subject, kind, data)


def tell_discourse(database: Database, decision_id: str, labels: list[str], repeat: bool) -> None:
    """Make a post that Discourse has just shown follow its verdict. With `repeat`, its text is not new."""
    with database.reading() as connection:
        own = connection.execute(select(items).where(_c.id == decision_id)).one()
        same = select(items).where(_c.community == own.community, _c.caller_id == own.caller_id)
        if "remove" not in map(action_of, connection.execute(same).all()):
            return
    with database.writing() as connection:
        locked(connection, [decision_id])
        current = connection.execute(same.where(~_c.edited)).all()
        action = strictest(map(action_of, current))
        row = next(each for each in current if action_of(each) == action)
        # The removal of an earlier text may be on its way, or may outlast the edit.
        subject = outbox.subject_for(row)
        due = None if repeat else outbox.recall(connection, row.community, subject, outbox.DISCOURSE)
        data = {
            "decision_id": row.id,
            "id": row.caller_id,
            "community": row.community,
            "labels": row.labels or labels,
            "action": action,
            "previous_action": "remove",
            "repeat": repeat,
        }
        outbox.post(connection, outbox.DISCOURSE, subject, "verdict", data, due)


def tell(connection: Connection, kind: str, before: Row[Any], after: Row[Any], event: Event) -> None:
    """Tell the site of a change to one text, unless a stricter one goes on deciding for the comment."""
    if after.action == TO_LABEL or after.edited:
        return
    others = rivals(connection, after)
    previous, action = (strictest(map(action_of, [each, *others])) for each in (before, after))
    deciding = next(each for each in (after, *others) if action_of(each) == action)
    if deciding is after or action != previous:
        announce(connection, kind, deciding, event, previous)
