"""Messages that wait to be delivered, and alerts.

A message goes out at least once, however often the server stops. Each kind of alert is raised once for each
version of a model, however many servers notice it.
"""

import time
from collections.abc import Callable, Collection, Mapping
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Text, cast, delete, exists, func, insert, select, update

from modsift.core.errors import ModsiftError
from modsift.queue.records import Version
from modsift.queue.store.database import Database
from modsift.queue.store.schema import alerts, communities, outbox
from modsift.queue.webhook import Message

SITE, ALERTS, DISCOURSE = "site", "alerts", "discourse"
SENDING_SECONDS, MAX_PAUSE_SECONDS = 30, 3600
_c = outbox.c
Sender = Callable[[Message], None]
"""Delivers a message, or raises a ModsiftError that says why it could not."""


class Undelivered(BaseModel):
    messages: int
    problem: str | None


def subject_of(caller_id: str) -> str:
    """Return the subject of the messages about any text of one comment."""
    return f"id {caller_id}"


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


def recall(connection: Connection, community: str, subject: str) -> float | None:
    """Delete the site's messages about a subject. If there were any, return when none can be on its way."""
    own = _c.target == SITE, _c.community == community, _c.subject == subject
    dues = connection.execute(delete(outbox).where(*own).returning(_c.due)).scalars().all()
    return min(max(dues), time.time() + SENDING_SECONDS) if dues else None


def has_receiver() -> ColumnElement[bool]:
    """Whether any server of a message's community has been started with its target."""
    named = cast(communities.c.targets, Text).contains(_c.target)
    return (_c.attempts > 0) | exists().where(communities.c.name == _c.community, named)


def undelivered(connection: Connection, community: str) -> Undelivered:
    own = _c.target.in_([SITE, ALERTS, DISCOURSE]), _c.community == community, has_receiver()
    messages, problem = connection.execute(select(func.count(), func.max(_c.problem)).where(*own)).one()
    return Undelivered(messages=messages, problem=problem)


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
    this = (_c.seq == row.seq) & (_c.id == row.id)
    with database.writing() as connection:
        take = update(outbox).where(this, _c.attempts == row.attempts)
        take = take.values(attempts=row.attempts + 1, due=time.time() + SENDING_SECONDS)
        if not connection.execute(take).rowcount:
            return True  # another process has it
    try:
        send(Message(row.id, row.body))
    except ModsiftError as error:
        pause = min(2 ** min(row.attempts, 20), MAX_PAUSE_SECONDS)
        with database.writing() as connection:
            connection.execute(update(outbox).where(this).values(due=time.time() + pause, problem=str(error)))
    else:
        with database.writing() as connection:
            connection.execute(delete(outbox).where(this))
    return True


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
