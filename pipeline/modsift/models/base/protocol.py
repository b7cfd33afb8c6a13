"""What a model family is given, and what it provides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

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


class Labelled(NamedTuple):
    docs: Docs
    targets: Targets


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


@dataclass(frozen=True)
class Fitted:
    classifier: "Classifier"
    scores: Scores
    """Scores of rows that the classifier was not fitted on, from which thresholds are chosen."""
    targets: Targets
    labels_read: int
    """Every labelled row that was read, for early stopping and thresholds too."""
    details: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def supervised(cls, classifier: "Classifier", data: TrainingData, **details: Any) -> Self:
        """The result for a model that learned from the training split and was tuned on validation."""
        docs, targets = data.validation
        return cls(
            classifier, classifier.predict_proba(docs), targets, len(data.train.docs) + len(docs), details
        )


class Classifier(Protocol):
    @classmethod
    def fit(cls, settings: Any, data: TrainingData) -> Fitted: ...

    def predict_proba(self, docs: Docs) -> Scores: ...

    def save(self, folder: Path) -> None: ...

    @classmethod
    def load(cls, folder: Path, settings: Any, space: LabelSpace) -> Self: ...
