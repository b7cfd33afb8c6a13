"""The classifier of a network that reads a sequence of word vectors."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from modsift.core.arrays import Scores
from modsift.core.onnx import OnnxNetwork
from modsift.data.space import LabelSpace
from modsift.features.sequences import Sequences
from modsift.models.nn.word_settings import WordSettings
from modsift.models.protocol import BaseClassifier, Fitted, TrainingData
from modsift.models.scores import from_logits
from modsift.models.storage import load_vocabularies, save_vocabularies
from modsift.text.vocabulary import Docs, Vocabulary

if TYPE_CHECKING:
    from modsift.models.nn.word_network import WordNetwork


@dataclass(frozen=True)
class WordModel(BaseClassifier):
    settings: WordSettings
    space: LabelSpace
    vocabulary: Vocabulary
    network: OnnxNetwork

    @classmethod
    def fit_network(cls, kind: "type[WordNetwork]", settings: WordSettings, data: TrainingData) -> Fitted:
        from modsift.models.nn.word_training import train

        network, vocabulary, summary = train(kind, settings, data)
        return Fitted.supervised(cls(settings, data.space, vocabulary, network.to_onnx()), data, **summary)

    def predict_proba(self, docs: Docs) -> Scores:
        sequences = Sequences.of_words(docs, self.vocabulary, self.settings.stem)
        logits = np.empty((len(docs), len(self.space.labels)))
        for rows in sequences.buckets(128):
            logits[rows] = self.network(*sequences.padded(rows))
        return from_logits(logits, self.space)

    def save(self, folder: Path) -> None:
        save_vocabularies(folder, {"words": self.vocabulary})
        self.network.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Any, space: LabelSpace) -> Self:
        return cls(settings, space, load_vocabularies(folder)["words"], OnnxNetwork.load(folder))
