"""Correcting a text that has typos in many of its words.

One unknown word is more often a rare word or a name than a typo, and 'pitch' must not be read as the common
word that it resembles. So the text as a whole has to show that it is misspelt. Each word is then read
through a noisy channel, with its neighbours as context.
"""

import math
from collections import Counter
from itertools import islice
from operator import add
from typing import NamedTuple, Self

import numpy as np

from modsift.core.arrays import Floats, Indices
from modsift.text.characters import Codes
from modsift.text.compiled import (
    Key,
    Keys,
    Record,
    Records,
    Table,
    compiled,
    find,
    first_slot,
    joined,
    key_of,
    key_table,
    next_slot,
    part,
    word_table,
)
from modsift.text.disguises import FIRST_PIECE, NO_DOUBT, run_key
from modsift.text.forms import starts_as_name
from modsift.text.scan import AT, HASH, Known, Scan, are_letters, before, letter_at

_SHORTEST, _LONGEST, _MAX_WORDS = 3, 24, 30_000
_MIN_UNKNOWN = 0.4
"""The share of a text's words that must be unknown for a closer look. Names and hashtags do not count."""
_LOW_RATE, _HIGH_RATE, _MIN_EVIDENCE = 0.3, 0.9, 6
"""The shares of misspelt words that are tried, and by how many nats one must fit better than none."""
_KINDS, _LETTERS = 5, 20
"""A letter is swapped, dropped, doubled, wrong or extra. The last two could be any of about this many."""
_SHOWS = 0.7
"""The share of typos that give an unknown word."""
_MIN_NEW, _NEGLIGIBLE = 0.03, 0.002
_FLATTER, _RARE = 0.3, 10
"""Rude words are the commonest in many datasets. A flatter prior keeps them from claiming every typo."""
_AS_WRITTEN, _MIN_CHANCE = 2.5, 0.5
"""The odds in favour of leaving a word, and how likely another must be to replace it."""
_DISCOUNT = 0.75


class Typos(NamedTuple):
    """What the training text says of the words that a token may be a typo of."""

    near: Table
    """The words of each shortened form. Two words that are one edit apart have a form in common."""
    letter_runs: Table
    """How often two or three letters stand together in the words."""
    new: float
    """The Good-Turing share of unknown tokens."""
    pairs: Table
    """How often one word follows another."""
    spare: Floats
    """For each word, the share of its successors that the pairs leave to chance."""

    @classmethod
    def of(cls, counts: dict[str, int], known: Known, following: dict[str, dict[str, int]]) -> Self:
        numbers = {word: number for number, word in enumerate(counts, start=1)}
        commonest = list(islice(counts, _MAX_WORDS))
        meant = [word for word in commonest if _SHORTEST <= len(word) <= _LONGEST and word.isalpha()]
        size = sum(map(len, meant)) + len(meant)
        forms, owners = np.empty(size, Key), np.empty(size, np.intp)
        size = _shortened_forms(known, np.array([numbers[word] for word in meant], np.intp), forms, owners)

        text = f"  {'  '.join(commonest)} "
        twos = list(map(add, text, text[1:]))
        letter_runs = Counter([*twos, *map(add, twos, text[2:])])
        # Words that were seen once are not kept. There are about three for each that was seen twice.
        new = max(3 * sum(count == 2 for count in counts.values()) / known.total, _MIN_NEW)

        pairs, spare = dict[int, int](), np.ones(len(known.words))
        for first, after in following.items():
            pairs |= {_pair(numbers[first], numbers[second]): count for second, count in after.items()}
            spare[numbers[first]] -= (sum(after.values()) - _DISCOUNT * len(after)) / counts[first]
        near, seen = key_table(forms[:size], owners), key_table(np.fromiter(pairs, Key), pairs.values())
        return cls(near, word_table(letter_runs), new, seen, spare)


@part
def _pair(first: int, second: int) -> int:
    return first << 32 | second


@part
def _gives_new_form(word: Codes, cut: int) -> bool:
    """Of a repeated letter, only the last is left out. A `cut` at the word's end leaves out none."""
    return cut + 1 >= len(word) or word[cut] != word[cut + 1]


@part
def _shortened(word: Codes, cut: int) -> Key:
    return joined(word[:cut], key_of(word[cut + 1 :]))


@compiled
def _shortened_forms(known: Known, numbers: Indices, forms: Keys, owners: Indices) -> int:
    size = 0
    for k in range(len(numbers)):
        word = known.letters[known.words[numbers[k]].start : known.words[numbers[k]].end]
        for cut in range(len(word) + 1):
            if _gives_new_form(word, cut):
                forms[size], owners[size] = _shortened(word, cut), numbers[k]
                size += 1
    return size


@part
def _edit_chance(written: Codes, word: Codes, cut: int) -> float:
    """Return the chance that one typo in `word` gives `written`, whose form without `cut` it shares."""
    at = 0
    while at < len(word) and letter_at(written, at) == word[at]:
        at += 1
    if len(written) < len(word):
        ways = 1.0
    elif len(written) > len(word):
        ways = 1.0 if written[at] == letter_at(written, at - 1) else 1 / _LETTERS
    elif at == len(word):
        ways = 0.0
    elif key_of(written[at + 1 :]) == key_of(word[at + 1 :]):
        ways = 1 / _LETTERS
    else:  # Two swapped letters give two forms in common, of which the first counts.
        swapped = cut == at and written[at] == word[at + 1] and written[at + 1] == word[at]
        ways = 1.0 if swapped and key_of(written[at + 2 :]) == key_of(word[at + 2 :]) else 0.0
    return ways / _KINDS / len(word)


@part
def _keep_if_likely(known: Known, others: Records, word: int, chance: float) -> None:
    """Put a word in its place among the likeliest few. Of equals, the later in the alphabet comes first."""
    for k in range(len(others)):
        other = others[k]
        later = known.words[word].rank > known.words[other.word].rank
        if chance > other.chance or (chance == other.chance and later):
            other.word, word = word, other.word
            other.chance, chance = chance, other.chance


@part
def _find_near(known: Known, near: Table, written: Codes, others: Records) -> float:
    """Write the likeliest words that a token is a typo of. Return how often typos of any word give it."""
    total = 0.0
    for cut in range(len(written) + 1):
        if not _gives_new_form(written, cut):
            continue
        form = _shortened(written, cut)
        slot = first_slot(near, form)
        while near[slot].value:
            entry = known.words[near[slot].value]
            chance = entry.count * _edit_chance(written, known.letters[entry.start : entry.end], cut)
            if chance:
                total += chance
                _keep_if_likely(known, others, near[slot].value, chance)
            slot = next_slot(near, form, slot)
    return total


@part
def _own_count(known: Known, typos: Typos, written: Codes, number: int) -> float:
    """Return how often a token is meant as written. An unknown one is judged by its letters."""
    if number:
        return float(known.words[number].count)
    chance = typos.new
    for at in range(-2, len(written) - 1):
        three, two = run_key(written, at, 3), run_key(written, at, 2)
        chance *= (find(typos.letter_runs, three) + 0.1) / (find(typos.letter_runs, two) + 3)
    return chance * known.total


@part
def _may_be_typo(scan: Scan, token: Record) -> bool:
    written = scan.letters[token.start : token.start + token.length]
    return 1 < len(written) <= _LONGEST and are_letters(scan.characters, written)


@part
def _weigh(scan: Scan, known: Known, typos: Typos, token: Record, rate: float, readings: Records) -> float:
    """Write the chance of each reading of a token, without its neighbours, if this `rate` of words has typos.

    Return how much likelier the token is as a typo than as a word of its own.
    """
    for k in range(len(readings)):
        readings[k].word, readings[k].chance = 0, 0.0
    readings[0].word, readings[0].chance = token.word, 1.0
    if not _may_be_typo(scan, token):
        return 0.0
    written = scan.letters[token.start : token.start + token.length]
    as_typo = _find_near(known, typos.near, written, readings[1:])
    as_written = _own_count(known, typos, written, token.word)
    if token.word and len(written) >= _SHORTEST:
        readings[0].chance = 1 - rate
    total = readings[0].chance
    for k in range(1, len(readings)):
        if readings[k].word:
            rarity = (as_written if token.word else _RARE) / known.words[readings[k].word].count
            readings[k].chance *= rate / as_written * rarity**_FLATTER / _AS_WRITTEN
            total += readings[k].chance
    for k in range(len(readings)):
        share = readings[k].chance / total
        readings[k].chance = share if share > _NEGLIGIBLE else 0.0
    return as_typo / as_written


@part
def has_many_unknown(scan: Scan, tokens: Records) -> bool:
    """Return whether a text calls for a closer look. It spares the others all further work."""
    characters, codes, unknown, every = scan.characters, scan.codes, 0, 0
    for k in range(len(tokens)):
        start = tokens[k].start
        if tokens[k].length < _SHORTEST or scan.letters[start] <= AT:
            continue
        if tokens[k].word:
            every += 1
        elif not starts_as_name(characters, codes, start) and codes[before(characters, codes, start)] != HASH:
            every += 1
            unknown += 1
    return unknown > _MIN_UNKNOWN * every and (unknown > 1 or unknown == every)


@part
def _rate(scan: Scan, known: Known, typos: Typos, tokens: Records, readings: Records) -> float:
    """Return the share of the words that are misspelt, or 0 if the text does not show that any are."""
    low = high = 0.0
    for k in range(len(tokens)):
        if not tokens[k].word:
            # A typo in a word that the lexicon lacks looks like that word, so it speaks for neither side.
            odds = _weigh(scan, known, typos, tokens[k], _LOW_RATE, readings)
        else:
            odds = -_SHOWS if tokens[k].length >= _SHORTEST and _may_be_typo(scan, tokens[k]) else 0.0
        low += math.log1p(_LOW_RATE * odds)
        high += math.log1p(_HIGH_RATE * odds)
    if max(low, high) < _MIN_EVIDENCE:
        return 0.0
    return _LOW_RATE if low > high else _HIGH_RATE


@part
def _lift(known: Known, typos: Typos, first: int, second: int) -> float:
    """Return P(second | first) / P(second), with absolute discounting."""
    if not (first and second):
        return 1.0
    seen = find(typos.pairs, Key(_pair(first, second)))
    expected = known.words[first].count * known.words[second].count / known.total
    return max(seen - _DISCOUNT, 0.0) / expected + typos.spare[first]


@part
def _meant(known: Known, typos: Typos, room: Records, k: int, count: int) -> int:
    """Return the word that a text's token `k` of `count` is likelier than not a typo of, or 0."""
    earlier, readings, later = room[(k - 1) % 3], room[k % 3], room[(k + 1) % 3]
    best, highest, total = 0, 0.0, 0.0
    for place in range(len(readings)):
        word, left, right = readings[place].word, 0.0, 0.0
        for other in range(len(readings)):
            if k > 0:
                left += earlier[other].chance * _lift(known, typos, earlier[other].word, word)
            if k + 1 < count:
                right += later[other].chance * _lift(known, typos, word, later[other].word)
        odds = readings[place].chance * (left if k > 0 else 1.0) * (right if k + 1 < count else 1.0)
        total += odds
        if odds > highest:
            best, highest = place, odds
    return readings[best].word if best and highest > _MIN_CHANCE * total else 0


@part
def correct(scan: Scan, known: Known, typos: Typos, tokens: Records) -> None:
    """Give the misspelt tokens of a text the words that were meant. Pieces of a run are the speller's."""
    room = scan.readings
    rate = _rate(scan, known, typos, tokens, room[0])
    if not rate:
        return
    _weigh(scan, known, typos, tokens[0], rate, room[0])
    for k in range(len(tokens)):
        if k + 1 < len(tokens):
            _weigh(scan, known, typos, tokens[k + 1], rate, room[(k + 1) % 3])
        word = _meant(known, typos, room, k, len(tokens))
        if word and tokens[k].doubt < FIRST_PIECE:
            tokens[k].meant, tokens[k].doubt = word, NO_DOUBT
