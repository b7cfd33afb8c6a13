"""Cutting a text into words and symbols, whatever their case, accents and style, and finding the known ones.

Punctuation and invisible characters are left out, and a link is its first word.
"""

import threading
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from modsift.core.arrays import BATCH_CHARACTERS, Indices, lengths_of, stretches
from modsift.text.characters import (
    APOSTROPHE,
    BAR,
    CHARACTERS,
    HIDDEN,
    SPACE,
    SYMBOL,
    WORD,
    Codes,
    code_points,
    learn,
)
from modsift.text.compiled import (
    BASE,
    EMPTY,
    Key,
    Record,
    Records,
    Table,
    find,
    inlined,
    key_table,
    keys_of,
    part,
    prefixed,
)

BLANK, AT, HASH, _DOT, _SLASH = map(ord, " @#./")
_HTTP, _HTTPS, _WWW = keys_of(["http", "https", "www"])
_ASCII = np.arange(128, dtype=np.uint32)

TOKEN = np.dtype(
    [
        ("key", np.uint64),
        ("start", np.int32),
        ("end", np.int32),  # past any invisible characters in it and after it
        ("length", np.int32),  # of its plain form
        ("word", np.int32),  # the number of the known word that it is, or 0
        ("meant", np.int32),  # the same for the word that it stands for
        ("doubt", np.uint8),  # what the speller has still to read
        ("name", np.uint8),
    ],
    align=True,
)
_READINGS = 6
_READING = np.dtype([("word", np.int64), ("chance", np.float64)])
_WORD = np.dtype([("start", np.int64), ("end", np.int64), ("count", np.int64), ("rank", np.int64)])


class _Room(threading.local):
    """The arrays that one thread's scans use in turn. To make new ones would take as long as to fill them."""

    def __init__(self, size: int) -> None:
        self.arrays = np.empty(size, np.uint32), np.empty(size, TOKEN), np.empty((3, _READINGS), _READING)


_ROOM_SIZE = 2 * BATCH_CHARACTERS
_ROOM = _Room(_ROOM_SIZE)


class Scan(NamedTuple):
    """Some texts, and what the kernel finds in them, which holds until the thread makes its next scan.

    Positions count in all the texts together.
    """

    characters: Records
    codes: Codes
    """The texts as written. Line feeds stand around each, so that a look at a neighbour stays inside."""
    lengths: Indices
    firsts: Indices
    """Each text's first token, and the number of tokens."""
    letters: Codes
    """From where each token starts, its plain form."""
    tokens: Records
    readings: Records
    """For three neighbouring tokens of a misspelt text, the words that each may be. The first is its own."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        codes = code_points("\n".join(["", *texts, "\n"]))
        room = _ROOM if len(codes) <= _ROOM_SIZE else _Room(len(codes))
        return cls(CHARACTERS, codes, lengths_of(texts), np.empty(len(texts) + 1, np.intp), *room.arrays)

    def found(self) -> Records:
        return self.tokens[: self.firsts[-1]]

    def words(self) -> list[str]:
        """Return the tokens in their plain form."""
        starts, lengths = self.found()["start"], self.found()["length"]
        letters = self.letters[stretches(starts, lengths)].astype("<u4").tobytes().decode("utf-32-le")
        return [letters[start:end] for start, end in pairwise([0, *lengths.cumsum().tolist()])]


class Known(NamedTuple):
    """The words of a lexicon, numbered from 1, the commonest first."""

    numbers: Table
    words: Records
    """By number: where its letters are, its count, and its rank in the alphabet."""
    letters: Codes
    total: int

    @classmethod
    def of(cls, counts: dict[str, int]) -> Self:
        spellings = ["", *counts]
        words, lengths = np.zeros(len(spellings), _WORD), lengths_of(spellings)
        words["end"] = lengths.cumsum()
        words["start"] = words["end"] - lengths
        words["count"][1:] = list(counts.values())
        words["rank"][sorted(range(len(spellings)), key=spellings.__getitem__)] = range(len(spellings))
        letters = code_points("".join(counts))
        learn(np.append(letters, _ASCII))
        return cls(key_table(keys_of(spellings[1:])), words, letters, max(sum(counts.values()), 1))


@part
def after(characters: Records, codes: Codes, at: int) -> int:
    """Return the position of the next visible character."""
    at += 1
    while characters[codes[at]].kind == HIDDEN:
        at += 1
    return at


@part
def before(characters: Records, codes: Codes, at: int) -> int:
    at -= 1
    while characters[codes[at]].kind == HIDDEN:
        at -= 1
    return at


@part
def letter_at(letters: Codes, at: int) -> int:
    """Return a word's letter, or a space beyond its ends."""
    return np.int64(letters[at]) if 0 <= at < len(letters) else BLANK  # type: ignore[return-value]


@part
def are_letters(characters: Records, letters: Codes) -> bool:
    count = 0
    for at in range(len(letters)):
        count += characters[letters[at]].alphabetic
    return count == len(letters)


@inlined
def _leans_on_word(characters: Records, codes: Codes, at: int) -> bool:
    """Return whether an apostrophe is inside a word, or a bar before one, and so a part of it."""
    kind = characters[codes[at]].kind
    if kind != BAR and kind != APOSTROPHE:
        return False
    if characters[codes[after(characters, codes, at)]].kind != WORD:
        return False
    return kind == BAR or characters[codes[before(characters, codes, at)]].kind == WORD


@inlined
def _read_word(characters: Records, codes: Codes, letters: Codes, start: int) -> tuple[int, int, Key]:
    """Write a word's plain form into `letters`. Return its end, and that form's length and key."""
    at, length, key, power = start, 0, EMPTY, BASE
    while True:
        character = characters[codes[at]]
        if character.kind == WORD or _leans_on_word(characters, codes, at):
            letters[start + length] = character.plain
            length, key, power = length + 1, key + character.plain * power, power * BASE
        elif character.kind != HIDDEN:
            return at, length, key
        at += 1


@inlined
def _past_link(characters: Records, codes: Codes, token: Record) -> int:
    """Return where the link ends that the token starts, or where the token ends if it starts none."""
    at = token.end
    if token.key == _WWW:
        is_link = characters[codes[at]].plain == _DOT
    elif token.key == _HTTP or token.key == _HTTPS:
        is_link = characters[codes[after(characters, codes, at)]].plain == _SLASH
    else:
        return at
    while is_link and characters[codes[at]].kind != SPACE:
        at += 1
    return at


@part
def cut(scan: Scan, numbers: Table, at: int, end: int, tokens: Records) -> int:
    """Write the tokens of the text from `at` to `end`, and return how many there are."""
    characters, codes, letters, count = scan.characters, scan.codes, scan.letters, 0
    while at < end:
        character = characters[codes[at]]
        if character.kind == WORD or _leans_on_word(characters, codes, at):
            stop, length, key = _read_word(characters, codes, letters, at)
        elif character.kind == SYMBOL:
            letters[at] = character.plain
            stop, length, key = after(characters, codes, at), 1, prefixed(character.plain, EMPTY)
        else:
            at += 1
            continue
        token = tokens[count]
        token.start, token.end, token.length, token.key = at, stop, length, key
        token.word = token.meant = find(numbers, key)
        token.doubt = token.name = 0
        count += 1
        at = _past_link(characters, codes, token)
    return count
