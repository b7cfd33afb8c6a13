"""Respelling words at random, as typists and evaders do, so that a model can be taught to read them."""

import re
from collections.abc import Callable
from random import Random

Kind = Callable[[str, Random], str]
_DIGITS = str.maketrans("aeiost", "431057")
_WORD = re.compile(r"https?://\S+|[@&]#?\w+|([^\W\d_]{3,})")


def _digits(word: str, random: Random) -> str:
    return "".join(letter.translate(_DIGITS) if random.random() < 0.7 else letter for letter in word)


def _repeated(word: str, random: Random) -> str:
    at = random.randrange(len(word))
    return word[:at] + word[at] * random.randint(2, 4) + word[at:]


def _typo(word: str, random: Random) -> str:
    """Swap two letters, or leave one out."""
    at = random.randrange(1, len(word) - 1)
    return word[:at] + word[at + 1] + word[at] * random.randrange(2) + word[at + 2 :]


KINDS: dict[str, Kind] = {
    "digits": _digits,
    "spaced": lambda word, _: " ".join(word),
    "repeated": _repeated,
    "typos": _typo,
}


def respell(text: str, kind: Kind, share: float, random: Random) -> str:
    """Change this share of the words of three letters or more. Links and mentions stay."""
    return _WORD.sub(
        lambda word: kind(word[0], random) if word[1] and random.random() < share else word[0], text
    )
