"""What a label's log-odds are expected to be before any other feature is read: one of the prior's, or none.

The regression is shrunk toward this, and not toward zero. So a few labels leave the prior's ranking nearly as
it is, unless they show that the rule is about something else.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax

from modsift.core.arrays import Floats, Mask, Targets
from modsift.data.space import LabelSpace, as_attributes
from modsift.models.frozen.regression import with_slips

_WEIGHTS = {1: 0.45, 0.6: 0.3, 0.3: 0.1, 0: 0.13, -0.6: 0.02}
"""The weights that a score may have, each with its chance before any label is seen."""
_ON_LIKELIEST = 0.8
"""The chance that a label follows the score of its own name, or else toxicity, and no other."""
_STEPS, _BIAS_VARIANCE = 10, 100


def _log_likelihoods(logits: Floats, present: Mask, weights: Floats, slips: float) -> Floats:
    """Return the labels' log-likelihood under each column of logits, with the bias that suits it best."""
    bias, signs = np.zeros(logits.shape[1]), np.where(present, 1, -1)[:, None]
    for _ in range(_STEPS):
        scores, (_, meant) = expit(logits + bias), with_slips(log_expit(signs * (logits + bias)), slips)
        slope = weights @ (meant * (present[:, None] - scores)) - bias / _BIAS_VARIANCE
        bias += (slope / (weights @ (scores * (1 - scores)) + 1 / _BIAS_VARIANCE)).clip(-1, 1)
    return weights @ with_slips(log_expit(signs * (logits + bias)), slips)[0]


class Offsets(NamedTuple):
    space: LabelSpace
    harmless: int | None
    scored: Sequence[str]
    """The prior's labels."""
    slips: float = 0
    """The share of labels that are taken to be wrong."""

    def _chances(self, label: int) -> Floats:
        """Return for each of the prior's scores the chance that the label follows it."""
        scored = as_attributes(list(self.scored))
        chances = np.full(len(scored), 1 / len(scored))
        for name in (as_attributes(self.space.labels)[label], "toxicity"):
            if name in scored:
                return (1 - _ON_LIKELIEST) * chances + _ON_LIKELIEST * np.equal(scored, name)
        return chances

    def _posterior_mean(self, label: int, odds: Floats, present: Mask, weights: Floats) -> Floats:
        candidates = np.kron(np.eye(len(self.scored)), list(_WEIGHTS))
        before = np.kron(self._chances(label), list(_WEIGHTS.values()))
        evidence = _log_likelihoods(odds @ candidates, present, weights, self.slips)
        return candidates @ softmax(np.log(before) + evidence)

    def _reference(self, odds: Floats, y_true: Targets) -> int:
        """Return the class against which the others are measured: the harmless one, or else the mildest."""
        if self.harmless is not None:
            return self.harmless
        return int((odds.mean(axis=1) @ y_true / (y_true.sum(axis=0) + 1)).argmin())

    def fit(self, odds: NDArray[np.floating], y_true: Targets, weights: Floats) -> Floats:
        """Return the expected weights, as the prior's scores by `space.decided`.

        `odds` are the prior's log-odds, less their means. `weights` says how much each cell counts.
        """
        odds, found = odds.astype(np.float64), np.zeros((len(self.scored), len(self.space.labels)))
        reference = self._reference(odds, y_true) if self.space.exclusive else None
        for label in range(len(self.space.labels)):
            if label != reference:
                rows = np.s_[:] if reference is None else y_true[:, [label, reference]].any(axis=1)
                cells = y_true[rows, label], weights[rows, label]
                found[:, label] = self._posterior_mean(label, odds[rows], *cells)
        return found[:, 1:] - found[:, :1] if self.space.task == "binary" else found
