"""The token nodes that a text is joined to."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from modsift.text.vocabulary import Docs, Vocabulary, contains_any, ngrams, with_stems


@dataclass(frozen=True)
class Nodes:
    vocabulary: Vocabulary
    ngram: int
    stem: int
    listed: list[str]
    """The entries of a word list. If there are any, a last node stands for all of them."""

    def counts(self, docs: Docs) -> csr_array:
        terms = docs if self.ngram == 1 else (ngrams(doc, self.ngram) for doc in docs)
        counts = self.vocabulary.counts(with_stems(doc, self.stem) for doc in terms)
        return self.with_list_node(counts, docs)

    def with_list_node(self, counts: csr_array, docs: Docs) -> csr_array:
        if not self.listed:
            return counts
        holds_entry = contains_any(docs, self.listed)[:, None].astype(np.float32)
        return hstack([counts, csr_array(holds_entry)], format="csr")
