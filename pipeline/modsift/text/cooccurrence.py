"""Which tokens occur near each other."""

import numpy as np
from scipy.sparse import csr_array

from modsift.text.vocabulary import Docs, Vocabulary

MAX_PAIRS = 20_000_000
"""Bounds the memory of vectors and graphs. Short comments pass it at about 200,000 rows."""


def cooccurrence(docs: Docs, vocabulary: Vocabulary, window: int) -> csr_array:
    """Count the pairs of different tokens that stand at most `window` places apart in one text."""
    ids, rows, _ = vocabulary.encode(docs)
    shape = (len(vocabulary), len(vocabulary))
    pairs = csr_array(shape, dtype=np.float32)
    for gap in range(1, window + 1):
        left, right = ids[:-gap], ids[gap:]
        kept = (rows[:-gap] == rows[gap:]) & (left >= 0) & (right >= 0) & (left != right)
        pairs += csr_array((np.ones(kept.sum(), dtype=np.float32), (left[kept], right[kept])), shape=shape)
    return (pairs + pairs.T).tocsr()


def positive_pmi(pairs: csr_array, most: int = MAX_PAIRS) -> csr_array:
    """Return max(0, log(p(a, b) / (p(a) p(b)))) for each pair that occurs, less the rarest if over `most`."""
    totals = pairs.sum(axis=1, dtype=np.float64)
    if pairs.nnz > most:
        pairs = pairs.multiply(pairs > np.partition(pairs.data, -most - 1)[-most - 1])
    cells = pairs.tocoo()
    pmi = np.log(cells.data * totals.sum() / (totals[cells.row] * totals[cells.col]))
    kept = pmi > 0
    return csr_array((pmi[kept].astype(np.float32), (cells.row[kept], cells.col[kept])), shape=pairs.shape)
