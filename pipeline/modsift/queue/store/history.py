"""Adding to an item's history, and telling the site in the same transaction."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, Select, insert, select, update

from modsift.bundle.rule import ACTIONS
from modsift.core.errors import quoted
from modsift.queue.arrivals import Arrival, Comment, decision_id
from modsift.queue.records import (
    APPEAL,
    HELD_AUDIT,
    TO_LABEL,
    AuthorRecord,
    ConflictError,
    Event,
    Item,
    NotFoundError,
)
from modsift.queue.standing import Standing, standing_action, strictest
from modsift.queue.store import outbox
from modsift.queue.store.database import Database
from modsift.queue.store.items import histories, read_versions, row_named
from modsift.queue.store.schema import events, items, versions

MAX_EARLIER = 500
"""An author's record counts this many of their latest comments."""
MAX_REPORTS = 200
"""Of one text. Every step reads an item's whole history."""
CARRIED, UNSCORED = "(edit)", "report"
"""Who brought a report over from a comment's earlier text, and the `reason` of one known only by a report."""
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
    subject = outbox.subject_of(row.caller_id) if row.editable else row.id
    outbox.post(connection, outbox.SITE, subject, kind, data, due)
    # Discourse tells of an edit once it has shown it, so nothing waits there for a reply.
    if event.kind != "edit" and (row.caller_id or "").startswith(f"{outbox.DISCOURSE}:"):
        outbox.post(connection, outbox.DISCOURSE, subject, kind, data)


def tell(connection: Connection, kind: str, before: Row[Any], after: Row[Any], event: Event) -> None:
    """Tell the site of a change to one text, unless a stricter one goes on deciding for the comment."""
    if after.action == TO_LABEL or after.edited:
        return
    others = rivals(connection, after)
    previous, action = (strictest(map(action_of, [each, *others])) for each in (before, after))
    deciding = next(each for each in (after, *others) if action_of(each) == action)
    if deciding is after or action != previous:
        announce(connection, kind, deciding, event, previous)


def _spellings(id: str) -> list[str]:
    """Discourse's route puts a prefix before the id of a post."""
    return [id, f"{outbox.DISCOURSE}:{id}"]


def scored_text(row: Row[Any], id: str, text: str) -> str | None:
    """Return the text as the queue would have kept it, if it is the item's. A decision id is its hash."""

    def is_hashed(text: str) -> bool:
        return any(decision_id(row.community, Comment(text, each)) == row.id for each in _spellings(id))

    if is_hashed(text):
        return text
    shown = Comment(text).as_html().text
    return shown if is_hashed(shown) else None


def find_comment(
    connection: Connection, community: str, id: str, text: str | None = None, lock: bool = False
) -> Row[Any]:
    """Return the item that decides for a site's comment, or the one with this text if the site shows it."""
    query = select(items).where(_c.caller_id.in_(_spellings(id)), _c.community == community, ~_c.edited)
    # Perspective's token may be one for all of a site's comments, so the text's hash narrows them down.
    narrow = [decision_id(community, Comment(text, id))] if text is not None else []
    query = query.where(_c.action != TO_LABEL).order_by(_c.editable.desc(), _c.id.in_(narrow).desc(), _c.seq)
    rows = connection.execute((query.with_for_update() if lock else query).limit(100)).all()
    if not rows:
        where = f" in the community {community}" if community else ""
        raise NotFoundError(
            f"The queue has no comment {quoted(id)}{where}. It was never scored with that id, "
            "or is past the retention period."
        )
    rows = [row for row in rows if row.caller_id == id] or rows
    rows = [row for row in rows if row.editable] or rows
    if text is not None:
        for row in rows:
            if scored_text(row, id, text) is not None:
                return row
        raise ConflictError(
            f"`text` differs from the latest text that was scored as {quoted(id)}. Send that one exactly. "
            "If the comment was edited, score the new text first."
        )
    if rows[1:] and not rows[0].editable:
        raise ConflictError(
            f"Several comments were scored with the token {quoted(id)}. Use its `text` or decision id."
        )
    return max(reversed(rows), key=lambda row: ACTIONS.index(action_of(row)))


class Report(NamedTuple):
    """One user's complaint about a comment."""

    community: str
    id: str
    reporter: str
    reason: str | None = None
    rule: str | None = None
    text: str | None = None
    details: Mapping[str, str | None] = {}
    """The comment's `author`, `parent` and `url`, which the queue keeps only beside a text."""


class Reported(BaseModel):
    decision_id: str
    action: str = Field(description="The one that stands. A report does not change it.")
    counted: bool = Field(description=f"False for a reporter's repeat, and past {MAX_REPORTS} reporters.")
    reports: int = Field(description="How many people have reported it since the latest decision.")
    waiting: bool = Field(description="Whether a moderator is going to see it.")


def _reporters(connection: Connection, row: Row[Any]) -> Sequence[str]:
    query = select(events.c.reporter).where(events.c.item == row.seq, events.c.kind == "report")
    return connection.execute(query).scalars().all()


def _admit(database: Database, connection: Connection, arrival: Arrival) -> None:
    """Store a comment that the site shows without having asked. Its score alone takes nothing down."""
    version = {"key": arrival.version.key, "version": arrival.version.model_dump(mode="json")}
    connection.execute(database.insert_new(versions), version)
    database.insert_many(connection, items, [arrival.row | {"reason": UNSCORED}])
    # The queue may know it as a dataset's row, of whose decision no site is told.
    as_row = update(items).where(_c.id == arrival.row["id"], _c.action == TO_LABEL)
    connection.execute(as_row.values(action="allow", editable=True, reason=UNSCORED))


def add_report(database: Database, by: str, report: Report, unknown: Arrival | None = None) -> Reported:
    """Count a report. `unknown` is the comment as allowed, in case the queue has none with its id."""
    with database.writing() as connection:
        database.take_turns(connection, [report.community, *_spellings(report.id)])
        try:
            row = find_comment(connection, report.community, report.id, report.text, lock=True)
        except NotFoundError:
            if not unknown:
                raise
            _admit(database, connection, unknown)
            row = find_comment(connection, report.community, report.id, report.text, lock=True)
        if row.erased:
            raise ConflictError("This comment was erased.")
        # With the comment's id in it, the hash does not link one person's reports of different comments.
        named = json.dumps([row.community, row.caller_id, report.reporter]).encode()
        reporter, earlier = hashlib.blake2b(named, digest_size=16).hexdigest(), _reporters(connection, row)
        is_counted = reporter not in earlier and len(earlier) < MAX_REPORTS
        if is_counted:
            append(connection, row, by, "report", reporter=reporter, rule=report.rule, note=report.reason)
        standing, kept = standing_of(connection, row), {}
        if row.text is None and standing.is_reported(row.action):
            if report.text is None:
                raise ConflictError(
                    "The queue has no text for this comment, so nothing was counted. "
                    "Send it with the report, as `text`."
                )
            kept = {"text": scored_text(row, report.id, report.text), **report.details}
        row = settle(connection, row, **kept)
        return Reported(
            decision_id=row.id,
            action=strictest(map(action_of, [row, *rivals(connection, row)])),
            counted=is_counted,
            reports=len(standing.reports),
            waiting=row.waiting,
        )


def carry_reports(connection: Connection, replaced: Sequence[Row[Any]], id: str, text: str | None) -> None:
    """Bring open reports over to a comment's new text, or any small edit would shake them off."""
    waited = [row for row in replaced if row.waiting]
    seqs = [each.seq for row in waited for each in standing_of(connection, row).reports]
    if not seqs:
        return
    row = row_named(connection, id)
    if row.erased:
        return
    known = set(_reporters(connection, row))
    for report in connection.execute(
        select(events).where(events.c.seq.in_(seqs)).order_by(events.c.seq)
    ).all():
        if report.reporter not in known:
            known.add(report.reporter)
            append(
                connection,
                row,
                CARRIED,
                "report",
                reporter=report.reporter,
                rule=report.rule,
                note=report.note,
            )
    kept = {}
    if row.text is None and text:
        details = select(_c.author, _c.parent, _c.url).where(_c.seq == waited[-1].seq)
        kept = {"text": text, **connection.execute(details).one()._asdict()}
    settle(connection, row, **kept)
