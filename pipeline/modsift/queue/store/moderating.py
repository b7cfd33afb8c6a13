"""What people do with items: take one that no other has on their screen, decide it, undo, and appeal.

Each step names the state that its moderator saw, and is safe to repeat.
"""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, exists, or_, select, update

from modsift.queue.records import ERASER, SUGGESTER, ConflictError, Event, Item, Outcome
from modsift.queue.standing import Standing
from modsift.queue.store.database import Database
from modsift.queue.store.history import action_of, append, reopen, rivals, settle, standing_of, tell
from modsift.queue.store.items import (
    HOLD_SECONDS,
    IS_WAITING,
    MOST_URGENT,
    Filter,
    count_waiting,
    histories,
    hold_period,
    holder,
    locked,
    missing,
    read_versions,
    row_named,
    whole,
)
from modsift.queue.store.schema import events, items

SKIP_SECONDS, MAX_COUNTED = 3600, 1000
RELEASED = {"held_by": None, "held_in": None, "held_until": None}
_c = items.c
Seen = Mapping[str, int] | Sequence[str]
"""Decision ids, each with the state in which the moderator saw its item, if that is known."""
_ERASED = "This comment was erased."
_DEEDS = {
    "decision": "has decided this comment meanwhile",
    "undo": "has undone a decision on this comment meanwhile",
    "appeal": "has passed on an appeal meanwhile",
    "suggestion": "has sent feedback on this comment meanwhile",
}


class Tab(NamedTuple):
    """One window of one moderator, which holds one item at a time."""

    moderator: str
    id: str = ""

    def release(self, connection: Connection) -> None:
        own = _c.held_by == self.moderator, or_(_c.held_in == self.id, _c.held_in.is_(None))
        connection.execute(update(items).where(*own).values(RELEASED))

    def hold(self, connection: Connection) -> dict[str, object]:
        """Release what the tab has, and return the values that hold another item."""
        self.release(connection)
        return {"held_by": self.moderator, "held_in": self.id, "held_until": time.time() + HOLD_SECONDS}


def other_holder(row: Row[Any], moderator: str) -> str | None:
    return None if row.held_by == moderator else holder(row)


def take_next(database: Database, tab: Tab, only: Filter) -> tuple[Item | None, int]:
    """Hold the most urgent free item. Count those that wait, up to MAX_COUNTED."""
    while True:
        now = time.time()
        skipped = exists().where(
            events.c.item == _c.seq,
            events.c.by == tab.moderator,
            events.c.kind == "skip",
            events.c.time.between(now - SKIP_SECONDS, now + SKIP_SECONDS),
        )
        own = _c.held_by == tab.moderator
        lapsed = ~_c.held_until.between(*hold_period())
        free = or_(_c.held_by.is_(None), own & (_c.held_in == tab.id), lapsed)
        first = select(items).where(IS_WAITING, ~skipped, *only.conditions()).order_by(*MOST_URGENT).limit(1)
        # A search may be slow, and must not keep the server from writing.
        with database.reading() as connection:
            found = connection.execute(first.where(free)).first()
            waiting = count_waiting(connection, only, MAX_COUNTED)
        with database.writing(flush=False) as connection:
            values = tab.hold(connection)
            if found:
                take = update(items).where(_c.seq == found.seq, IS_WAITING, free).values(values)
                if rows := connection.execute(take.returning(items)).all():
                    return whole(connection, rows)[0], waiting
            else:
                # The moderator's other tab may have been closed without a word.
                shared = whole(connection, connection.execute(first.where(own)).all())
                return (shared[0] if shared else None), waiting


def release(database: Database, tab: Tab) -> None:
    with database.writing(flush=False) as connection:
        tab.release(connection)


class Changes(BaseModel):
    done: list[str] = Field([], description="The items that this request has changed.")
    unchanged: list[str] = Field([], description="Those that stood so already.")
    refused: dict[str, str] = Field({}, description="Why each other item was left as it was.")
    states: dict[str, int] = Field({}, description="Of those that were not refused, for an undo.")

    def add(self, id: str, state: int, is_changed: bool = True) -> None:
        (self.done if is_changed else self.unchanged).append(id)
        self.states[id] = state


def _why_closed(row: Row[Any], standing: Standing, seen: int | None) -> str | None:
    if row.erased:
        return _ERASED
    if row.edited:
        return "The author has edited this comment since. Its latest text is judged on its own."
    if seen not in (None, standing.state) and standing.steps:
        return f"{standing.steps[-1].by} {_DEEDS[standing.steps[-1].kind]}."
    return None if seen in (None, standing.state) else "This comment was never in that state."


def _items(
    connection: Connection, seen: Seen, changes: Changes
) -> Iterator[tuple[Row[Any], Standing, int | None]]:
    """Yield each item that is stored, locked, with where it stands and the state that was seen."""
    rows = locked(connection, list(seen))
    gone = set(seen).difference(row.id for row in rows)
    if gone and not isinstance(seen, Mapping):
        raise missing(min(gone))
    changes.refused |= {id: str(missing(id)) for id in sorted(gone)}
    history = histories(connection, [row.seq for row in rows])
    for row in rows:
        yield row, Standing.of(history[row.seq]), seen[row.id] if isinstance(seen, Mapping) else None


def _add_note(connection: Connection, row: Row[Any], moderator: str, note: str | None) -> None:
    own = [each.note for each in histories(connection, [row.seq])[row.seq] if each.by == moderator]
    if note and own[-1:] != [note]:
        append(connection, row, moderator, "note", note=note)


def _says(decision: Event, outcome: Outcome, labels: list[str] | None, rule: str | None) -> bool:
    return decision.action == outcome and labels in (None, decision.labels) and rule in (None, decision.rule)


@dataclass(frozen=True)
class Moderation:
    database: Database

    def decide(
        self,
        moderator: str,
        seen: Seen,
        outcome: Outcome,
        labels: list[str] | None = None,
        note: str | None = None,
        revise: bool = False,
        rule: str | None = None,
    ) -> Changes:
        """Decide items. Another moderator's decision is replaced only if it was seen, or with `revise`."""
        changes = Changes()
        with self.database.writing() as connection:
            found = list(_items(connection, seen, changes))
            models = read_versions(connection, [row.version for row, _, _ in found])
            for row, standing, state in found:
                chosen = models[row.version].labels_for(outcome, labels)
                last = standing.answer
                stands = last is not None and _says(last, outcome, chosen, rule)
                if stands and standing.follows(state, moderator, "decision") and not row.edited:
                    _add_note(connection, row, moderator, note)
                    changes.add(row.id, standing.state)
                elif reason := _why_closed(row, standing, state):
                    changes.refused[row.id] = reason
                elif holder := other_holder(row, moderator):
                    changes.refused[row.id] = f"{holder} is reviewing this comment."
                elif last and last.by != moderator and state is None and not revise:
                    changes.refused[row.id] = f"{last.by} has decided this comment already."
                elif stands:
                    _add_note(connection, row, moderator, note)
                    changes.add(row.id, standing.state, is_changed=False)
                else:
                    details = {"action": outcome, "labels": chosen, "rule": rule, "note": note}
                    event = append(connection, row, moderator, "decision", **details)
                    tell(connection, "decision.made", row, settle(connection, row, **RELEASED), event)
                    changes.add(row.id, event.seq)
        return changes

    def undo(self, moderator: str, seen: Seen, tab: str = "") -> Changes:
        """Take back one's own latest decision on each item. A single item is then held for its moderator."""
        changes = Changes()
        with self.database.writing() as connection:
            for row, standing, state in _items(connection, seen, changes):
                if standing.follows(state, moderator, "undo"):
                    changes.add(row.id, standing.state)
                elif reason := _why_closed(row, standing, state):
                    changes.refused[row.id] = reason
                elif state is None and standing.ends_with(moderator, "undo"):
                    changes.add(row.id, standing.state, is_changed=False)
                elif not standing.decision or standing.decision.by != moderator:
                    changes.refused[row.id] = "The latest decision on this comment is not yours."
                else:
                    is_free = len(seen) == 1 and not other_holder(row, moderator)
                    event = append(connection, row, moderator, "undo")
                    after = settle(connection, row)
                    if is_free and after.waiting:
                        settle(connection, after, **Tab(moderator, tab).hold(connection))
                    tell(connection, "decision.undone", row, after, event)
                    changes.add(row.id, event.seq)
        return changes

    def remark(self, moderator: str, id: str, kind: str, note: str | None) -> Item:
        """Add a note, or skip the item: it is then left to the others for a while."""
        with self.database.writing() as connection:
            row = row_named(connection, id, lock=True)
            if row.erased and note:  # it may quote the comment
                raise ConflictError(_ERASED)
            if kind == "note":
                _add_note(connection, row, moderator, note)
            else:
                append(connection, row, moderator, kind, note=note)
                row = settle(connection, row, **(RELEASED if row.held_by == moderator else {}))
            return whole(connection, [row])[0]

    def appeal(self, by: str, id: str, reason: str | None, text: str | None) -> Item:
        """Reopen an item, ahead of all others. `text` serves if the queue has none."""
        with self.database.writing() as connection:
            row = row_named(connection, id, lock=True)
            if row.erased:
                raise ConflictError(_ERASED)
            if row.edited:
                raise ConflictError("This comment was edited. Appeal the decision on its latest text.")
            text = row.text or text
            if not text:
                raise ConflictError(
                    "The queue has no text for this comment. Send it with the appeal, as `text`."
                )
            # Allowing this text alone would leave the comment removed.
            for other in rivals(connection, row):
                if other.text and action_of(other) == "remove":
                    reopen(connection, other, by, reason, other.text)
            return whole(connection, [reopen(connection, row, by, reason, text)])[0]

    def suggest(self, id: str, text: str, outcome: Outcome, labels: list[str] | None) -> None:
        """Store a client's own verdict as a label. The site knows it already, and is not told."""
        with self.database.writing() as connection:
            row = row_named(connection, id, lock=True)
            if row.erased:
                raise ConflictError(_ERASED)
            chosen = read_versions(connection, [row.version])[row.version].labels_for(outcome, labels)
            last = standing_of(connection, row).suggestion
            if not last or (last.action, last.labels) != (outcome, chosen):
                append(connection, row, SUGGESTER, "suggestion", action=outcome, labels=chosen)
                settle(connection, row, text=row.text or text)


def withdraw(connection: Connection, seqs: Collection[int]) -> None:
    """Close items whose texts are erased. A site that holds one back would otherwise wait for ever."""
    query = select(items).where(items.c.seq.in_(seqs), ~items.c.erased).order_by(items.c.seq)
    for row in connection.execute(query.with_for_update()).all():
        event = append(connection, row, ERASER, "erasure")
        after = settle(connection, row, text=None, erased=True, **RELEASED)
        if action_of(after) != action_of(row):
            tell(connection, "decision.made", row, after, event)
