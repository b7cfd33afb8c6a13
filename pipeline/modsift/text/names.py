"""Names that hold another word, as Dickinson does, which a pretrained encoder would read as that word."""

from collections.abc import Container, Sequence
from functools import lru_cache

import regex

from modsift.text.lexicon import Lexicon

_TITLED = regex.compile(r"(?<![#@\w])\p{Lu}\p{Ll}{4,24}\b")
_SHORTEST = 3


class Lookalikes:
    """Leaves out each capitalised, unknown word that holds one of `words`, but is no form of it."""

    def __init__(self, lexicon: Lexicon, words: Container[str]) -> None:
        self.lexicon, self.words = lexicon, words
        self._kept = lru_cache(1 << 14)(self._keep)

    def _keep(self, written: str) -> str:
        word = written.lower()
        parts = (word[start:end] for end in range(len(word) + 1) for start in range(end - _SHORTEST + 1))
        holds = word not in self.lexicon.counts and any(part in self.words for part in parts)
        return "" if holds and not self.lexicon.kernel.is_form(word) else written

    def __call__(self, texts: Sequence[str]) -> list[str]:
        return [_TITLED.sub(lambda found: self._kept(found[0]), text) for text in texts]
