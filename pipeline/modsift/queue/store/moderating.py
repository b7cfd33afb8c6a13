"""What people do with items. Each step appends an event, and tells the site in the same transaction."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, exists, insert, or_, select, update

from modsift.queue.errors import ConflictError
from modsift.queue.records import APPEAL, SUGGESTER, TO_LABEL, Item, Outcome
from modsift.queue.standing import Standing
from modsift.queue.store import outbox
from modsift.queue.store.database import Database
from modsift.queue.store.items import (
    IS_WAITING,
    MOST_URGENT,
    Filter,
    count_waiting,
    histories,
    read_versions,
    rows_named,
    whole,
)
from modsift.queue.store.schema import events, items

HOLD_SECONDS, SKIP_SECONDS, MAX_COUNTED = 600, 3600, 1000
_c, _RELEASED = items.c, {"held_by": None, "held_until": None}


class Changed(NamedTuple):
    done: list[str]
    refused: dict[str, str]
    """Why each other item was left as it was."""


def _standing(connection: Connection, row: Row[Any]) -> Standing:
    return Standing.of(histories(connection, [row.seq])[row.seq])


def _append(connection: Connection, row: Row[Any], by: str, kind: str, **details: object) -> None:
    connection.execute(insert(events).values(item=row.seq, time=time.time(), by=by, kind=kind, **details))


def _settle(connection: Connection, row: Row[Any], **changes: object) -> Item:
    """Bring the item's columns in line with its events."""
    standing = _standing(connection, row)
    verdict, readable = standing.verdict, changes.get("text", row.text) is not None
    state = {
        "waiting": readable and standing.waits(row.action, row.audit_rate is not None),
        "outcome": verdict and verdict.action,
        "labels": verdict and verdict.labels,
        "decided_by": verdict and verdict.by,
        "disputed": standing.disputed,
    }
    change = update(items).where(_c.seq == row.seq).values(state | changes).returning(items)
    return whole(connection, connection.execute(change).all())[0]


def _holder(row: Row[Any], moderator: str) -> str | None:
    return row.held_by if row.held_by not in (None, moderator) and row.held_until > time.time() else None


def _hold(connection: Connection, moderator: str) -> dict[str, object]:
    """Release what the moderator has, and return the values that hold another item."""
    connection.execute(update(items).where(_c.held_by == moderator).values(_RELEASED))
    return {"held_by": moderator, "held_until": time.time() + HOLD_SECONDS}


@dataclass(frozen=True)
class Moderation:
    database: Database
    targets: Sequence[str] = ()
    """Those whom the outbox tells of each decision."""

    def _tell(self, connection: Connection, kind: str, before: Row[Any], item: Item) -> None:
        # A verdict on a text that has since been edited says nothing of what the site shows now.
        if item.action == TO_LABEL or item.edited:
            return
        data = item.model_dump(include={"decision_id", "id", "community", "labels"}) | {
            "action": item.outcome or item.action,
            "previous_action": before.outcome or before.action,
            "by": item.history[-1].by,
            "seq": item.history[-1].seq,
            "model": item.model.name,
            "model_action": item.action,
        }
        for target in self.targets:
            outbox.post(connection, target, item.decision_id, kind, data)

    def next(self, moderator: str, only: Filter) -> tuple[Item | None, int]:
        """Hold the most urgent free item for a moderator. Count those that wait, up to MAX_COUNTED."""
        now = time.time()
        skipped = exists().where(
            events.c.item == _c.seq,
            events.c.by == moderator,
            events.c.kind == "skip",
            events.c.time > now - SKIP_SECONDS,
        )
        free = or_(_c.held_by.is_(None), _c.held_by == moderator, _c.held_until <= now)
        first = select(_c.seq).where(IS_WAITING, free, ~skipped, *only.conditions()).order_by(*MOST_URGENT)
        while True:
            # A search may be slow, and must not keep the server from writing.
            with self.database.reading() as connection:
                found = connection.execute(first.limit(1)).scalar()
                waiting = count_waiting(connection, only, MAX_COUNTED)
            with self.database.writing() as connection:
                take = (
                    update(items)
                    .where(_c.seq == found, IS_WAITING, free)
                    .values(_hold(connection, moderator))
                )
                if found is None:
                    return None, waiting
                if rows := connection.execute(take.returning(items)).all():
                    return whole(connection, rows)[0], waiting

    def release(self, moderator: str) -> None:
        with self.database.writing() as connection:
            _hold(connection, moderator)

    def decide(
        self,
        moderator: str,
        ids: Sequence[str],
        outcome: Outcome,
        labels: list[str] | None = None,
        note: str | None = None,
        revise: bool = False,
    ) -> Changed:
        """Decide items. Only with `revise` does this replace the decision of another moderator."""
        changed = Changed([], {})
        with self.database.writing() as connection:
            rows = rows_named(connection, ids, lock=True)
            models = read_versions(connection, [row.version for row in rows])
            for row in rows:
                chosen, standing = models[row.version].labels_for(outcome, labels), _standing(connection, row)
                last = None if standing.appealed else standing.decision
                if holder := _holder(row, moderator):
                    changed.refused[row.id] = f"{holder} is reviewing this comment."
                elif last and last.by != moderator and not revise:
                    changed.refused[row.id] = f"{last.by} has decided this comment already."
                else:
                    changed.done.append(row.id)
                    # A request whose reply was lost may be sent again.
                    if last and (last.by, last.action, last.labels) == (moderator, outcome, chosen):
                        if note and note != last.note:
                            _append(connection, row, moderator, "note", note=note)
                        continue
                    _append(connection, row, moderator, "decision", action=outcome, labels=chosen, note=note)
                    self._tell(connection, "decision.made", row, _settle(connection, row, **_RELEASED))
        return changed

    def undo(self, moderator: str, ids: Sequence[str]) -> Changed:
        """Take back one's own latest decision on each item. A single item is then held for its moderator."""
        changed = Changed([], {})
        with self.database.writing() as connection:
            for row in rows_named(connection, ids, lock=True):
                if not (last := _standing(connection, row).decision) or last.by != moderator:
                    changed.refused[row.id] = "The latest decision on this comment is not yours."
                    continue
                hold = {} if ids[1:] or _holder(row, moderator) else _hold(connection, moderator)
                _append(connection, row, moderator, "undo")
                self._tell(connection, "decision.undone", row, _settle(connection, row, **hold))
                changed.done.append(row.id)
        return changed

    def remark(self, moderator: str, id: str, kind: str, note: str | None) -> Item:
        """Add a note, or skip the item: it is then left to the others for SKIP_SECONDS."""
        with self.database.writing() as connection:
            (row,) = rows_named(connection, [id], lock=True)
            _append(connection, row, moderator, kind, note=note)
            return _settle(
                connection, row, **(_RELEASED if kind == "skip" and row.held_by == moderator else {})
            )

    def appeal(self, by: str, id: str, reason: str | None, text: str | None) -> Item:
        """Reopen an item, ahead of all others. `text` serves if the queue has none."""
        with self.database.writing() as connection:
            (row,) = rows_named(connection, [id], lock=True)
            if row.edited:
                raise ConflictError("This comment was edited. Appeal the decision on its latest text.")
            if not (text := row.text or text):
                raise ConflictError(
                    "The queue has no text for this comment. Send it with the appeal, as `text`."
                )
            if not _standing(connection, row).appealed:
                _append(connection, row, by, "appeal", note=reason)
            return _settle(connection, row, text=text, priority=APPEAL)

    def suggest(self, id: str, text: str, outcome: Outcome, labels: list[str] | None) -> None:
        """Store a client's own verdict as a label. The site knows it already, and is not told."""
        with self.database.writing() as connection:
            (row,) = rows_named(connection, [id], lock=True)
            chosen = read_versions(connection, [row.version])[row.version].labels_for(outcome, labels)
            last = _standing(connection, row).suggestion
            if not last or (last.action, last.labels) != (outcome, chosen):
                _append(connection, row, SUGGESTER, "suggestion", action=outcome, labels=chosen)
                _settle(connection, row, text=row.text or text)
