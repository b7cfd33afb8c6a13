"""Finding items, and reading them whole."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    and_,
    bindparam,
    case,
    exists,
    func,
    literal_column,
    or_,
    select,
    union,
    update,
)

from modsift.bundle.explain import Explanation
from modsift.core.errors import quoted
from modsift.queue.records import APPEAL, AUDIT, REVIEW, TO_LABEL, Event, Item, NotFoundError, Version, Wave
from modsift.queue.standing import STEPS, Standing
from modsift.queue.store.database import Database
from modsift.queue.store.schema import UNEXPLAINED, WAITING, events, items, sightings, versions

HOLD_SECONDS, MAX_MATCHES = 600, 10_000
CHUNK = 5000
"""How many items one statement names or reads at a time."""
_EXAMPLES, _EXAMPLE_LENGTH, _EXAMPLES_AMONG = 5, 300, 200
State = Literal["waiting", "decided", "all"]
Kind = Literal[
    "appeal", "report", "review", "wave", "audit", "dataset", "removed", "overturned", "disputed", "shadow"
]
Rows = dict[int, Row[Any]]
"""Items, by their `seq`."""
_c = items.c
IS_WAITING: ColumnElement[Any] = literal_column(WAITING)
MOST_URGENT = (_c.priority.desc(), _c.seq)
_STATES = {"waiting": IS_WAITING, "decided": _c.outcome.is_not(None), "all": _c.text.is_not(None)}
# Nearly every step runs these, and building a statement takes longer than running it.
_VERSIONS = select(versions).where(versions.c.key.in_(bindparam("keys", expanding=True)))
_EVENTS = select(events).where(events.c.item.in_(bindparam("seqs", expanding=True))).order_by(events.c.seq)
_NAMED = _c.id.in_(bindparam("ids", expanding=True))
_BY_ID = select(items).where(_NAMED)
_CALLERS = select(_c.caller_id).where(_NAMED, _c.editable)
_RELATED = _NAMED | (_c.caller_id.in_(bindparam("callers", expanding=True)) & _c.editable)
_LOCK = select(items).where(_RELATED).order_by(_c.seq).with_for_update()
KINDS = {
    # The ranges of priority keep the search inside its part of the index.
    "appeal": _c.priority >= APPEAL,
    "review": and_(_c.priority >= REVIEW, _c.action == "review"),
    "audit": and_(_c.priority >= AUDIT, _c.audit_rate.is_not(None)),
    "report": exists().where(events.c.item == _c.seq, events.c.kind == "report"),
    "wave": _c.wave.is_not(None),
    "dataset": and_(_c.priority < AUDIT, _c.action == TO_LABEL),
    "removed": _c.action == "remove",
    "overturned": and_(_c.action == "remove", _c.outcome == "allow"),
    "disputed": and_(_c.outcome.is_not(None), _c.disputed),
    "shadow": _c.shadow_action != _c.action,
}


class Filter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Kind | None = Field(
        None, description="`shadow` are the items on which the shadow model would act differently."
    )
    community: str | None = Field(None, pattern=r"^[\w-]*$")
    label: str | None = Field(None, description="A label that the model predicted.")
    search: str | None = Field(None, max_length=500, description="Words in any order, an id or an author.")

    @property
    def _sought(self) -> str:
        return (self.search or "").strip()

    def _narrowing(self) -> list[ColumnElement[bool]]:
        found = [KINDS[self.kind]] if self.kind else []
        if self.community is not None:
            found.append(_c.community == self.community)
        if self.label:
            found.append(("|" + _c.prediction + "|").contains(f"|{self.label}|", autoescape=True))
        return found

    def _has_the_id(self) -> ColumnElement[bool]:
        return or_(_c.caller_id == self._sought, _c.id.in_(possible_ids([self._sought])))

    def conditions(self) -> list[ColumnElement[bool]]:
        if not self._sought:
            return self._narrowing()
        words = [_has_word(word) for word in dict.fromkeys(self._sought.split())]
        return [*self._narrowing(), or_(and_(*words), _c.author == self._sought, self._has_the_id())]

    def query(self, state: State, *columns: ColumnElement[Any] | Table) -> Select[Any]:
        """Select the matches in their order. An id finds its comment in any state, and comes first."""
        matching = _STATES[state], *self.conditions()
        order = MOST_URGENT if state == "waiting" else (_c.seq.desc(),)
        if not self._sought:
            return select(*columns).where(*matching).order_by(*order)
        # As a union, each half can use its index.
        named = select(_c.seq).where(self._has_the_id(), *self._narrowing()).correlate(None)
        either = union(select(_c.seq).where(*matching).correlate(None), named)
        return (
            select(*columns)
            .where(_c.seq.in_(either))
            .order_by(case((self._has_the_id(), 0), else_=1), *order)
        )


class Matches(BaseModel):
    """What a decision on every match needs. It leaves out items that are edited, or have no text."""

    total: int
    seen: dict[str, int] = Field(description=f"The state of each, for up to {MAX_MATCHES:,}.")
    labels: list[str] = Field(description="The harmful labels that the model of every match has.")
    exclusive: bool = Field(description="Whether a removal may have only one of them.")


def _has_word(word: str) -> ColumnElement[bool]:
    """SQLite knows the cases of ASCII only. Its regular expressions are Python's, and far slower."""
    if word.isascii():
        return _c.text.icontains(word, autoescape=True)
    return _c.text.regexp_match(f"(?i){re.escape(word)}")


def possible_ids(ids: Collection[str]) -> list[str]:
    """Return those that could be decision ids. No database takes all the others."""
    return [id for id in ids if id.isascii() and id.isalnum()]


def hold_period() -> tuple[float, float]:
    """Return between which times a hold in force ends. A later end was given by a clock that was wrong."""
    now = time.time()
    return now, now + 2 * HOLD_SECONDS


def holder(row: Row[Any]) -> str | None:
    earliest, latest = hold_period()
    return row.held_by if row.held_by and earliest <= row.held_until <= latest else None


def chunks(values: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(values)
    while chunk := list(islice(rest, CHUNK)):
        yield chunk


def among(connection: Connection, query: Select[Any], column: Column[Any], values: Iterable[str]) -> Rows:
    """Return the rows of the query that have one of the values in the column, however many those are."""
    found = Rows()
    for chunk in chunks(values):
        found |= {row.seq: row for row in connection.execute(query.where(column.in_(chunk)))}
    return found


def read_versions(connection: Connection, keys: Collection[str]) -> dict[str, Version]:
    found = connection.execute(_VERSIONS, {"keys": list(set(keys))})
    return {key: Version.model_validate(version) for key, version in found}


def histories(connection: Connection, seqs: Collection[int]) -> dict[int, list[Event]]:
    found = defaultdict[int, list[Event]](list)
    for row in connection.execute(_EVENTS, {"seqs": list(seqs)}):
        found[row.item].append(Event.model_validate(row._asdict()))
    return found


def _wave(connection: Connection, name: str) -> Wave:
    members = _c.wave == name, ~_c.edited
    counts = select(func.count(), func.count(_c.author.distinct())).where(*members)
    size, kept = connection.execute(counts).one()
    # Those that were allowed before it was a wave have an author only as a hash, and only for a while.
    sighted = select(func.count(sightings.c.author.distinct())).where(sightings.c.cluster == name)
    beginnings = select(func.substr(_c.text, 1, _EXAMPLE_LENGTH)).where(*members, _c.text.is_not(None))
    texts = connection.execute(beginnings.order_by(_c.seq.desc()).limit(_EXAMPLES_AMONG)).scalars()
    authors = max(kept, connection.execute(sighted).scalar_one())
    return Wave(size=size, authors=authors, examples=list(dict.fromkeys(texts)))


def _beside(wave: Wave, text: str | None) -> Wave:
    """Keep a few examples that differ from the text, from all through the wave."""
    others = [each for each in wave.examples if each != (text or "")[:_EXAMPLE_LENGTH]]
    step = max(1, len(others) // _EXAMPLES)
    return wave.model_copy(update={"examples": others[::step][:_EXAMPLES]})


def _precedents(connection: Connection, rows: Sequence[Row[Any]]) -> dict[str, dict[str, str | None]]:
    ids = {row.precedent for row in rows} - {None}
    found = among(connection, select(_c.seq, _c.id, _c.outcome), _c.id, ids).values()
    return {row.id: {"decision_id": row.id, "outcome": row.outcome} for row in found}


def whole(connection: Connection, rows: Sequence[Row[Any]]) -> list[Item]:
    """Return the rows with their model's version and their history."""
    models = read_versions(connection, [row.version for row in rows])
    history = histories(connection, [row.seq for row in rows])
    standings = {row.seq: Standing.of(history[row.seq]) for row in rows}
    waves = {name: _wave(connection, name) for name in {row.wave for row in rows} - {None}}
    precedents = _precedents(connection, rows)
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
                "precedent": precedents.get(row.precedent),
                "wave": row.wave and _beside(waves[row.wave], row.text),
                "audit": row.audit_rate is not None,
                "waiting": row.waiting and not row.edited,
                "held_by": holder(row),
                "state": standings[row.seq].state,
                "reports": len(standings[row.seq].reports),
                "history": history[row.seq],
            }
        )
        for row in rows
    ]


def missing(id: str) -> NotFoundError:
    return NotFoundError(f"The queue has no decision {quoted(id)}. It may be past the retention period.")


def locked(connection: Connection, ids: Sequence[str]) -> list[Row[Any]]:
    """Return the items. For this transaction, nobody else changes them or their comments' other texts."""
    named = {"ids": possible_ids(ids)}
    callers = connection.execute(_CALLERS, named).scalars().all()
    rows = connection.execute(_LOCK, {**named, "callers": callers})
    return [row for row in rows if row.id in ids]


def row_named(connection: Connection, id: str, lock: bool = False) -> Row[Any]:
    rows = locked(connection, [id]) if lock else connection.execute(_BY_ID, {"ids": possible_ids([id])}).all()
    if not rows:
        raise missing(id)
    return rows[0]


def get_item(database: Database, id: str) -> Item:
    with database.reading() as connection:
        return whole(connection, [row_named(connection, id)])[0]


def find_items(database: Database, state: State, only: Filter, count: int, skip: int = 0) -> list[Item]:
    """Return waiting items with the most urgent first, or others with the latest first."""
    query = only.query(state, items).limit(count).offset(skip)
    with database.reading() as connection:
        return whole(connection, connection.execute(query).all())


def _count(connection: Connection, query: Select[Any]) -> int:
    return connection.execute(select(func.count()).select_from(query.order_by(None).subquery())).scalar_one()


def count_items(database: Database, state: State, only: Filter) -> int:
    with database.reading() as connection:
        return _count(connection, only.query(state, _c.seq))


def find_matches(database: Database, state: State, only: Filter) -> Matches:
    steps = select(func.max(events.c.seq)).where(events.c.item == _c.seq, events.c.kind.in_(STEPS))
    can_be_decided = ~_c.edited, _c.text.is_not(None)
    query = only.query(state, _c.id, _c.version, steps.scalar_subquery().label("state")).where(
        *can_be_decided
    )
    with database.reading() as connection:
        rows = connection.execute(query.limit(MAX_MATCHES)).all()
        total = len(rows) if len(rows) < MAX_MATCHES else _count(connection, query)
        models = list(read_versions(connection, {row.version for row in rows}).values())
    offered = dict.fromkeys(label for each in models for label in each.harmful)
    return Matches(
        total=total,
        seen={row.id: row.state or 0 for row in rows},
        labels=[label for label in offered if all(label in each.harmful for each in models)],
        exclusive=any(each.space.exclusive for each in models),
    )


def count_waiting(connection: Connection, only: Filter, most: int) -> int:
    return _count(connection, select(_c.seq).where(IS_WAITING, *only.conditions()).limit(most))


def unexplained(database: Database, version_keys: Collection[str], count: int) -> list[Item]:
    query = select(items).where(literal_column(UNEXPLAINED), _c.version.in_(version_keys))
    with database.reading() as connection:
        return whole(connection, connection.execute(query.order_by(_c.seq.desc()).limit(count)).all())


def store_explanation(database: Database, item: Item, explanation: Explanation) -> None:
    # The text may have been erased or cut meanwhile, and an explanation quotes it.
    change = update(items).where(_c.id == item.decision_id, _c.text == item.text, literal_column(UNEXPLAINED))
    with database.writing(flush=False) as connection:
        connection.execute(change.values(explanation=explanation.model_dump()))
