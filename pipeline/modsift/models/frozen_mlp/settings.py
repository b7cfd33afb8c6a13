from pathlib import Path
from typing import ClassVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Dropout, Share
from modsift.features.settings import FROZEN_ENCODER
from modsift.models.imported.settings import original
from modsift.models.nn.settings import NeuralSettings


class Settings(NeuralSettings):
    reads_text: ClassVar[bool] = True
    slow: ClassVar[bool] = True

    encoder: str = FROZEN_ENCODER
    """A model on the Hugging Face hub, a folder that holds one, or an imported bundle."""
    hidden: PositiveInt = 256
    dropout: Dropout = 0.5
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 6
    patience: NonNegativeInt = 0
    learning_rate: PositiveFloat = 0.001
    weight_decay: NonNegativeFloat = 3
    """So high a value costs little on the training corpora, and gains on other communities and languages."""
    class_balance: Share = 0

    def watch(self) -> str | None:
        return self.encoder if Path(self.encoder).is_dir() else None

    def hub_models(self) -> list[str]:
        return [original(self.encoder)]
