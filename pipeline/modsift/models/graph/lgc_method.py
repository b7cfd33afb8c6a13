"""How lgc spreads labels over texts and tokens: local and global consistency (Zhou et al. 2004)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from modsift.core.arrays import Floats, Targets
from modsift.features.graph import TextGraph, inverse_root, with_weights
from modsift.models.graph.lgc_settings import Settings
from modsift.models.protocol import TrainingData
from modsift.text.vocabulary import Docs, Vocabulary, contains_any, ngrams, with_stems

PRIOR_TEXTS = 30
"""A token's log-ratio is shrunk as if it also occurred in this many texts of the usual class mix."""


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


def log_ratio(inside: Floats, texts: Floats, share: Floats | float, prior: float) -> Floats:
    """Compare a token's rates: of the `texts` with it, `inside` have the label that `share` of all have."""
    return np.log((inside / share + prior) / ((texts - inside) / (1 - share) + prior))


def token_counts(counts: csr_array, targets: Targets) -> tuple[Floats, Floats, Floats]:
    """Return the first three arguments of `log_ratio`, for each class that some seeds have and some lack."""
    targets = targets[:, targets.any(axis=0) & ~targets.all(axis=0)]
    present = (counts > 0).astype(np.float64)
    return present.T @ targets.astype(np.float64), present.sum(axis=0)[:, None], targets.mean(axis=0)


@dataclass(frozen=True)
class Method:
    """The default steps of lgc, of which lgc_paper.py has variants."""

    settings: Settings

    def graph(self, data: TrainingData, entries: list[str]) -> tuple[Nodes, TextGraph, Floats]:
        """Return the token nodes, the graph, and the part of each token's weight that needs no label."""
        graph = data.graph()
        return Nodes(graph.vocabulary, 1, graph.settings.stem, []), graph, np.ones(len(graph.vocabulary))

    def seed_weights(self, counts: csr_array, targets: Targets) -> Floats:
        """Return how well each token tells any class of the seeds from the rest."""
        return (log_ratio(*token_counts(counts, targets), PRIOR_TEXTS) ** 2).max(axis=1, initial=0)

    def edges(self, counts: csr_array, weights: Floats) -> csr_array:
        return with_weights(counts, weights[counts.indices])

    def messages(self, graph: TextGraph, weights: Floats, seeds: Floats) -> Floats:
        return token_messages(self.edges(graph.counts, weights), None, seeds, self.settings.alpha)

    def text_scores(self, counts: csr_array, weights: Floats, messages: Floats) -> Floats:
        return text_scores(self.edges(counts, weights), messages)
