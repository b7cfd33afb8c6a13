"""What a moderator's decision does to later copies and near-copies of its text."""

from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from modsift.bundle.verdicts import Reason, Verdict
from modsift.data.erasure.traces import spaced
from modsift.queue.arrivals import Arrival
from modsift.queue.records import TO_LABEL, priority
from modsift.queue.standing import Standing, standing_decisions
from modsift.queue.store.database import Database
from modsift.queue.store.history import append, settle, standing_of, tell
from modsift.queue.store.schema import items, precedent_keys, precedents
from modsift.text.fingerprints import DISTINCTIVE, Fingerprint, similarity

NEAR = 0.5
"""The similarity from which two texts are near-copies. See benchmarks/precedents.md."""
ALIKE = 0.6
"""That from which a late member of a wave gets the outcome of the one that was read."""
_SAME_ODDS = 1.25
"""Odds of harm that are higher by more than this factor may be those of an added insult."""
_MAX_COPIES = 10
_c, _p, _k = items.c, precedents.c, precedent_keys.c
DECIDED = select(*_p["seq", "exact", "sketch", "wave"], *_c["id", "outcome", "decided_rule"]).join(items)
_COPIES = (
    DECIDED.add_columns(*_c["text", "parent", "author", "harm", "reason", "rule"])
    .join(precedent_keys, _k.seq == _p.seq)
    .where(_k.key == bindparam("key"))
    .order_by(_k.seq.desc())
    .limit(_MAX_COPIES)
)
_FORGET = delete(precedents).where(_p.item == bindparam("item"))
_FOLLOWERS = (
    select(items)
    .where(_c.precedent == bindparam("id"), _c.follows, _c.outcome.is_(None))
    .order_by(_c.seq)
    .with_for_update()
)


def speaks_for_wave(row: Row[Any], standing: Standing) -> bool:
    """A member that was appealed, or that has had its wave's outcome, is decided for itself alone."""
    is_appealed = any(step.kind == "appeal" for step in standing.steps)
    went_along = any(each.along for each in standing_decisions(standing.steps))
    return bool(row.wave) and not (row.follows or is_appealed or went_along)


def may_go_with(member: Row[Any] | Verdict, allowed: Row[Any]) -> bool:
    """An allowance does not reach a member against which more speaks than against the one that was read."""
    if member.reason == "rule" and (allowed.reason, allowed.rule) != ("rule", member.rule):
        return False
    is_no_worse = member.harm * (1 - allowed.harm) <= _SAME_ODDS * allowed.harm * (1 - member.harm)
    return is_no_worse or (member.model_action or member.action) == "allow"


def _allows(copies: Sequence[Row[Any]], arrival: Arrival, marks: Fingerprint) -> bool:
    """Case and the parent can change a meaning, and only a moderator who saw a rule act can overturn it."""
    verdict, comment = arrival.verdict, arrival.comment
    for copy in takewhile(lambda each: each.outcome == "allow", copies):
        is_elsewhere = copy.parent and comment.parent and spaced(copy.parent) != spaced(comment.parent)
        if spaced(copy.text) != spaced(comment.text) or (is_elsewhere and marks.substance < DISTINCTIVE):
            continue
        if verdict.reason != "rule" or (copy.reason, copy.rule) == ("rule", verdict.rule):
            return True
    return False


def _removes(copies: Sequence[Row[Any]], arrival: Arrival, marks: Fingerprint) -> bool:
    """A few words may have been removed by a slip, or for their place or author, and need a second sign."""
    verdict, comment, latest = arrival.verdict, arrival.comment, copies[0]
    is_doubted = verdict.action != "allow" and verdict.reason != "unreadable"
    same_author = bool(comment.author) and comment.author == latest.author
    if not marks.substance:
        same_place = bool(comment.parent) and comment.parent == latest.parent
        return (is_doubted and verdict.flagged) or (same_author and same_place)
    is_confirmed = [each.outcome for each in copies[:2]] == ["remove", "remove"]
    return marks.substance >= DISTINCTIVE or is_doubted or same_author or is_confirmed


def _held(arrival: Arrival, removed: Row[Any]) -> Arrival:
    if arrival.verdict.reason == "rule" or arrival.verdict.action == "remove":
        return arrival
    return arrival.overruled("review", "precedent", removed.decided_rule).linked(precedent=removed.id)


def following(arrival: Arrival, decided: Row[Any], reason: Reason = "precedent") -> Arrival:
    """Return the arrival with the outcome of a decided item, whose later changes then reach it."""
    if (decided.outcome, arrival.verdict.action) != ("allow", "allow"):
        arrival = arrival.overruled(decided.outcome, reason, decided.decided_rule)
    return arrival.linked(precedent=decided.id, follows=True)


class Precedents:
    """Those that bear on some texts. The work does not grow with the number of like decisions."""

    def __init__(self, database: Database, connection: Connection, sought: Iterable[Fingerprint]) -> None:
        self._connection, self._copies = connection, dict[int, Sequence[Row[Any]]]()
        keys = {key for marks in sought for key in (marks.exact, *marks.bands)}
        self._latest = database.latest_by_key(connection, precedents, keys)

    def _copies_of(self, exact: int) -> Sequence[Row[Any]]:
        """Return the decisions on a text, with the latest first."""
        if exact not in self._copies:
            self._copies[exact] = self._connection.execute(_COPIES, {"key": exact}).all()
        return self._copies[exact]

    def _nearest(self, marks: Fingerprint) -> tuple[Row[Any] | None, float]:
        """Return the latest decision on the text that is most like this one, and how alike they are."""
        met = {(row.sketch, row.exact) for row in map(self._latest.get, marks.bands) if row}
        ranked = [(similarity(marks.sketch or b"", sketch), exact) for sketch, exact in met]
        closeness, exact = max(ranked, default=(0, 0))
        copies = self._copies_of(exact) if closeness >= NEAR else []
        return copies[0] if copies else None, closeness

    def apply(self, arrival: Arrival, marks: Fingerprint) -> tuple[Arrival, bool]:
        """Return the arrival as the precedents leave it, and whether it may still be part of a wave."""
        verdict = arrival.verdict
        copies = self._copies_of(marks.exact) if marks.exact in self._latest else []
        if copies and copies[0].outcome == "allow":
            # A wave may have been allowed by a slip, so even a copy that needs no help is tied to it.
            follows = (verdict.action != "allow" or copies[0].wave) and _allows(copies, arrival, marks)
            return following(arrival, copies[0]) if follows else arrival, False
        if (verdict.reason, verdict.action) == ("rule", "remove"):
            return arrival, False
        if copies and _removes(copies, arrival, marks):
            return following(arrival, copies[0]), False
        if copies:
            return _held(arrival, copies[0]) if marks.substance else arrival, False
        if verdict.action == "remove" or (verdict.reason, verdict.action) == ("rule", "allow"):
            return arrival, False
        nearest, closeness = self._nearest(marks)
        if nearest and nearest.outcome == "remove":
            return _held(arrival, nearest), True
        if nearest and nearest.wave and closeness >= ALIKE and may_go_with(verdict, nearest):
            return following(arrival, nearest, "wave"), False
        return arrival, True


def remember(connection: Connection, row: Row[Any]) -> None:
    """Bring an item's precedent in line with its decision and its text. A label for a dataset is none."""
    connection.execute(_FORGET, {"item": row.seq})
    standing = standing_of(connection, row)
    decision = standing.decision
    if not decision or decision.along or not row.text or row.action == TO_LABEL:
        return
    marks = Fingerprint.of(row.community, row.text, row.parent)
    wave = row.wave if speaks_for_wave(row, standing) else None
    values = {"item": row.seq, "exact": marks.exact, "sketch": marks.sketch, "wave": wave}
    connection.execute(insert(precedents), values | {"seq": decision.seq})
    # What is only like an allowed text gains nothing by it, unless that was a wave's.
    keys = {marks.exact, *(marks.bands if row.outcome == "remove" or wave else ())}
    connection.execute(insert(precedent_keys), [{"key": key, "seq": decision.seq} for key in keys])


def _action_after(follower: Row[Any], source: Row[Any], outcome: str | None) -> str:
    if outcome == "remove":
        return "remove"
    if follower.action == "allow" or follower.text is None:
        return "allow"  # it was allowed at first, and the queue has no text of it to hold
    is_same = spaced(follower.text) == spaced(source.text)
    if outcome == "allow":
        return "allow" if is_same else follower.model_action
    return "remove" if follower.model_action == "remove" else "review"


def carry_over(connection: Connection, source: Row[Any], moderator: str) -> None:
    """Take a changed decision to the comments that had been given its outcome."""
    decision = standing_of(connection, source).decision
    outcome, rule = (decision.action, decision.rule) if decision else (None, None)
    for row in connection.execute(_FOLLOWERS, {"id": source.id}).all():
        action = _action_after(row, source, outcome)
        if (action, rule) == (row.action, row.rule):
            continue
        values: dict[str, object] = {"action": action, "rule": rule}
        if row.first_action is None:
            values |= {"first_action": row.action, "first_rule": row.rule}
        if row.model_action is None:
            values |= {"model_action": row.action, "reason": "wave"}
        if action == "review" and row.wave:
            values["follows"] = False  # it is on the wave's card again
        if action == "review" and not row.waiting:
            values["priority"] = priority(True, row.harm, audited=False)
        change = update(items).where(_c.seq == row.seq).values(values)
        after = connection.execute(change.returning(items)).one()
        stated = None if action == "review" else action
        event = append(connection, row, moderator, "precedent", action=stated, rule=rule)
        kind = "decision.made" if decision else "decision.undone"
        tell(connection, kind, row, settle(connection, after), event)


def forget(connection: Connection, seqs: Collection[int]) -> None:
    """Delete the items' hashes, and the links by which another comment's text would show what theirs was."""
    connection.execute(delete(precedents).where(_p.item.in_(seqs)))
    ids = select(_c.id).where(_c.seq.in_(seqs))
    connection.execute(update(items).where(_c.precedent.in_(ids)).values(precedent=None, follows=False))
    connection.execute(update(items).where(_c.seq.in_(seqs)).values(precedent=None, follows=False, wave=None))
