"""fast: word vectors and votes, pooled over a text. Its settings, and what it stores."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.arrays import Scores
from modsift.core.settings import Dropout, Share
from modsift.data.space import LabelSpace
from modsift.models.protocol import Arrays, BaseClassifier, load_arrays, save_arrays
from modsift.models.settings import Needs, NeuralSettings, SearchSpace
from modsift.text.lexicon import Lexicon


class Settings(NeuralSettings):
    needs: ClassVar[Needs] = "teachers"
    reads_text: ClassVar[bool] = True
    parts_from: ClassVar[int] = 98
    streams: ClassVar[bool] = True

    teachers: list[str] = []
    """Models of the same dataset, whose scores are averaged. An ensemble may be one, or `builtin`.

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

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (0.002, 0.005, 0.01, 0.02),
        "label_weight": (0.3, 0.5, 0.7, 0.9),
        "dropout": (0, 0.1, 0.3),
        "word_dropout": (0, 0.1, 0.3),
    }

    def learns_from(self) -> list[str]:
        return self.teachers


class Classifier(BaseClassifier):
    def __init__(self, space: LabelSpace, lexicon: Lexicon, arrays: Arrays, stem: int) -> None:
        # Every command reads the settings above, and must not wait for Numba.
        from modsift.models.students.fast_kernel import Features, Scorer

        self.space, self._lexicon, self.arrays = space, lexicon, arrays
        names = bool(arrays["drops_names"]), bool(arrays["leading_names"])
        self._scorer = Scorer(Features(lexicon, arrays["keys"], stem, *names), arrays, space)

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        return self._scorer(texts)

    def lexicon(self) -> Lexicon:
        return self._lexicon

    def save(self, folder: Path) -> None:
        self._lexicon.save(folder)
        save_arrays(folder, self.arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, Lexicon.load(folder), load_arrays(folder), settings.stem)
