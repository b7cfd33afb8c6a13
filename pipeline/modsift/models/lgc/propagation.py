"""Learning with local and global consistency (Zhou et al. 2004)."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from modsift.graph.textgraph import adjacency, inverse_root, normalise

Matrix = NDArray[np.float64]


def propagate(graph: csr_array, seeds: Matrix, alpha: float, tolerance: float = 1e-6) -> Matrix:
    """Return the limit of F ← αSF + (1−α)Y, with S = D^-1/2 W D^-1/2."""
    step, start = alpha * normalise(graph), (1 - alpha) * seeds
    scores = start
    # S has norm at most 1, so the error shrinks by α in each round.
    for _ in range(math.ceil(math.log(tolerance) / math.log(alpha))):
        scores = step @ scores + start
    return scores


def token_messages(
    text_token: csr_array, token_token: csr_array | None, seeds: Matrix, alpha: float
) -> Matrix:
    """Propagate the texts' `seeds`, and return what each token passes along an edge of weight 1."""
    texts, tokens = text_token.shape
    graph = adjacency(text_token, token_token)
    scores = propagate(graph, np.pad(seeds, ((0, tokens), (0, 0))), alpha)
    return (alpha * inverse_root(graph.sum(axis=1))[:, None] * scores)[texts:]


def text_scores(text_token: csr_array, messages: Matrix) -> Matrix:
    """Return F for texts that are not seeds. The same step scores a text that is not in the graph."""
    return inverse_root(text_token.sum(axis=1))[:, None] * (text_token @ messages)
