"""hgat: the heterogeneous graph attention network of Yang et al. (2021), made to score new texts."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from scipy.sparse import csr_array, diags_array
from scipy.special import softmax

from modsift.core.arrays import Scores
from modsift.core.settings import Dropout, Share
from modsift.data.space import LabelSpace
from modsift.features.graph import inverse_root
from modsift.models.protocol import Arrays, BaseClassifier, load_parts, save_parts
from modsift.models.scores import from_logits
from modsift.models.settings import Needs, NeuralSettings, SearchSpace
from modsift.text.vocabulary import Docs, Vocabulary

TEXT, TOPIC, ENTITY = KINDS = (0, 1, 2)
SLOPE = 0.2
"""The slope of the leaky ReLU in both levels of attention."""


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

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (0.005, 0.01, 0.02, 0.05),
        "hidden": (16, 32, 64),
        "topics": (5, 15, 30),
        "word_dropout": (0.1, 0.3, 0.5, 0.7),
    }


class Links(NamedTuple):
    features: csr_array
    """Each text's TF-IDF vector, of length 1."""
    hubs: NDArray[np.intp]
    """Each text's topics, then its entities, as positions among all topics and entities. -1 is none."""


def strongest(matrix: csr_array, count: int) -> NDArray[np.intp]:
    """Return the columns of each row's largest stored values, then -1."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((matrix.indices, -matrix.data, rows))
    rank = np.arange(len(rows)) - matrix.indptr[rows]
    kept = rank < count
    found = np.full((matrix.shape[0], count), -1)
    found[rows[kept], rank[kept]] = matrix.indices[order[kept]]
    return found


def link(counts: csr_array, arrays: Arrays, settings: Settings) -> Links:
    """The vocabulary is in order of frequency, and its first `arrays["entities"]` words are entities."""
    weighted = counts @ diags_array(arrays["idf"])
    features = csr_array(diags_array(inverse_root(weighted.power(2).sum(axis=1))) @ weighted)
    topics = strongest(csr_array(counts @ arrays["word_topics"]), settings.topics_per_text)
    entities = strongest(features[:, : int(arrays["entities"])], settings.entities_per_text)
    return Links(features, np.hstack([topics, np.where(entities < 0, -1, entities + settings.topics)]))


def _leaky(values: Scores) -> Scores:
    return np.maximum(values, SLOPE * values)


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    settings: Settings
    space: LabelSpace
    vocabulary: Vocabulary
    arrays: Arrays

    def _attend(self, layer: int, own: Scores, hubs: NDArray[np.intp]) -> Scores:
        """Run a layer of dual attention for texts alone, from what the topics and entities send."""
        settings = self.settings
        to_own, to_other = self.arrays[f"attention{layer}"]
        kinds = np.repeat(KINDS, [1, settings.topics_per_text, settings.entities_per_text])
        sent = np.concatenate([own[:, None], self.arrays[f"sent{layer}"][hubs]], axis=1)
        real = np.column_stack([np.ones(len(own), dtype=bool), hubs >= 0])
        mine, theirs = own @ to_own, sent @ to_other
        typed = real[..., None] * np.eye(len(KINDS))[kinds]
        means = (theirs[..., :-1] * typed).sum(axis=1) / typed.sum(axis=1).clip(1)
        alpha = softmax(_leaky(mine[:, :-1] + means), axis=1)
        merit = _leaky(alpha[:, kinds] * (mine[:, -1:] + theirs[..., -1]))
        beta = softmax(np.where(real, merit, -np.inf), axis=1)
        return (beta[..., None] * sent).sum(axis=1) + settings.skip * own + self.arrays[f"bias{layer}"]

    def logits(self, docs: Docs) -> Scores:
        features, hubs = link(self.vocabulary.counts(docs), self.arrays, self.settings)
        hidden = self._attend(0, features @ self.arrays["weights0"].astype(np.float64), hubs)
        return self._attend(1, np.maximum(hidden, 0) @ self.arrays["weights1"], hubs)

    def predict_proba(self, docs: Docs) -> Scores:
        return from_logits(self.logits(docs), self.space)

    def save(self, folder: Path) -> None:
        save_parts(folder, {"words": self.vocabulary}, self.arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        return cls(settings, space, vocabularies["words"], arrays)
