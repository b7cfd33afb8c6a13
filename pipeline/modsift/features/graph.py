"""The sentence-token graph (Saraiva et al. 2021) and TextGCN's graph (Yao et al. 2019)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_array, csr_array, load_npz, save_npz

from modsift.core.files import read_json, write_json
from modsift.features.settings import GraphSettings
from modsift.features.vectors import Vectors, cooccurrence, positive_pmi
from modsift.text.vocabulary import Docs, Vocabulary, with_stems


@dataclass(frozen=True)
class TextGraph:
    """The edges from which both graphs are made. A model chooses how to weigh `counts`."""

    settings: GraphSettings
    vocabulary: Vocabulary
    counts: csr_array
    """The count of each token in each text."""
    pmi: csr_array
    """The positive PMI of each pair of tokens."""
    vector_summaries: dict[str, NDArray[np.floating]]
    """The mean, sum, max and min of each token's vector: the graph paper's edge weights."""

    @classmethod
    def build(cls, docs: Docs, settings: GraphSettings, vectors: Vectors | None = None) -> Self:
        vocabulary = Vocabulary.fit((with_stems(doc, settings.stem) for doc in docs), settings.min_count)
        pmi = positive_pmi(cooccurrence(docs, vocabulary, settings.window))
        counts = vocabulary.counts(with_stems(doc, settings.stem) for doc in docs)
        return cls(settings, vocabulary, counts, pmi, vectors.summaries(vocabulary) if vectors else {})

    def save(self, folder: Path) -> None:
        listing = {"settings": self.settings.model_dump(), "tokens": self.vocabulary.tokens}
        write_json(folder / "tokens.json", listing, indent=None)
        save_npz(folder / "counts.npz", self.counts, compressed=False)
        save_npz(folder / "pmi.npz", self.pmi, compressed=False)
        np.savez(folder / "vector_summaries.npz", allow_pickle=False, **self.vector_summaries)

    @classmethod
    def load(cls, folder: Path) -> Self:
        listing = read_json(folder / "tokens.json")
        counts, pmi = (csr_array(load_npz(folder / name)) for name in ("counts.npz", "pmi.npz"))
        with np.load(folder / "vector_summaries.npz") as summaries:
            settings, vocabulary = GraphSettings(**listing["settings"]), Vocabulary(listing["tokens"])
            return cls(settings, vocabulary, counts, pmi, dict(summaries))


def adjacency(text_token: csr_array, token_token: csr_array | None = None) -> csr_array:
    """Return the undirected graph whose nodes are the texts, then the tokens."""
    texts, tokens = text_token.shape
    # With every block in rows, and of one type, SciPy joins them without a copy in another format.
    between = (
        csr_array((tokens, tokens), dtype=text_token.dtype) if token_token is None else token_token.tocsr()
    )
    blocks = [
        [csr_array((texts, texts), dtype=text_token.dtype), text_token.tocsr()],
        [text_token.T.tocsr(), between],
    ]
    return block_array(blocks, format="csr")


def inverse_root(degree: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return degree^-1/2, and 0 for a node with no edges, such as a text with no known token."""
    return np.divide(1, np.sqrt(degree), out=np.zeros_like(degree), where=degree > 0)


def with_weights(edges: csr_array, weights: NDArray[np.floating]) -> csr_array:
    """Return the same edges with other weights, which are in the order of `edges.data`."""
    return csr_array((weights, edges.indices.copy(), edges.indptr.copy()), edges.shape)
