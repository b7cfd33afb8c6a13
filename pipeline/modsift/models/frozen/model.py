from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from modsift.core.arrays import Floats, Scores
from modsift.core.files import ONNX
from modsift.data.space import LabelSpace
from modsift.encoders.frozen_encoder import FrozenEncoder
from modsift.encoders.hub import UnavailableError, download
from modsift.encoders.reader import Reader
from modsift.models.frozen.features import TERMS, Features, tokens
from modsift.models.frozen.head import Head
from modsift.models.frozen.settings import Settings
from modsift.models.linear.features import Features as Terms
from modsift.models.perceptron import OnVectors, Perceptron
from modsift.models.protocol import BaseClassifier, Fitted, Member, TrainingData
from modsift.models.storage import load_parts, save_parts
from modsift.text.lexicon import Lexicon

_MANY_ROWS = 1000
"""From here on, a term that occurs in only one row adds more size than sense."""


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
