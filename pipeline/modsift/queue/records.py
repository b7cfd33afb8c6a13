"""What the queue holds, as its JSON API shows it, in which order it is served, and why it refuses."""

import hashlib
from datetime import datetime
from functools import cached_property
from typing import Literal, Self, get_args

from pydantic import BaseModel, Field

from modsift.bundle.band import Band
from modsift.bundle.explain import Explanation
from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError, NetworkError, quoted
from modsift.data.space import LabelSpace

APPEAL, HELD_AUDIT, OVERDUE_AUDIT, REVIEW, AUDIT = 5.0, 4.5, 4.0, 2.0, 1.0
"""A dataset's rows are under 1."""
Outcome = Literal["allow", "remove"]
TO_LABEL = "label"
"""What stands for the model's action on a dataset's row, which no site is waiting for."""
SUGGESTER, AUTHOR, ERASER = "(suggestscore)", "(author)", "(erasure)"
"""In a history: a client of Perspective, an edit, and `modsift erase`. No account can have such a name."""
MODERATOR = "(moderator)"
"""What a site sees in place of a moderator's name."""


class UnavailableError(NetworkError):
    """The database is down, busy or full."""


class NotFoundError(ModsiftError):
    """No item has that id."""


class ConflictError(ModsiftError):
    """The item is not in a state that allows this."""


class NoEffectError(ModsiftError):
    """A message has arrived and cannot take effect, however often it is sent."""


class RateLimitError(ModsiftError):
    """A receiver takes no message for some seconds."""

    def __init__(self, message: str, retry_after: str | None) -> None:
        super().__init__(message)
        given = (retry_after or "").strip()
        self.seconds = float(given) if given.isdecimal() else 0.0


def priority(held: bool, harm: float, audited: bool, in_order: bool = False) -> float:
    """The audit sample goes by age alone, so that its decided part is a random sample too.

    `in_order` mixes it among the held comments, as they came.
    """
    if in_order and (held or audited):
        return HELD_AUDIT
    if held and not audited:
        return REVIEW + harm
    return HELD_AUDIT if held else AUDIT


class Version(BaseModel):
    """A model's version, with all that turns its scores into actions."""

    name: str
    digest: str
    space: LabelSpace
    harmless: str | None = Field(description="The class that calls for no action, if labels are classes.")
    thresholds: dict[str, float]
    band: Band | None

    @classmethod
    def of(cls, model: Model, name: str, digest: str) -> Self:
        rule = model.rule
        if not rule.knows_harm:
            raise ModsiftError(
                f"{name} does not say which of its classes is harmless, so it has no actions. "
                "Set decisions.harmless in params.yaml, and run the pipeline again."
            )
        return cls(
            name=name,
            digest=digest,
            space=rule.space,
            harmless=None if rule.harmless is None else rule.labels[rule.harmless],
            thresholds=rule.thresholds,
            band=rule.band,
        )

    @cached_property
    def key(self) -> str:
        # A bundle whose removals an upgrade has made reviews must not show its old band.
        held = " held" if self.band and self.band.sure != self.band.remove else ""
        return hashlib.blake2b(f"{self.name} {self.digest}{held}".encode(), digest_size=8).hexdigest()

    @property
    def harmful(self) -> list[str]:
        if not self.space.exclusive:  # a label that calls for no action has no threshold
            return [label for label in self.space.labels if label in self.thresholds]
        return [label for label in self.space.labels if label != self.harmless]

    def labels_for(self, outcome: Outcome, given: list[str] | None) -> list[str] | None:
        """Return the labels that a decision stands for. None is a removal that names no label."""
        for label in given or ():
            if label not in self.space.labels:
                raise ModsiftError(
                    f"There is no label {quoted(label)}; there are {', '.join(self.space.labels)}."
                )
        named = [label for label in self.harmful if label in (given or ())]
        if outcome == "allow":
            if named:
                raise ModsiftError(f"A comment that is allowed cannot have the label {quoted(named[0])}.")
            return [self.harmless] if self.harmless else []
        if self.harmless in (given or ()):
            raise ModsiftError(f"A comment that is removed cannot have the label '{self.harmless}'.")
        if self.space.exclusive and len(named) > 1:
            raise ModsiftError("This model's labels exclude each other. Give one.")
        return named or (None if len(self.harmful) > 1 else self.harmful)


Delivery = Literal["delayed", "failed", "delivered", "dismissed"]
"""What became of a message to the site, once there was trouble with one."""


class Event(BaseModel):
    """One entry of an item's history, which only ever grows."""

    seq: int
    time: datetime
    by: str
    kind: Literal[
        "decision", "undo", "skip", "note", "appeal", "suggestion", "edit", "erasure", "report", "precedent",
        Delivery,
    ] = Field(
        description="`precedent` says that the decision which this comment followed has changed. A message "
        "to the site is `delayed` while it is retried, and has `failed` if it cannot take effect. Either "
        "ends when one is `delivered`, or a moderator has `dismissed` the notice."
    )  # fmt: skip
    action: Outcome | None
    labels: list[str] | None
    rule: str | None
    note: str | None
    along: int | None = Field(
        None, description="For a comment decided with its wave, the `seq` of the decision on the one read."
    )


class Wave(BaseModel):
    """A burst of near-identical comments, which one decision covers."""

    size: int
    authors: int = Field(description="How many different authors the site named.")
    examples: list[str] = Field(description="The beginnings of some of the other texts.")


class Precedent(BaseModel):
    """The comment with the same text, or nearly, that a moderator had decided."""

    decision_id: str
    outcome: Outcome | None = Field(description="Null if that decision has been undone.")


class ShadowScore(BaseModel):
    model: str
    harm: float
    action: str


class AuthorRecord(BaseModel):
    """What became of an author's other comments, among those whose text the queue kept."""

    removed: int
    allowed: int = Field(description="By a moderator.")
    waiting: int
    rules: dict[str, int] = Field(description="How many of the removals were for each rule.")


class Learning(BaseModel):
    """Where `modsift start` stands, in plain words."""

    live: str
    learned_from: str
    waiting_for: str
    last_attempt: str | None = Field(None, description="What became of the latest retraining.")
    training: bool = False
    decisions: int = Field(0, description="How many the latest retraining had.")
    version: int = Field(0, description="That of the live model.")


class Item(BaseModel):
    """A scored comment, and what has become of it."""

    decision_id: str
    id: str | None = Field(description="The caller's own id.")
    community: str
    time: datetime
    model: Version
    scores: dict[str, float]
    harm: float = Field(description="The score that the band's thresholds apply to.")
    prediction: str
    action: str = Field(description="Automatic: allow, review or remove, or `label` for a dataset's row.")
    model_action: str | None = Field(description="The model's own, if a rule, a precedent or a wave acted.")
    reason: str | None
    rule: str | None = Field(description="The rule that a matcher, a precedent or the model named.")
    precedent: Precedent | None
    wave: Wave | None
    review_from: float | None = Field(description="The threshold that a review budget had set, if any.")
    audit: bool = Field(description="Whether the comment is in the random audit sample.")
    shadow: ShadowScore | None
    text: str | None = Field(description="Null if it was not kept, or was erased.")
    parent: str | None
    features: dict[str, str] | None
    author: str | None
    author_record: AuthorRecord | None = Field(None, description="On a moderator's card.")
    url: str | None
    explanation: Explanation | None
    waiting: bool
    edited: bool = Field(description="Whether another text has since come under the same id.")
    erased: bool
    state: int = Field(description="It changes with each decision, undo and appeal.")
    held_by: str | None
    outcome: Outcome | None = Field(description="The decision that stands.")
    labels: list[str] | None
    decided_rule: str | None = Field(description="The rule that the decision names.")
    decided_by: str | None
    decided_along: bool = Field(description="Whether it was decided with its wave, and not read itself.")
    reports: int = Field(description="How many people have reported it since the latest decision.")
    disputed: bool = Field(description="Whether two moderators decided differently.")
    history: list[Event]

    def for_site(self, site: str) -> Self:
        """Return the item without other comments, and with no account's names and notes but the site's."""
        history = [
            event.model_copy(update={"by": MODERATOR, "note": None})
            if event.kind in ("decision", "undo", "appeal", "precedent") and event.by != site
            else event
            for event in self.history
            if event.kind not in ("note", "skip", "report", *get_args(Delivery))
        ]
        decided_by = self.decided_by if self.decided_by in (None, SUGGESTER) else MODERATOR
        hidden = dict.fromkeys(["held_by", "precedent", "wave", "author_record"])
        return self.model_copy(update={"history": history, "decided_by": decided_by} | hidden)
