"""The features that the classifier reads: a text's propagated scores, then its views."""

from dataclasses import dataclass

import numpy as np

from modsift.core.arrays import Floats
from modsift.models.graph.lgc_method import Method
from modsift.models.graph.lgc_nodes import Nodes
from modsift.models.graph.lgc_views import Views
from modsift.text.vocabulary import Docs


@dataclass(frozen=True)
class Features:
    method: Method
    nodes: Nodes
    views: Views

    def __call__(self, docs: Docs) -> Floats:
        counts, arrays = self.nodes.counts(docs), self.views.arrays
        spread = self.method.text_scores(counts, arrays["weights"], arrays["messages"])
        return np.hstack([spread, *self.views(counts, docs)])
