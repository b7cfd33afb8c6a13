"""The subword tokeniser of an encoder, applied to the dataset's tokens."""

from collections.abc import Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Self

import numpy as np

from modsift.core.errors import needs_extra
from modsift.features.sequences import Sequences
from modsift.text.vocabulary import Docs

with needs_extra("transformer", "A model with a pretrained encoder"):
    from tokenizers import Tokenizer

FILE = "tokenizer.json"
_TAGS = {"<user>": "@", "<url>": "http"}
"""The stand-ins for tags, which an encoder would cut into three pieces."""


def _text(doc: Sequence[str]) -> str:
    words = chain.from_iterable([_TAGS[token]] if token in _TAGS else run for token, run in groupby(doc))
    # A byte-level tokeniser knows a word by the space before it. None takes half an emoji.
    return " ".join(["", *words]).encode("utf-8", "replace").decode()


class Pieces:
    def __init__(self, content: str) -> None:
        self.content, self._tokeniser = content, Tokenizer.from_str(content)
        self._tokeniser.encode_special_tokens = True  # a comment that spells one out is text

    def starts(self, docs: Docs) -> Sequences:
        """Return as much of each text as the encoder takes at once."""
        found = [each.ids or [0] for each in self._tokeniser.encode_batch_fast(list(map(_text, docs)))]
        return Sequences(
            np.fromiter(chain.from_iterable(found), np.int64)[:, None], np.array(list(map(len, found)))
        )

    def parts(self, docs: Docs) -> list[tuple[int, list[int]]]:
        """Return all of each text, in parts that the encoder takes, each with its text's position."""
        return [
            (row, part.ids or [0])
            for row, each in enumerate(self._tokeniser.encode_batch_fast(list(map(_text, docs))))
            for part in (each, *each.overflowing)
        ]

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(self.content, encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls((folder / FILE).read_text(encoding="utf-8"))
