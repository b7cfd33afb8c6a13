"""The plain word behind a disguised one.

A word is only ever replaced as a whole, and a capitalised one needs more than a likeness, so a name that
holds or resembles a rude word stays as it is.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import regex
from numpy.typing import NDArray

from modsift.text.characters import PLAIN, READINGS, SHAPES
from modsift.text.keys import code_points
from modsift.text.remembering import remembering

MAX_LETTERS = 24
"""Of a word that is spelled out or masked."""
# Costs in nats, beside a word's own surprise.
_UNKNOWN, _UNKNOWN_LETTER, _JOIN, _ODD_GAP, _EXTRA_LETTER = 9, 3, 1, 4, 4
_KEPT_LETTER = 3.4
"""'goood' is nearer to 'good' than to 'god'."""

_DOUBLE, _TRIPLE = re.compile(r"(.)\1"), re.compile(r"(.)\1\1")
_REPEAT = re.compile(r"(.)(?=\1)", re.S)
_NUMBER = re.compile(r"[$€£]?\d*[$€£¢]?|\d+(?:[a-z]|th|'s|[ap]m|[ckm]m)|\d*(?:1st|2nd|3rd)|[*_]+")
_PARTS = re.compile(r"[_*!|¡]+")
_INNER_SIGNS = re.compile(r"(?<=[a-z])[013457@$]{1,2}(?=[a-z])")
_INFLECTION = re.compile(r"[aeiou]([^aeiou])\1[aeiouy]")
_SLIPS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=[^aeiou])[aeiou](?=[^aeiou])", ""),
        (r"(?<=[^aeiou])u(?=[^aeiou])", "v"),
        (r"(?<=[^aeiou])i(?!e|$)", "l"),
        (r"(?<=[^aeiou])l", "i"),
    ]
]
_COMMON_COUNT, _COMMON_SHARE, _VERY = 5, 1e-4, 10
_ENOUGH_WORDS = 2000
"""Fewer lack many of the doubled letters that their language has."""
_LATIN = regex.compile(r"\p{Latin}")
_FOREIGN = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}]")
_ONE_ALPHABET = regex.compile(r"(?i)[а-яё]+|[α-ω]+")


def plain_form(token: str) -> str:
    return token.lower() if token.isascii() else token.translate(PLAIN)


def skeleton(word: str) -> str:
    """Return what all spellings of a word share: its letters' shapes, without repeats."""
    return _REPEAT.sub("", SHAPES.apply(word))


def is_foreign(text: str) -> bool:
    """Return whether a text's Cyrillic or Greek is real, and no disguise for Latin letters."""
    letters = "".join(_FOREIGN.findall(text))
    if any(len(READINGS[ord(letter)]) == 1 for letter in set(letters)):
        return True
    return bool(_ONE_ALPHABET.fullmatch(letters.translate(PLAIN))) and not _LATIN.search(text)


def _spells(token: str, word: str) -> bool:
    """Return whether each character can be read as the word's next letter, or as its last one again."""
    letters = iter(word)
    last, wanted = " ", next(letters)
    for readings in map(READINGS.__getitem__, map(ord, token)):
        if wanted in readings:
            last, wanted = wanted, next(letters, " ")
        elif readings and last not in readings:
            return False
    return wanted == " "


def _slips(word: str) -> Iterator[str]:
    """Yield the word with two inner letters swapped, a vowel left out, or a letter like the right one."""
    yield from (word[:k] + word[k + 1] + word[k] + word[k + 2 :] for k in range(1, len(word) - 1))
    for pattern, replacement in _SLIPS:
        yield from (
            word[: each.start()] + replacement + word[each.end() :] for each in pattern.finditer(word)
        )


def _double_contexts(text: str) -> set[str]:
    """Return each doubled letter with what stands before it, and with what stands after it."""
    text = f" {text} "
    return {text[at : at + 3] for each in _DOUBLE.finditer(text) for at in (each.start() - 1, each.start())}


def _by_length(words: Iterable[str]) -> list[NDArray[np.uint32]]:
    """Return, for each length, the code points of its words, as letters by words."""
    groups: list[list[str]] = [[] for _ in range(MAX_LETTERS + 1)]
    for word in words:
        if len(word) <= MAX_LETTERS and word.isalpha():
            groups[len(word)].append(word)
    return [code_points("".join(each)).reshape(len(each), size).T.copy() for size, each in enumerate(groups)]


class Speller:
    def __init__(self, counts: dict[str, int]) -> None:
        """`counts` has plain words, the commonest first."""
        self.counts, self._total = counts, math.log(max(sum(counts.values()), 1))
        self.skeletons: dict[str, list[str]] = defaultdict(list)
        for key, word in zip(skeleton(" ".join(counts)).split(), counts, strict=True):
            self.skeletons[key].append(word)
        for words in self.skeletons.values():
            if len(words) > 1:
                words.sort(key=lambda word: -math.log(counts[word]) - _KEPT_LETTER * len(word))
        self._common = max(_COMMON_COUNT, _COMMON_SHARE * math.exp(self._total))
        common = [word for word, count in counts.items() if count >= self._common and len(word) > 3]
        self.slips = {slip: word for word in reversed(common) if word.isalpha() for slip in _slips(word)}
        self._doubles = _double_contexts(" ".join(counts))
        self._by_length = _by_length(counts)
        self.word = remembering(self._word, 1 << 14)
        self.join = remembering(self._join, 1 << 10)
        self._known = remembering(self._look_up, 1 << 14)

    def _oddly_doubled(self, plain: str) -> bool:
        """Return whether a letter is doubled where no known word doubles it, as in 'Evvery'."""
        return len(self.counts) >= _ENOUGH_WORDS and not _double_contexts(plain) <= self._doubles

    def _plausible(self, token: str, plain: str, word: str) -> bool:
        """A doubled letter or two may well make another word: a name, or 'tapping' beside 'taping'."""
        extra = len(plain) - len(word)
        if plain.startswith("@"):
            return not extra and len(word) > 2
        if not 0 < extra < 3 or _TRIPLE.search(plain if plain.isalpha() else token.translate(SHAPES)):
            return extra >= 0
        # A short name is too often a word with a foreign double, as 'Haag' is.
        if len(word) > 2 + token.istitle() and plain.isalpha() and self._oddly_doubled(plain):
            return True
        if token.istitle() or len(word) < 3:
            return len(word) > 2 and self.counts[word] >= _VERY * self._common
        return self.counts[word] >= self._common or (
            len(word) > 3 and len(_INFLECTION.findall(plain)) <= len(_INFLECTION.findall(word))
        )

    def _look_up(self, token: str, foreign: bool) -> str | None:
        if (plain := plain_form(token)) in self.counts:
            return plain
        similar = self.skeletons.get(skeleton(token))
        if not similar or (not plain.isalpha() and _NUMBER.fullmatch(plain)):
            return None
        own_script = foreign and not _LATIN.search(token)
        for word in similar:
            if (
                self._plausible(token, plain, word)
                and not (own_script and word.isascii())
                and _spells(token, word)
            ):
                return word
        return None

    def _unmask(self, plain: str) -> str | None:
        """Return the commonest word with these letters in these places."""
        if not 2 < len(plain) <= MAX_LETTERS or plain[0] == "*" or plain.endswith("**"):
            return None
        words, mask = self._by_length[len(plain)], code_points(plain)
        shown = mask != ord("*")
        (fitting,) = np.all(words[shown] == mask[shown, None], axis=0).nonzero()
        return "".join(map(chr, words[:, fitting[0]])) if len(fitting) else None

    def _word(self, token: str, foreign: bool) -> str:
        """Return the word that a token stands for, or else the token."""
        if known := self._look_up(token, foreign):
            return known
        plain = plain_form(token)
        if plain in self.slips and not token.istitle():
            return self.slips[plain]
        if (token.isascii() and token.isalpha()) or plain.startswith("@") or _NUMBER.fullmatch(plain):
            return token
        parts = list(filter(None, _PARTS.split(token)))
        if len(parts) == 1 and (known := self._known(parts[0], foreign)):
            return known
        if len(parts) > 2 and len(parts) == len("".join(parts)) and "**" not in plain:
            return self.word("".join(parts), foreign)
        if "*" in plain and (known := self._unmask(plain)):
            return known
        if len(parts) > 1 and (known := self._known("".join(parts), foreign)):
            return known
        if parts != [token]:
            masked = "*" in plain.strip("*") or (plain.endswith("**") and plain[0] != "*")
            return token if masked or not parts else " ".join(self.word(part, foreign) for part in parts)
        if not foreign and _LATIN.search(token):
            token = "".join(char if char.isascii() else READINGS[ord(char)][:1] for char in token)
        return _INNER_SIGNS.sub(lambda signs: "".join(READINGS[ord(each)][0] for each in signs[0]), token)

    def _read(self, token: str, pieces: int, key: str, foreign: bool) -> tuple[float, str]:
        """Return the cost of reading joined pieces as one word, and the word."""
        joining = _JOIN * (pieces > 1)
        if (
            key in self.skeletons
            and not (joining and token.isdigit())
            and (word := self._known(token, foreign))
        ):
            extra = _EXTRA_LETTER * max(pieces - len(word), 0)
            return self._total - math.log(self.counts[word]) + joining + extra, word
        if pieces == 1 or (pieces == len(token) > 3 and token.isalpha() and not foreign):
            return _UNKNOWN + _UNKNOWN_LETTER * len(token) + joining, token
        return math.inf, token

    def _join(self, pieces: tuple[str, ...], gaps: tuple[str, ...], foreign: bool) -> str:
        """Return the likeliest words for pieces that may be spelled out, by dynamic programming."""
        usual = gaps[0] if len(set(gaps)) == 1 else Counter(gaps).most_common(1)[0][0]
        # Across a gap that is not the usual one, white space suggests that a word ends.
        wide = [gap != usual and any(map(str.isspace, gap)) for gap in gaps]
        inner = [not (each or gap.isspace()) for each, gap in zip(wide, gaps, strict=True)] + [False]
        shapes = [skeleton(piece) for piece in pieces]
        best: list[tuple[float, int, str]] = [(0, 0, ""), *[(math.inf, 0, "")] * len(pieces)]
        for start in range(len(pieces)):
            token, key, so_far = "", "", best[start][0]
            for end in range(start, min(start + MAX_LETTERS, len(pieces))):
                token, key = token + pieces[end], key + shapes[end].removeprefix(key[-1:])
                cost, word = self._read(token, end + 1 - start, key, foreign)
                if (total := so_far + cost + _ODD_GAP * inner[end]) < best[end + 1][0]:
                    best[end + 1] = total, start, word
                so_far += _ODD_GAP * (end < len(wide) and wide[end])
        parts, end = [], len(pieces)
        while end:
            _, start, word = best[end]
            alone = end - start == 1 and word not in self.counts
            parts += [self.word(word, foreign) if alone else word, gaps[start - 1] if start else ""]
            end = start
        return "".join(reversed(parts))
