"""What a model makes of some comments."""

from dataclasses import dataclass

import numpy as np

from modsift.bundle.rule import ACTIONS, DecisionRule
from modsift.core.arrays import Mask, Scores


@dataclass(frozen=True)
class Verdicts:
    """The scores of some comments, and what follows from them."""

    rule: DecisionRule
    scores: Scores
    """Probabilities, as comments by labels."""
    in_quote: Mask
    """For each comment, whether what is held against it lies in a quote and not in its author's words."""

    def __getitem__(self, rows: slice) -> "Verdicts":
        return Verdicts(self.rule, self.scores[rows], self.in_quote[rows])

    @property
    def labels(self) -> list[str]:
        """Each comment's label. A multi-label model joins those over their thresholds with '|'."""
        return self.rule.name(self.rule.decide(self.scores))

    def actions(self) -> list[str]:
        """Return 'allow', 'review' or 'remove' for each comment."""
        return [ACTIONS[k] for k in np.where(self.in_quote, 1, self.rule.severity(self.scores)).tolist()]
