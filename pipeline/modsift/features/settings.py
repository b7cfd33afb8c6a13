"""Settings of word vectors, graphs and pretrained encoders."""

from pathlib import Path
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from modsift.core.settings import Seed, Settings


class EmbedSettings(Settings):
    file: str | None = None
    """GloVe or word2vec vectors. Without a file, vectors are trained on the dataset."""
    dimensions: PositiveInt = 100
    window: PositiveInt = 5
    min_count: PositiveInt = 2
    seed: Seed = 0


class GraphSettings(Settings):
    min_count: PositiveInt = 2
    window: PositiveInt = 10
    stem: NonNegativeInt = 4
    """Each token's first characters are a node too. 0 gives the papers' graphs."""


ENCODERS = {
    "english": "sentence-transformers/all-mpnet-base-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
FROZEN_ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"


class EncoderSettings(Settings):
    name: str = ENCODERS["english"]
    """builtin, a model on the Hugging Face hub, or a folder."""
    level: Literal["sentence", "word"] = "sentence"

    @property
    def folder(self) -> str | None:
        return self.name if Path(self.name).is_dir() else None
