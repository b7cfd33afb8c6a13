from typing import ClassVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Dropout, Share
from modsift.models.encoder_settings import WithEncoder
from modsift.models.settings import NeuralSettings


class Settings(WithEncoder, NeuralSettings):
    reads_text: ClassVar[bool] = True
    slow: ClassVar[bool] = True

    hidden: PositiveInt = 256
    dropout: Dropout = 0.5
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 6
    patience: NonNegativeInt = 0
    learning_rate: PositiveFloat = 0.001
    weight_decay: NonNegativeFloat = 3
    """So high a value costs little on the training corpora, and gains on other communities and languages."""
    class_balance: Share = 0
