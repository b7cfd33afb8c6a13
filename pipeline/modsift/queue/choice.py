"""The unlabelled rows whose labels would teach most.

A regression's labels leave some uncertainty about its log-odds for every text, and a new label removes part
of it from all texts that share words with its own. Rows are picked one at a time to remove the most from the
texts near the threshold (variance reduction, in the Laplace approximation). So a picked row is uncertain, is
typical of many others, and is unlike those labelled or picked before it.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.sparse import csr_array, diags_array

from modsift.bundle.model import Model
from modsift.core.arrays import Scores
from modsift.features.graph import inverse_root
from modsift.text.vocabulary import Docs, Vocabulary, with_stems

Floats = NDArray[np.floating]
Rows = NDArray[np.intp]

PRIOR_VARIANCE = 5
"""Of a word's weight."""
CANDIDATES, AUDIENCE, MAX_EXACT = 1500, 2000, 2000
"""Bounds on the work: rows to choose from, rows whose uncertainty counts, and labels taken exactly."""
_STEM, _LEAST_DOUBT = 4, 0.01


def word_features(docs: Docs) -> csr_array:
    """Return which words and stems each text has, in rows of unit length. IDF would favour the rare ones."""
    vocabulary = Vocabulary.fit((with_stems(doc, _STEM) for doc in docs), 2)
    present = vocabulary.counts(with_stems(doc, _STEM) for doc in docs).sign()
    return (diags_array(inverse_root(present.sum(axis=1))) @ present).tocsr()


def doubt(model: Model, scores: Scores) -> Floats:
    return np.maximum(model.rule.doubt(scores), _LEAST_DOUBT)


def _reduce_variance(among: Floats, towards: Floats, noise: Floats, count: int) -> Rows:
    """Choose greedily, given the candidates' covariance among themselves and with the audience.

    Each choice changes both by a matrix of rank one, whose factors are kept in place of the update.
    """
    spread, benefit = among.diagonal() + noise, (towards**2).sum(axis=0)
    shifts, effects = (np.zeros((count, size), dtype=np.float32) for size in (len(among), len(towards)))
    selected = np.empty(count, dtype=np.intp)
    for step in range(count):
        merit = benefit / spread
        merit[selected[:step]] = -np.inf
        best = selected[step] = merit.argmax()
        shift = (among[best] - shifts[:, best] @ shifts) / np.sqrt(spread[best])
        effect = (towards[:, best] - shifts[:, best] @ effects) / np.sqrt(spread[best])
        benefit += shift**2 * (effect @ effect) - 2 * shift * (effect @ towards - (effects @ effect) @ shifts)
        spread = np.maximum(spread - shift**2, noise)
        shifts[step], effects[step] = shift, effect
    return selected


def choose(
    pool: csr_array, doubts: Floats, labelled: csr_array, doubts_of: Callable[[Rows], Floats], count: int
) -> Rows:
    """Return up to `count` rows of `pool`, the best first. `doubts_of` is asked for some of `labelled`."""
    random, size = np.random.default_rng(labelled.shape[0]), len(doubts)
    candidates = np.argsort(-doubts * random.random(size) ** 0.1)[: max(CANDIDATES, 2 * count)]
    audience = random.choice(size, min(AUDIENCE, size), replace=False, p=doubts**4 / (doubts**4).sum())
    exact, others = np.split(random.permutation(labelled.shape[0]), [MAX_EXACT])
    seen = doubts_of(exact)
    # The other labels make each word surer on its own.
    variance = diags_array(1 / (1 / PRIOR_VARIANCE + seen.mean() * labelled[others].power(2).sum(axis=0)))

    def prior(rows: csr_array, columns: csr_array) -> Floats:
        return (rows @ variance @ columns.T).toarray().astype(np.float32)

    known, offered = labelled[exact], pool[candidates]
    learned = solve(
        prior(known, known) + np.diag(1 / seen).astype(np.float32), prior(known, offered), assume_a="pos"
    )
    among, towards = (
        prior(rows, offered) - prior(rows, known) @ learned for rows in (offered, pool[audience])
    )
    return candidates[
        _reduce_variance(among, towards, (1 / doubts[candidates]).astype(np.float32), min(count, size))
    ]
