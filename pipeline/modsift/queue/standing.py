"""Where an item stands, as its history says, and which text of an edited comment the site shows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from modsift.bundle.rule import ACTIONS
from modsift.queue.records import Event

STEPS = ("decision", "undo", "appeal", "suggestion", "erasure")
"""The kinds of event that change an item's state."""


def _differ(first: Event, second: Event) -> bool:
    named = first.labels is not None and second.labels is not None
    return first.action != second.action or (named and first.labels != second.labels)


class Standing(NamedTuple):
    steps: list[Event]
    decision: Event | None
    """The latest that a moderator has made and not undone."""
    suggestion: Event | None
    appeals: list[Event]
    """Those that are waiting for an answer."""
    disputed: bool

    @classmethod
    def of(cls, history: Sequence[Event]) -> Self:
        decisions, latest = list[Event](), {event.kind: event for event in history}
        for event in history:
            if event.kind == "decision":
                decisions.append(event)
            elif event.kind == "undo":
                decisions.pop()
        last = decisions[-1] if decisions else None
        opinions = {event.by: event for event in decisions}.values()
        return cls(
            [event for event in history if event.kind in STEPS],
            last,
            latest.get("suggestion"),
            [event for event in history if event.kind == "appeal" and (not last or event.seq > last.seq)],
            bool(last and any(_differ(each, last) for each in opinions)),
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

    def waits(self, action: str, audited: bool) -> bool:
        # A client suggests scores for the comments that it picks, so it cannot answer for a random sample.
        if self.appeals or (audited and not self.decision):
            return True
        return not self.verdict and action not in ("allow", "remove")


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
