from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.models.settings import RunSettings


class Settings(RunSettings):
    features: Literal["tfidf", "bow"] = "tfidf"
    word_ngrams: PositiveInt = 2
    char_ngrams: NonNegativeInt = 5
    """The longest piece of a word that is a feature; the shortest has 2 characters. 0 uses none."""
    min_count: PositiveInt = 2
    c: list[PositiveFloat] = Field([0.3, 1, 3, 10, 30], min_length=1)
    """Inverse strengths of regularisation. Each label takes the one that ranks the validation rows best."""
