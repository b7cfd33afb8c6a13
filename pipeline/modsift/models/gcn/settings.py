from typing import ClassVar, Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Dropout
from modsift.models.settings import Needs, NeuralSettings


class Settings(NeuralSettings):
    needs: ClassVar[Needs] = "graph"

    hidden: PositiveInt = 32
    edge_weight: Literal["frequency", "tfidf"] = "frequency"
    """TextGCN's is TF-IDF, which favours the rare words, and so lets the network memorise texts."""
    normalisation: Literal["sum", "symmetric"] = "sum"
    """TextGCN's is symmetric, in which polite words dilute an insult. Otherwise a text adds up its words."""
    pmi_weight: NonNegativeFloat = 1
    """Scales the edges between words. 0 leaves them out."""
    dropout: Dropout = 0.5
    word_dropout: Dropout = 0.5
    epochs: PositiveInt = 300
    patience: NonNegativeInt = 25
    learning_rate: PositiveFloat = 0.02
