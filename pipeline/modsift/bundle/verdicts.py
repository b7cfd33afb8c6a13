"""What a model makes of some comments."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from modsift.bundle.rule import ACTIONS, DecisionRule
from modsift.core.arrays import Mask, Scores

Reason = Literal["quote", "unreadable"]


@dataclass(frozen=True)
class Verdicts:
    """The scores of some comments, and what follows from them."""

    rule: DecisionRule
    scores: Scores
    """Probabilities, as comments by labels."""
    in_quote: Mask
    """For each comment, whether what is held against it lies in a quote and not in its author's words."""
    unreadable: Mask = field(default_factory=lambda: np.zeros(0, dtype=bool))
    """For each comment, whether most of it is in a script that the model cannot read.

    Its scores and its label are then no judgement, and its action is review.
    """

    def __post_init__(self) -> None:
        if not len(self.unreadable):
            object.__setattr__(self, "unreadable", np.zeros_like(self.in_quote))

    def __getitem__(self, rows: slice) -> "Verdicts":
        return Verdicts(self.rule, self.scores[rows], self.in_quote[rows], self.unreadable[rows])

    @property
    def labels(self) -> list[str]:
        """Each comment's label. A multi-label model joins those over their thresholds with '|'."""
        return self.rule.name(self.rule.decide(self.scores))

    @property
    def held(self) -> Mask:
        """For each comment, whether it goes to people whatever its scores."""
        return self.in_quote | self.unreadable

    def actions(self) -> list[str]:
        """Return 'allow', 'review' or 'remove' for each comment."""
        return [ACTIONS[k] for k in self.rule.severity(self.scores, self.held).tolist()]

    def reasons(self) -> list[Reason | None]:
        """Return 'unreadable' or 'quote' for each comment that goes to people for that, and else None."""
        return [
            "unreadable" if unreadable else "quote" if in_quote else None
            for unreadable, in_quote in zip(self.unreadable.tolist(), self.in_quote.tolist(), strict=True)
        ]
