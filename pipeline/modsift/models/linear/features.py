"""Word and character n-grams as a sparse matrix, made some texts at a time to bound memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, vstack

from modsift.models.linear.settings import Settings
from modsift.models.storage import Arrays
from modsift.text.vocabulary import Docs, Vocabulary, char_ngrams, ngrams, smooth_idf

_CHUNK = 20_000
_pieces = lru_cache(maxsize=1 << 16)(char_ngrams)


def _chunks(docs: Docs) -> Iterator[Docs]:
    return (docs[start : start + _CHUNK] for start in range(0, max(len(docs), 1), _CHUNK))


def _every(docs: Iterable[Sequence[str]]) -> Vocabulary:
    return Vocabulary(dict.fromkeys(chain.from_iterable(docs)))


def _counts(
    kind: str, docs: Docs, settings: Settings, terms: Vocabulary | None = None
) -> tuple[csr_array, Vocabulary]:
    """Count `terms`, or else all that occur."""
    if kind == "words":
        grams = [
            [*doc, *chain.from_iterable(ngrams(doc, n) for n in range(2, settings.word_ngrams + 1))]
            for doc in docs
        ]
        terms = terms or _every(grams)
        return terms.counts(grams), terms
    # Each different token is cut into pieces only once.
    tokens = _every(docs)
    pieces = [_pieces(token, 2, settings.char_ngrams) for token in tokens.tokens]
    terms = terms or _every(pieces)
    return tokens.counts(docs) @ terms.counts(pieces), terms


@dataclass(frozen=True)
class Features:
    settings: Settings
    vocabularies: dict[str, Vocabulary]
    arrays: Arrays

    @classmethod
    def fit(cls, docs: Docs, settings: Settings) -> Self:
        features = cls(settings, {}, {})
        for kind in ("words", "characters") if settings.char_ngrams > 1 else ("words",):
            texts: Counter[str] = Counter()
            for chunk in _chunks(docs):
                counts, terms = _counts(kind, chunk, settings)
                texts.update(dict(zip(terms.tokens, np.bincount(counts.indices).tolist(), strict=True)))
            features.vocabularies[kind] = kept = Vocabulary.frequent(texts, settings.min_count)
            features.arrays[f"idf_{kind}"] = smooth_idf(
                np.array([texts[term] for term in kept.tokens]), len(docs)
            )
        return features

    def _block(self, kind: str, docs: Docs) -> csr_array:
        block = _counts(kind, docs, self.settings, self.vocabularies[kind])[0]
        # The order of a row's terms decides how its sums round, and must not depend on the other rows.
        block.sort_indices()
        if self.settings.features == "bow":
            return block
        block.data = (1 + np.log(block.data)) * self.arrays[f"idf_{kind}"][block.indices]
        return diags_array(1 / np.maximum(np.sqrt(block.power(2).sum(axis=1)), 1e-12)) @ block

    def chunks(self, docs: Docs) -> Iterator[csr_array]:
        for chunk in _chunks(docs):
            yield hstack([self._block(kind, chunk) for kind in self.vocabularies], format="csr")

    def __call__(self, docs: Docs) -> csr_array:
        return vstack(list(self.chunks(docs)), format="csr")
