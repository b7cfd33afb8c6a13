"""Finding items, and reading them whole."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, Row, and_, func, literal_column, or_, select, update

from modsift.bundle.explain import Explanation
from modsift.core.errors import quoted
from modsift.queue.errors import NotFoundError
from modsift.queue.records import APPEAL, AUDIT, REVIEW, TO_LABEL, Event, Item, Version
from modsift.queue.store.database import Database
from modsift.queue.store.schema import UNEXPLAINED, WAITING, events, items, versions

_c = items.c
IS_WAITING: ColumnElement[Any] = literal_column(WAITING)
MOST_URGENT = (_c.priority.desc(), _c.seq)
KINDS = {
    # The ranges of priority keep the search inside its part of the index.
    "appeal": _c.priority >= APPEAL,
    "review": and_(_c.priority >= REVIEW, _c.action == "review"),
    "audit": and_(_c.priority >= AUDIT, _c.audit_rate.is_not(None)),
    "dataset": and_(_c.priority < AUDIT, _c.action == TO_LABEL),
    "removed": _c.action == "remove",
    "overturned": and_(_c.action == "remove", _c.outcome == "allow"),
    "disputed": and_(_c.outcome.is_not(None), _c.disputed),
    "shadow": _c.shadow_action != _c.action,
}


class Filter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: (
        Literal["appeal", "review", "audit", "dataset", "removed", "overturned", "disputed", "shadow"] | None
    ) = Field(None, description="`shadow` are the items on which the shadow model would act differently.")
    community: str | None = Field(None, pattern=r"^[\w-]*$")
    label: str | None = Field(None, description="A label that the model predicted.")
    search: str | None = Field(None, max_length=500, description="Part of the text, an id or an author.")

    def conditions(self) -> list[ColumnElement[bool]]:
        found = [KINDS[self.kind]] if self.kind else []
        if self.community is not None:
            found.append(_c.community == self.community)
        if self.label:
            found.append(("|" + _c.prediction + "|").contains(f"|{self.label}|", autoescape=True))
        if words := (self.search or "").strip():
            named = (column == words for column in (_c.caller_id, _c.author))
            is_id = [_c.id == words] * (words.isascii() and words.isalnum())
            found.append(or_(_c.text.icontains(words, autoescape=True), *named, *is_id))
        return found


def read_versions(connection: Connection, keys: Collection[str]) -> dict[str, Version]:
    found = connection.execute(select(versions).where(versions.c.key.in_(set(keys))))
    return {key: Version.model_validate(version) for key, version in found}


def histories(connection: Connection, seqs: Collection[int]) -> dict[int, list[Event]]:
    found = defaultdict[int, list[Event]](list)
    for row in connection.execute(select(events).where(events.c.item.in_(seqs)).order_by(events.c.seq)):
        found[row.item].append(Event.model_validate(row._asdict()))
    return found


def whole(connection: Connection, rows: Sequence[Row[Any]]) -> list[Item]:
    """Return the rows with their model's version and their history."""
    models, now = read_versions(connection, [row.version for row in rows]), time.time()
    history = histories(connection, [row.seq for row in rows])
    return [
        Item.model_validate(
            row._asdict()
            | {
                "decision_id": row.id,
                "id": row.caller_id,
                "model": models[row.version],
                "scores": dict(zip(models[row.version].space.labels, row.scores, strict=True)),
                "shadow": row.shadow_model
                and {"model": row.shadow_model, "harm": row.shadow_harm, "action": row.shadow_action},
                "audit": row.audit_rate is not None,
                "waiting": row.waiting and not row.edited,
                "held_by": row.held_by if row.held_by and row.held_until > now else None,
                "history": history[row.seq],
            }
        )
        for row in rows
    ]


def rows_named(connection: Connection, ids: Sequence[str], lock: bool = False) -> list[Row[Any]]:
    plain = [id for id in ids if id.isascii() and id.isalnum()]
    query = select(items).where(_c.id.in_(plain)).order_by(_c.seq)
    rows = connection.execute(query.with_for_update() if lock else query).all()
    for id in set(ids).difference(row.id for row in rows):
        raise NotFoundError(f"The queue has no decision {quoted(id)}. It may be past the retention period.")
    return list(rows)


def get_item(database: Database, id: str) -> Item:
    with database.reading() as connection:
        return whole(connection, rows_named(connection, [id]))[0]


def find_items(
    database: Database, state: Literal["waiting", "decided", "all"], only: Filter, count: int, skip: int = 0
) -> list[Item]:
    """Return waiting items with the most urgent first, or others with the latest first."""
    query = select(items).where(*only.conditions())
    if state == "waiting":
        query = query.where(IS_WAITING).order_by(*MOST_URGENT)
    else:
        # An id finds a comment whose text was not kept, too.
        shown = (
            [_c.outcome.is_not(None)] if state == "decided" else [_c.text.is_not(None)] * (not only.search)
        )
        query = query.where(*shown).order_by(_c.seq.desc())
    with database.reading() as connection:
        return whole(connection, connection.execute(query.limit(count).offset(skip)).all())


def count_waiting(connection: Connection, only: Filter, most: int) -> int:
    some = select(_c.seq).where(IS_WAITING, *only.conditions()).limit(most).subquery()
    return connection.execute(select(func.count()).select_from(some)).scalar_one()


def unexplained(database: Database, version_keys: Collection[str], count: int) -> list[Item]:
    query = select(items).where(literal_column(UNEXPLAINED), _c.version.in_(version_keys))
    with database.reading() as connection:
        return whole(connection, connection.execute(query.order_by(_c.seq.desc()).limit(count)).all())


def store_explanation(database: Database, id: str, explanation: Explanation) -> None:
    # The text may have been erased meanwhile, and an explanation quotes it.
    change = update(items).where(_c.id == id, literal_column(UNEXPLAINED))
    with database.writing(flush=False) as connection:
        connection.execute(change.values(explanation=explanation.model_dump()))
