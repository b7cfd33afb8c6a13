from pathlib import Path
from typing import ClassVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Share
from modsift.features.settings import FROZEN_ENCODER
from modsift.models.imported.settings import original
from modsift.models.nn.settings import NeuralSettings
from modsift.models.settings import Needs


class Settings(NeuralSettings):
    needs: ClassVar[Needs] = "teachers"
    reads_text: ClassVar[bool] = True

    teachers: list[str] = []
    """As for the fast family."""
    encoder: str = FROZEN_ENCODER
    """The model whose pieces, and their embeddings, the student starts from."""
    dimensions: PositiveInt = 64
    hidden: PositiveInt = 64
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 4
    patience: NonNegativeInt = 0
    learning_rate: PositiveFloat = 0.002
    weight_decay: NonNegativeFloat = 0.1
    class_balance: Share = 0

    def watch(self) -> str | None:
        return self.encoder if Path(self.encoder).is_dir() else None

    def hub_models(self) -> list[str]:
        return [original(self.encoder)]

    def learns_from(self) -> list[str]:
        return self.teachers
