"""Adding items, once each."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from modsift.queue.arrivals import Arrival, Receipt
from modsift.queue.records import ShadowScore
from modsift.queue.store.database import Database
from modsift.queue.store.schema import items, versions

_CHUNK = 5000
_c = items.c
_STORED = select(_c.id, _c.community, _c.caller_id, _c.edited, _c.action, _c.outcome)
_BY_CALLER = _STORED.where(_c.caller_id.in_(bindparam("values", expanding=True)))
_BY_ID = _STORED.where(_c.id.in_(bindparam("values", expanding=True)))


def _stored(connection: Connection, arrivals: Sequence[Arrival]) -> list[Row[Any]]:
    named = [each for each in arrivals if each.row["caller_id"] is not None]
    wanted = [
        (_BY_CALLER, iter({each.row["caller_id"] for each in named if each.editable})),
        (_BY_ID, iter({each.row["id"] for each in named if not each.editable})),
    ]
    found: list[Row[Any]] = []
    for query, values in wanted:
        while chunk := list(islice(values, _CHUNK)):
            found += connection.execute(query, {"values": chunk})
    return found


class Intake:
    def __init__(self, database: Database) -> None:
        self._database, self._known = database, set[str]()

    def add(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        """Store what is new. Of the texts that have come under one id, only the latest waits for people."""
        unknown = {each.version.key: each.version for each in arrivals if each.version.key not in self._known}
        latest = {
            (each.row["community"], each.row["caller_id"]): each.row["id"]
            for each in arrivals
            if each.editable and each.row["caller_id"] is not None
        }
        with self._database.writing(flush=False) as connection:
            for key, version in unknown.items():
                values = {"key": key, "version": version.model_dump(mode="json")}
                connection.execute(self._database.insert_new(versions), values)
            stored = _stored(connection, arrivals)
            actions, receipts, new = {row.id: row.outcome or row.action for row in stored}, [], []
            for _, row, _ in arrivals:
                if not (repeat := row["id"] in actions):
                    new.append(row)
                receipts.append(Receipt(row["id"], actions.setdefault(row["id"], row["action"]), repeat))
            if new:
                self._database.insert_many(connection, items, new)
            states = [(row.id, (row.community, row.caller_id), row.edited) for row in stored]
            states += [(row["id"], (row["community"], row["caller_id"]), False) for row in new]
            for id, comment, edited in states:
                if comment in latest and edited != (latest[comment] != id):
                    connection.execute(update(items).where(_c.id == id).values(edited=not edited))
        self._known.update(unknown)
        return receipts


def add_shadow_scores(database: Database, scores: Sequence[tuple[str, ShadowScore]]) -> None:
    rows = [{"item": id} | {f"shadow_{name}": value for name, value in each} for id, each in scores]
    with database.writing(flush=False) as connection:
        connection.execute(update(items).where(_c.id == bindparam("item")), rows)
