"""What a model family is given, and what it provides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from modsift.config.decisions import DecisionSettings
from modsift.config.labels import LabelSpace
from modsift.config.operations import Compute
from modsift.text.tokeniser import Tokeniser
from modsift.text.vocabulary import Docs

if TYPE_CHECKING:
    from modsift.embeddings.vectors import Vectors
    from modsift.graph.textgraph import TextGraph

Scores = NDArray[np.float64]
"""Rows by labels."""
Targets = NDArray[np.bool_]
"""Rows by labels."""


@dataclass(frozen=True)
class Labelled:
    docs: Docs
    targets: Targets
    missing: Targets | None = None
    """The cells of a multi-label task that nobody has judged. They are false in `targets`."""
    reviewed: NDArray[np.bool_] | None = None
    """The rows that were chosen for review, and so are no sample of the traffic."""
    texts: Sequence[str] = ()
    """As they were written."""

    @property
    def known(self) -> Targets:
        return np.ones_like(self.targets) if self.missing is None else ~self.missing

    def with_gaps(self) -> NDArray[np.float32]:
        """Return the targets as numbers, with NaN where they are missing."""
        return np.where(self.known, self.targets, np.nan).astype(np.float32)

    def take(self, rows: NDArray[np.intp]) -> Self:
        texts = [self.texts[row] for row in rows] if len(self.texts) else ()
        missing, reviewed = (None if each is None else each[rows] for each in (self.missing, self.reviewed))
        return type(self)([self.docs[row] for row in rows], self.targets[rows], missing, reviewed, texts)

    def join(self, other: Self) -> Self:
        targets, known = np.vstack([self.targets, other.targets]), np.vstack([self.known, other.known])
        return type(self)([*self.docs, *other.docs], targets, ~known, None, [*self.texts, *other.texts])


@dataclass(frozen=True)
class TrainingData:
    """All that a model may learn from. It holds nothing of the gate and test splits."""

    space: LabelSpace
    tokeniser: Tokeniser
    train: Labelled
    validation: Labelled
    unlabelled: Docs
    vectors: Callable[[], "Vectors"]
    graph: Callable[[], "TextGraph"]
    """Its texts are the training rows, then the unlabelled ones."""
    compute: Compute = field(default_factory=Compute)
    checkpoint: Path | None = None
    """Where an interrupted run continues from. The caller keys it by all of the run's inputs."""
    decisions: DecisionSettings = field(default_factory=DecisionSettings)
    about: dict[str, str] = field(default_factory=dict)
    """What the model card says of the source."""
    unlabelled_texts: Sequence[str] = ()
    teacher: Callable[[list[str]], Scores] | None = None
    teachers: Sequence[str] = ()
    """The names of the models behind `teacher`."""
    members: Mapping[str, Any] = field(default_factory=dict)
    """An ensemble's models, by name."""


@dataclass(frozen=True)
class Fitted:
    classifier: "Classifier"
    scores: Scores
    held_out: Labelled
    """The rows of `scores`. The classifier was not fitted on them; the calibration and thresholds will be."""
    labels_read: int
    """Every labelled row that was read, for early stopping and thresholds too."""
    details: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def supervised(
        cls, classifier: "Classifier", data: TrainingData, inputs: Any = None, **details: Any
    ) -> Self:
        """The result for a model that learned from the training split and was tuned on validation.

        `inputs` are the validation rows as the classifier takes them, if that is not as tokens.
        """
        docs = data.validation.docs
        scores = classifier.predict_proba(docs if inputs is None else inputs)
        return cls(classifier, scores, data.validation, len(data.train.docs) + len(docs), details)


class Scorer(Protocol):
    def predict_proba(self, docs: Any, /) -> Scores:
        """Score tokenised texts, or raw ones if the family's settings have `reads_text`."""

    def save(self, folder: Path) -> None: ...

    @classmethod
    def load(cls, folder: Path, settings: Any, space: LabelSpace) -> Self: ...


class Classifier(Scorer, Protocol):
    @classmethod
    def fit(cls, settings: Any, data: TrainingData) -> Fitted: ...
