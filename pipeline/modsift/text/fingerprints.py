"""Hashes by which a text's copies and near-copies are found: MinHash with bands (Broder 1997).

Queues store them, so a change here needs a migration. everyday_words.txt is model-written, and lists what
many people write alike, such as thanks, greetings and condolences.
"""

import hashlib
import re
import struct
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import regex
from rensa import RMinHash

from modsift.text.characters import READINGS, UNSPACED, Memo, plain_form, unescape
from modsift.text.languages import common_words
from modsift.text.markup.reading import read_markup

SKETCHED, DISTINCTIVE, UNMISTAKABLE = 2, 3, 4
"""The substance from which a text has near-copies, is nobody else's by chance, and can make a wave."""
BANDS = 20
_HASHES, _SHINGLE, _SEED = 128, 4, 1
_BANDS = struct.Struct(f"<{BANDS}q")
"""A band is four hashes of 16 bits."""
_MAX_READ, _MAX_SKETCHED = 6000, 1000
"""In characters. They bound the work on a long text."""
_BORROWED = 4
"""So many words in a row that the parent has too are a quote."""
_IN_MARKS = re.compile(r'["“„«「][^"“”„«»「」]{20,}["”“»」]')
_MAY_BE_ADDRESS = re.compile(r"\.[a-z]|://|\d\d\d")
_ADDRESS = re.compile(
    r"(?:https?://|www\.)\S+|(?<![\w.@-])[\w.@-]+\.(?:[a-z]{2,}/\S*|(?:com|net|org|info|io|ru|xyz|example)\b)"
    r"|\d(?:[ -]?\d){8,}"
)
_MENTION = re.compile(r"(?<!\w)@\w+")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:[@$!|*'][\p{L}\p{M}\p{N}]+)*")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_REPEATED = re.compile(r"(.)(?=\1)")
_SHAPES = Memo(lambda char: "" if char == "'" else READINGS[ord(char)][:1].replace("l", "i"))


def hashed(*parts: str) -> int:
    """Return a hash that fits a database's signed 64 bits."""
    digest = hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def exact_key(community: str, text: str) -> int:
    """Return what the copies of a text share, whatever their case and white space."""
    # PostgreSQL takes no NUL, so a stored text has the replacement character.
    words = unicodedata.normalize("NFC", text).replace("\0", "\ufffd").casefold().split()
    return hashed(community, " ".join(words))


def _shape(word: str) -> str:
    """Return what a word shares with its respellings, such as 'fr33' and 'freee'."""
    return _REPEATED.sub("", word.translate(_SHAPES))


@cache
def _everyday() -> tuple[frozenset[str], re.Pattern[str]]:
    """Return the shapes of the everyday words, and a pattern for those of the scripts without spaces."""
    lines = Path(__file__).with_name("everyday_words.txt").read_text(encoding="utf-8").splitlines()
    listed = [word for line in lines for word in line.split()[1:]]
    common = [word for words in common_words().values() for word in words]
    shapes = frozenset(_shape(plain_form(word)) for word in listed + common)
    phrases = sorted(filter(_UNSPACED.match, shapes), key=len, reverse=True)
    return shapes, re.compile("|".join(phrases))


@lru_cache(1 << 15)
def _read(word: str) -> tuple[str, int]:
    """Return a word's shape and its substance. All numbers are alike."""
    if word.isdecimal():
        return "0", 0
    shape, (everyday, phrases) = _shape(word), _everyday()
    if _UNSPACED.search(word):
        return shape, len(phrases.sub("", shape)) // 3
    return shape, len(shape) > 2 and shape not in everyday


def _own_words(text: str) -> str:
    (own,) = unescape(read_markup([text[:_MAX_READ]]).authored())
    unquoted = _IN_MARKS.sub(" ", own)
    return unquoted if _WORD.search(unquoted) else own


def _tokens(text: str) -> tuple[list[str], list[str]]:
    """Return the words, and the links, e-mail addresses and phone numbers."""
    plain, addresses = plain_form(text), []
    if _MAY_BE_ADDRESS.search(plain):
        addresses, plain = _ADDRESS.findall(plain), _ADDRESS.sub(" ", plain)
    return _WORD.findall(_MENTION.sub(" ", plain) if "@" in plain else plain), addresses


def _unborrowed(words: list[str], parent: list[str]) -> list[str]:
    """Leave out what a reply repeats of its parent, though it marks no quote."""
    size = min(_BORROWED, len(parent))
    runs = {tuple(parent[at : at + size]) for at in range(len(parent) - size + 1)}
    starts = [at for at in range(len(words)) if tuple(words[at : at + size]) in runs]
    borrowed = {at + step for at in starts for step in range(size)}
    return [word for at, word in enumerate(words) if at not in borrowed]


def _sketch(shingles: list[str]) -> bytes:
    minhash = RMinHash(_HASHES, _SEED)
    minhash.update(shingles)
    # The high bits of a minimum say little.
    return np.array(minhash.digest(), "<u4").astype("<u2").tobytes()


def similarity(first: bytes, second: bytes) -> float:
    """Estimate the share of two texts' shingles that both have (Jaccard's index)."""
    return int(np.count_nonzero(np.frombuffer(first, "<u2") == np.frombuffer(second, "<u2"))) / _HASHES


class Fingerprint(NamedTuple):
    exact: int
    substance: int
    """How many words the author wrote beyond the everyday ones. A link counts for two."""
    sketch: bytes | None
    """Of the author's own words, if those have enough substance."""
    bands: list[int]
    """A near-copy in the same community is all but sure to share one."""

    @classmethod
    def of(cls, community: str, text: str, parent: str | None = None, html: str | None = None) -> Self:
        words, addresses = _tokens(_own_words(html or text)[:_MAX_SKETCHED])
        if parent:
            quoted, linked = _tokens(parent[:_MAX_READ])
            words, addresses = _unborrowed(words, quoted), [each for each in addresses if each not in linked]
        read = list(map(_read, words))
        substance, exact = sum(dict(read).values()), exact_key(community, text)
        if substance >= SKETCHED:
            line = f" {' '.join([shape for shape, _ in read])} "
            shingles = [line[at : at + _SHINGLE] for at in range(len(line) - _SHINGLE + 1)]
            substance += 2 * bool(addresses)
        elif addresses:
            # 'See here' is like another only if it leads to the same place.
            place = hashed(*sorted(set(addresses)))
            shingles, substance = [f"{place} {shape}" for shape, _ in [("", 0), *read]], UNMISTAKABLE
        else:
            return cls(exact, substance, None, [])
        sketch, salt = _sketch(shingles), hashed(community)
        return cls(exact, substance, sketch, [band ^ salt for band in _BANDS.unpack_from(sketch)])
