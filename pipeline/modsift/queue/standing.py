"""Where an item stands, as its history says."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from modsift.queue.records import Event


def _differ(first: Event, second: Event) -> bool:
    named = first.labels is not None and second.labels is not None
    return first.action != second.action or (named and first.labels != second.labels)


class Standing(NamedTuple):
    decision: Event | None
    """The latest that a moderator has made and not undone."""
    suggestion: Event | None
    appealed: bool
    """Whether an appeal is waiting for an answer."""
    disputed: bool

    @classmethod
    def of(cls, history: Sequence[Event]) -> Self:
        decisions, latest = list[Event](), {event.kind: event for event in history}
        for event in history:
            if event.kind == "decision":
                decisions.append(event)
            elif event.kind == "undo":
                decisions.pop()
        last, appeal = decisions[-1] if decisions else None, latest.get("appeal")
        opinions = {event.by: event for event in decisions}.values()
        return cls(
            last,
            latest.get("suggestion"),
            bool(appeal and (not last or appeal.seq > last.seq)),
            bool(last and any(_differ(each, last) for each in opinions)),
        )

    @property
    def verdict(self) -> Event | None:
        """A moderator's word counts before a client's."""
        return self.decision or self.suggestion

    def waits(self, action: str, audited: bool) -> bool:
        # A client suggests scores for the comments that it picks, so it cannot answer for a random sample.
        if self.appealed or (audited and not self.decision):
            return True
        return not self.verdict and action not in ("allow", "remove")
