"""Finding disguised tokens, and the known word that one spells, letter for letter.

A word is only ever replaced as a whole, and a capitalised one needs more than a likeness, so a name that
holds or resembles a rude word stays as it is. Most disguises are plain letters, which are read here. Signs,
other alphabets and words in pieces are marked as doubts, for the speller.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from modsift.core.arrays import Indices, Mask
from modsift.text.characters import CHARACTERS, DIGIT, HIDDEN, LATIN, PUNCTUATION, SYMBOL, Codes
from modsift.text.compiled import (
    EMPTY,
    Key,
    Keys,
    Record,
    Records,
    Table,
    compiled,
    find,
    first_slot,
    inlined,
    joined,
    key_of,
    key_table,
    next_slot,
    part,
    prefixed,
    word_table,
)
from modsift.text.scan import AT, Known, Scan, after, are_letters, before, letter_at

NO_DOUBT, LONE, FIRST_PIECE, LATER_PIECE = range(4)
_MAX_GAP = 3
"""The characters between two letters of a word that is spelled out."""
_KEPT_LETTER = 3.4
"""In nats, beside a word's own surprise: 'goood' is nearer to 'good' than to 'god'."""
_COMMON_COUNT, _COMMON_SHARE, _VERY = 5, 1e-4, 10
_EVERYDAY_SHARE = 5e-4
"""The share of tokens above which a single letter is a word of the language."""
_ENOUGH_WORDS = 2000
"""Fewer lack many of the doubled letters that their language has."""
_A, _Z, _NINE, _Y, _LAST_ASCII = map(ord, "az9y\x7f")
_VOWELS = sum(1 << ord(vowel) - _A for vowel in "aeiou")
_DOUBLE = re.compile(r"(.)\1")
_SLIPS = [
    (re.compile(r"(?<=[^aeiou])[aeiou](?=[^aeiou])"), ""),
    (re.compile(r"(?<=[^aeiou])u(?=[^aeiou])"), "v"),
    (re.compile(r"(?<=[^aeiou])i(?!e|$)"), "l"),
    (re.compile(r"(?<=[^aeiou])l"), "i"),
]


def _slips(word: str) -> Iterator[str]:
    """Yield the word with two inner letters swapped, a vowel left out, or a letter like the right one."""
    for k in range(1, len(word) - 1):
        yield word[:k] + word[k + 1] + word[k] + word[k + 2 :]
    for pattern, replacement in _SLIPS:
        for each in pattern.finditer(word):
            yield word[: each.start()] + replacement + word[each.end() :]


class Likenesses(NamedTuple):
    """The ways from a disguised token to the numbers of known words."""

    skeletons: Table
    """The words of each skeleton, the likeliest first."""
    slips: Table
    doubles: Table
    """Each doubled letter of the words, with what stands before it, and with what stands after it."""
    common: float
    """The count from which a word is common."""

    @classmethod
    def of(cls, counts: dict[str, int], known: Known) -> Self:
        skeletons = np.empty(len(known.words), Key)
        _skeletons_of(CHARACTERS, known.letters, known.words, skeletons)
        costs = [-math.log(count) - _KEPT_LETTER * len(word) for word, count in counts.items()]
        likeliest = np.argsort(costs, kind="stable") + 1
        common, slips = max(_COMMON_COUNT, _COMMON_SHARE * known.total), dict[str, int]()
        for number, (word, count) in enumerate(counts.items(), start=1):
            if count >= common and len(word) > 3 and word.isalpha():
                slips |= {slip: number for slip in _slips(word) if slip not in slips}
        text = f" {' '.join(counts)} "
        places = [at for each in _DOUBLE.finditer(text) for at in (each.start() - 1, each.start())]
        doubles = {text[at : at + 3]: 1 for at in places}
        return cls(
            key_table(skeletons[likeliest], likeliest), word_table(slips), word_table(doubles), float(common)
        )


@part
def _skeleton(characters: Records, written: Codes) -> tuple[Key, int, int]:
    """Return the key of what all spellings of a word share: its letters' shapes, without repeats.

    Also return how many shapes that leaves, and all the characters' marks together.
    """
    key, size, marks, last = EMPTY, 0, 0, -1
    for at in range(len(written) - 1, -1, -1):
        character = characters[written[at]]
        marks |= character.marks
        if character.kind != HIDDEN and character.shape != last:
            key, size, last = prefixed(character.shape, key), size + 1, character.shape
    return key, size, marks


@compiled
def _skeletons_of(characters: Records, letters: Codes, words: Records, keys: Keys) -> None:
    for k in range(len(words)):
        keys[k] = _skeleton(characters, letters[words[k].start : words[k].end])[0]


@part
def _is_among(letter: int, letters: int) -> bool:
    """`letters` has a bit for each from a to z."""
    return _A <= letter <= _Z and letters >> (letter - _A) & 1 == 1


@part
def _can_be(character: Record, letter: int) -> bool:
    return character.plain == letter or _is_among(letter, character.readings)


@part
def _spells(characters: Records, written: Codes, word: Codes) -> bool:
    """Return whether each character can be read as the word's next letter, or as its last one again."""
    done = 0
    for at in range(len(written)):
        character = characters[written[at]]
        if character.kind == HIDDEN:
            continue
        if _can_be(character, letter_at(word, done)):
            done += 1
        elif not _can_be(character, letter_at(word, done - 1)):
            return False
    return done == len(word)


@part
def _is_titled(characters: Records, written: Codes) -> bool:
    """Return what `str.istitle` does."""
    has_case = in_word = False
    for at in range(len(written)):
        character = characters[written[at]]
        if (character.titled and in_word) or (character.small and not in_word):
            return False
        in_word = character.titled or character.small
        has_case |= in_word
    return has_case


@part
def _has_triple(characters: Records, written: Codes, by_shape: bool) -> bool:
    last, repeats = -1, 0
    for at in range(len(written)):
        character = characters[written[at]]
        if character.kind != HIDDEN:
            letter = character.shape if by_shape else character.plain
            last, repeats = letter, repeats + 1 if letter == last else 1
            if repeats == 3:
                return True
    return False


@part
def run_key(letters: Codes, start: int, size: int) -> Key:
    """Return the key of a few of a word's letters, with spaces for those beyond its ends."""
    key = EMPTY
    for at in range(start + size - 1, start - 1, -1):
        key = prefixed(letter_at(letters, at), key)
    return key


@part
def _is_oddly_doubled(doubles: Table, plain: Codes) -> bool:
    """Return whether a letter is doubled where no known word doubles it, as in 'Evvery'."""
    for at in range(len(plain) - 1):
        if plain[at] == plain[at + 1] and not (
            find(doubles, run_key(plain, at - 1, 3)) and find(doubles, run_key(plain, at, 3))
        ):
            return True
    return False


@part
def _inflections(word: Codes) -> int:
    """Return how many consonants are doubled between vowels, as in 'tapping'. No vowel counts twice."""
    count = at = 0
    while at + 3 < len(word):
        first, middle, last = letter_at(word, at), letter_at(word, at + 1), letter_at(word, at + 3)
        doubled = middle == word[at + 2] and not _is_among(middle, _VOWELS)
        if doubled and _is_among(first, _VOWELS) and (last == _Y or _is_among(last, _VOWELS)):
            count += 1
            at += 3
        at += 1
    return count


@part
def _is_plausible(
    characters: Records, known: Known, likenesses: Likenesses, written: Codes, plain: Codes, number: int
) -> bool:
    """A doubled letter or two may well make another word: a name, or 'tapping' beside 'taping'."""
    entry = known.words[number]
    word = known.letters[entry.start : entry.end]
    extra, alphabetic = len(plain) - len(word), are_letters(characters, plain)
    if letter_at(plain, 0) == AT:
        return extra == 0 and len(word) > 2
    if not 0 < extra < 3 or _has_triple(characters, written, not alphabetic):
        return extra >= 0
    titled = _is_titled(characters, written)
    # A short name is too often a word with a foreign double, as 'Haag' is.
    can_tell = alphabetic and len(known.words) > _ENOUGH_WORDS and len(word) > 2 + titled
    if can_tell and _is_oddly_doubled(likenesses.doubles, plain):
        return True
    if titled or len(word) < 3:
        return len(word) > 2 and entry.count >= _VERY * likenesses.common
    return entry.count >= likenesses.common or (len(word) > 3 and _inflections(plain) <= _inflections(word))


@part
def _is_ascii(codes: Codes) -> bool:
    bits = 0
    for at in range(len(codes)):
        bits |= codes[at]
    return bits <= _LAST_ASCII


@part
def _readings(
    characters: Records, known: Known, likenesses: Likenesses, written: Codes, plain: Codes, own_script: bool
) -> tuple[int, int]:
    """Return the numbers of the likeliest word that a token spells, and of the one that it is a slip for.

    A token in its `own_script` spells no English word.
    """
    slip = 0 if _is_titled(characters, written) else find(likenesses.slips, key_of(plain))
    skeletons, key = likenesses.skeletons, _skeleton(characters, written)[0]
    slot = first_slot(skeletons, key)
    while skeletons[slot].value:
        number = skeletons[slot].value
        word = known.letters[known.words[number].start : known.words[number].end]
        fits = _spells(characters, written, word) and not (own_script and _is_ascii(word))
        if fits and _is_plausible(characters, known, likenesses, written, plain, number):
            return number, slip
        slot = next_slot(skeletons, key, slot)
    return 0, slip


@compiled
def readings(
    characters: Records, known: Known, likenesses: Likenesses, written: Codes, plain: Codes, own_script: bool
) -> tuple[int, int]:
    """`_readings`, for the speller."""
    return _readings(characters, known, likenesses, written, plain, own_script)


@compiled
def find_alike(characters: Records, skeletons: Table, written: Codes, lengths: Indices, alike: Mask) -> None:
    """Mark, by first piece and by how many follow it, which pieces joined have a word's skeleton."""
    start = 0
    for first in range(len(lengths)):
        end = start
        for more in range(min(alike.shape[1], len(lengths) - first)):
            end += lengths[first + more]
            alike[first, more] = find(skeletons, _skeleton(characters, written[start:end])[0]) > 0
        start += lengths[first]


@part
def read_disguise(scan: Scan, known: Known, likenesses: Likenesses, token: Record) -> None:
    """Read an unknown token that may spell a word, or that mixes letters with stand-ins."""
    characters, codes = scan.characters, scan.codes
    written, plain = codes[token.start : token.end], scan.letters[token.start : token.start + token.length]
    skeleton, size, marks = _skeleton(characters, written)
    mixed = marks & LATIN > 0 and marks > LATIN and plain[0] != AT
    if mixed and marks == LATIN | DIGIT:  # A digit at the edge of a word, as in 'mp3', is most often a digit.
        last = codes[before(characters, codes, token.end)]
        mixed = characters[written[0]].marks & characters[last].marks == LATIN
    altered = marks != DIGIT and (marks > LATIN or size < len(plain))
    is_slip = plain[0] != AT and find(likenesses.slips, token.key) > 0
    if not (mixed or (altered and find(likenesses.skeletons, skeleton)) or is_slip):
        return
    token.doubt = LONE
    if _is_ascii(written):
        spelled, slip = _readings(characters, known, likenesses, written, plain, False)
        if are_letters(characters, written) or (plain[0] == AT and not spelled):
            token.meant, token.doubt = spelled or slip, NO_DOUBT


@inlined
def _is_marked(characters: Records, codes: Codes, one: Record, two: Record) -> bool:
    """Return whether one mark of punctuation is all that parts two tokens."""
    end = one.end
    return characters[codes[end]].kind == PUNCTUATION and after(characters, codes, end) == two.start


@inlined
def _are_pieces(characters: Records, codes: Codes, one: Record, two: Record) -> bool:
    """Return whether two words are single letters close together, or scraps with one mark between them."""
    if one.length + two.length == 2:
        at = one.end
        for _ in range(_MAX_GAP):
            if at < two.start:
                at = after(characters, codes, at)
        return at == two.start
    if not _is_marked(characters, codes, one, two):
        return False
    return one.length <= 2 or two.length <= 2 or not one.word or not two.word


@part
def _spell_one_word(scan: Scan, known: Known, one: Record, two: Record) -> bool:
    """Two pieces alone must spell a word exactly, and not be two everyday words."""
    rarer = min(known.words[one.word].count, known.words[two.word].count)
    if rarer > _EVERYDAY_SHARE * known.total and not _is_marked(scan.characters, scan.codes, one, two):
        return False
    return find(known.numbers, joined(scan.letters[one.start : one.start + one.length], two.key)) > 0


@part
def _mark_run(scan: Scan, known: Known, run: Records) -> None:
    """Mark the pieces of a run, unless they are digits, or two that spell no word. Symbols may part them."""
    pieces = highest = 0
    for k in range(len(run)):
        if scan.characters[scan.codes[run[k].start]].kind != SYMBOL:
            pieces += 1
            highest = max(highest, scan.letters[run[k].start])
    if highest > _NINE and (pieces > 2 or (len(run) == 2 and _spell_one_word(scan, known, run[0], run[1]))):
        for k in range(len(run)):
            if scan.characters[scan.codes[run[k].start]].kind != SYMBOL:
                run[k].doubt = LATER_PIECE if k else FIRST_PIECE


@part
def mark_runs(scan: Scan, known: Known, tokens: Records) -> None:
    """Mark the words of a text that may be the pieces of others, as in 'f o o l' and 'fo.ol'."""
    first = last = -1
    for k in range(len(tokens)):
        if scan.characters[scan.codes[tokens[k].start]].kind == SYMBOL:
            continue
        if last < 0 or not _are_pieces(scan.characters, scan.codes, tokens[last], tokens[k]):
            if first < last:
                _mark_run(scan, known, tokens[first : last + 1])
            first = k
        last = k
    if first < last:
        _mark_run(scan, known, tokens[first : last + 1])
