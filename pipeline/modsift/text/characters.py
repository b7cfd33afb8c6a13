"""What each character is and which letters it can pass for, HTML's entities, and texts that show nothing.

Saved bundles score through these rules, so they are part of the bundle format.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

Codes = NDArray[np.uint32]
"""Code points."""

_CODE = np.dtype(np.uint32)
_ENTITY = re.compile(r"(&#?\w{1,32};)")
_APART = "\0"
_character = lru_cache(1 << 12)(html.unescape)
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""These scripts put no spaces between words, so each character is a token."""
INVISIBLE = r"\p{Default_Ignorable_Code_Point}\p{Cf}"
HIDDEN, SPACE, PUNCTUATION, SYMBOL, APOSTROPHE, BAR, WORD = range(1, 8)
"""A SYMBOL is a token by itself. An APOSTROPHE is part of a word inside one, and a BAR at its start too."""
LATIN, DIGIT, STAND_IN = 1, 2, 4
_ACCENTS = r"\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"
_HIDDEN = regex.compile(f"[{INVISIBLE}{_ACCENTS}]")
_KINDS = {
    kind: regex.compile(pattern)
    for kind, pattern in {
        HIDDEN: _HIDDEN.pattern,
        SPACE: r"[\s\p{Cc}\u2800]",
        APOSTROPHE: "'",
        BAR: r"[!|¡]",
        WORD: rf"(?V1)[[\p{{L}}\p{{M}}\p{{N}}@$€£¢*_]--[{UNSPACED}]]",
        PUNCTUATION: r"[\p{P}\p{Sm}\p{Sk}]",
        SYMBOL: r"(?s).",
    }.items()
}
_STYLED = regex.compile(
    r"(?:NEGATIVE \w+ )?LATIN (?:SMALL |CAPITAL )?LETTER "
    r"(?:SMALL CAPITAL |DOTLESS |SCRIPT )?([A-Z])(?: WITH .+)?"
)
# Digits and signs, then letters of Cyrillic, Greek, Armenian, Cherokee and the phonetic alphabet.
_LOOK_ALIKES = {
    "a": "4@аАαΑɑᎪ", "b": "86вВьЬβΒᏴƅ", "c": "¢сСϲϹςᏟ", "d": "ԁԀᎠ", "e": "3€£еЕєεΕɛᎬ", "f": "ϜϝғҒ",
    "g": "96ԍԌցᏀ", "h": "нНһҺΗհᎻ", "i": "1!|¡іІӀιΙɩᎥ", "j": "јЈϳͿᎫ", "k": "кКκΚᏦ", "l": "1!|ӏӀІΙᏞ",
    "m": "мМΜᎷ", "n": "пηΝոռ", "o": "0оОοΟσօՕ", "p": "рРρΡᏢ", "q": "ԛԚզ", "r": "гᎡ", "s": "5$ѕЅՏᏚ",
    "t": "7тТτΤᎢ", "u": "υμµսՍ", "v": "νѵѴᏙ", "w": "ԝԜѡωաᎳ", "x": "хХχΧ", "y": "уУүҮγΥ", "z": "2ΖᏃ",
}  # fmt: skip
_BLANK = regex.compile(rf"[\s\p{{Cc}}\p{{M}}\u2800{INVISIBLE}]*+")
_VISIBLE = frozenset(map(chr, range(ord("!"), ord("~") + 1))) - {"&", ";"}
"""A text that starts or ends with one of these is not blank."""


def _unescape(text: str) -> str:
    parts = _ENTITY.split(text)
    parts[1::2] = map(_character, parts[1::2])
    return "".join(parts)


def unescape(texts: Iterable[str]) -> list[str]:
    """Only an entity with its semicolon is replaced, so '&copy=1' in a link stays."""
    texts = list(texts)
    rows = [row for row, text in enumerate(texts) if "&" in text]
    if not rows:
        return texts
    marked = [texts[row] for row in rows]
    # One pass over them all is much quicker, and serves unless a text holds the separator.
    plain = _unescape(_APART.join(marked)).split(_APART)
    if len(plain) != len(rows):
        plain = list(map(_unescape, marked))
    for row, text in zip(rows, plain, strict=True):
        texts[row] = text
    return texts


class Memo(dict[int, str]):
    """A table for str.translate that is filled as characters are met."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self.rule = rule

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self.rule(chr(code)))


def _bare(char: str) -> str:
    """Return the character without its accents or its style. One that stands for several stays as it is."""
    bare = unicodedata.normalize("NFC", _HIDDEN.sub("", unicodedata.normalize("NFKD", char)))
    bare = bare[1] if len(bare) == 3 and bare[0] == "(" else bare
    return "'" if char == "’" else bare if len(bare) == 1 and not bare.isspace() else char


def _plain(char: str) -> str:
    return "" if _HIDDEN.match(char) else _bare(char).lower()[0]


def _readings(char: str) -> str:
    """Return the letters that a character can stand for, the likeliest first, and then itself."""
    plain = _plain(char)
    if not plain:
        return ""
    styled, forms = _STYLED.fullmatch(unicodedata.name(char, "")), {char, _bare(char)}
    alike = "".join(letter for letter, others in _LOOK_ALIKES.items() if not forms.isdisjoint(others))
    return "".join(dict.fromkeys((styled[1].lower() if styled else "") + alike + plain))


PLAIN, READINGS = Memo(_plain), Memo(_readings)


def plain_form(text: str) -> str:
    """Return a text as a lexicon has its words: in small letters, and without accents."""
    return text.lower() if text.isascii() else text.translate(PLAIN)


def code_points(text: str) -> Codes:
    return np.frombuffer(bytearray(text, "utf-32"), _CODE, -1, _CODE.itemsize)  # past the byte order mark


_FACTS = [
    ("plain", np.uint32),
    ("shape", np.uint32),  # the same for all that may be confused, such as 1, i and l
    ("readings", np.uint32),  # a bit for each letter from a to z that it can stand for
    ("marks", np.uint8),
    ("capital", np.bool_),
    ("titled", np.bool_),
    ("small", np.bool_),
    ("alphabetic", np.bool_),
    ("kind", np.uint8),
]
CHARACTERS = np.zeros(0x110000, np.dtype(_FACTS, align=True))
"""What the kernel knows of each code point. The kind is 0 until `learn` has met it."""


def _describe(char: str) -> None:
    plain, readings = PLAIN[ord(char)], READINGS[ord(char)]
    if plain not in ("", char) and not CHARACTERS["kind"][ord(plain)]:
        _describe(plain)
    first = readings[:1]
    stand_in = STAND_IN * (first != plain or plain in ("*", "_"))
    entry = CHARACTERS[ord(char)]
    entry["plain"], entry["shape"] = ord(plain or " "), ord(first.replace("l", "i") or " ")
    entry["readings"] = sum(1 << ord(each) - ord("a") for each in readings if "a" <= each <= "z")
    entry["marks"] = LATIN if "a" <= plain <= "z" else DIGIT if "0" <= plain <= "9" else stand_in
    entry["capital"], entry["titled"], entry["small"] = char.isupper(), char.istitle(), char.islower()
    entry["alphabetic"] = char.isalpha()
    # Written last, so that another thread never finds half an entry.
    if "a" <= first <= "z" and unicodedata.category(plain) == "So":
        entry["kind"] = WORD
    else:
        entry["kind"] = next(kind for kind, each in _KINDS.items() if each.match(plain or char))


def learn(codes: Codes) -> None:
    """Put these characters in CHARACTERS. To describe all of Unicode at once would be slow."""
    kinds = CHARACTERS["kind"]
    for code in set(codes[kinds[codes] == 0].tolist()):
        _describe(chr(code))


def blank_rows(texts: Sequence[str]) -> list[int]:
    """Return the positions of the texts that hold only white space and invisible characters, or nothing."""
    rows = [row for row, text in enumerate(texts) if text[:1] not in _VISIBLE and text[-1:] not in _VISIBLE]
    if not rows:
        return rows
    plain = unescape(map(texts.__getitem__, rows))
    return [row for row, text in zip(rows, plain, strict=True) if _BLANK.fullmatch(text)]
