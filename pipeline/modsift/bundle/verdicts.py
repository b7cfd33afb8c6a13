"""What a model makes of some comments."""

from dataclasses import dataclass
from typing import Literal

from modsift.bundle.rule import ACTIONS, DecisionRule
from modsift.core.arrays import Mask, Scores

Reason = Literal["quote", "unreadable", "parts"]


@dataclass(frozen=True)
class Verdicts:
    """The scores of some comments, and what follows from them."""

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
