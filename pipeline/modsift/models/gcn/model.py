from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from modsift.core.arrays import Scores
from modsift.core.files import ONNX
from modsift.data.space import LabelSpace
from modsift.models.gcn.edges import incoming, text_edges
from modsift.models.gcn.settings import Settings
from modsift.models.protocol import BaseClassifier, Fitted, TrainingData
from modsift.models.scores import from_logits
from modsift.models.storage import Arrays, load_parts, save_parts
from modsift.text.vocabulary import Docs, Vocabulary, with_stems

if TYPE_CHECKING:
    from modsift.core.onnx import OnnxNetwork

_PADDED_TEXTS = 128


def _padded(counts: csr_array) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    lengths = np.diff(counts.indptr)
    real = np.arange(max(lengths.max(), 1)) < lengths[:, None]
    ids, values = np.zeros(real.shape, dtype=np.int64), np.zeros(real.shape, dtype=np.float32)
    ids[real], values[real] = counts.indices, counts.data
    return ids, values


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    settings: Settings
    space: LabelSpace
    vocabulary: Vocabulary
    arrays: Arrays
    network: "OnnxNetwork | None" = None
    """The network of an exported model, which then holds the weights."""

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.gcn.training import train  # scoring does not load torch

        graph = data.graph()
        arrays, summary = train(settings, data, graph)
        arrays["stem"] = np.array(graph.settings.stem)
        return Fitted.supervised(cls(settings, data.space, graph.vocabulary, arrays), data, **summary)

    def predict_proba(self, docs: Docs) -> Scores:
        counts = self.vocabulary.counts(with_stems(doc, int(self.arrays["stem"])) for doc in docs)
        if not self.network:
            return from_logits(self.logits(counts), self.space)
        parts = (counts[start : start + _PADDED_TEXTS] for start in range(0, len(docs), _PADDED_TEXTS))
        return from_logits(np.vstack([self.network(*_padded(part)) for part in parts]), self.space)

    def logits(self, counts: csr_array) -> Scores:
        """Run both convolutions for these texts alone, from the messages that the words send."""
        stored = self.arrays
        weighted = text_edges(counts, stored["token_weights"])
        divisor = np.full(counts.shape[0], stored["text_degree"])
        edges, loops = incoming(weighted, stored["word_degree"], divisor, self.settings)
        hidden = np.maximum(edges @ stored["first_weights"] + stored["first_bias"], 0)
        own = loops[:, None] * (hidden @ stored["second_weights"])
        return edges @ stored["second_messages"] + own + stored["second_bias"]

    def as_onnx(self) -> Self:
        from modsift.models.gcn.export import to_onnx

        network = self.network or to_onnx(self.arrays, self.settings)
        return replace(self, arrays={"stem": self.arrays["stem"]}, network=network)

    def save(self, folder: Path) -> None:
        save_parts(folder, {"words": self.vocabulary}, self.arrays)
        if self.network:
            self.network.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        if not (folder / ONNX).is_file():
            return cls(settings, space, vocabularies["words"], arrays)
        from modsift.core.onnx import OnnxNetwork

        return cls(settings, space, vocabularies["words"], arrays, OnnxNetwork.load(folder))
