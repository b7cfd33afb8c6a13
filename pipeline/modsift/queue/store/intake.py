"""Adding items, once each."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from modsift.queue.arrivals import Arrival, Receipt
from modsift.queue.records import APPEAL, AUTHOR, TO_LABEL, ShadowScore
from modsift.queue.standing import Text, Texts
from modsift.queue.store import outbox
from modsift.queue.store.database import Database
from modsift.queue.store.history import action_of, announce, append, reopen, standing_of
from modsift.queue.store.items import row_named
from modsift.queue.store.schema import items, versions

_CHUNK = 5000
_c = items.c
_STORED = (
    select(*_c["seq", "id", "community", "caller_id", "editable", "edited", "revision"])
    .add_columns(*_c["action", "outcome", "erased", "waiting", "priority"])
    .order_by(_c.seq)
    .with_for_update()
)
_BY_CALLER = _STORED.where(_c.caller_id.in_(bindparam("values", expanding=True)))
_BY_ID = _STORED.where(_c.id.in_(bindparam("values", expanding=True)))


def _stored(connection: Connection, arrivals: Sequence[Arrival]) -> list[Row[Any]]:
    named = [row for _, row in arrivals if row["caller_id"] is not None]
    wanted = [
        (_BY_CALLER, iter({row["caller_id"] for row in named if row["editable"]})),
        (_BY_ID, iter({row["id"] for row in named if not row["editable"]})),
    ]
    found: dict[str, Row[Any]] = {}
    for query, values in wanted:
        while chunk := list(islice(values, _CHUNK)):
            found |= {row.id: row for row in connection.execute(query, {"values": chunk})}
    return list(found.values())


def _follow_edit(connection: Connection, earlier: list[Row[Any]], comment: Texts) -> None:
    """Carry over what was under way for a comment's earlier texts."""
    before = Texts([Text(row.id, action_of(row), row.edited) for row in earlier])
    current = [each for each in comment.texts if not each.edited]
    deciding = next(each for each in current if each.action == comment.action)
    replaced = [row for row in earlier if not row.edited and row.id not in {each.id for each in current}]
    if not replaced and before.action == comment.action:
        return
    # A message about the earlier text would make the site publish, or remove, one that nobody has judged.
    due = outbox.recall(connection, earlier[0].community, outbox.subject_of(earlier[0].caller_id))
    appealed = [row for row in replaced if row.waiting and row.priority >= APPEAL]
    if due is None and not appealed:
        return
    row = row_named(connection, deciding.id)
    if due is not None:
        event = append(connection, row, AUTHOR, "edit")
        announce(connection, "decision.undone", row, event, before.action, due)
    if row.text and comment.action != "allow":
        for appeal in (each for other in appealed for each in standing_of(connection, other).appeals):
            reopen(connection, row, appeal.by, appeal.note, row.text)


class _Batch:
    """The arrivals of one transaction, beside what the queue has of their comments."""

    def __init__(self, stored: list[Row[Any]]) -> None:
        self.new: list[dict[str, Any]] = []
        self._texts = {row.id: Text(row.id, action_of(row), row.edited, row.revision) for row in stored}
        self._kinds = {row.id: (row.action, row.editable) for row in stored}
        self._adopted = set[str]()
        self._comments = defaultdict[tuple[str, str], Texts](Texts)
        self._earlier = defaultdict[tuple[str, str], list[Row[Any]]](list)
        for row in stored:
            if row.editable:
                self._comments[row.community, row.caller_id].texts.append(self._texts[row.id])
                self._earlier[row.community, row.caller_id].append(row)

    def _adopt(self, row: dict[str, Any]) -> None:
        """A site may send a comment that the queue knows as a dataset's row, or by Perspective's token."""
        id, text = row["id"], self._texts[row["id"]]
        action, editable = self._kinds[id]
        kind = row["action"] if action == TO_LABEL else action, editable or row["editable"]
        if kind != self._kinds[id]:
            self._kinds[id] = kind
            self._adopted.add(id)
            text.action = kind[0] if text.action == TO_LABEL else text.action

    def receive(self, row: dict[str, Any]) -> Receipt:
        id, action = row["id"], row["action"]
        if row["caller_id"] is None:
            self.new.append(row)
            return Receipt(id, action, False)
        if not (repeat := id in self._texts):
            self._texts[id] = Text(id, action)
            self.new.append(row)
            self._kinds[id] = action, row["editable"]
        else:
            self._adopt(row)
        if not row["editable"]:
            return Receipt(id, self._texts[id].action, repeat)
        comment = self._comments[row["community"], row["caller_id"]]
        comment.receive(self._texts[id], row["revision"])
        return Receipt(id, comment.action, repeat)

    def store(self, database: Database, connection: Connection) -> None:
        for row in self.new:
            row["edited"] = row["editable"] and self._texts[row["id"]].edited
        if self.new:
            database.insert_many(connection, items, self.new)
        for id in self._adopted:
            action, editable = self._kinds[id]
            values = {"action": action, "editable": editable, "edited": self._texts[id].edited}
            connection.execute(update(items).where(_c.id == id).values(values))
        for key, earlier in self._earlier.items():
            for stored in earlier:
                text = self._texts[stored.id]
                if (text.edited, text.revision) != (stored.edited, stored.revision):
                    change = update(items).where(_c.seq == stored.seq)
                    connection.execute(change.values(edited=text.edited, revision=text.revision))
            _follow_edit(connection, earlier, self._comments[key])


class Intake:
    def __init__(self, database: Database) -> None:
        self._database, self._known = database, set[str]()

    def add(
        self, arrivals: Sequence[Arrival], before_commit: Callable[[], None] = lambda: None
    ) -> list[Receipt]:
        """Store what is new. If `before_commit` raises, nothing is stored."""
        unknown = {each.version.key: each.version for each in arrivals if each.version.key not in self._known}
        with self._database.writing() as connection:
            for key, version in unknown.items():
                values = {"key": key, "version": version.model_dump(mode="json")}
                connection.execute(self._database.insert_new(versions), values)
            self._database.take_turns(connection, filter(None, (row["caller_id"] for _, row in arrivals)))
            batch = _Batch(_stored(connection, arrivals))
            receipts = [batch.receive(row) for _, row in arrivals]
            batch.store(self._database, connection)
            before_commit()
        self._known.update(unknown)
        return receipts


def add_shadow_scores(database: Database, scores: Sequence[tuple[str, ShadowScore]]) -> None:
    rows = [{"item": id} | {f"shadow_{name}": value for name, value in each} for id, each in scores]
    with database.writing(flush=False) as connection:
        connection.execute(update(items).where(_c.id == bindparam("item")), rows)
