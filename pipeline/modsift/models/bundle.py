"""A trained model, and the folder that holds all it needs to score."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.files import atomic, read_json, sha256, write_json
from modsift.evaluation.actions import ACTIONS
from modsift.evaluation.traffic import harm, traffic_weights
from modsift.models.base.calibration import calibrate, fit_calibration
from modsift.models.base.card import CARD, write_card
from modsift.models.base.decisions import decide
from modsift.models.base.manifest import Manifest
from modsift.models.base.protocol import Classifier, Scores, Targets, TrainingData
from modsift.models.base.run_settings import RunSettings
from modsift.models.base.thresholds import choose
from modsift.models.registry import family_classifier, family_settings
from modsift.text.tokeniser import Tokeniser
from modsift.version import __version__

FORMAT_VERSION = 2
MANIFEST = "bundle.json"
_CHUNK = 4096


def _data_hash(data: TrainingData) -> str:
    digest = hashlib.sha256()
    for docs in (data.train.docs, data.validation.docs, data.unlabelled):
        digest.update("\n".join(map(" ".join, docs)).encode() + b"\0")
    for split in (data.train, data.validation):
        digest.update(split.targets.tobytes() + np.flatnonzero(~split.known).tobytes())
    return digest.hexdigest()


@dataclass(frozen=True, repr=False)
class Model:
    """What `modsift.load` returns."""

    manifest: Manifest
    _tokeniser: Tokeniser
    _classifier: Classifier
    card: str = ""
    """The model card, as Markdown. A bundle of format 1 has none."""

    def __repr__(self) -> str:
        return f"<modsift {self.manifest.family} model: {', '.join(self.labels)}>"

    @property
    def labels(self) -> list[str]:
        """The names of the columns of `predict_proba`."""
        return list(self.manifest.space.labels)

    def predict_proba(self, texts: Iterable[str]) -> Scores:
        """Return a texts-by-labels array of probabilities."""
        if isinstance(texts, str):
            raise TypeError("Pass a list of texts, such as [text], not one string.")
        texts = list(texts)
        for position, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(f"texts[{position}] is {text!r}, not a string.")
        scores = np.empty((len(texts), len(self.labels)))
        for start in range(0, len(texts), _CHUNK):
            docs = [self._tokeniser(text) for text in texts[start : start + _CHUNK]]
            scores[start : start + _CHUNK] = self._classifier.predict_proba(docs)
        return calibrate(scores, self.manifest.calibration, self.manifest.space)

    def predict(self, texts: Iterable[str]) -> list[str]:
        """Return each text's label. A multi-label model joins those over their thresholds with '|'."""
        return self.name(self.decide(self.predict_proba(texts)))

    def decide(self, scores: Scores) -> Targets:
        """Return which labels the scores select, as a texts-by-labels array."""
        return decide(scores, self.manifest.thresholds, self.manifest.space)

    def actions(self, texts: Iterable[str]) -> list[str]:
        """Return 'allow', 'review' or 'remove' for each text."""
        return self.act(self.predict_proba(texts))

    def act(self, scores: Scores) -> list[str]:
        manifest = self.manifest
        if not manifest.band:
            cause = (
                "Retrain it."
                if manifest.format_version == 1
                else "Name its harmless class as decisions.harmless in params.yaml."
            )
            raise ModsiftError(f"This model has no band of allow, review and remove. {cause}")
        return [
            ACTIONS[k]
            for k in manifest.band(harm(scores, manifest.decisions.harmless_column(manifest.space)))
        ]

    def name(self, decisions: Targets) -> list[str]:
        labels = self.labels
        return [
            "|".join(label for label, chosen in zip(labels, row, strict=True) if chosen) for row in decisions
        ]

    @classmethod
    def fit(cls, family: str, settings: RunSettings, data: TrainingData) -> Self:
        space = data.space
        data.decisions.harmless_column(space)  # a misspelt label should not wait for the training
        with needs_extra("train", f"Training the {family} model"):
            fitted = family_classifier(family).fit(settings, data)
        rows = fitted.held_out
        weights = traffic_weights(rows.targets, rows.known, space, data.decisions)
        calibration = fit_calibration(fitted.scores, rows.targets, rows.known, weights, space)
        scores = calibrate(fitted.scores, calibration, space)
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            modsift_version=__version__,
            family=family,
            settings=settings.model_dump(),
            language=data.tokeniser.language,
            text=data.tokeniser.settings,
            space=space,
            decisions=data.decisions,
            calibration=calibration,
            **choose(scores, rows.targets, rows.known, weights, space, data.decisions)._asdict(),
            training={"data_sha256": _data_hash(data), "labels_read": fitted.labels_read, **fitted.details},
        )
        return cls(manifest, data.tokeniser, fitted.classifier, write_card(manifest, data, rows, scores))

    def save(self, folder: Path) -> None:
        with atomic(folder) as draft:
            draft.mkdir()
            self._classifier.save(draft)
            if self.card:
                (draft / CARD).write_text(self.card, encoding="utf-8")
            files = {path.name: sha256(path) for path in sorted(draft.iterdir())}
            write_json(draft / MANIFEST, self.manifest.model_dump() | {"files": files})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        folder = Path(path)
        source = folder / MANIFEST
        if not source.is_file():
            raise ModsiftError(
                f"{folder} is not a model: it has no {MANIFEST}. `dvc repro` writes models/<dataset>/<model>."
            )
        try:
            stored = read_json(source)
            version = stored["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise ModsiftError(f"{source} is damaged. Copy the model again, or retrain it.") from error
        if version not in range(1, FORMAT_VERSION + 1):
            raise ModsiftError(
                f"{folder} has bundle format {version}; modsift {__version__} reads up to {FORMAT_VERSION}. "
                "Upgrade modsift."
            )
        manifest = Manifest.parse(stored, str(source))
        for name, digest in manifest.files.items():
            # The card is for people, who may add to it.
            if name != CARD and (not (folder / name).is_file() or sha256(folder / name) != digest):
                raise ModsiftError(
                    f"{folder / name} is missing or damaged. Copy the model again, or retrain it."
                )
        settings = family_settings(manifest.family, manifest.settings, str(source))
        classifier = family_classifier(manifest.family).load(folder, settings, manifest.space)
        card = (
            (folder / CARD).read_text(encoding="utf-8", errors="replace") if (folder / CARD).is_file() else ""
        )
        return cls(manifest, Tokeniser(manifest.text, manifest.language), classifier, card)
