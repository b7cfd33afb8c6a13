from typing import ClassVar

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Dropout, Share
from modsift.models.settings import Needs, NeuralSettings


class Settings(NeuralSettings):
    needs: ClassVar[Needs] = "teachers"
    reads_text: ClassVar[bool] = True
    parts_from: ClassVar[int] = 98
    streams: ClassVar[bool] = True

    teachers: list[str] = []
    """Models of the same dataset, whose scores are averaged. An ensemble may be one.

    With none named, the teacher is the best on validation data of those that learn from no other model.
    """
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

    def learns_from(self) -> list[str]:
        return self.teachers
