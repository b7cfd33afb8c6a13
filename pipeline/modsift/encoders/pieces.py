"""From a comment to the subword pieces that an encoder takes: a reader makes it plain, then it is cut."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from modsift.core.arrays import Floats
from modsift.text.characters import plain_form, unescape
from modsift.text.languages import common_words, is_spelled_out, without_addresses
from modsift.text.lexicon import FILE as LEXICON
from modsift.text.lexicon import Lexicon
from modsift.text.tokeniser import Tokeniser, drop_invisible
from modsift.text.vocabulary import Docs

FILE = "tokenizer.json"
_LINK = regex.compile(r"(?i)\b(?:https?://|www\.)\S+")
_MENTIONS = regex.compile(r"(?i)(?:\brt:? ?)?(?:(?<!\w)@\w+:?\s*)+")
_REPEATS = regex.compile(r"([^\d\s])\1{3,}")
_MIN_WORDS_FOR_TYPOS = 2000
"""A smaller lexicon lacks most words that the encoder knows, and would take them for typos."""
_ENGLISH = "english.json"
_WORD, _MIN_KNOWN = regex.compile(r"\p{L}{3,}"), 0.75
"""With fewer known words after its correction, a text is jargon or in another language, and not misspelt."""
_TAGS = {"<user>": "@", "<url>": "http"}
"""The stand-ins for tags, which an encoder would cut into three pieces."""
_UNKNOWN = ("[UNK]", "<unk>")
SPACES = ("▁", "Ġ")
"""The marks with which a piece begins a word."""


def _is_known(text: str, lexicon: Lexicon) -> bool:
    words = _WORD.findall(plain_form(without_addresses(text)))
    return sum(word in lexicon.counts for word in words) >= _MIN_KNOWN * len(words)


@dataclass(frozen=True)
class Reader:
    lexicon: Lexicon | None = None
    english: Lexicon | None = None
    """A larger lexicon, which takes the other's place for each text that it can explain."""

    @classmethod
    def like(cls, tokeniser: Tokeniser) -> Self:
        """Return a reader that undoes respellings if the dataset's text path does."""
        lexicon = tokeniser.lexicon
        if not lexicon or not tokeniser.settings.undo_respelling:
            return cls()
        return cls(lexicon if len(lexicon.counts) >= _MIN_WORDS_FOR_TYPOS else Lexicon(lexicon.counts))

    def _restored(self, texts: list[str]) -> list[str]:
        restored = self.lexicon.restore(texts) if self.lexicon else texts
        if not self.english:
            return restored
        pairs = zip(self.english.restore(texts), restored, strict=True)
        return [new if new == old or _is_known(new, self.english) else old for new, old in pairs]

    def __call__(self, texts: Sequence[str]) -> list[str]:
        """Links' addresses, users' names and capitals go too, since they only add odd pieces."""
        plain = (
            unicodedata.normalize("NFKC", drop_invisible(text)) for text in self._restored(unescape(texts))
        )
        tagged = (_MENTIONS.sub("@ ", _LINK.sub("http", text)) for text in plain)
        return [" ".join(_REPEATS.sub(r"\1\1\1", text).lower().split()) for text in tagged]

    def save(self, folder: Path) -> None:
        if self.lexicon:
            self.lexicon.save(folder)
        if self.english:
            self.english.save(folder, _ENGLISH)

    @classmethod
    def load(cls, folder: Path) -> Self:
        names = (LEXICON, _ENGLISH)
        return cls(*(Lexicon.load(folder, name) if (folder / name).is_file() else None for name in names))


@cache
def _common() -> frozenset[str]:
    return frozenset(chain.from_iterable(common_words().values()))


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _text(doc: str | Sequence[str]) -> str:
    if isinstance(doc, str):
        return doc
    words = chain.from_iterable([_TAGS[token]] if token in _TAGS else run for token, run in groupby(doc))
    return " ".join(["", *words])  # a byte-level tokeniser knows a word by the space before it


class Pieces:
    """An encoder's tokeniser, which takes raw texts or the dataset's tokens."""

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

    def commonest(self, count: int) -> list[str]:
        """Return the first pieces. A tokeniser lists them roughly by frequency."""
        return list(filter(None, map(self._tokeniser.id_to_token, range(count))))

    def first_parts(self, docs: Docs) -> list[list[int]]:
        """Return as much of each text as the encoder takes at once."""
        return [each.ids or [0] for each in self._tokeniser.encode_batch_fast(list(map(_text, docs)))]

    def flat(self, docs: Docs) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the texts' first parts one after another, and their lengths."""
        found = self.first_parts(docs)
        return np.fromiter(chain.from_iterable(found), np.int64), np.fromiter(map(len, found), np.int64)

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
            (word, id, span) for word, id, token, span in tokens if word is not None and token not in SPACES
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
