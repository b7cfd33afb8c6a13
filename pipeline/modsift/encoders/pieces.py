"""The subword tokeniser of an encoder, applied to raw texts or to the dataset's tokens."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from modsift.core.arrays import Floats
from modsift.features.sequences import Sequences
from modsift.text.languages import common_words, is_spelled_out
from modsift.text.vocabulary import Docs

FILE = "tokenizer.json"
_TAGS = {"<user>": "@", "<url>": "http"}
"""The stand-ins for tags, which an encoder would cut into three pieces."""
_UNKNOWN = ("[UNK]", "<unk>")
_SPACES = ("▁", "Ġ")


@cache
def _common() -> frozenset[str]:
    return frozenset(chain.from_iterable(common_words().values()))


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _text(doc: str | Sequence[str]) -> str:
    if not isinstance(doc, str):
        words = chain.from_iterable([_TAGS[token]] if token in _TAGS else run for token, run in groupby(doc))
        doc = " ".join(["", *words])  # a byte-level tokeniser knows a word by the space before it
    return doc.encode("utf-8", "replace").decode()  # no tokeniser takes half an emoji


class Pieces:
    def __init__(self, content: str) -> None:
        self.content = content

    @cached_property
    def _tokeniser(self) -> Tokenizer:
        tokeniser = Tokenizer.from_str(self.content)
        tokeniser.encode_special_tokens = True  # a comment that spells one out is text
        return tokeniser

    @property
    def longest(self) -> int:
        """The most tokens that the encoder takes at once."""
        assert self._tokeniser.truncation
        return self._tokeniser.truncation["max_length"]

    def flat(self, docs: Docs) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return as much of each text as the encoder takes at once, one after another, and their lengths."""
        found = [each.ids or [0] for each in self._tokeniser.encode_batch_fast(list(map(_text, docs)))]
        return np.fromiter(chain.from_iterable(found), np.int64), np.fromiter(map(len, found), np.int64)

    def starts(self, docs: Docs) -> Sequences:
        ids, lengths = self.flat(docs)
        return Sequences(ids[:, None], lengths)

    def parts(self, docs: Docs) -> list[tuple[int, list[int]]]:
        """Return all of each text, in parts that the encoder takes, each with its text's position."""
        return [
            (row, part.ids or [0])
            for row, each in enumerate(self._tokeniser.encode_batch_fast(list(map(_text, docs))))
            for part in (each, *each.overflowing)
        ]

    def _unread_letters(self, text: str, found: Encoding) -> int:
        unknown, letters = {self._tokeniser.token_to_id(each) for each in _UNKNOWN}, 0
        tokens = zip(found.word_ids, found.ids, found.tokens, found.offsets, strict=True)
        pieces = [
            (word, id, span) for word, id, token, span in tokens if word is not None and token not in _SPACES
        ]
        for _, run in groupby(pieces, key=itemgetter(0)):
            _, ids, spans = zip(*run, strict=True)
            word = text[spans[0][0] : spans[-1][1]].strip()
            if is_spelled_out(word, len(ids)) or (len(ids) > 1 and word in _common()):
                letters += _letters(word)
            else:
                letters += sum(
                    _letters(text[a:b]) for id, (a, b) in zip(ids, spans, strict=True) if id in unknown
                )
        return letters

    def unread_share(self, texts: Sequence[str]) -> Floats:
        """Return the share of each text's letters that the pieces were not made for.

        Those have no piece, or are in a word that is spelled out, or in one of a language's commonest words
        that is not one piece.
        """
        texts, shares = list(map(_text, texts)), np.zeros(len(texts))
        for row, (text, found) in enumerate(zip(texts, self._tokeniser.encode_batch(texts), strict=True)):
            read = text[: max((end for _, end in found.offsets), default=0)]
            shares[row] = self._unread_letters(text, found) / max(_letters(read), 1)
        return shares

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(self.content, encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls((folder / FILE).read_text(encoding="utf-8"))
