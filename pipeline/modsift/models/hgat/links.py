"""A text's features, and the topics and entities that it is joined to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from modsift.features.graph import inverse_root
from modsift.models.hgat.settings import Settings
from modsift.models.storage import Arrays

TEXT, TOPIC, ENTITY = KINDS = (0, 1, 2)
SLOPE = 0.2
"""The slope of the leaky ReLU in both levels of attention."""


class Links(NamedTuple):
    features: csr_array
    """Each text's TF-IDF vector, of length 1."""
    hubs: NDArray[np.intp]
    """Each text's topics, then its entities, as positions among all topics and entities. -1 is none."""


def strongest(matrix: csr_array, count: int) -> NDArray[np.intp]:
    """Return the columns of each row's largest stored values, then -1."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order, rank = np.lexsort((matrix.indices, -matrix.data, rows)), np.arange(len(rows)) - matrix.indptr[rows]
    found = np.full((matrix.shape[0], count), -1)
    found[rows[rank < count], rank[rank < count]] = matrix.indices[order[rank < count]]
    return found


def link(counts: csr_array, arrays: Arrays, settings: Settings) -> Links:
    """The vocabulary is in order of frequency, and its first `arrays["entities"]` words are entities."""
    weighted = counts @ diags_array(arrays["idf"])
    features = csr_array(diags_array(inverse_root(weighted.power(2).sum(axis=1))) @ weighted)
    topics = strongest(csr_array(counts @ arrays["word_topics"]), settings.topics_per_text)
    entities = strongest(features[:, : int(arrays["entities"])], settings.entities_per_text)
    return Links(features, np.hstack([topics, np.where(entities < 0, -1, entities + settings.topics)]))
