"""Settings of a network that reads a sequence of word vectors."""

from typing import ClassVar, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from modsift.models.settings import Needs, NeuralSettings


class WordSettings(NeuralSettings):
    needs: ClassVar[Needs] = "vectors"
    streams: ClassVar[bool] = True

    embeddings: Literal["tuned", "frozen", "learned"] = "tuned"
    """The embed stage's vectors, trained further or frozen; or a layer learned from a random start."""
    stem: NonNegativeInt = 4
    """A token's first characters have a vector too, which is added to its own. Not with 0, or if frozen."""
    batch_size: PositiveInt = 128
    epochs: PositiveInt = 20
    patience: NonNegativeInt = 3
    learning_rate: PositiveFloat = 0.003
