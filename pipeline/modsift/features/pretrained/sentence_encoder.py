"""A pretrained sentence encoder, frozen."""

import hashlib
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from modsift.core.cache import text_digest
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.files import unzipped, zipped
from modsift.features.pretrained.hub import loading, located
from modsift.features.settings import EncoderSettings
from modsift.text.entities import unescape
from modsift.text.lexicon import Lexicon
from modsift.version import __version__

MAX_WORDS = 64
"""The most word vectors of one text."""
_BATCH, _SLACK = 16, 1.4
_LEXICON_TOKENS, _REMEMBERED_BYTES = 40_000, 100_000_000
_OPEN: "WeakValueDictionary[tuple[str, str], Encoder]" = WeakValueDictionary()

Embeddings = NDArray[np.float32]
"""An array of texts by vectors by dimensions. A text has one vector, or one for each word and then zeros.

A vector has two halves of length 1: the encoder's output, and the mean of its middle layers. The output was
trained to keep a text's topic, and the middle layers still have its tone and style.
"""


def stack(vectors: Sequence[NDArray[np.floating]]) -> Embeddings:
    """Pad each text's vectors to the same number."""
    embeddings = np.zeros((len(vectors), max(map(len, vectors)), vectors[0].shape[1]), dtype=np.float32)
    for row, each in zip(embeddings, vectors, strict=True):
        row[: len(each)] = each
    return embeddings


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Yield rows of like length, so that little of the work is padding, however few the texts are."""
    rows: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if rows and (len(rows) == _BATCH or lengths[row] > _SLACK * lengths[rows[0]]):
            yield rows
            rows = []
        rows.append(row)
    yield rows


def _open(name: str, **options: Any) -> Any:
    with needs_extra("policy", "A policy"):
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    with warnings.catch_warnings(action="ignore"):
        network = SentenceTransformer(name, device="cpu", **options).float().eval()
    if network.transformers_model is None:
        raise ModsiftError(f"The encoder {name} has no transformer layers. Choose one that has.")
    network.transformers_model.config.output_hidden_states = True
    return network


class Encoder:
    def __init__(self, network: Any, level: str) -> None:
        self.network, self.level = network, level
        self._remembered: dict[bytes, NDArray[np.float32]] = {}
        self._bytes = 0
        self._tokenising = Lock()  # a tokeniser keeps its padding setting between calls

    @classmethod
    def named(cls, settings: EncoderSettings) -> Self:
        source, revision = located(settings.name)
        with loading(settings.name):
            return cls(_open(source, revision=revision), settings.level)

    @cached_property
    def archive(self) -> bytes:
        with TemporaryDirectory() as scratch:
            self.network.save(scratch, create_model_card=False)
            return zipped(Path(scratch))

    @cached_property
    def fingerprint(self) -> str:
        """A name for all that its vectors depend on."""
        return f"{hashlib.sha256(self.archive + __version__.encode()).hexdigest()[:16]}-{self.level}"

    @staticmethod
    def unpacked(archive: bytes, level: str) -> "Encoder":
        """Open an archive. Models that hold the same encoder get the same object, and so share its passes."""
        if (encoder := _OPEN.get(key := (hashlib.sha256(archive).hexdigest(), level))) is None:
            with unzipped(archive) as scratch:
                encoder = _OPEN[key] = Encoder(_open(str(scratch), local_files_only=True), level)
            encoder.archive = archive
        return encoder

    @cached_property
    def _lexicon(self) -> Lexicon:
        """The tokeniser's own words. It lists them roughly by frequency, so Zipf's law gives the counts."""
        tokeniser = self.network.tokenizer
        tokens = tokeniser.convert_ids_to_tokens(list(range(min(len(tokeniser), _LEXICON_TOKENS))))
        starts = [token[1:] for token in tokens if token and token[0] in "▁Ġ"] or filter(None, tokens)
        words = dict.fromkeys(word.lower() for word in starts if word.isascii() and word.isalpha())
        return Lexicon({word: 10**6 // (rank + 30) for rank, word in enumerate(words)})

    def _pass(self, texts: list[str]) -> list[NDArray[np.float32]]:
        import torch

        with self._tokenising:
            inputs = self.network.preprocess(texts)
        with torch.inference_mode():
            found = self.network(inputs)
            layers, present = found["all_layer_embeddings"], found["attention_mask"][..., None]
            depth = len(layers) - 1
            middle = torch.stack(layers[depth // 3 : depth * 2 // 3 + 1]).sum(dim=0) * present
            halves = [found["token_embeddings"], middle]
            if self.level == "sentence":
                halves = [found["sentence_embedding"][:, None], middle.sum(dim=1, keepdim=True)]
            width, functional = max(half.shape[2] for half in halves), torch.nn.functional
            halves = [
                functional.pad(functional.normalize(half, dim=2), (0, width - half.shape[2]))
                for half in halves
            ]
            embeddings = torch.cat(halves, dim=2).numpy()
        if self.level == "sentence":
            return list(embeddings)
        return [
            each[kept][:MAX_WORDS]
            for each, kept in zip(embeddings, present[..., 0].bool().numpy(), strict=True)
        ]

    def encode(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        # No tokeniser takes half an emoji.
        whole = (text.encode("utf-8", "replace").decode() for text in texts)
        plain = self._lexicon.restore(unescape(whole))
        found: dict[int, Embeddings] = {}
        with self._tokenising:
            lengths = list(map(len, self.network.tokenizer(plain, truncation=True)["input_ids"]))
        for rows in _batches(lengths):
            found.update(zip(rows, self._pass([plain[row] for row in rows]), strict=True))
        return [found[row] for row in range(len(plain))]

    def __call__(self, texts: Sequence[str]) -> Embeddings:
        """Embed the texts. The latest vectors are remembered, under hashes, for the next policy."""
        keys, known = list(map(text_digest, texts)), self._remembered
        if self._bytes > _REMEMBERED_BYTES and not known.keys() >= set(keys):
            self._remembered, self._bytes = (known := {}), 0
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            known.update(zip(new, vectors := self.encode(list(new.values())), strict=True))
            self._bytes += sum(each.nbytes for each in vectors)
        return stack([known[key] for key in keys])
