"""Where an item stands, as its history says, and which text of an edited comment the site shows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from modsift.bundle.rule import ACTIONS
from modsift.queue.records import Event

STEPS = ("decision", "undo", "appeal", "suggestion", "erasure")
"""The kinds of event that change an item's state. A report would void a decision under way."""
REPORTERS_NEEDED = (1, 3)
"""To make a comment wait: at first, and after a moderator has dismissed its reports. Twice is final."""


def _differ(first: Event, second: Event) -> bool:
    named = first.labels is not None and second.labels is not None
    return first.action != second.action or (named and first.labels != second.labels)


def standing_decisions(history: Sequence[Event]) -> list[Event]:
    """Return the moderators' decisions that were not undone, in their order."""
    decisions = list[Event]()
    for event in history:
        if event.kind == "decision":
            decisions.append(event)
        elif event.kind == "undo":
            decisions.pop()
    return decisions


class Standing(NamedTuple):
    steps: list[Event]
    decision: Event | None
    """The latest that a moderator has made and not undone."""
    suggestion: Event | None
    appeals: list[Event]
    """Those that are waiting for an answer."""
    disputed: bool
    reports: list[Event]
    """Those that have come since the decision."""
    dismissals: int
    """How often a moderator has allowed the comment in answer to reports."""

    @classmethod
    def of(cls, history: Sequence[Event]) -> Self:
        decisions, latest = standing_decisions(history), {event.kind: event for event in history}
        reports, dismissals = [event for event in history if event.kind == "report"], 0
        for decision in decisions:
            later = [each for each in reports if each.seq > decision.seq]
            dismissals += decision.action == "allow" and len(later) < len(reports)
            reports = later
        last = decisions[-1] if decisions else None
        opinions = {event.by: event for event in decisions}.values()
        return cls(
            [event for event in history if event.kind in STEPS],
            last,
            latest.get("suggestion"),
            [event for event in history if event.kind == "appeal" and (not last or event.seq > last.seq)],
            bool(last and any(_differ(each, last) for each in opinions)),
            reports,
            dismissals,
        )

    @property
    def state(self) -> int:
        return self.steps[-1].seq if self.steps else 0

    def ends_with(self, by: str, kind: str) -> bool:
        return bool(self.steps) and (self.steps[-1].by, self.steps[-1].kind) == (by, kind)

    def follows(self, state: int | None, by: str, kind: str) -> bool:
        """Return whether that step, and no other, was taken from the state: its request has come again."""
        before = self.steps[-2].seq if self.steps[1:] else 0
        return self.ends_with(by, kind) and state == before

    @property
    def verdict(self) -> Event | None:
        """A moderator's word counts before a client's."""
        return self.decision or self.suggestion

    def is_reported(self, action: str) -> bool:
        """Return whether reports call for a moderator. `action` is the one that the comment got at first."""
        if (self.verdict.action if self.verdict else action) == "remove":
            return False
        return any(len(self.reports) >= needed for needed in REPORTERS_NEEDED[self.dismissals :])

    @property
    def answer(self) -> Event | None:
        """The decision, unless an appeal or reports call for a new one."""
        return None if self.appeals or self.is_reported("allow") else self.decision

    def waits(self, action: str, audited: bool) -> bool:
        # A client suggests scores for the comments that it picks, so it cannot answer for a random sample.
        if self.appeals or self.is_reported(action) or (audited and not self.decision):
            return True
        return not self.verdict and action not in ("allow", "remove")


Decider = Literal["rule", "precedent", "wave", "model", "moderator", "site"]
"""`site` is a client's own verdict, sent as Perspective's feedback."""
PEOPLE = ("moderator", "site")
_BY_REASON: dict[str | None, Decider] = {"rule": "rule", "precedent": "precedent", "wave": "wave"}


def first_decider(reason: str | None) -> Decider:
    return _BY_REASON.get(reason, "model")


class Ruling(NamedTuple):
    """One step that gave a text an action."""

    time: float
    by: Decider
    action: str
    rule: str | None
    previous: str | None = None
    answers_reports: bool = False
    seq: int = 0
    """That of its event. The verdict on arrival has none."""
    with_wave: bool = False
    """Whether the moderator read another comment of its wave."""

    @property
    def removes(self) -> bool:
        """Whether it takes the comment down, and does not just confirm that."""
        return self.action == "remove" != self.previous


def rulings(first: Ruling, history: Sequence[Event]) -> list[Ruling]:
    """Return the verdict on arrival, and each later one that was not undone."""
    decisions, found = standing_decisions(history), [first]
    early = [each for each in history if not decisions or each.seq < decisions[0].seq]
    reports = [each.seq for each in history if each.kind == "report"]
    deciders: dict[str, Decider] = {"decision": "moderator", "suggestion": "site", "precedent": first.by}
    for event in [each for each in early if each.kind in ("suggestion", "precedent")] + decisions:
        last = found[-1]
        was_reported = any(last.seq < seq < event.seq for seq in reports)
        ruling = Ruling(
            time=event.time.timestamp(),
            by=deciders[event.kind],
            action=event.action or "review",
            rule=event.rule if event.action != "allow" else None,
            previous=last.action,
            answers_reports=was_reported and last.action != "remove" and event.kind == "decision",
            seq=event.seq,
            with_wave=event.along is not None,
        )
        found.append(ruling)
    return found


class Appeal(NamedTuple):
    """Those that are sent while one waits are one appeal."""

    opened: float
    closed: float | None = None
    outcome: Literal["waiting", "granted", "refused", "withdrawn"] = "waiting"


def appeals_in(history: Sequence[Event]) -> list[Appeal]:
    answers, found = {each.seq for each in standing_decisions(history)}, list[Appeal]()
    for event in history:
        is_open, time = bool(found) and found[-1].closed is None, event.time.timestamp()
        if event.kind == "appeal" and not is_open:
            found.append(Appeal(time))
        elif is_open and event.seq in answers:
            found[-1] = Appeal(found[-1].opened, time, "granted" if event.action == "allow" else "refused")
        elif is_open and event.kind == "erasure":
            found[-1] = Appeal(found[-1].opened, time, "withdrawn")
    return found


def standing_action(action: str, outcome: str | None, erased: bool) -> str:
    """A person's word counts before the model's. A text that was erased while held cannot be allowed."""
    return outcome or ("remove" if erased and action == "review" else action)


def strictest(actions: Iterable[str]) -> str:
    return max(actions, key=ACTIONS.index, default="allow")


@dataclass
class Text:
    id: str
    action: str
    """The one that stands."""
    edited: bool = False
    revision: int | None = None


@dataclass
class Texts:
    """Those of one comment. The site may be showing any that is not `edited`."""

    texts: list[Text] = field(default_factory=list)

    @property
    def action(self) -> str:
        return strictest(each.action for each in self.texts if not each.edited)

    def receive(self, text: Text, revision: int | None) -> None:
        """A new text replaces the others.

        One that returns may be a late repeat, or an author who has changed back. Unless the site's
        `revision` says which, it counts again beside the later text, so that neither gets past unjudged.
        """
        current = [each.revision for each in self.texts if not each.edited]
        latest = max((each for each in current if each is not None), default=-1)
        is_new = text not in self.texts
        if is_new:
            self.texts.append(text)
        if revision is not None and revision < latest:
            text.edited = text.edited or is_new
            return
        text.edited = False
        if is_new or (revision is not None and revision > latest):
            for other in self.texts:
                other.edited = other is not text
        if revision is not None:
            text.revision = revision
