"""The plain words behind the disguises that the kernel leaves in doubt: signs, masks and words in pieces.

They are rare, and their rules are patterns, so they are read in Python. Each spelling that is tried is looked
up by the kernel.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import regex

from modsift.core.arrays import Mask, lengths_of
from modsift.core.cache import remembering
from modsift.text.characters import CHARACTERS, READINGS, Codes, code_points, learn, plain_form
from modsift.text.compiled import bound
from modsift.text.disguises import Likenesses, find_alike, readings
from modsift.text.scan import Known

_MAX_LETTERS = 24
"""Of a word that is spelled out or masked."""
_UNKNOWN, _UNKNOWN_LETTER, _JOIN, _ODD_GAP, _EXTRA_LETTER = 9, 3, 1, 4, 4
"""Costs in nats, beside a word's own surprise."""
_NUMBER = re.compile(r"[$€£]?\d*[$€£¢]?|\d+(?:[a-z]|th|'s|[ap]m|[ckm]m)|\d*(?:1st|2nd|3rd)|[*_]+")
_PARTS = re.compile(r"[_*!|¡]+")
_INNER_SIGNS = re.compile(r"(?<=[a-z])[013457@$]{1,2}(?=[a-z])")
_LATIN = regex.compile(r"\p{Latin}")
_FOREIGN = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}]")
_ONE_ALPHABET = regex.compile(r"(?i)[а-яё]+|[α-ω]+")


def is_foreign(text: str) -> bool:
    """Return whether a text's Cyrillic or Greek is real, and no disguise for Latin letters."""
    letters = "".join(_FOREIGN.findall(text))
    if any(len(READINGS[ord(letter)]) == 1 for letter in set(letters)):
        return True
    return bool(_ONE_ALPHABET.fullmatch(plain_form(letters))) and not _LATIN.search(text)


def _by_length(words: Iterable[str]) -> list[Codes]:
    """Return, for each length, the code points of its words, as letters by words."""
    groups: list[list[str]] = [[] for _ in range(_MAX_LETTERS + 1)]
    for word in words:
        if len(word) <= _MAX_LETTERS and word.isalpha():
            groups[len(word)].append(word)
    return [code_points("".join(each)).reshape(len(each), size).T.copy() for size, each in enumerate(groups)]


class Speller:
    def __init__(self, counts: dict[str, int]) -> None:
        """`counts` has plain words, the commonest first."""
        self.counts, self.spellings = counts, ["", *counts]
        self.known = Known.of(counts)
        self.likenesses = Likenesses.of(counts, self.known)
        self._total, self._by_length = math.log(self.known.total), _by_length(counts)
        self._tables, nothing = (CHARACTERS, self.known, self.likenesses), code_points("")
        self._readings = bound(readings, *self._tables, nothing, nothing, False)
        skeletons, marks = self.likenesses.skeletons, np.zeros((1, 1), bool)
        self._find_alike = bound(find_alike, CHARACTERS, skeletons, nothing, lengths_of([]), marks)
        self.word = remembering(self._word, 1 << 14)
        self.join = remembering(self._join, 1 << 10)
        self._known = remembering(self._look_up, 1 << 14)

    def _look_up(self, token: str, foreign: bool, or_slip: bool = False) -> str:
        """Return the known word that a token is or spells, or else nothing."""
        plain = plain_form(token)
        if plain in self.counts:
            return plain
        if _NUMBER.fullmatch(plain):
            return ""
        written = code_points(token)
        if not token.isascii():
            learn(written)
        letters = written if plain == token else code_points(plain)
        spelled, slip = self._readings(*self._tables, written, letters, foreign and not _LATIN.search(token))
        return self.spellings[spelled or (slip if or_slip else 0)]

    def _unmask(self, plain: str) -> str:
        """Return the commonest word with these letters in these places, or else nothing."""
        if not 2 < len(plain) <= _MAX_LETTERS or plain[0] == "*" or plain.endswith("**"):
            return ""
        words, mask = self._by_length[len(plain)], code_points(plain)
        shown = mask != ord("*")
        (fitting,) = np.all(words[shown] == mask[shown, None], axis=0).nonzero()
        return "".join(map(chr, words[:, fitting[0]])) if len(fitting) else ""

    def _word(self, token: str, foreign: bool) -> str:
        """Return the word that a token stands for, or else the token."""
        if known := self._look_up(token, foreign, or_slip=True):
            return known
        plain = plain_form(token)
        if (token.isascii() and token.isalpha()) or plain.startswith("@") or _NUMBER.fullmatch(plain):
            return token
        parts = list(filter(None, _PARTS.split(token)))
        if len(parts) == 1 and parts != [token] and (known := self._known(parts[0], foreign)):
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
        if not token.isascii() and not foreign and _LATIN.search(token):
            token = "".join(char if char.isascii() else READINGS[ord(char)][:1] for char in token)
        return _INNER_SIGNS.sub(lambda signs: "".join(READINGS[ord(each)][0] for each in signs[0]), token)

    def _alike(self, pieces: tuple[str, ...]) -> Mask:
        """Return, by first piece and by how many follow it, which pieces joined look like a known word."""
        alike, written = (
            np.zeros((len(pieces), min(len(pieces), _MAX_LETTERS)), bool),
            code_points("".join(pieces)),
        )
        self._find_alike(CHARACTERS, self.likenesses.skeletons, written, lengths_of(pieces), alike)
        return alike

    def _read(self, token: str, pieces: int, is_alike: bool, foreign: bool) -> tuple[float, str]:
        """Return the cost of reading joined pieces as one word, and the word."""
        joining = _JOIN * (pieces > 1)
        if is_alike and not (joining and token.isdigit()) and (word := self._known(token, foreign)):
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
        best: list[tuple[float, int, str]] = [(0, 0, ""), *[(math.inf, 0, "")] * len(pieces)]
        table = self._alike(pieces)
        for start in range(len(pieces)):
            token, so_far, alike = "", best[start][0], table[start].tolist()
            for end in range(start, min(start + _MAX_LETTERS, len(pieces))):
                token += pieces[end]
                cost, word = self._read(token, end + 1 - start, alike[end - start], foreign)
                total = so_far + cost + _ODD_GAP * inner[end]
                if total < best[end + 1][0]:
                    best[end + 1] = total, start, word
                so_far += _ODD_GAP * (end < len(wide) and wide[end])
        parts, end = [], len(pieces)
        while end:
            _, start, word = best[end]
            alone = end - start == 1 and word not in self.counts
            parts += [self.word(word, foreign) if alone else word, gaps[start - 1] if start else ""]
            end = start
        return "".join(reversed(parts))
