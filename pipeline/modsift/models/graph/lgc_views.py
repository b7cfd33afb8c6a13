"""Other views of a text, beside the propagated scores. Each is a matrix that the seeds give weights to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, hstack

from modsift.core.arrays import Floats
from modsift.features.graph import inverse_root
from modsift.models.storage import Arrays
from modsift.text.vocabulary import Docs

if TYPE_CHECKING:
    from modsift.encoders.encoder import Encoder


WEIGHTS = "view."
"""The prefix of a view's name among a bundle's arrays."""
Inputs = dict[str, Floats | csr_array]
"""Each view's matrix of texts by features."""
_SHARPNESS, _ANCHORS_PER_TEXT = 10, 16


def unit(vectors: Floats) -> Floats:
    return vectors * inverse_root((vectors**2).sum(axis=1))[:, None]


def anchor_edges(context: Floats, anchors: Floats) -> csr_array:
    """Join each text to its nearest anchors, by weights that add up to 1 (Liu, He and Chang 2010).

    The farthest of them gets no weight, so a rounding error that swaps it for the next changes nothing.
    """
    nearness = np.exp(_SHARPNESS * context @ anchors.T)
    if len(anchors) > _ANCHORS_PER_TEXT:
        farthest = np.partition(nearness, -_ANCHORS_PER_TEXT, axis=1)[:, [-_ANCHORS_PER_TEXT]]
        nearness = np.maximum(nearness - farthest, 0)
    return csr_array(nearness / nearness.sum(axis=1, keepdims=True).clip(1e-12))


@dataclass(frozen=True)
class Views:
    arrays: Arrays
    encoder: "Encoder | None" = None

    def inputs(self, counts: csr_array, docs: Docs, encoded: Floats | None = None) -> Inputs:
        """Return the matrix of each view that has what it needs."""
        present = (counts > 0).astype(np.float32)
        tokens = hstack([present, csr_array(np.ones((len(docs), 1)))], format="csr")
        found = {"tokens": tokens, "taught": tokens}
        if "word_vectors" in self.arrays:
            found["vectors"] = unit((present @ self.arrays["word_vectors"]).astype(np.float64))
        if self.encoder:
            if encoded is None:
                encoded = self.encoder.mean(docs)
            found["context"] = unit(encoded - self.arrays["centre"])
            found["anchors"] = anchor_edges(found["context"], self.arrays["anchors"])
        return found

    def __call__(self, counts: csr_array, docs: Docs) -> list[Floats]:
        weights = {
            key.removeprefix(WEIGHTS): each for key, each in self.arrays.items() if key.startswith(WEIGHTS)
        }
        inputs = self.inputs(counts, docs) if weights else {}
        return [inputs[name] @ weights[name] for name in sorted(weights)]
