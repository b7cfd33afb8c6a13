"""What a rescoring found. It holds counts and the names of labels, and no comment."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Self

from pydantic import BaseModel, Field

from modsift.bundle.rule import DecisionRule

FORMAT_VERSION = 1
"""That of summary.json, and of the index beside it."""
FLAGGED, CLEARED = "newly flagged", "no longer flagged"


class Outcome(NamedTuple):
    """What a version made of a row."""

    label: str
    action: str
    """Empty without a band."""
    flagged: bool | None
    """None for classes of which none is known to be harmless."""

    @classmethod
    def of(cls, rule: DecisionRule, prediction: str, action: str) -> Self:
        if not rule.space.exclusive:
            # Two versions may hold the same labels in another order.
            return cls("|".join(sorted(prediction.split("|"))), action, bool(prediction))
        return cls(
            prediction, action, None if rule.harmless is None else prediction != rule.labels[rule.harmless]
        )


def change(before: Outcome, after: Outcome, same_labels: bool) -> str | None:
    """Return the weightiest difference, if there is one."""
    if (knows_harm := None not in (before.flagged, after.flagged)) and before.flagged != after.flagged:
        return FLAGGED if after.flagged else CLEARED
    if before.action and after.action and before.action != after.action:
        return "action"
    # A label that was only renamed would change every row.
    return "label" if before.label != after.label and (same_labels or not knows_harm) else None


class Version(BaseModel):
    number: int
    digest: str
    labels: list[str]

    def has_labels(self, labels: Sequence[str]) -> bool:
        return set(self.labels) == set(labels)


class Count(BaseModel):
    before: Outcome | None
    """None for rows that the earlier version did not score."""
    after: Outcome
    change: str | None
    rows: int


class Summary(BaseModel):
    format_version: int = FORMAT_VERSION
    dataset: str
    version: Version
    earlier: Version | None
    settings: str
    """The digest of the history's settings."""
    counts: list[Count]
    fewer: int = 0
    """How many rows fewer the history had than at the rescoring before."""
    time: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @property
    def rows(self) -> int:
        return sum(each.rows for each in self.counts)
