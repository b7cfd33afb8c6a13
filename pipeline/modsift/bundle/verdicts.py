"""What a model makes of some comments, and what it would have made of those that it trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.rule import ACTIONS, DecisionRule, highest
from modsift.core.arrays import Mask, Scores, Targets
from modsift.migrations.bundles import upgrade_out_of_fold

Reason = Literal["quote", "unreadable", "parts", "rule", "precedent", "wave"]
OUT_OF_FOLD = "out_of_fold.npz"


class Verdict(NamedTuple):
    """The result for one comment. The budget, the queue, the shadow and every protocol get this one row."""

    scores: list[float]
    chosen: list[bool]
    """For each label, whether the scores choose it."""
    prediction: str
    flagged: bool
    harm: float
    """The score that the band's thresholds apply to."""
    action: str
    reason: Reason | None = None
    review_from: float | None = None
    """The threshold that a review budget has set."""
    decision_id: str | None = None
    """The queue's name for the comment, once it has stored it."""
    repeat: bool = False
    """Whether the queue had it already. The action is then the one that stands."""
    rule: str | None = None
    """The name of the community's rule that applies."""
    model_action: str | None = None
    """The model's own action, once a rule, a precedent or a wave has acted."""

    @property
    def is_communitys(self) -> bool:
        """Whether a rule, a precedent or a wave gave the action, and not the model."""
        return self.reason in ("rule", "precedent", "wave")


@dataclass(frozen=True)
class Verdicts:
    """The scores of some comments, and what follows from them. Iterating gives each comment's `Verdict`."""

    rule: DecisionRule
    scores: Scores
    """Probabilities, as comments by labels."""
    in_quote: Mask
    """For each comment, whether what is held against it lies in a quote and not in its author's words."""
    unreadable: Mask
    """For each comment, whether most of it is in a script or a language that the model cannot read.

    Its scores and its label are then no judgement, and its action is review.
    """
    by_parts: Mask
    """For each comment, whether it goes to review because its sentences, judged alone, contradict its score.

    Either one of them would be removed and the whole allowed, or the whole would be removed and none of them.
    """

    def __getitem__(self, rows: slice) -> "Verdicts":
        marks = (self.in_quote, self.unreadable, self.by_parts)
        return Verdicts(self.rule, self.scores[rows], *(each[rows] for each in marks))

    def __iter__(self) -> Iterator[Verdict]:
        rule, scores = self.rule, self.scores
        decisions = rule.decide(scores)
        # A model that does not know its harmless class has no actions, and no route asks for them.
        severity = rule.acting.severity(scores, self.held) if rule.knows_harm else self.held.astype(int)
        return map(
            Verdict,
            scores.tolist(),
            decisions.tolist(),
            rule.name(decisions),
            rule.is_harmful(decisions).tolist(),
            highest(rule.harm(scores)).tolist(),
            [ACTIONS[k] for k in severity.tolist()],
            self.reasons(),
        )

    @property
    def labels(self) -> list[str]:
        """Each comment's label. A multi-label model joins those over their thresholds with '|'."""
        return self.rule.name(self.rule.decide(self.scores))

    @property
    def held(self) -> Mask:
        """For each comment, whether it goes to people whatever its scores."""
        return self.in_quote | self.unreadable | self.by_parts

    def actions(self) -> list[str]:
        """Return 'allow', 'review' or 'remove' for each comment."""
        return [ACTIONS[k] for k in self.rule.severity(self.scores, self.held).tolist()]

    def reasons(self) -> list[Reason | None]:
        """Return 'unreadable', 'quote' or 'parts' for a comment that goes to people for that, or None."""
        marks = zip(self.unreadable.tolist(), self.in_quote.tolist(), self.by_parts.tolist(), strict=True)
        return [
            "unreadable" if unreadable else "quote" if in_quote else "parts" if by_parts else None
            for unreadable, in_quote, by_parts in marks
        ]


class OutOfFold(NamedTuple):
    """A cross-validated model has trained on the gate and test rows too, so only these can measure it."""

    keys: NDArray[np.str_]
    """The hashes of the rows' texts."""
    scores: Scores
    decisions: Targets
    """Each is by thresholds that were chosen without its row."""
    aimed_decisions: Targets
    """The same, with no threshold set by hand."""
    held: Mask
    """The rows that go to people whatever their scores."""

    def find(self, keys: Sequence[str]) -> tuple[Mask, NDArray[np.intp]]:
        """Return which of these rows the model trained on, and their positions here."""
        positions = {key: position for position, key in enumerate(self.keys.tolist())}
        found = np.array([positions.get(key, -1) for key in keys], dtype=np.intp)
        return found >= 0, found[found >= 0]

    def save(self, folder: Path) -> None:
        np.savez(folder / OUT_OF_FOLD, allow_pickle=False, **self._asdict())

    @classmethod
    def load(cls, folder: Path, version: int) -> Self:
        """`version` is the bundle's format."""
        with np.load(folder / OUT_OF_FOLD, allow_pickle=False) as arrays:
            return cls(**upgrade_out_of_fold(dict(arrays), version))
