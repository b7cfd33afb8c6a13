from typing import ClassVar

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Dropout, Share
from modsift.models.settings import Needs, NeuralSettings


class Settings(NeuralSettings):
    needs: ClassVar[Needs] = "vectors"

    topics: PositiveInt = 15
    topics_per_text: PositiveInt = 2
    entities_per_text: PositiveInt = 5
    """In place of an entity linker's finds, a text's most distinctive recurring words."""
    similarity: Share = 0.5
    """Two entities may be joined if the cosine of their vectors is higher."""
    skip: bool = True
    """A node keeps its own message too. The paper's only attends, and so can lose its own words."""
    hidden: PositiveInt = 32
    dropout: Dropout = 0.5
    word_dropout: Dropout = 0.5
    epochs: PositiveInt = 200
    patience: NonNegativeInt = 10
    learning_rate: PositiveFloat = 0.02
