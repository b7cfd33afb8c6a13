"""Statements of reasons: what an author is told of a decision, and what the EU's database is.

Neither names a moderator or a reporter, or holds a note, a score, a matched word or any comment's text.
"""

import hashlib
from bisect import bisect_right
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, select

from modsift.queue.standing import PEOPLE, Appeal, Decider, Ruling, appeals_in, first_decider, rulings
from modsift.queue.store.database import Database
from modsift.queue.store.history import action_of
from modsift.queue.store.items import histories
from modsift.queue.store.reports import UNSCORED, find_comment
from modsift.queue.store.rules import edition, rules_at
from modsift.queue.store.schema import rulebooks

HOW_TO_APPEAL = "If you think that this is a mistake, you can appeal: write to the site's moderators."
_REMOVED_BY: dict[Decider, str] = {
    "rule": "An automated filter for this rule found and removed it. No person has looked at it.",
    "model": "An automated classifier found and removed it. No person has looked at it.",
    "wave": "An automated check removed it, because a moderator had removed near-identical comments.",
    "precedent": "A moderator had removed the same text before. That decision was repeated automatically.",
    "moderator": "A moderator made this decision.",
    "site": "The site's own moderation made this decision.",
}
_HELD_BY: dict[Decider, str] = {
    "rule": "An automated filter for this rule held it.",
    "model": "An automated classifier held it.",
    "wave": "An automated check held it, because many near-identical comments were posted in a short time.",
    "precedent": "An automated check held it, because it is like a comment that a moderator has removed.",
}
_APPEALED = {
    "waiting": "Your appeal is waiting for a moderator.",
    "granted": "Your appeal was granted.",
    "refused": "A moderator has looked at your appeal, and refused it.",
}
_EEA = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IS IT LI LT LU LV MT NL NO PL PT RO SE SI SK"


class Cited(NamedTuple):
    name: str | None = None
    text: str | None = None


class PastRules:
    """One community's rules as authors read them, at any time."""

    def __init__(self, connection: Connection, community: str) -> None:
        self._connection, self._community = connection, community
        own = select(rulebooks.c.time, rulebooks.c.seq).where(rulebooks.c.community == community)
        self._versions = connection.execute(own.order_by(rulebooks.c.seq)).all()
        self._read = dict[int, dict[str, Cited]]()

    def _by_name(self, version: int) -> dict[str, Cited]:
        if version not in self._read:
            found = edition(self._connection, self._community, version)
            own = {rule.name: Cited(rule.name, rule.text.strip() or None) for rule in found.rules.rules}
            self._read[version] = own | {was: own[now] for was, now in found.renames.items() if now in own}
        return self._read[version]

    def cite(self, name: str | None, time: float) -> Cited:
        """A rule that was deleted by then has its last text. One that only a policy names has none."""
        in_force = bisect_right(self._versions, time, key=lambda each: each.time) if name else 0
        for place in reversed(range(in_force)):
            if cited := self._by_name(self._versions[place].seq).get(name or ""):
                return cited
        return Cited(name)


def on_arrival(row: Row[Any]) -> Ruling:
    action, rule = (row.first_action, row.first_rule) if row.first_action else (row.action, row.rule)
    return Ruling(row.time, first_decider(row.reason), action, None if action == "allow" else rule)


def _is_detected(row: Row[Any], ruling: Ruling) -> bool:
    """Return whether software had objected to the comment by the time of a ruling."""
    return on_arrival(row).action != "allow" or (ruling.by not in PEOPLE and ruling.action != "allow")


def _puid(row: Row[Any], removal: Ruling) -> str:
    """The database is public, and whoever has a comment can work out its decision id. The time hides that."""
    return hashlib.blake2b(f"{row.id} {row.time!r} {removal.seq}".encode(), digest_size=16).hexdigest()


def _day(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).date().isoformat()


def _grounds(rule: Cited, verb: str) -> str:
    if not rule.name:
        return f"It {verb} the community's rules."
    return f'It {verb} the rule "{rule.name}"' + (f": {rule.text}" if rule.text else ".")


def _facts(row: Row[Any], removal: Ruling, last: Ruling) -> list[str]:
    """Say how a comment was found, and who decided. `last` is the removal, or what has confirmed it."""
    found = ["It was reported by a user."] if removal.answers_reports else []
    if last.by in PEOPLE and _is_detected(row, removal):
        found.append(f"An automated check had {'flagged' if removal.by in PEOPLE else 'removed'} it.")
    if last.with_wave:
        return [*found, "A moderator made this decision for a group of near-identical comments."]
    return [*found, _REMOVED_BY[last.by]]


class Statement(BaseModel):
    """What has become of a comment, and why. All of it is fit to show the comment's author."""

    id: str
    community: str
    decision_id: str
    action: str = Field(description="The one that stands: allow, review or remove.")
    rule: str | None = Field(description="Its name when the decision was made.")
    rule_text: str | None = Field(description="What it said then.")
    decided_by: Decider | Literal["erasure"] | None = Field(
        description="`precedent` is an automated repeat of a moderator's decision, and `site` your own "
        "feedback through Perspective's route. It is null for a comment that was only ever reported."
    )
    decided_at: datetime
    automated_detection: bool
    automated_decision: bool = Field(description="False if a person decided.")
    reported: bool = Field(description="Whether a user's report led to the removal.")
    appeal: Literal["waiting", "granted", "refused", "withdrawn"] | None = Field(description="The latest.")
    how_to_appeal: str | None = Field(description="Null while there is nothing to appeal.")
    puid: str | None = Field(description="A removal's id in `modsift transparency --statements`.")
    statement: str = Field(description="All this as plain text, with blank lines between its paragraphs.")


def _paragraphs(row: Row[Any], steps: list[Ruling], rule: Cited) -> list[str]:
    last = steps[-1]
    if last.action == "allow":
        by_whom = " by a moderator" if last.by == "moderator" else ""
        return [f"Your comment was allowed{by_whom}."]
    if last.action == "review":
        why = [_grounds(rule, "may break")] if rule.name else []
        return ["Your comment is held until a moderator has looked at it.", *why, _HELD_BY[last.by]]
    removal = next(each for each in reversed(steps) if each.removes)
    removed = f"Your comment was removed on {_day(removal.time)} (UTC)."
    return [removed, _grounds(rule, "was found to break"), " ".join(_facts(row, removal, last))]


def _appeal_state(appeals: list[Appeal], last: Ruling) -> Appeal | None:
    """An answer that a later decision has overturned is no longer the state of things."""
    if not appeals or appeals[-1].outcome == {"allow": "refused", "remove": "granted"}.get(last.action):
        return None
    return appeals[-1]


def statement(database: Database, community: str, id: str, text: str | None = None) -> Statement:
    """Return the statement for the text that decides for a site's comment."""
    with database.reading() as connection:
        row = find_comment(connection, community, id, text)
        history = histories(connection, [row.seq])[row.seq]
        steps = rulings(on_arrival(row), history)
        last, action = steps[-1], action_of(row)
        rule = PastRules(connection, community).cite(last.rule, last.time)
        how = (rules_at(connection, community).appeal or "").strip() or HOW_TO_APPEAL
    appeal = _appeal_state(appeals_in(history), last)
    can_appeal = action != "allow" and not row.erased and not (appeal and appeal.outcome == "waiting")
    removal = next((each for each in reversed(steps) if each.removes and last.action == "remove"), None)
    fields: dict[str, Any] = {
        "decided_by": None if row.reason == UNSCORED and not last.seq else last.by,
        "decided_at": last.time,
        "automated_decision": last.by not in PEOPLE,
    }
    if row.erased and last.action == "review":
        erasure = next(each for each in history if each.kind == "erasure")
        fields = {"decided_by": "erasure", "decided_at": erasure.time, "automated_decision": False}
        rule, paragraphs = Cited(), ["Your comment was erased on request, before a moderator had decided it."]
    else:
        paragraphs = _paragraphs(row, steps, rule)
    paragraphs += filter(None, [appeal and _APPEALED.get(appeal.outcome), how if can_appeal else None])
    return Statement(
        id=id,
        community=community,
        decision_id=row.id,
        action=action,
        rule=rule.name,
        rule_text=rule.text,
        automated_detection=_is_detected(row, removal or last),
        reported=bool(removal and removal.answers_reports),
        appeal=appeal and appeal.outcome,
        how_to_appeal=how if can_appeal else None,
        puid=removal and _puid(row, removal),
        statement="\n\n".join(paragraphs),
        **fields,
    )


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def for_the_database(row: Row[Any], removal: Ruling, rule: Cited) -> dict[str, object]:
    """Return a removal as the DSA Transparency Database's API takes it."""
    automated = "PARTIALLY" if removal.with_wave else "NOT_AUTOMATED" if removal.by in PEOPLE else "FULLY"
    return {
        "puid": _puid(row, removal),
        "decision_visibility": ["DECISION_VISIBILITY_CONTENT_REMOVED"],
        "decision_ground": "DECISION_GROUND_INCOMPATIBLE_CONTENT",
        "incompatible_content_ground": _cut(rule.name or "The community's rules", 500),
        "incompatible_content_explanation": _cut(_grounds(rule, "was found to break"), 2000),
        "content_type": ["CONTENT_TYPE_TEXT"],
        "category": "STATEMENT_CATEGORY_OTHER_VIOLATION_TC",
        "territorial_scope": _EEA.split(),
        "content_date": _day(row.time),
        "application_date": _day(removal.time),
        "decision_facts": " ".join(["A comment was removed.", *_facts(row, removal, removal)]),
        "source_type": "SOURCE_TYPE_OTHER_NOTIFICATION" if removal.answers_reports else "SOURCE_VOLUNTARY",
        "automated_detection": "Yes" if _is_detected(row, removal) else "No",
        "automated_decision": f"AUTOMATED_DECISION_{automated}",
    }
