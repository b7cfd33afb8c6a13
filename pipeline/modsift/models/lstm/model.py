from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from modsift.config.errors import needs_extra
from modsift.config.labels import LabelSpace
from modsift.models.base.decisions import from_logits
from modsift.models.base.onnx_network import OnnxNetwork
from modsift.models.base.protocol import Fitted, Scores, TrainingData
from modsift.models.base.storage import ONNX, Arrays, load_arrays, load_vocabularies, save_vocabularies
from modsift.models.lstm.batches import Sequences
from modsift.models.lstm.settings import Settings
from modsift.text.vocabulary import Docs, Vocabulary


def _exported(state: Arrays, settings: Settings) -> OnnxNetwork:
    with needs_extra("train", "An lstm bundle with no ONNX file (`modsift export` writes one)"):
        from modsift.models.lstm.export import to_onnx
    return OnnxNetwork(to_onnx(state, settings))


@dataclass(frozen=True)
class Classifier:
    settings: Settings
    space: LabelSpace
    vocabulary: Vocabulary
    network: OnnxNetwork

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.lstm.training import train  # scoring does not load torch

        network, vocabulary, summary = train(settings, data)
        state = {name: value.numpy() for name, value in network.state_dict().items()}
        return Fitted.supervised(
            cls(settings, data.space, vocabulary, _exported(state, settings)), data, **summary
        )

    def predict_proba(self, docs: Docs) -> Scores:
        sequences = Sequences(docs, self.vocabulary, self.settings.stem)
        logits = np.empty((len(docs), len(self.space.labels)))
        for rows in sequences.buckets(128):
            logits[rows] = self.network(*sequences.padded(rows))
        return from_logits(logits, self.space)

    def save(self, folder: Path) -> None:
        save_vocabularies(folder, {"words": self.vocabulary})
        self.network.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        # Bundles before format 3 hold the state dict.
        exported = (folder / ONNX).is_file()
        network = OnnxNetwork.load(folder) if exported else _exported(load_arrays(folder), settings)
        return cls(settings, space, load_vocabularies(folder)["words"], network)
