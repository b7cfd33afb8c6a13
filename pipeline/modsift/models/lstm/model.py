from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch

from modsift.config.labels import LabelSpace
from modsift.models.base.decisions import from_logits
from modsift.models.base.protocol import Fitted, Scores, TrainingData
from modsift.models.base.storage import load_parts, save_parts
from modsift.models.lstm.batches import Sequences
from modsift.models.lstm.network import Network
from modsift.models.lstm.settings import Settings
from modsift.text.vocabulary import Docs, Vocabulary


@dataclass(frozen=True)
class Classifier:
    space: LabelSpace
    vocabulary: Vocabulary
    network: Network

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.lstm.training import train  # scoring does not load Lightning

        network, vocabulary, summary = train(settings, data)
        return Fitted.supervised(cls(data.space, vocabulary, network), data, **summary)

    @torch.inference_mode()
    def predict_proba(self, docs: Docs) -> Scores:
        sequences = Sequences(docs, self.vocabulary, self.network.settings.stem)
        logits = np.empty((len(docs), len(self.space.labels)))
        for rows in sequences.buckets(256):
            logits[rows] = self.network(*sequences.padded(rows)).numpy()
        return from_logits(logits, self.space)

    def save(self, folder: Path) -> None:
        arrays = {name: value.numpy() for name, value in self.network.state_dict().items()}
        save_parts(folder, {"words": self.vocabulary}, arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        vocabulary = vocabularies["words"]
        network = Network(settings, len(vocabulary), arrays["embedding.weight"].shape[1], len(space.labels))
        network.load_state_dict({name: torch.from_numpy(value) for name, value in arrays.items()})
        return cls(space, vocabulary, network.eval())
