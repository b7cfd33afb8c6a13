"""A trained model, and the folder that holds all it needs to score."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice
from pathlib import Path
from typing import Self

import numpy as np

from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.files import atomic, read_json, sha256, write_json
from modsift.evaluation.actions import ACTIONS
from modsift.evaluation.traffic import harm, is_harmful, traffic_weights
from modsift.models.base.calibration import calibrate, fit_calibration
from modsift.models.base.card import CARD, write_card
from modsift.models.base.decisions import decide
from modsift.models.base.manifest import Manifest
from modsift.models.base.protocol import Labelled, Scorer, Scores, Targets, TrainingData
from modsift.models.base.run_settings import RunSettings
from modsift.models.base.thresholds import choose
from modsift.models.base.windows import Windows, margins
from modsift.models.registry import POLICY, family_classifier, family_settings
from modsift.text.lexicon import FILE as LEXICON
from modsift.text.lexicon import Lexicon
from modsift.text.scan import batches
from modsift.text.tokeniser import Tokeniser
from modsift.version import __version__

FORMAT_VERSION = 3
MANIFEST = "bundle.json"
_BATCH_CHARACTERS = 500_000


def _data_hash(data: TrainingData) -> str:
    digest = hashlib.sha256()
    for docs in (data.train.docs, data.validation.docs, data.unlabelled):
        digest.update("\n".join(map(" ".join, docs)).encode() + b"\0")
    for split in (data.train, data.validation):
        digest.update(split.targets.tobytes() + np.flatnonzero(~split.known).tobytes())
    return digest.hexdigest()


def _strings(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("Pass a list of texts, such as [text], not one string.")
    texts = list(texts)
    if set(map(type, texts)) - {str}:
        for position, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(f"texts[{position}] is {text!r}, not a string.")
    return texts


@dataclass(frozen=True, repr=False)
class Model:
    """What `modsift.load` returns."""

    manifest: Manifest
    _tokeniser: Tokeniser | None
    """None for a family that reads raw text."""
    _classifier: Scorer
    card: str = ""
    """The model card, as Markdown. A bundle of format 1 has none."""

    def __repr__(self) -> str:
        return f"<modsift {self.manifest.family} model: {', '.join(self.labels)}>"

    @property
    def labels(self) -> list[str]:
        """The names of the columns of `predict_proba`."""
        return list(self.manifest.space.labels)

    def predict_proba(self, texts: Iterable[str]) -> Scores:
        """Return a texts-by-labels array of probabilities. A long text is scored in windows."""
        texts = _strings(texts)
        scores = np.empty((len(texts), len(self.manifest.space.labels)))
        for part in batches(texts, _BATCH_CHARACTERS):
            scores[part] = self._windowed(texts[part])
        return scores

    def _windowed(self, texts: list[str]) -> Scores:
        manifest, windows = self.manifest, self.manifest.windows
        if not (long := windows.too_long(texts)):
            return self.whole_scores(texts)
        parts, short = [windows.cut(texts[row]) for row in long], texts.copy()
        for row in long:
            short[row] = ""
        scores, *rest = np.split(
            self.whole_scores([*short, *chain.from_iterable(parts)]),
            np.cumsum([len(short), *map(len, parts[:-1])]),
        )
        harmless = manifest.decisions.harmless_column(manifest.space)
        scores[long] = [
            windows.combine(each, counts.values(), manifest.thresholds, manifest.space, harmless)
            for each, counts in zip(rest, parts, strict=True)
        ]
        return scores

    def whole_scores(self, texts: Sequence[str]) -> Scores:
        """Score each text in one piece, however long. An ensemble reads its members so."""
        scores = self._classifier.predict_proba(self._tokeniser.docs(texts) if self._tokeniser else texts)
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
                if not manifest.calibration
                else "Name its harmless class as decisions.harmless in params.yaml."
            )
            raise ModsiftError(f"This model has no band of allow, review and remove. {cause}")
        return [
            ACTIONS[k]
            for k in manifest.band(harm(scores, manifest.decisions.harmless_column(manifest.space)))
        ]

    @property
    def is_policy(self) -> bool:
        return self.manifest.family == POLICY

    def match(self, texts: Iterable[str]) -> list[str]:
        """Return the sentence of the policy that each text matches best, whether or not it is flagged."""
        if not (match := getattr(self._classifier, "match", None)):
            raise ModsiftError("Only a policy's model has sentences to match.")
        texts, windows = _strings(texts), self.manifest.windows
        long = set(windows.too_long(texts))
        parts = [list(windows.cut(text)) if row in long else [text] for row, text in enumerate(texts)]
        found = iter(match(list(chain.from_iterable(parts))))
        return [max(islice(found, len(each)))[1] for each in parts]

    def name(self, decisions: Targets) -> list[str]:
        labels = self.labels
        if self.manifest.space.task != "multilabel":
            return list(map(labels.__getitem__, decisions.argmax(axis=1).tolist()))
        return ["|".join(compress(labels, row)) for row in decisions.tolist()]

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
            windows=Windows.sized_for(data.train.texts),
            training={"data_sha256": _data_hash(data), "labels_read": fitted.labels_read, **fitted.details},
        )
        tokeniser = None if settings.reads_text else data.tokeniser
        model = cls(manifest, tokeniser, fitted.classifier, write_card(manifest, data, rows, scores))
        return model._with_tuned_windows(rows)

    def _with_tuned_windows(self, rows: Labelled) -> Self:
        manifest, space = self.manifest, self.manifest.space
        harmless = manifest.decisions.harmless_column(space)
        if space.task == "multiclass" and harmless is None:
            return self
        windows = manifest.windows.tuned(
            list(compress(rows.texts, ~is_harmful(rows.targets, harmless))),
            lambda texts: margins(self.whole_scores(texts), manifest.thresholds, space, harmless),
        )
        return replace(self, manifest=manifest.model_copy(update={"windows": windows}))

    def exported(self) -> Self:
        """Return the model with its network, if it has one, as ONNX."""
        with needs_extra("train", "Exporting to ONNX"):
            classifier = getattr(self._classifier, "as_onnx", lambda: self._classifier)()
        return replace(self, _classifier=classifier)

    def save(self, folder: Path) -> None:
        with atomic(folder) as draft:
            draft.mkdir()
            self._classifier.save(draft)
            if self._tokeniser and self._tokeniser.lexicon:
                self._tokeniser.lexicon.save(draft)
            if self.card:
                (draft / CARD).write_text(self.card, encoding="utf-8")
            files = {path.name: sha256(path) for path in sorted(draft.iterdir())}
            write_json(
                draft / MANIFEST,
                self.manifest.model_dump() | {"format_version": FORMAT_VERSION, "files": files},
            )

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
        if version < 3 and isinstance(stored.get("text"), dict):
            stored["text"] |= {"undo_respelling": False, "drop_names": False}  # the preset has gained these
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
        if settings.reads_text:
            return cls(manifest, None, classifier, card)
        lexicon = Lexicon.load(folder) if LEXICON in manifest.files else None
        return cls(manifest, Tokeniser(manifest.text, manifest.language, lexicon), classifier, card)
