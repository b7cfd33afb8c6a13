"""transformer and compact: a fine-tuned encoder, scored as ONNX.

compact is the design of the built-in model. It reads raw text, and takes a third of the room.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, cast

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from modsift.core.arrays import Floats, Scores
from modsift.core.builtin import BUILTIN
from modsift.core.settings import Dropout, Share
from modsift.data.space import LabelSpace
from modsift.encoders.encoder import Encoder
from modsift.encoders.hub import is_compact
from modsift.encoders.pieces import Reader
from modsift.features.settings import ENCODERS
from modsift.models.encoder_settings import WithEncoder
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_logits
from modsift.models.settings import NeuralSettings, SearchSpace
from modsift.text.languages import MINILM_SCRIPTS
from modsift.text.vocabulary import Docs


class Settings(WithEncoder, NeuralSettings):
    encoder: str = BUILTIN
    layers: PositiveInt | None = None
    """Only the first of the encoder's layers are kept, which shortens training and scoring alike."""
    frozen_layers: NonNegativeInt = 0
    """The first layers are not trained, which saves two thirds of their time."""
    tune_embeddings: bool = False
    max_tokens: int = Field(128, ge=8)
    """Training reads this much of a text. Scoring reads all, in parts of this length."""
    weights: Literal["int8", "float32"] = "int8"
    dropout: Dropout = 0
    batch_size: PositiveInt = 32
    epochs: PositiveFloat = 2  # type: ignore[assignment]
    patience: NonNegativeInt = 0
    learning_rate: PositiveFloat = 0.0001
    weight_decay: NonNegativeFloat = 0.01
    revert: Share = 0
    """How far the encoder's weights go back to their start after training (WiSE-FT, Wortsman et al. 2022).

    That restores some of what it knew of languages that the dataset lacks.
    """
    within: dict[str, str] = {}
    """For a label that only texts with another label have, that other one."""
    raw_text: bool | None = None
    """Whether it reads texts, and not the dataset's tokens. By default, it does if its encoder is compact."""

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (2e-05, 5e-05, 0.0001, 0.0002),
        "epochs": (1, 2, 3),
        "dropout": (0, 0.1),
    }

    @model_validator(mode="before")
    @classmethod
    def _reads_as_its_encoder(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        encoder = str(values.get("encoder", cls.model_fields["encoder"].default))
        return {"raw_text": True} | values if is_compact(encoder) else values

    @property
    def reads_text(self) -> bool:  # type: ignore[override]
        return bool(self.raw_text)


class CompactSettings(Settings):
    slow: ClassVar[bool] = True
    parts_from: ClassVar[int] = 98
    whole_to: ClassVar[int] = 400
    """The network takes about so much at once, and finds an insult in it as well as in a shorter text."""

    encoder: str = ENCODERS["multilingual"]
    layers: PositiveInt | None = 9
    """With more, it would score under three times as fast as BERT."""
    frozen_layers: NonNegativeInt = 2
    revert: Share = 0.2
    tune_embeddings: Literal[False] = False
    weights: Literal["int8"] = "int8"
    raw_text: Literal[True] = True
    pieces: int = Field(190_000, ge=100)
    """The most that the tokeniser keeps."""
    scripts: list[str] = list(MINILM_SCRIPTS)
    """Those whose pieces it keeps. These are the scripts of multilingual MiniLM's languages."""
    batch_size: PositiveInt = 48
    epochs: PositiveFloat = 1.25
    learning_rate: PositiveFloat = 0.00012
    class_balance: Share = 0


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    encoder: Encoder
    """Its first outputs are the labels' logits."""
    reader: Reader | None = None
    """For raw texts. Without one, it takes the dataset's tokens."""

    def predict_proba(self, docs: Docs) -> Scores:
        outputs = self.encoder.mean(self.reader(cast(Sequence[str], docs)) if self.reader else docs)
        return from_logits(outputs[:, : len(self.space.labels)], self.space)

    def unread_share(self, texts: Sequence[str]) -> Floats:
        return self.encoder.pieces.unread_share(texts)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, Encoder.load(folder), Reader() if settings.reads_text else None)
