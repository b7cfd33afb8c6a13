"""How lgc spreads labels: the graph, its edge weights and the propagation over it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from modsift.core.arrays import Floats, Targets
from modsift.features.graph import TextGraph, with_weights
from modsift.models.graph.lgc_nodes import Nodes
from modsift.models.graph.lgc_propagation import text_scores, token_messages
from modsift.models.graph.lgc_settings import Settings
from modsift.models.protocol import TrainingData

PRIOR_TEXTS = 30
"""A token's log-ratio is shrunk as if it also occurred in this many texts of the usual class mix."""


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
