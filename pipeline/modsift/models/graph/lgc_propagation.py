"""Learning with local and global consistency (Zhou et al. 2004)."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from modsift.core.arrays import Floats
from modsift.features.graph import inverse_root


def _token_scale(text_token: csr_array, token_token: csr_array | None) -> NDArray[np.floating]:
    between = 0 if token_token is None else token_token.sum(axis=0)
    return inverse_root(text_token.sum(axis=0) + between)[:, None]


def propagate(
    text_token: csr_array, token_token: csr_array | None, seeds: Floats, alpha: float, tolerance: float = 1e-6
) -> tuple[Floats, Floats]:
    """Return the limit of F ← αSF + (1−α)Y, with S = D^-1/2 W D^-1/2: the texts' rows, and the tokens'.

    Tokens and texts are updated in turn, so W is never built.
    """
    text_scale = inverse_root(text_token.sum(axis=1))[:, None]
    token_scale = _token_scale(text_token, token_token)
    texts = start = (1 - alpha) * seeds
    tokens = np.zeros((text_token.shape[1], seeds.shape[1]))
    # S has norm at most 1, so each step along the edges shrinks the error by α. A round takes two steps
    # if there are no edges between tokens.
    shrink = alpha**2 if token_token is None else alpha
    for _ in range(math.ceil(math.log(tolerance) / math.log(shrink))):
        between = 0 if token_token is None else token_token @ (token_scale * tokens)
        tokens = alpha * token_scale * (text_token.T @ (text_scale * texts) + between)
        texts = alpha * text_scale * (text_token @ (token_scale * tokens)) + start
    return texts, tokens


def token_messages(
    text_token: csr_array, token_token: csr_array | None, seeds: Floats, alpha: float
) -> Floats:
    """Propagate the texts' `seeds`, and return what each token passes along an edge of weight 1."""
    return alpha * _token_scale(text_token, token_token) * propagate(text_token, token_token, seeds, alpha)[1]


def text_scores(text_token: csr_array, messages: Floats) -> Floats:
    """Return F for texts that are not seeds. The same step scores a text that is not in the graph."""
    return inverse_root(text_token.sum(axis=1))[:, None] * (text_token @ messages)
