from pathlib import Path
from typing import Self

from modsift.core.errors import needs_extra
from modsift.core.files import ONNX
from modsift.data.space import LabelSpace
from modsift.models.lstm.settings import Settings
from modsift.models.nn.word_model import WordModel
from modsift.models.protocol import Fitted, TrainingData
from modsift.models.storage import load_arrays, load_vocabularies


class Classifier(WordModel):
    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.lstm.network import Network  # scoring does not load torch

        return cls.fit_network(Network, settings, data)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        if (folder / ONNX).is_file():
            return super().load(folder, settings, space)
        # Bundles before format 3 hold the state dict.
        with needs_extra("train", "An lstm bundle with no ONNX file (`modsift export` writes one)"):
            import torch

            from modsift.models.lstm.network import Network

            state = {name: torch.from_numpy(value) for name, value in load_arrays(folder).items()}
            rows, dimensions = state["embedding.weight"].shape
            (network := Network(settings, rows - 1, dimensions, len(space.labels))).load_state_dict(state)
            return cls(settings, space, load_vocabularies(folder)["words"], network.to_onnx())
