"""The features that the classifier reads: a text's propagated scores, then its views."""

from dataclasses import dataclass

import numpy as np

from modsift.core.arrays import Floats
from modsift.models.lgc.method import Method
from modsift.models.lgc.nodes import Nodes
from modsift.models.lgc.views import Views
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
