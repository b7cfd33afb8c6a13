"""Messages that wait to be delivered. Each goes out at least once, however often the server stops."""

import time
from collections.abc import Callable, Mapping

from sqlalchemy import Connection, delete, exists, insert, select, update

from modsift.core.errors import ModsiftError
from modsift.queue.store.database import Database
from modsift.queue.store.schema import outbox
from modsift.queue.webhook import Message

SITE, ALERTS = "site", "alerts"
SENDING_SECONDS, MAX_PAUSE_SECONDS = 30, 3600
_c = outbox.c


Sender = Callable[[Message], None]
"""Delivers a message, or raises a ModsiftError that says why it could not."""


def post(connection: Connection, target: str, subject: str, kind: str, data: Mapping[str, object]) -> None:
    message = Message.new(kind, data)
    connection.execute(
        insert(outbox).values(
            id=message.id,
            target=target,
            subject=subject,
            body=message.body,
            attempts=0,
            due=time.time(),
        )
    )


def deliver_next(database: Database, target: str, send: Sender) -> bool:
    """Try the message that has been due longest, and return whether there was one."""
    earlier = outbox.alias()
    blocked = exists().where(
        earlier.c.subject == _c.subject, earlier.c.target == _c.target, earlier.c.seq < _c.seq
    )
    due = select(outbox).where(_c.due <= time.time(), _c.target == target, ~blocked).order_by(_c.due)
    with database.reading() as connection:
        if not (row := connection.execute(due.limit(1)).first()):
            return False
    this = (_c.seq == row.seq) & (_c.id == row.id)
    with database.writing() as connection:
        take = update(outbox).where(this, _c.attempts == row.attempts)
        if not connection.execute(
            take.values(attempts=row.attempts + 1, due=time.time() + SENDING_SECONDS)
        ).rowcount:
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
