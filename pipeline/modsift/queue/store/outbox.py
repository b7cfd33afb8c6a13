"""Messages that wait to be delivered, and alerts.

A message goes out at least once, however often the server stops. Each kind of alert is raised once for each
version of a model, however many servers notice it.

A message that has not taken effect leaves a notice for the moderators. That is a copy of it under a target to
which no server delivers, so it holds up nothing. A comment has at most one for each target.
"""

import json
import time
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Text,
    cast,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from modsift.core.errors import ModsiftError
from modsift.queue.records import Delivery, NoEffectError, RateLimitError, Version
from modsift.queue.store.database import Database
from modsift.queue.store.schema import alerts, communities, events, items, outbox
from modsift.queue.webhook import Message

SITE, ALERTS, DISCOURSE = "site", "alerts", "discourse"
SENDING_SECONDS, MAX_PAUSE_SECONDS = 30, 3600
MAX_NOTICES, _BEGINNING = 50, 140
_NOTICE_OF = {target: f"{target} notice" for target in (SITE, ALERTS, DISCOURSE)}
_TARGET_OF = {notice: target for target, notice in _NOTICE_OF.items()}
_ERASED = "The reason is not kept, because the comment was erased."
_c = outbox.c
Sender = Callable[[Message], None]
"""Delivers a message, or raises a ModsiftError that says why it could not."""


class Undelivered(BaseModel):
    messages: int
    problem: str | None


class Notice(BaseModel):
    """A message that has not taken effect."""

    id: str
    target: str = Field(description="`site`, `discourse` or `alerts`.")
    community: str
    time: datetime
    problem: str
    retried: bool = Field(description="Whether the message is still being sent.")
    action: str | None = Field(description="The one that the comment should have. Null for an alert.")
    decision_id: str | None
    comment_id: str | None = Field(description="The site's own id.")
    text: str | None = Field(description="How the comment begins, if its text was kept.")
    url: str | None


class Notices(BaseModel):
    notices: list[Notice] = Field(description=f"The latest {MAX_NOTICES}. Those given up come first.")
    total: int


def subject_of(caller_id: str) -> str:
    """Return the subject of the messages about any text of one comment."""
    return f"id {caller_id}"


def subject_for(item: Row[Any]) -> str:
    subject: str = subject_of(item.caller_id) if item.editable else item.id
    return subject


def post(
    connection: Connection,
    target: str,
    subject: str,
    kind: str,
    data: Mapping[str, object],
    due: float | None = None,
) -> None:
    """The message waits until a server of its community delivers to the target."""
    message = Message.new(kind, data)
    connection.execute(
        insert(outbox).values(
            id=message.id,
            target=target,
            community=data["community"],
            subject=subject,
            body=message.body,
            attempts=0,
            due=due or time.time(),
        )
    )


def _about(community: str, subject: str, target: str) -> ColumnElement[bool]:
    return (_c.target == target) & (_c.community == community) & (_c.subject == subject)


def is_on_its_way(connection: Connection, item: Row[Any]) -> bool:
    """Return whether the site has yet to take a message about the item's comment."""
    return bool(connection.scalar(select(exists().where(_about(item.community, subject_for(item), SITE)))))


def recall(connection: Connection, community: str, subject: str, target: str = SITE) -> float | None:
    """Delete the messages about a subject. If there were any, return when none can be on its way."""
    own = _about(community, subject, target)
    dues = connection.execute(delete(outbox).where(own).returning(_c.due)).scalars().all()
    return min(max(dues), time.time() + SENDING_SECONDS) if dues else None


def has_receiver() -> ColumnElement[bool]:
    """Whether any server of a message's community has been started with its target."""
    named = cast(communities.c.targets, Text).contains(_c.target)
    return (_c.attempts > 0) | exists().where(communities.c.name == _c.community, named)


def undelivered(connection: Connection, community: str) -> Undelivered:
    own = _c.target.in_(_NOTICE_OF), _c.community == community, has_receiver()
    messages, problem = connection.execute(select(func.count(), func.max(_c.problem)).where(*own)).one()
    return Undelivered(messages=messages, problem=problem)


def _data(message: Row[Any]) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(message.body)["data"]
    return data


def _item(connection: Connection, message: Row[Any]) -> Row[Any] | None:
    """Lock the message's item. An edit and an erasure, too, lock it before they change the outbox."""
    own = select(items).where(items.c.id == _data(message).get("decision_id"))
    return connection.execute(own.with_for_update()).first()


def _record(
    connection: Connection, item: Row[Any] | None, by: str, kind: Delivery, note: str | None = None
) -> None:
    if item:
        connection.execute(
            insert(events).values(item=item.seq, time=time.time(), by=by, kind=kind, note=note)
        )


def _is(message: Row[Any]) -> ColumnElement[bool]:
    return (_c.seq == message.seq) & (_c.id == message.id)


def _notice_for(message: Row[Any]) -> ColumnElement[bool]:
    return _about(message.community, message.subject, _NOTICE_OF[message.target])


def _succeed(connection: Connection, message: Row[Any]) -> None:
    notice = connection.execute(select(outbox).where(_notice_for(message))).first()
    if notice or message.problem:
        _record(connection, _item(connection, notice or message), f"({message.target})", "delivered")
    connection.execute(delete(outbox).where(_is(message) | _notice_for(message)))


def _fail(connection: Connection, message: Row[Any], error: ModsiftError) -> None:
    item, now = _item(connection, message), time.time()
    problem = _ERASED if item and item.erased else str(error)  # a receiver may quote the comment
    is_final = isinstance(error, NoEffectError)
    if is_final:
        changed = connection.execute(delete(outbox).where(_is(message)))
    else:
        pause = min(2 ** min(message.attempts, 20), MAX_PAUSE_SECONDS)
        changed = connection.execute(
            update(outbox).where(_is(message)).values(due=now + pause, problem=problem)
        )
    # An edit may have recalled the message. And a notice that was dismissed returns only with news.
    if changed.rowcount and (is_final or problem != message.problem):
        connection.execute(delete(outbox).where(_notice_for(message)))
        copy = {name: getattr(message, name) for name in ("id", "community", "subject", "body")}
        own = {"target": _NOTICE_OF[message.target], "attempts": 0, "due": now, "problem": problem}
        connection.execute(insert(outbox).values(copy | own))
        _record(connection, item, f"({message.target})", "failed" if is_final else "delayed", problem)


def _pause(connection: Connection, message: Row[Any], seconds: float) -> None:
    """A rate limit is the receiver's, so its other messages wait too."""
    end = time.time() + min(seconds, MAX_PAUSE_SECONDS)
    own = _c.target == message.target, _c.community == message.community, _c.due < end
    free = select(_c.seq).where(*own).with_for_update(skip_locked=True)
    connection.execute(update(outbox).where(_c.seq.in_(free)).values(due=end))


def deliver_next(database: Database, target: str, served: Collection[str], send: Sender) -> bool:
    """Try the message of these communities that has been due longest, and return whether there was one."""
    earlier, now = outbox.alias(), time.time()
    same = [earlier.c[name] == _c[name] for name in ("subject", "target", "community")]
    blocked = exists().where(*same, earlier.c.seq < _c.seq)
    # No pause is as long as that, so the clock was wrong.
    is_due = (_c.due <= now) | (_c.due > now + 2 * MAX_PAUSE_SECONDS)
    own = _c.target == target, _c.community.in_(served)
    due = select(outbox).where(*own, is_due, ~blocked).order_by(_c.due)
    with database.reading() as connection:
        row = connection.execute(due.limit(1)).first()
    if not row:
        return False
    with database.writing() as connection:
        take = update(outbox).where(_is(row), _c.attempts == row.attempts)
        take = take.values(attempts=row.attempts + 1, due=time.time() + SENDING_SECONDS)
        if not connection.execute(take).rowcount:
            return True  # another process has it
    try:
        send(Message(row.id, row.body))
    except ModsiftError as error:
        with database.writing() as connection:
            _fail(connection, row, error)
            if isinstance(error, RateLimitError):
                _pause(connection, row, error.seconds)
    else:
        with database.writing() as connection:
            _succeed(connection, row)
    return True


def notices(database: Database) -> Notices:
    is_notice, sent = _c.target.in_(_TARGET_OF), outbox.alias()
    same = sent.c.subject == _c.subject, sent.c.id == _c.id, sent.c.seq != _c.seq
    retried = exists().where(*same).label("retried")
    latest = select(outbox, retried).where(is_notice).order_by(retried, _c.seq.desc()).limit(MAX_NOTICES)
    comments = select(items.c.id, items.c.url, func.substr(items.c.text, 1, _BEGINNING).label("text"))
    with database.reading() as connection:
        rows = connection.execute(latest).all()
        if not rows:
            return Notices(notices=[], total=0)
        total = connection.execute(select(func.count()).where(is_notice)).scalar_one()
        ids = [_data(row).get("decision_id") for row in rows]
        by_id = {each.id: each for each in connection.execute(comments.where(items.c.id.in_(ids)))}
    found = []
    for row, id in zip(rows, ids, strict=True):
        data, item = _data(row), by_id.get(id)
        notice = Notice(
            id=row.id,
            target=_TARGET_OF[row.target],
            community=row.community,
            time=row.due,
            problem=row.problem,
            retried=row.retried,
            action=data.get("action"),
            decision_id=item.id if item else None,
            comment_id=data.get("id"),
            text=item.text if item else None,
            url=item.url if item else None,
        )
        found.append(notice)
    return Notices(notices=found, total=total)


def dismiss(database: Database, moderator: str, ids: Collection[str]) -> None:
    """Take notices away. Their messages go on being retried, so that no decision is lost."""
    with database.reading() as connection:
        rows = connection.execute(select(outbox).where(_c.target.in_(_TARGET_OF), _c.id.in_(ids))).all()
    for notice in rows:
        with database.writing() as connection:
            item = _item(connection, notice)
            if connection.execute(delete(outbox).where(_is(notice))).rowcount:
                _record(connection, item, moderator, "dismissed")


def forget_problems(connection: Connection, erased: Collection[Row[Any]]) -> None:
    """Take away what receivers said of these items."""
    for community in {each.community for each in erased}:
        subjects = [subject_for(each) for each in erased if each.community == community]
        own = _c.community == community, _c.subject.in_(subjects), _c.problem.is_not(None)
        connection.execute(update(outbox).where(*own).values(problem=_ERASED))


class Alert(BaseModel):
    kind: str
    time: datetime
    message: str = Field(description="As it was at that time.")
    holds: bool = Field(True, description="Whether today's figures still show it.")


def raise_alert(
    database: Database, community: str, version: Version, kind: str, message: str, send: bool = False
) -> bool:
    """Return whether the alert is new. With `send`, a new one goes to the outbox too."""
    row = {
        "community": community,
        "version": version.key,
        "kind": kind,
        "time": time.time(),
        "message": message,
    }
    with database.writing() as connection:
        if not connection.execute(database.insert_new(alerts).values(row).returning(alerts.c.kind)).first():
            return False
        if send:
            data = {"community": community, "model": version.name, "message": message}
            post(connection, ALERTS, "alerts", f"alert.{kind}", data)
    return True


def raised(connection: Connection, community: str, version_key: str) -> list[Alert]:
    own = select(alerts).where(alerts.c.community == community, alerts.c.version == version_key)
    return [Alert.model_validate(row._asdict()) for row in connection.execute(own.order_by(alerts.c.time))]
