"""Alerts. Each kind is raised once for each version of a model, however many servers notice it."""

import time
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from modsift.queue.records import Version
from modsift.queue.store import outbox
from modsift.queue.store.database import Database
from modsift.queue.store.schema import alerts


class Alert(BaseModel):
    kind: str
    time: datetime
    message: str = Field(description="As it was at that time.")
    holds: bool = Field(True, description="Whether today's figures still show it.")


def raise_alert(
    database: Database, community: str, version: Version, kind: str, message: str, targets: Sequence[str]
) -> bool:
    """Return whether the alert is new."""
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
        for target in targets:
            data = {"community": community, "model": version.name, "message": message}
            outbox.post(connection, target, "alerts", f"alert.{kind}", data)
    return True


def raised(connection: Connection, community: str, version_key: str) -> list[Alert]:
    own = select(alerts).where(alerts.c.community == community, alerts.c.version == version_key)
    return [Alert.model_validate(row._asdict()) for row in connection.execute(own.order_by(alerts.c.time))]
