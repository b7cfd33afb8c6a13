from typing import ClassVar

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.config.base import Dropout, Share
from modsift.config.layout import TEACHER
from modsift.models.base.neural_settings import NeuralSettings


class Settings(NeuralSettings):
    reads_text: ClassVar[bool] = True

    teachers: list[str] = []
    """Models of the same dataset, whose scores are averaged. With none named, the best on validation data."""
    label_weight: Share = 0.7
    """How much a labelled text's target comes from its label. The rest comes from the teacher."""
    variants: NonNegativeInt = 2
    """Shortened or respelled copies of each text, which the teacher alone labels."""
    dimensions: PositiveInt = 8
    stem: int = Field(4, ge=1, le=32)
    dropout: Dropout = 0.1
    word_dropout: Dropout = 0.1
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 10
    patience: NonNegativeInt = 3
    learning_rate: PositiveFloat = 0.005
    class_balance: Share = 0

    def needs(self) -> str:
        return TEACHER
