from pathlib import Path
from typing import Self

from modsift.core.errors import needs_extra
from modsift.core.files import ONNX
from modsift.core.onnx import OnnxNetwork
from modsift.data.space import LabelSpace
from modsift.models.lstm.settings import Settings
from modsift.models.nn.word_model import WordModel
from modsift.models.protocol import Fitted, TrainingData
from modsift.models.storage import Arrays, load_arrays, load_vocabularies


def _exported(state: Arrays, settings: Settings) -> OnnxNetwork:
    with needs_extra("train", "An lstm bundle with no ONNX file (`modsift export` writes one)"):
        from modsift.models.lstm.export import to_onnx
    return OnnxNetwork(to_onnx(state, settings))


class Classifier(WordModel):
    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.lstm.network import Network
        from modsift.models.nn.word_training import train

        state, vocabulary, summary = train(Network, settings, data)
        return Fitted.supervised(
            cls(settings, data.space, vocabulary, _exported(state, settings)), data, **summary
        )

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        if (folder / ONNX).is_file():
            return super().load(folder, settings, space)
        # Bundles before format 3 hold the state dict.
        network = _exported(load_arrays(folder), settings)
        return cls(settings, space, load_vocabularies(folder)["words"], network)
