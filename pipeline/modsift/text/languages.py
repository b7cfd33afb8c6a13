"""The languages that a model has learned, and which texts are in another that shares their script.

A word that a model lacks proves little, since a model of few labels lacks most words of its own language. So
a text is told by the commonest words of other languages. common_words.txt lists those, and is model-written.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np

from modsift.core.arrays import Mask
from modsift.text.characters import PLAIN
from modsift.text.entities import unescape
from modsift.text.scripts import without_addresses

_WORD = re.compile(r"\w+(?:'\w+)?")
_MIN_SIGNS = 2
"""How many different words of another language a text must have. One may be a name or a loan."""
_MIN_SHARE = 0.15
"""The least share of the text's words that are among that language's commonest."""
_ALSO_ENGLISH = (
    "over man most take gun men am come hoe care may end far face once im ha ya sad war yo die son hi dat "
    "wake met door ban plus ho pro wat dem till ten hat meme size sun ate den rat dig bin solo van"
)
"""Listed words of other languages that are everyday English, too rare for a small lexicon to have."""


@cache
def common_words() -> dict[str, list[str]]:
    lines = Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8").splitlines()
    return {language: words for language, *words in map(str.split, lines)}


def plain(text: str) -> str:
    """Return a text as a lexicon has its words: in small letters, and without accents."""
    return text.lower() if text.isascii() else text.translate(PLAIN)


def learned(knows: Callable[[list[str]], Iterable[bool]], least: float) -> set[str]:
    """Return a model's best language, and each other of which it knows `least` times as large a share.

    `knows` says which of some words the model has. One that the best language shares counts for no other.
    """
    known = {
        language: dict(zip(map(plain, words), knows(words), strict=True))
        for language, words in common_words().items()
    }
    best = max(known.values(), key=lambda words: fmean(words.values()))
    return {
        language
        for language, words in known.items()
        if fmean([has for word, has in words.items() if words is best or word not in best])
        > least * fmean(best.values())
    }


class Languages:
    def __init__(self, read: Collection[str], familiar: Iterable[str]) -> None:
        """`familiar` has the commonest words of the training text, which are no sign of another language.

        A model with no word of any listed language is taken to read them all.
        """
        listed = common_words()
        read = read or listed.keys()
        self._own = {*familiar, *(plain(word) for language in read for word in listed[language])}
        if "en" in read:
            self._own.update(_ALSO_ENGLISH.split())
        self._others: dict[str, set[str]] = defaultdict(set)
        self._signs: set[str] = set()
        for language in listed.keys() - set(read):
            for word in listed[language]:
                self._others[plain(word)].add(language)
                if plain(word) not in self._own:
                    self._signs |= {word, plain(word)}

    def _is_other(self, text: str) -> bool:
        words = _WORD.findall(plain(without_addresses(unescape([text])[0])))
        signs = Counter(each for word in self._signs.intersection(words) for each in self._others[word])
        for language, count in signs.items():
            if count >= _MIN_SIGNS:
                rest = [word for word in words if language not in self._others.get(word, ())]
                theirs, ours = len(words) - len(rest), sum(word in self._own for word in rest)
                if theirs > ours and theirs >= _MIN_SHARE * len(words):
                    return True
        return False

    def unread(self, texts: Sequence[str]) -> Mask:
        """Return which texts have more of another language's commonest words than of the model's own."""
        has_no_sign = self._signs.isdisjoint  # most texts need no closer look
        found = [not has_no_sign(text.lower().split()) and self._is_other(text) for text in texts]
        return np.array(found, dtype=bool)
