"""How much an edge between a text and each token weighs."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from modsift.core.arrays import Targets
from modsift.models.lgc.settings import Settings

Weights = NDArray[np.float64]

PRIOR_TEXTS = 30
"""A token's log-ratio is shrunk as if it also occurred in this many texts of the usual class mix."""


def text_edges(counts: csr_array, weights: Weights, settings: Settings) -> csr_array:
    edges = counts.astype(np.float64)
    edges.data = weights[edges.indices] * (edges.data if settings.edge_weight == "tfidf" else 1)
    return edges


def log_ratio(inside: Weights, texts: Weights, share: Weights | float, prior: float) -> Weights:
    """Of the `texts` that hold each token, `inside` have the label, which `share` of all texts have."""
    return np.log((inside / share + prior) / ((texts - inside) / (1 - share) + prior))


def seed_weights(settings: Settings, counts: csr_array, targets: Targets) -> Weights:
    """Return how well each token tells any class of the seeds from the rest."""
    if settings.edge_weight not in ("chi2", "log-ratio"):
        return np.ones(counts.shape[1])
    targets = targets[:, targets.any(axis=0) & ~targets.all(axis=0)]
    present = (counts > 0).astype(np.float64)
    share, texts = targets.mean(axis=0), present.sum(axis=0)[:, None]
    inside = present.T @ targets.astype(np.float64)
    if settings.edge_weight == "chi2":
        variance = texts * (1 - texts / len(targets)) * share * (1 - share)
        merit = (inside - texts * share) ** 2 / np.maximum(variance, 1e-12)
    else:
        merit = log_ratio(inside, texts, share, PRIOR_TEXTS) ** 2
    return merit.max(axis=1, initial=0)
