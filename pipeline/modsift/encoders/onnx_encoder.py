"""A sentence encoder as a policy's bundle holds it, which runs without torch."""

from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from modsift.core.onnx import OnnxNetwork
from modsift.encoders.embeddings import BaseEncoder
from modsift.encoders.pieces import Pieces
from modsift.encoders.stored import unpadded_batches
from modsift.text.lexicon import Lexicon

_OPEN: "WeakValueDictionary[tuple[bytes, str], OnnxEncoder]" = WeakValueDictionary()


class OnnxEncoder(BaseEncoder):
    def __init__(self, network: OnnxNetwork, pieces: Pieces, lexicon: Lexicon, level: str) -> None:
        super().__init__(level)
        self.network, self.pieces, self.lexicon = network, pieces, lexicon

    def shared(self) -> "OnnxEncoder":
        """Return the process's one copy of this encoder, so that policies share its memory and its passes."""
        return _OPEN.setdefault((self.network.content, self.pieces.content), self)

    def _vectors(self, plain: list[str]) -> dict[int, NDArray[np.float32]]:
        ids, lengths = self.pieces.flat(plain)
        batches = unpadded_batches(enumerate(np.split(ids, lengths.cumsum()[:-1])))
        return {
            row: each for rows, some in batches for row, each in zip(rows, self.network(some), strict=True)
        }

    def save(self, folder: Path) -> None:
        for part in (self.network, self.pieces, self.lexicon):
            part.save(folder)

    @classmethod
    def load(cls, folder: Path, level: str) -> "OnnxEncoder":
        return cls(OnnxNetwork.load(folder), Pieces.load(folder), Lexicon.load(folder), level).shared()
