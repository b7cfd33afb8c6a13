from typing import ClassVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Share
from modsift.models.encoder_settings import WithEncoder
from modsift.models.settings import Needs, NeuralSettings


class Settings(WithEncoder, NeuralSettings):
    needs: ClassVar[Needs] = "teachers"
    reads_text: ClassVar[bool] = True
    parts_from: ClassVar[int] = 98

    teachers: list[str] = []
    """As for the fast family."""
    dimensions: PositiveInt = 64
    hidden: PositiveInt = 64
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 4
    patience: NonNegativeInt = 0
    learning_rate: PositiveFloat = 0.002
    weight_decay: NonNegativeFloat = 0.1
    class_balance: Share = 0

    def learns_from(self) -> list[str]:
        return self.teachers
