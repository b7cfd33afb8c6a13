"""How well scores put the harmful rows first, which no threshold changes."""

import numpy as np

from modsift.core.arrays import Floats, Mask
from modsift.evaluation.predictions import Predictions

_FAR = 0.05
"""A loss of this much AUROC is worth holding a model."""


def _harm(rows: Predictions) -> Floats:
    return rows.rule.harm(rows.scores).max(axis=1)


def p_of_ranks(rows: Predictions) -> float | None:
    """Return Mann and Whitney's p-value for harm scoring higher, if the model is tuned for rarer harm.

    Such a model flags so few of these rows that its labels alone cannot be told from chance.
    """
    harmful = rows.rule.is_harmful(rows.y_true)
    if harmful.all() or np.average(harmful, weights=rows.weights) >= harmful.mean() / 2:
        return None
    from scipy.stats import mannwhitneyu  # it takes a second to import

    harm = _harm(rows)
    p_value = mannwhitneyu(harm[harmful], harm[~harmful], alternative="greater").pvalue
    return float(np.nan_to_num(p_value, nan=1))


def _share_below(scores: Floats, others: Floats) -> Floats:
    """Return for each score the share of `others` under it. A tie counts as half."""
    others = np.sort(others)
    return (
        (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / 2 / len(others)
    )


def _placements(rows: Predictions, harmful: Mask) -> tuple[Floats, Floats]:
    """Return how well each harmful row is placed, and each harmless one. The mean of either is the AUROC."""
    harm = _harm(rows)
    return _share_below(harm[harmful], harm[~harmful]), 1 - _share_below(harm[~harmful], harm[harmful])


def ranks_far_worse(ours: Predictions, theirs: Predictions, confidence: float) -> str | None:
    """Say so if the candidate's AUROC is far lower, by the paired test of DeLong et al. (1988)."""
    harmful = ours.rule.is_harmful(ours.y_true)
    if not theirs.rule.knows_harm or min(harmful.sum(), (~harmful).sum()) < 2:
        return None
    from scipy.special import ndtri

    own, live = _placements(ours, harmful), _placements(theirs, harmful)
    losses = [before - after for before, after in zip(live, own, strict=True)]
    error = np.sqrt(sum(each.var(ddof=1) / len(each) for each in losses))
    if losses[0].mean() <= max(_FAR, ndtri(confidence) * error):
        return None
    areas = f"{own[0].mean():.3f} against {live[0].mean():.3f}"
    return f"its scores tell harm far less well, with an AUROC of {areas}"
