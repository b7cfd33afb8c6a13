"""The weights of the messages that a node receives."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from modsift.models.gcn.settings import Settings
from modsift.text.vocabulary import idf

Vector = NDArray[np.floating]

HALF_WEIGHT_TEXTS = 100
"""With `edge_weight: frequency`, a token that occurs in this many texts has half the full weight."""


def token_weights(counts: csr_array, settings: Settings) -> Vector:
    if settings.edge_weight == "tfidf":  # as TextGCN was published
        return idf(counts)
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    return (texts / (texts + HALF_WEIGHT_TEXTS)).astype(np.float32)


def text_edges(counts: csr_array, weights: Vector) -> csr_array:
    """Return each token's weight, raised by the logarithm of its count in the text."""
    edges = counts.copy()
    edges.data = (1 + np.log(edges.data)) * weights[edges.indices]
    return edges


def incoming(
    edges: csr_array, sender_degree: Vector, divisor: Vector, settings: Settings
) -> tuple[csr_array, Vector]:
    """Return the normalised receivers-by-senders edges, and the weight of each receiver's self-loop.

    `sender_degree` and each receiver's `divisor` come from the training graph, so a new text changes
    nothing for another. Symmetric normalisation uses the first, and a sum the second.
    """
    if settings.normalisation == "sum":
        return diags_array(1 / divisor) @ edges, np.ones_like(divisor)
    from modsift.models.gcn.paper import symmetric

    return symmetric(edges, sender_degree)
