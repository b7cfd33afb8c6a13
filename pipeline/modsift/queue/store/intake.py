"""Adding items, once each, as precedents and waves leave them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, get_args

from sqlalchemy import Connection, Row, bindparam, select, update

from modsift.bundle.verdicts import Reason, Verdict
from modsift.queue.arrivals import Arrival
from modsift.queue.records import APPEAL, AUTHOR, TO_LABEL
from modsift.queue.standing import Text, Texts
from modsift.queue.store import outbox
from modsift.queue.store.database import Database
from modsift.queue.store.history import action_of, announce, append, reopen, rule_of, standing_of
from modsift.queue.store.items import among, row_named
from modsift.queue.store.precedents import Precedents
from modsift.queue.store.reports import carry_reports
from modsift.queue.store.schema import items, versions
from modsift.queue.store.waves import Waves
from modsift.text.fingerprints import Fingerprint

_c = items.c
_STORED = (
    select(*_c["seq", "id", "community", "caller_id", "editable", "edited", "revision"])
    .add_columns(*_c["action", "outcome", "erased", "waiting", "priority", "reason", "rule", "decided_rule"])
    .order_by(_c.seq)
    .with_for_update()
)


def _stored(connection: Connection, rows: Sequence[dict[str, Any]]) -> list[Row[Any]]:
    """Return what the queue has of these comments: every text of one that can be edited."""
    named = [row for row in rows if row["caller_id"] is not None]
    found = among(connection, _STORED, _c.caller_id, {row["caller_id"] for row in named if row["editable"]})
    found |= among(connection, _STORED, _c.id, {row["id"] for row in named if not row["editable"]})
    return list(found.values())


def _follow_edit(
    connection: Connection, earlier: list[Row[Any]], comment: Texts, sent: dict[str, str]
) -> None:
    """Carry over what was under way for a comment's earlier texts."""
    before = Texts([Text(row.id, action_of(row), row.edited) for row in earlier])
    current = [each for each in comment.texts if not each.edited]
    deciding = next(each for each in current if each.action == comment.action)
    replaced = [row for row in earlier if not row.edited and row.id not in {each.id for each in current}]
    carry_reports(connection, replaced, deciding.id, sent.get(deciding.id))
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


def _grounds(row: Row[Any]) -> tuple[Reason | None, str | None]:
    """Return the reason and the rule of the action that stands. A person's decision needs no reason."""
    if row.outcome or action_of(row) != row.action:
        return None, rule_of(row)
    return row.reason if row.reason in get_args(Reason) else None, row.rule


class _Batch:
    """The arrivals of one transaction, beside what the queue has of their comments."""

    def __init__(self, stored: list[Row[Any]]) -> None:
        self.new: list[dict[str, Any]] = []
        self._texts = {row.id: Text(row.id, action_of(row), row.edited, row.revision) for row in stored}
        self._kinds = {row.id: (row.action, row.editable) for row in stored}
        self._grounds = {row.id: _grounds(row) for row in stored}
        self._adopted, self._sent = set[str](), dict[str, str]()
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

    def receive(self, arrival: Arrival) -> Verdict:
        """Return the verdict with the action that stands: a moderator's, or else that of the first reply."""
        verdict, row, id = arrival.verdict, arrival.row, arrival.row["id"]
        if row["caller_id"] is None:
            self.new.append(row)
            return verdict._replace(decision_id=id)
        repeat = id in self._texts
        if repeat:
            self._adopt(row)
        else:
            self._texts[id] = Text(id, verdict.action)
            self._kinds[id] = verdict.action, row["editable"]
            self._grounds[id] = verdict.reason, verdict.rule
            self.new.append(row)
        if arrival.comment.store:
            self._sent[id] = arrival.comment.text
        text = self._texts[id]
        if row["editable"]:
            comment = self._comments[row["community"], row["caller_id"]]
            comment.receive(text, row["revision"])
            if text.action != comment.action:
                text = next(
                    each for each in comment.texts if not each.edited and each.action == comment.action
                )
        reason, rule = self._grounds[text.id]
        return verdict._replace(action=text.action, reason=reason, rule=rule, decision_id=id, repeat=repeat)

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
            _follow_edit(connection, earlier, self._comments[key], self._sent)


def _fingerprints(arrivals: Sequence[Arrival]) -> dict[str, Fingerprint]:
    """Return those of the live comments, by id."""
    return {
        row["id"]: Fingerprint.of(row["community"], comment.text, comment.parent, comment.html)
        for _, _, row, comment, _ in arrivals
        if row["action"] != TO_LABEL
    }


def rehearse(database: Database, arrivals: Sequence[Arrival]) -> list[Verdict]:
    """Return the verdicts on live comments as the precedents would leave them, and store nothing."""
    marks = _fingerprints(arrivals)
    with database.reading() as connection:
        precedents = Precedents(database, connection, marks.values())
        return [precedents.apply(each, marks[each.row["id"]])[0].verdict for each in arrivals]


class Intake:
    def __init__(self, database: Database) -> None:
        self._database, self._known = database, set[str]()

    def _compare(
        self, connection: Connection, new: dict[str, Arrival], marks: dict[str, Fingerprint]
    ) -> tuple[dict[str, Arrival], Waves]:
        """Take new comments through the precedents, and then the waves."""
        precedents = Precedents(self._database, connection, map(marks.__getitem__, new))
        judged, unsettled = dict[str, Arrival](), []
        for id, arrival in new.items():
            judged[id], may_be_wave = precedents.apply(arrival, marks[id])
            if may_be_wave:
                unsettled.append((judged[id], marks[id]))
        waves = Waves(self._database, connection, unsettled)
        return judged | {each.row["id"]: each for each in waves.members()}, waves

    def add(
        self, arrivals: Sequence[Arrival], before_commit: Callable[[], None] = lambda: None
    ) -> list[Verdict]:
        """Store what is new, and return the verdicts as they stand. If `before_commit` raises, store none."""
        rows, marks = [each.row for each in arrivals], _fingerprints(arrivals)
        unknown = {each.version.key: each.version for each in arrivals if each.version.key not in self._known}
        with self._database.writing() as connection:
            for key, version in unknown.items():
                values = {"key": key, "version": version.model_dump(mode="json")}
                connection.execute(self._database.insert_new(versions), values)
            # Two workers that each have half of a wave must not both miss the other half.
            names = {row[key] for row in rows for key in ("community", "caller_id")}
            self._database.take_turns(connection, names - {None})
            stored = _stored(connection, rows)
            known, new = {row.id for row in stored}, dict[str, Arrival]()
            for each in arrivals:
                if each.row["action"] != TO_LABEL and each.row["id"] not in known:
                    new.setdefault(each.row["id"], each)
            judged, waves = self._compare(connection, new, marks)
            batch = _Batch(stored)
            verdicts = [batch.receive(judged.pop(each.row["id"], each)) for each in arrivals]
            batch.store(self._database, connection)
            waves.store()
            before_commit()
        self._known.update(unknown)
        return verdicts


def add_shadow_verdicts(database: Database, model: str, verdicts: Sequence[Verdict]) -> None:
    """Store what a shadow model made of the items on which the live one had the last word.

    Each verdict has its item's `decision_id`.
    """
    rows = [
        {
            "item": each.decision_id,
            "shadow_model": model,
            "shadow_harm": each.harm,
            "shadow_action": each.action,
        }
        for each in verdicts
    ]
    with database.writing(flush=False) as connection:
        connection.execute(update(items).where(_c.id == bindparam("item"), _c.model_action.is_(None)), rows)
