"""Policies in torch's form, which releases 0.1.0 and 0.2.0 wrote, and starts of format 1."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from threading import Lock

import torch

from modsift.core.files import read_json, unzipped
from modsift.data.space import LabelSpace
from modsift.encoders.conversion import convert_sentence_vectors
from modsift.encoders.encoder import Encoder
from modsift.encoders.networks import SentenceVectors
from modsift.models.policy.adapting import START_FILE, Adaptation, LoadedStart, StartManifest
from modsift.models.policy.features import LEXICON_PIECES, Dense, Embedder, own_words
from modsift.models.policy.learner import restored
from modsift.models.policy.model import Classifier
from modsift.models.policy.settings import Rule, Settings
from modsift.models.protocol import Arrays, arrays_under, load_arrays


def load_start(folder: Path) -> LoadedStart:
    """Open a start of any format."""
    stored = read_json(folder / START_FILE)
    stored["encoder"].pop("watch", None)  # format 1 repeats the encoder's folder there
    manifest = StartManifest.parse(stored, str(folder / START_FILE))
    # Policies from format 1 did not learn from spelling and form, and must give what they gave.
    return LoadedStart.load(folder, manifest)._replace(reads_surface=manifest.format_version > 1)


class _InTorch(Encoder):
    """It scores in torch, since some of these cannot be converted. Saving or combining it converts it."""

    def __init__(self, source: SentenceVectors) -> None:
        self._source, self.embeddings = source, None
        self._tokenising = Lock()  # a tokeniser keeps its settings between calls

    @cached_property
    def _converted(self) -> Encoder:
        with self._tokenising:
            return convert_sentence_vectors(self._source)

    @cached_property
    def fingerprint(self) -> str:
        return self._converted.fingerprint

    def first(self, texts: Sequence[str]) -> list[Dense]:
        with self._tokenising:
            return list(map(self._source.of_text, texts))

    def save(self, folder: Path) -> None:
        self._converted.save(folder)


def _embedder(archive: Path, level: str) -> Embedder:
    with unzipped(archive.read_bytes()) as scratch:
        source = SentenceVectors(str(scratch), level)
    source.name = str(archive)
    tokeniser = source.network.tokenizer
    pieces = tokeniser.convert_ids_to_tokens(list(range(min(len(tokeniser), LEXICON_PIECES))))
    return Embedder(_InTorch(source), own_words(pieces), level)


def _adaptation(rule: Rule, arrays: Arrays) -> Adaptation:
    state = {name: torch.from_numpy(value) for name, value in arrays_under("state", arrays).items()}
    if rule.learner.network == "ridge":
        state["weights"] = state["weights"].reshape(-1, rule.size)  # format 3 has a vector
    learner = restored(rule.learner, arrays_under("learner", arrays))
    policy = torch.from_numpy(arrays["policy/units"])
    return Adaptation(rule, arrays.get("surface/idf"), learner, policy, state)


def policies_from_torch(folder: Path, settings: Settings, space: LabelSpace) -> Classifier:
    embedder, arrays = _embedder(folder / "encoder.zip", settings.level), load_arrays(folder)
    adaptations = [_adaptation(rule, arrays_under(str(k), arrays)) for k, rule in enumerate(settings.rules)]
    return Classifier(space, embedder, [each.as_head(embedder) for each in adaptations])
