"""What the classifier reads of a text."""

from dataclasses import dataclass

import numpy as np

from modsift.models.lgc.nodes import Nodes
from modsift.models.lgc.propagation import Matrix, text_scores
from modsift.models.lgc.settings import Settings
from modsift.models.lgc.views import Views
from modsift.models.lgc.weights import text_edges
from modsift.text.vocabulary import Docs


@dataclass(frozen=True)
class Features:
    settings: Settings
    nodes: Nodes
    views: Views

    def __call__(self, docs: Docs) -> Matrix:
        counts, arrays = self.nodes.counts(docs), self.views.arrays
        edges = text_edges(counts, arrays["weights"], self.settings)
        spread = text_scores(edges, arrays["messages"], self.settings.propagation == "harmonic")
        return np.hstack([spread, *self.views(counts, docs)])
