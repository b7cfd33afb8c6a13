"""frozen: a regression on an unchanged encoder's vectors, a prior's scores and n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray
from pydantic import PositiveInt
from scipy.sparse import csr_array, diags_array

from modsift.core.arrays import Floats, Scores
from modsift.core.files import ONNX
from modsift.data.space import LabelSpace
from modsift.encoders.frozen_encoder import FrozenEncoder
from modsift.encoders.hub import UnavailableError, download
from modsift.encoders.reader import Reader
from modsift.features.form import form
from modsift.models.encoder_settings import WithEncoder
from modsift.models.linear.model import Features as Terms
from modsift.models.linear.model import Settings as TermSettings
from modsift.models.perceptron import OnVectors, Perceptron
from modsift.models.protocol import BaseClassifier, Fitted, Member, TrainingData
from modsift.models.regression import as_logits
from modsift.models.scores import from_logits, log_odds
from modsift.models.settings import AUTO
from modsift.models.storage import load_parts, save_parts
from modsift.text.lexicon import Lexicon
from modsift.text.names import Lookalikes

TERMS = TermSettings(features="bow", min_count=1)
_TOKEN = regex.compile(r"\w+|[^\w\s]")
_MANY_ROWS = 1000
"""From here on, a term that occurs in only one row adds more size than sense."""


class Settings(WithEncoder):
    reads_text: ClassVar[bool] = True
    slow: ClassVar[bool] = True

    prior: str | None = AUTO
    """A bundle whose scores are features too. `auto` is the workspace's general model, if it has one."""
    cross_validate: bool = True
    """Whether every label trains. If not, only the train split does, and other models can learn from this."""
    max_borrowed: PositiveInt = 2000
    """The most rows of other communities that are read. Each costs a pass through the encoder."""

    def outside_model(self) -> str | None:
        return None if self.prior == AUTO else self.prior

    def cross_validates(self) -> bool:
        return self.cross_validate


def tokens(reader: Reader, texts: Sequence[str]) -> list[list[str]]:
    """The encoder knows a name when it sees one, and n-grams do not."""
    if reader.lexicon:
        texts = Lookalikes(reader.lexicon, reader.lexicon.counts)(texts)
    return list(map(_TOKEN.findall, reader(texts)))


class Inputs(NamedTuple):
    dense: NDArray[np.float32]
    counts: csr_array
    """Of words, word pairs and character n-grams."""
    blocks: NDArray[np.str_]
    """For each column of `dense`, its kind: vectors, prior or form."""

    def take(self, rows: NDArray[np.intp]) -> Self:
        return self._replace(dense=self.dense[rows], counts=self.counts[rows])

    def tf_idf(self, idf: NDArray[np.float32]) -> csr_array:
        weighted = self.counts.copy()
        weighted.data = (1 + np.log(weighted.data)) * idf[weighted.indices]
        return (diags_array(1 / np.sqrt(weighted.power(2).sum(axis=1)).clip(1e-12)) @ weighted).astype(
            np.float32
        )


@dataclass(frozen=True)
class Features:
    reader: Reader
    terms: Terms
    encoder: FrozenEncoder | None
    """None if it could not be downloaded."""
    prior: Perceptron | Member | None
    """A prior that has the same encoder is kept as its network alone, and costs no second pass."""

    def __call__(self, texts: Sequence[str]) -> Inputs:
        blocks = dict[str, NDArray[np.floating]](form=form(list(map(str.strip, texts))))
        if self.encoder:
            blocks["vectors"] = self.encoder(self.reader(texts))
        if isinstance(self.prior, Perceptron):
            blocks["prior"] = self.prior(blocks["vectors"])
        elif self.prior:
            blocks["prior"] = log_odds(self.prior.whole_scores(texts))
        names = np.repeat(list(blocks), [each.shape[1] for each in blocks.values()])
        return Inputs(
            np.hstack(list(blocks.values()), dtype=np.float32), self.terms(tokens(self.reader, texts)), names
        )


class Head(NamedTuple):
    dense: NDArray[np.float32]
    terms: NDArray[np.float32]
    bias: NDArray[np.float64]
    idf: NDArray[np.float32]

    def __call__(self, inputs: Inputs, space: LabelSpace) -> Scores:
        sums = inputs.dense.astype(np.float64) @ self.dense + inputs.tf_idf(self.idf) @ self.terms + self.bias
        return from_logits(as_logits(sums, space), space)


def _shared(prior: Member | None, encoder: FrozenEncoder | None) -> Perceptron | Member | None:
    theirs = prior.classifier if prior else None
    if encoder and isinstance(theirs, OnVectors) and theirs.encoder.fingerprint == encoder.fingerprint:
        return theirs.network
    return prior


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    features: Features
    head: Head

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.frozen.training import labelled_rows, train  # scoring does not load scikit-learn

        (name,), encoder, problems = settings.hub_models(), None, {}
        try:
            download(name)
            encoder = FrozenEncoder.named(name)
        except UnavailableError as error:
            problems["warnings"] = [
                f"{str(error).rstrip('.')}. So frozen has no encoder, and reads only spelling and form, "
                "which is much weaker. It trains again on the first `modsift run` that can download it."
            ]
        reader, rows = Reader.like(data.tokeniser), labelled_rows(settings, data)
        kept = TERMS.model_copy(update={"min_count": 1 + (len(rows.texts) >= _MANY_ROWS)})
        terms = Terms.fit(tokens(reader, list(rows.texts)), kept)
        features = Features(reader, terms, encoder, _shared(data.prior, encoder))
        found = train(settings, data, rows, features)
        classifier = cls(data.space, features, found.head)
        details = found.details | problems
        return Fitted(classifier, found.scores, found.held_out, found.labels_read, details, found.own_scores)

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        return self.head(self.features(texts), self.space)

    def unread_share(self, texts: Sequence[str]) -> Floats | None:
        return encoder.stored.pieces.unread_share(texts) if (encoder := self.features.encoder) else None

    def as_onnx(self) -> Self:
        return self.with_members([each.exported() for each in self.members()])

    def lexicon(self) -> Lexicon | None:
        return self.features.reader.lexicon

    def members(self) -> Sequence[Member]:
        prior = self.features.prior
        return [] if prior is None or isinstance(prior, Perceptron) else [prior]

    def with_members(self, members: Sequence[Member]) -> Self:
        return replace(self, features=replace(self.features, prior=members[0])) if members else self

    def save(self, folder: Path) -> None:
        features = self.features
        features.reader.save(folder)
        if features.encoder:
            features.encoder.save(folder)
        prior = features.prior._asdict() if isinstance(features.prior, Perceptron) else {}
        save_parts(folder, features.terms.vocabularies, self.head._asdict() | prior)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        features = Features(
            Reader.load(folder),
            Terms(TERMS, vocabularies, {}),
            FrozenEncoder.load(folder) if (folder / ONNX).is_file() else None,
            Perceptron.among(arrays) if "first" in arrays else None,
        )
        return cls(space, features, Head(*map(arrays.__getitem__, Head._fields)))
