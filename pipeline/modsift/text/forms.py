"""Telling a name from a new form of known words: 'Clownsville' from 'Clownish'.

Models guess at an unknown word from its pieces, which would make a town rude for how it starts. A capital
inside a sentence marks a name. At the start of a sentence any word has a capital, so there a name is a word
that is not made from known ones.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice, permutations

from modsift.text.characters import WORD, Codes
from modsift.text.compiled import (
    Keys,
    Records,
    Table,
    compiled,
    find,
    inlined,
    joined,
    key_of,
    keys_of,
    part,
)
from modsift.text.scan import AT, BLANK, HASH, Scan, after, before

NO_NAME, INNER_NAME, LEADING_NAME = range(3)
_SHORTEST_STEM, _LONGEST_ENDING, _LONGEST = 4, 4, 24
_MAX_WORDS, _ENDINGS, _MIN_STEMS = 10_000, 40, 2
_APOSTROPHE = ord("'")


@part
def _first_cut(length: int) -> int:
    """Return the first place at which a word's ending may start. The last is its end."""
    return max(length - _LONGEST_ENDING, _SHORTEST_STEM)


def swapped_endings(words: Iterable[str]) -> Keys:
    """Return the keys of the pairs of endings that most often stand for each other, as 'ies' and 'y' do."""
    endings = defaultdict(list)
    for word in filter(str.isalpha, islice(words, _MAX_WORDS)):
        for cut in range(_first_cut(len(word)), len(word) + 1):
            endings[word[:cut]].append(word[cut:])
    # Two endings that start alike are counted at the longer stem.
    seen = Counter((a, b) for each in endings.values() for a, b in permutations(each, 2) if a[:1] != b[:1])
    pairs = [pair for pair, stems in seen.most_common(2 * _ENDINGS) if stems >= _MIN_STEMS]
    return keys_of([ending for pair in pairs for ending in pair]).reshape(-1, 2)


@part
def _is_form(characters: Records, numbers: Table, swaps: Keys, word: Codes) -> bool:
    """Return whether a word is a known one with another ending, or two known ones joined."""
    if len(word) > _LONGEST:
        return True  # nobody is called that
    size = len(word)  # without any clitic, such as 's
    for at in range(len(word)):
        if word[at] == _APOSTROPHE:
            size = min(size, at)
        elif not characters[word[at]].alphabetic:
            return True
    if size < len(word) and find(numbers, key_of(word[:size])):
        return True
    for cut in range(_first_cut(size), size + 1):
        ending = key_of(word[cut:size])
        for swap in range(len(swaps)):
            if swaps[swap, 0] == ending and find(numbers, joined(word[:cut], swaps[swap, 1])):
                return True
    for cut in range(_SHORTEST_STEM, size - _SHORTEST_STEM + 1):
        if find(numbers, key_of(word[:cut])) and find(numbers, key_of(word[cut:size])):
            return True
    return False


@compiled
def is_form(characters: Records, numbers: Table, swaps: Keys, word: Codes) -> bool:
    return _is_form(characters, numbers, swaps, word)


@inlined
def starts_as_name(characters: Records, codes: Codes, start: int) -> bool:
    """Return whether there is a capital here, and none after it."""
    return characters[codes[start]].capital and not characters[codes[after(characters, codes, start)]].capital


@part
def name_kind(scan: Scan, numbers: Table, swaps: Keys, tokens: Records, k: int) -> int:
    """Return which kind of name a text's unknown token is."""
    characters, codes, token = scan.characters, scan.codes, tokens[k]
    start = token.start
    if not starts_as_name(characters, codes, start):
        return NO_NAME
    if characters[codes[before(characters, codes, token.end)]].capital:
        return NO_NAME
    gap = before(characters, codes, start)
    follows_word = (
        k > 0 and codes[gap] == BLANK and characters[codes[before(characters, codes, gap)]].kind == WORD
    )
    if follows_word and scan.letters[tokens[k - 1].start] != AT:
        return INNER_NAME
    # A hashtag's capitals part its words.
    if codes[gap] == HASH or _is_form(characters, numbers, swaps, scan.letters[start : start + token.length]):
        return NO_NAME
    return LEADING_NAME
