"""What people do with items: take one that no other has on their screen, decide it, undo, and appeal.

Each step names the state that its moderator saw, and is safe to repeat.
"""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Row, Select, exists, or_, select, update

from modsift.queue.arrivals import Arrival, Comment
from modsift.queue.records import APPEAL, ERASER, SUGGESTER, ConflictError, Event, Item, Outcome
from modsift.queue.standing import Standing
from modsift.queue.store import outbox, precedents
from modsift.queue.store.database import Database
from modsift.queue.store.history import action_of, announce, append, reopen, rivals, settle, standing_of, tell
from modsift.queue.store.items import (
    HOLD_SECONDS,
    IS_WAITING,
    MOST_URGENT,
    Filter,
    chunks,
    count_waiting,
    histories,
    hold_period,
    holder,
    locked,
    missing,
    possible_ids,
    read_versions,
    row_named,
    whole,
)
from modsift.queue.store.reports import find_comment, find_or_admit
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


def _on_card(row: Row[Any]) -> ColumnElement[bool]:
    """Whether an item is this one, or waits on its wave's card. An appeal is heard by itself."""
    if not row.wave or row.priority >= APPEAL:
        return _c.seq == row.seq
    return (_c.wave == row.wave) & (_c.priority < APPEAL)


def _first_open(connection: Connection, query: Select[Any], closed: ColumnElement[bool]) -> Row[Any] | None:
    """A wave that is held or skipped stays so, though more of it has come since."""
    while row := connection.execute(query.where(~closed)).first():
        if not (
            row.wave and connection.execute(select(_c.seq).where(_on_card(row), closed).limit(1)).first()
        ):
            return row
        query = query.where(_c.wave.is_(None) | ~_on_card(row))
    return None


def take_next(database: Database, tab: Tab, only: Filter) -> tuple[Item | None, int]:
    """Hold the most urgent free item, with the rest of its wave. Count those that wait, up to MAX_COUNTED."""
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
        first = select(items).where(IS_WAITING, *only.conditions()).order_by(*MOST_URGENT).limit(1)
        # A search may be slow, and must not keep the server from writing.
        with database.reading() as connection:
            found = _first_open(connection, first, skipped | ~free)
            waiting = count_waiting(connection, only, MAX_COUNTED)
        with database.writing(flush=False) as connection:
            if found and found.wave:
                database.take_turns(connection, [found.community])
            values = tab.hold(connection)
            if found:
                take = update(items).where(IS_WAITING, free).values(values)
                if rows := connection.execute(take.where(_c.seq == found.seq).returning(items)).all():
                    if found.wave:
                        connection.execute(take.where(_on_card(found)))
                    return whole(connection, rows)[0], waiting
            else:
                # The moderator's other tab may have been closed without a word.
                shared = whole(connection, connection.execute(first.where(own, ~skipped)).all())
                return (shared[0] if shared else None), waiting


def release(database: Database, tab: Tab) -> None:
    with database.writing(flush=False) as connection:
        tab.release(connection)


class Changes(BaseModel):
    done: list[str] = Field([], description="The items that this request has changed.")
    unchanged: list[str] = Field([], description="Those that stood so already.")
    refused: dict[str, str] = Field({}, description="Why each other item was left as it was.")
    states: dict[str, int] = Field({}, description="Of those that were not refused, for an undo.")
    along: int = Field(0, description="How many other members of their waves changed with them.")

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
    database: Database, connection: Connection, seen: Seen, changes: Changes
) -> Iterator[tuple[Row[Any], Standing, int | None]]:
    """Yield each item that is stored, locked, with where it stands and the state that was seen."""
    # A copy that is on its way in must see the change, or be seen by it.
    named = select(_c.community).distinct().where(_c.id.in_(possible_ids(list(seen))))
    database.take_turns(connection, connection.execute(named).scalars().all())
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


def _members(connection: Connection, row: Row[Any], named: Seen) -> Iterator[tuple[Row[Any], Standing]]:
    """Yield the rest of an item's wave, but for those that were edited or have an appeal to be heard."""
    others = select(items).where(_c.wave == row.wave, ~_c.edited).order_by(_c.seq).with_for_update()
    for rows in chunks(connection.execute(others).all() if row.wave else ()):
        history = histories(connection, [each.seq for each in rows])
        for member in rows:
            standing = Standing.of(history[member.seq])
            if member.id not in named and not standing.appeals:
                yield member, standing


def _wave_holder(connection: Connection, row: Row[Any], moderator: str) -> str | None:
    if not row.wave:
        return None
    in_force = _c.held_by != moderator, _c.held_until.between(*hold_period())
    return connection.execute(select(_c.held_by).where(_on_card(row), *in_force).limit(1)).scalar()


def _step(connection: Connection, row: Row[Any], moderator: str, kind: str, **details: object) -> Event:
    """Add a decision or an undo, and tell the site."""
    event = append(connection, row, moderator, kind, **details)
    if kind == "decision":
        after = settle(connection, row, decided_along=bool(event.along), **RELEASED)
    else:
        decision = standing_of(connection, row).decision
        after = settle(connection, row, decided_along=bool(decision and decision.along))
    tell(connection, "decision.made" if kind == "decision" else "decision.undone", row, after, event)
    if not (event.along and not row.outcome):
        precedents.remember(connection, after)
    return event


class _Card(NamedTuple):
    """The item that a moderator has read, where it stood, and the step that they took."""

    row: Row[Any]
    before: Standing
    event: Event

    def shared_with(self, standing: Standing) -> bool:
        """Return whether a member's decision was made along with the one that the card had."""
        own, theirs = self.before.decision, standing.decision
        return bool(own and theirs and theirs.along == own.seq)


def _decide_wave(connection: Connection, card: _Card, named: Seen, labels: list[str] | None) -> int:
    """Give the card's decision to the members that have none of their own. Return how many."""
    event, count = card.event, 0
    members = list(_members(connection, card.row, named))
    models = read_versions(connection, [row.version for row, _ in members]) if members else {}
    for row, standing in members:
        is_open = not standing.decision or card.shared_with(standing)
        if not is_open or (event.action == "allow" and not precedents.may_go_with(row, card.row)):
            continue
        # The model may have been replaced in the middle of the wave.
        model = models[row.version]
        own = [each for each in labels or () if each in model.harmful][: 1 if model.space.exclusive else None]
        chosen = model.labels_for("allow" if event.action == "allow" else "remove", own)
        details = {"action": event.action, "labels": chosen, "rule": event.rule, "along": event.seq}
        _step(connection, row, event.by, "decision", **details)
        count += 1
    return count


def _undo_wave(connection: Connection, card: _Card, named: Seen) -> int:
    members = [row for row, standing in _members(connection, card.row, named) if card.shared_with(standing)]
    for row in members:
        _step(connection, row, card.event.by, "undo")
    return len(members)


def _hold_again(connection: Connection, row: Row[Any], tab: Tab) -> None:
    holder = other_holder(row, tab.moderator) or _wave_holder(connection, row, tab.moderator)
    if row.waiting and not holder:
        connection.execute(update(items).where(_on_card(row), IS_WAITING).values(tab.hold(connection)))


def _release_card(connection: Connection, row: Row[Any], moderator: str) -> None:
    connection.execute(update(items).where(_on_card(row), _c.held_by == moderator).values(RELEASED))


class SiteDecision(NamedTuple):
    """What a person has done with a comment on the site's own pages."""

    community: str
    id: str
    comment: Comment
    by: str
    action: str
    """`review` takes back every decision."""
    rule: str | None = None


def _decide_as_site(connection: Connection, row: Row[Any], decision: SiteDecision) -> None:
    comment, standing = decision.comment, standing_of(connection, row)
    outcome: Outcome = "allow" if decision.action == "allow" else "remove"
    if standing.answer and _says(standing.answer, outcome, None, decision.rule):
        return
    if row.text is None and comment.text.strip():
        kept = {"text": comment.text, "parent": comment.parent, "author": comment.author, "url": comment.url}
        row = settle(connection, row, **kept)
    labels = read_versions(connection, [row.version])[row.version].labels_for(outcome, None)
    event = _step(connection, row, decision.by, "decision", action=outcome, labels=labels, rule=decision.rule)
    if precedents.speaks_for_wave(row, standing):
        _decide_wave(connection, _Card(row, standing, event), [row.id], None)
    precedents.carry_over(connection, row, decision.by)


def _undo_as_site(connection: Connection, row: Row[Any], by: str) -> None:
    while (standing := standing_of(connection, row)).decision:
        event = _step(connection, row, by, "undo")
        _undo_wave(connection, _Card(row, standing, event), [row.id])
        precedents.carry_over(connection, row, by)
        row = row_named(connection, row.id)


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
        """Decide items, and their waves with them.

        Another moderator's decision is replaced only if it was seen, or with `revise`.
        """
        changes, cards, decided = Changes(), dict[str, _Card](), list[Row[Any]]()
        with self.database.writing() as connection:
            found = list(_items(self.database, connection, seen, changes))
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
                elif holder := other_holder(row, moderator) or _wave_holder(connection, row, moderator):
                    changes.refused[row.id] = f"{holder} is reviewing this comment."
                elif last and last.by != moderator and state is None and not revise:
                    changes.refused[row.id] = f"{last.by} has decided this comment already."
                elif stands:
                    _add_note(connection, row, moderator, note)
                    changes.add(row.id, standing.state, is_changed=False)
                else:
                    # Of several members that one request names, the first stands for the others.
                    along = cards[row.wave].event.seq if row.wave in cards and not standing.appeals else None
                    details = {"action": outcome, "labels": chosen, "rule": rule, "note": note}
                    event = _step(connection, row, moderator, "decision", along=along, **details)
                    if precedents.speaks_for_wave(row, standing):
                        cards.setdefault(row.wave, _Card(row, standing, event))
                    decided.append(row)
                    changes.add(row.id, event.seq)
            for card in cards.values():
                changes.along += _decide_wave(connection, card, seen, labels)
                _release_card(connection, card.row, moderator)
            for row in decided:
                precedents.carry_over(connection, row, moderator)
        return changes

    def undo(self, moderator: str, seen: Seen, tab: str = "") -> Changes:
        """Take back one's own latest decision on each item. A single item is then held for its moderator."""
        changes, undone = Changes(), list[Row[Any]]()
        with self.database.writing() as connection:
            for row, standing, state in _items(self.database, connection, seen, changes):
                if standing.follows(state, moderator, "undo"):
                    changes.add(row.id, standing.state)
                elif reason := _why_closed(row, standing, state):
                    changes.refused[row.id] = reason
                elif state is None and standing.ends_with(moderator, "undo"):
                    changes.add(row.id, standing.state, is_changed=False)
                elif not standing.decision or standing.decision.by != moderator:
                    changes.refused[row.id] = "The latest decision on this comment is not yours."
                else:
                    event = _step(connection, row, moderator, "undo")
                    changes.along += _undo_wave(connection, _Card(row, standing, event), seen)
                    undone.append(row)
                    changes.add(row.id, event.seq)
            for row in undone:
                precedents.carry_over(connection, row, moderator)
            if undone and len(seen) == 1:
                _hold_again(connection, row_named(connection, undone[0].id), Tab(moderator, tab))
        return changes

    def follow_site(self, decision: SiteDecision, unknown: Arrival | None = None) -> None:
        """It has taken effect already, so no moderator's hold or earlier decision can refuse it."""
        with self.database.writing() as connection:
            row = find_or_admit(
                self.database, connection, decision.community, decision.id, decision.comment.text, unknown
            )
            # The person has seen which of its texts the site shows.
            if others := [each.seq for each in rivals(connection, row)]:
                connection.execute(update(items).where(_c.seq.in_(others)).values(edited=True))
            if row.erased:
                raise ConflictError(_ERASED)
            if decision.action == "review":
                _undo_as_site(connection, row, decision.by)
            else:
                _decide_as_site(connection, row, decision)

    def resend(self, by: str, community: str, id: str) -> None:
        """Send the site an action that it could not apply, so that moderators see it if that fails too."""
        with self.database.writing() as connection:
            row = find_comment(connection, community, id, lock=True)
            if not outbox.is_on_its_way(connection, row):
                event = append(connection, row, by, "note", note="The site could not apply this action.")
                announce(connection, "decision.made", row, event, action_of(row))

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
                _release_card(connection, row, moderator)
                row = settle(connection, row)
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
