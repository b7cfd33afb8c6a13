"""What a sentence encoder gives, whether it runs in torch or as ONNX."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from modsift.core.cache import text_digest
from modsift.core.errors import ModsiftError
from modsift.text.characters import unescape
from modsift.text.lexicon import Lexicon

MAX_WORDS = 64
"""The most word vectors of one text."""
PROBES = ["", "Thanks!", " Is it 12 °C in São Paulo?\n", "A long post. " * 20]
"""The texts on which an export is compared with its source."""
_REMEMBERED_BYTES = 100_000_000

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


class NotExportableError(ModsiftError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"This policy has no ONNX export: {cause}")


def check_export(found: NDArray[np.float32], own: NDArray[np.float32], name: str) -> None:
    """A trace fixes any choice that a network makes in Python, such as by a text's length."""
    if found.shape != own.shape or not np.allclose(found, own, rtol=1e-3, atol=1e-4):
        raise NotExportableError(f"its {name} would change.")


class BaseEncoder(ABC):
    lexicon: Lexicon
    """The words with which it undoes respellings."""

    def __init__(self, level: str) -> None:
        self.level = level
        self._remembered: dict[bytes, NDArray[np.float32]] = {}
        self._bytes = 0

    @abstractmethod
    def _vectors(self, plain: list[str]) -> dict[int, NDArray[np.float32]]:
        """Return each text's vectors, by its position."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    def as_onnx(self) -> "BaseEncoder":
        return self

    def encode(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        # No tokeniser takes half an emoji.
        whole = (text.encode("utf-8", "replace").decode() for text in texts)
        found = self._vectors(self.lexicon.restore(unescape(whole)))
        return [found[row][:MAX_WORDS] for row in range(len(texts))]

    def __call__(self, texts: Sequence[str]) -> Embeddings:
        """Embed the texts. The latest vectors are remembered, under hashes, for the next policy."""
        keys, known = list(map(text_digest, texts)), self._remembered
        if self._bytes > _REMEMBERED_BYTES and not known.keys() >= set(keys):
            self._remembered, self._bytes = (known := {}), 0
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            # A view would keep its whole batch in memory.
            vectors = [each.copy() for each in self.encode(list(new.values()))]
            known.update(zip(new, vectors, strict=True))
            self._bytes += sum(each.nbytes for each in vectors)
        return stack([known[key] for key in keys])
