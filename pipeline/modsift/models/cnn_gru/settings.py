from pydantic import PositiveInt

from modsift.core.settings import Dropout
from modsift.models.nn.word_settings import WordSettings


class Settings(WordSettings):
    filters: PositiveInt = 100
    window: PositiveInt = 4
    """The tokens that a filter reads."""
    pool: PositiveInt = 4
    hidden: PositiveInt = 100
    embedding_dropout: Dropout = 0.5
