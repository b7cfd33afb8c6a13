"""Finding a comment by the site's own id, and counting users' reports of it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, select, update

from modsift.bundle.rule import ACTIONS
from modsift.core.errors import quoted
from modsift.queue.arrivals import Arrival, Comment, decision_id
from modsift.queue.records import (
    TO_LABEL,
    ConflictError,
    NotFoundError,
)
from modsift.queue.standing import strictest
from modsift.queue.store import outbox
from modsift.queue.store.database import Database
from modsift.queue.store.history import action_of, append, rivals, settle, standing_of
from modsift.queue.store.items import row_named
from modsift.queue.store.schema import events, items, versions

MAX_REPORTS = 200
"""Of one text. Every step reads an item's whole history."""
CARRIED, UNSCORED = "(edit)", "report"
"""Who brought a report over from a comment's earlier text, and the `reason` of one never sent to score."""
_c = items.c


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


def find_or_admit(
    database: Database,
    connection: Connection,
    community: str,
    id: str,
    text: str | None,
    unknown: Arrival | None,
) -> Row[Any]:
    """Return a comment's item, locked. `unknown` is the comment as allowed, in case the queue has none."""
    database.take_turns(connection, [community, *_spellings(id)])
    try:
        return find_comment(connection, community, id, text, lock=True)
    except NotFoundError:
        if not unknown:
            raise
    _admit(database, connection, unknown)
    return find_comment(connection, community, id, text, lock=True)


def add_report(database: Database, by: str, report: Report, unknown: Arrival | None = None) -> Reported:
    with database.writing() as connection:
        row = find_or_admit(database, connection, report.community, report.id, report.text, unknown)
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
