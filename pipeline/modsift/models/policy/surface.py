"""What an encoder overlooks in a post: its spelling and its form.

Stored policies score through this code, so its behaviour is part of the bundle format.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from modsift.features.form import MEASURES, form
from modsift.text.remembering import remembering
from modsift.text.vocabulary import char_ngrams, smooth_idf

_BUCKETS, _LONGEST_WORD = 1 << 14, 100
_NGRAMS, _ANY_MEASURE, _TELLING_MEASURE = 0.5, 0.003, 0.2
"""Weights of kernels, chosen on the development tasks of benchmarks/rule_lists.py."""
_LEAST_VARIANCE, _ENOUGH = 0.1, 8

Dense = NDArray[np.float32]


def _hashed(word: str) -> list[int]:
    """The n-grams are hashed, so that a bundle holds no piece of an example."""
    return [crc32(each.encode("utf-8", "replace")) % _BUCKETS for each in char_ngrams(word, 2, 5)]


_buckets = remembering(_hashed, 1 << 14)


def _counts(text: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    found = [each for word in text.casefold().split() for each in _buckets(word[:_LONGEST_WORD])]
    return np.unique(np.array(found, dtype=np.intp), return_counts=True)


def fit_idf(texts: Sequence[str]) -> Dense:
    holding = np.bincount(np.concatenate([_counts(text)[0] for text in texts]), minlength=_BUCKETS)
    return smooth_idf(holding, len(texts))


def surface(texts: Sequence[str], idf: Dense, wholes: Sequence[str] | None = None) -> Dense:
    """Return texts by features: TF-IDF of character n-grams, then the measures of form.

    If the texts are windows, `wholes` has the posts that they were cut from, and those give the form.
    """
    features = np.zeros((len(texts), _BUCKETS + MEASURES), dtype=np.float32)
    for row, (buckets, counts) in zip(features, map(_counts, texts), strict=True):
        values = np.log1p(counts) * idf[buckets]
        row[buckets] = values / np.linalg.norm(values)
    wholes = wholes or texts
    rows = {text: row for row, text in enumerate(dict.fromkeys(wholes))}
    features[:, _BUCKETS:] = form(list(rows))[[rows[text] for text in wholes]]
    return features


def scales(features: Dense, labels: Dense) -> Dense:
    """Return what each feature of `surface` is to be multiplied by, beside an encoder's vector of length 1.

    A rule of form concerns one or two measures, and the others are noise. So a measure counts by how well it
    alone parts these examples. A fixed weight either misses such rules or harms those about meaning.
    """
    flagged, ok = (features[labels == side, _BUCKETS:] for side in (1, 0))
    between = ((flagged.mean(axis=0) - ok.mean(axis=0)) / 2) ** 2
    variance = between + (flagged.var(axis=0) + ok.var(axis=0)) / 2 + _LEAST_VARIANCE
    # Among two or three examples, some measure parts the classes by chance.
    trust = min(len(flagged), len(ok), _ENOUGH) / _ENOUGH
    weights = (_ANY_MEASURE + _TELLING_MEASURE * (trust * between / variance) ** 2) / variance
    return np.sqrt(np.concatenate([np.full(_BUCKETS, _NGRAMS), weights]), dtype=np.float32)
