"""From a comment to the text that a pretrained encoder is given."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import regex

from modsift.text.characters import unescape
from modsift.text.lexicon import FILE, Lexicon
from modsift.text.tokeniser import Tokeniser, drop_invisible

_LINK = regex.compile(r"(?i)\b(?:https?://|www\.)\S+")
_MENTIONS = regex.compile(r"(?i)(?:\brt:? ?)?(?:(?<!\w)@\w+:?\s*)+")
_REPEATS = regex.compile(r"([^\d\s])\1{3,}")
_MIN_WORDS_FOR_TYPOS = 2000
"""A smaller lexicon lacks most words that the encoder knows, and would take them for typos."""


@dataclass(frozen=True)
class Reader:
    lexicon: Lexicon | None = None

    @classmethod
    def like(cls, tokeniser: Tokeniser) -> Self:
        """Return a reader that undoes respellings if the dataset's text path does."""
        if not (lexicon := tokeniser.lexicon) or not tokeniser.settings.undo_respelling:
            return cls()
        return cls(lexicon if len(lexicon.counts) >= _MIN_WORDS_FOR_TYPOS else Lexicon(lexicon.counts))

    def __call__(self, texts: Sequence[str]) -> list[str]:
        """Links' addresses, users' names and capitals go too, since they only add odd pieces."""
        texts = self.lexicon.restore(unescape(texts)) if self.lexicon else unescape(texts)
        plain = (unicodedata.normalize("NFKC", drop_invisible(text)) for text in texts)
        tagged = (_MENTIONS.sub("@ ", _LINK.sub("http", text)) for text in plain)
        return [" ".join(_REPEATS.sub(r"\1\1\1", text).lower().split()) for text in tagged]

    def save(self, folder: Path) -> None:
        if self.lexicon:
            self.lexicon.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Lexicon.load(folder) if (folder / FILE).is_file() else None)
