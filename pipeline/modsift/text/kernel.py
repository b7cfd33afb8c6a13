"""The kernel: one compiled loop from texts to tokens and the words that they stand for.

It serves one text and a million, in training and in scoring, for every family that has a lexicon. Its steps
are in scan.py, disguises.py, forms.py and typos.py. The few tokens that it leaves in doubt go to speller.py.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, starmap
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from modsift.core.arrays import Indices
from modsift.text.characters import CHARACTERS, code_points, learn, plain_form
from modsift.text.compiled import Keys, bound, compiled
from modsift.text.disguises import FIRST_PIECE, LATER_PIECE, Likenesses, mark_runs, read_disguise
from modsift.text.forms import INNER_NAME, LEADING_NAME, NO_NAME, is_form, name_kind, swapped_endings
from modsift.text.scan import Known, Scan, cut
from modsift.text.speller import Speller, is_foreign
from modsift.text.typos import Typos, correct, has_many_unknown

AS_WRITTEN, RESPELLED, CORRECTED = range(3)
"""How far a text is read: not beyond its letters, through disguises, or through typos too."""
_NEW_CHARACTER = -1
_CHANGED, _DOUBTED = LEADING_NAME + 1, LEADING_NAME + 2
"""What can be listed beside names: the tokens that stand for something else, in all texts or doubted ones."""

Edit = tuple[int, int, str]
"""The start and end of a stretch of a text, and what replaces it."""


@compiled
def _read(scan: Scan, known: Known, likenesses: Likenesses, typos: Typos, swaps: Keys, depth: int) -> int:
    """Fill the scan with its texts' tokens. Return how many are in doubt, or _NEW_CHARACTER."""
    for at in range(len(scan.codes)):
        if not scan.characters[scan.codes[at]].kind:
            return _NEW_CHARACTER
    start, first, doubts = 1, 0, 0
    for text in range(len(scan.lengths)):
        end = start + scan.lengths[text]
        count = cut(scan, known.numbers, start, end, scan.tokens[first:])
        tokens = scan.tokens[first : first + count]
        if depth >= RESPELLED:
            mark_runs(scan, known, tokens)
        for k in range(count):
            if not tokens[k].word:
                tokens[k].name = name_kind(scan, known.numbers, swaps, tokens, k)
                if depth >= RESPELLED and not tokens[k].doubt:
                    read_disguise(scan, known, likenesses, tokens[k])
            doubts += tokens[k].doubt > 0
        if depth >= CORRECTED and has_many_unknown(scan, tokens):
            correct(scan, known, typos, tokens)
        scan.firsts[text] = first
        start, first = end + 1, first + count
    scan.firsts[-1] = first
    return doubts


@compiled
def _list(scan: Scan, wanted: int, rows: Indices) -> int:
    """Write a `_Marked` for each of the `wanted` tokens, and return how many there are."""
    count, start = 0, 1
    for text in range(len(scan.lengths)):
        first, has_doubt = count, False
        for k in range(scan.firsts[text], scan.firsts[text + 1]):
            token = scan.tokens[k]
            is_changed = token.doubt > 0 or token.meant != token.word
            is_wanted = is_changed if wanted >= _CHANGED else NO_NAME < token.name <= wanted
            if is_wanted:
                row = rows[count]
                row[0], row[1], row[2], row[3] = text, k, token.start - start, token.end - start
                row[4], row[5] = token.meant, token.doubt
                count, has_doubt = count + 1, has_doubt or token.doubt > 0
        if wanted == _DOUBTED and not has_doubt:
            count = first
        start += scan.lengths[text] + 1
    return count


class _Marked(NamedTuple):
    """A token, and its place in its own text."""

    row: int
    token: int
    start: int
    end: int
    meant: int
    doubt: int


def _edited(text: str, edits: list[Edit]) -> str:
    parts, at = [], 0
    for start, end, new in sorted(edits):
        parts += [text[at:start], new]
        at = end
    return "".join([*parts, text[at:]])


def _suspects(marked: list[_Marked]) -> list[list[_Marked]]:
    """Return the runs of pieces among a text's tokens, and then each other token alone."""
    runs: list[list[_Marked]] = []
    lone: list[list[_Marked]] = []
    for token in marked:
        if token.doubt == LATER_PIECE:
            runs[-1].append(token)
        else:
            (runs if token.doubt == FIRST_PIECE else lone).append([token])
    return runs + lone


class Kernel:
    """A lexicon's tables, and the ways in which Python reads texts with them. Threads may share one."""

    def __init__(self, counts: dict[str, int], following: dict[str, dict[str, int]] | None = None) -> None:
        """With `following`, which has how often each word comes after each, typos are corrected too."""
        self.speller = speller = Speller(counts)
        self.known, self._swaps = speller.known, swapped_endings(counts)
        self._numbers = {word: number for number, word in enumerate(counts, start=1)}
        self._depth = RESPELLED if following is None else CORRECTED
        typos = Typos.of({} if following is None else counts, self.known, following or {})
        self._tables = self.known, speller.likenesses, typos, self._swaps
        # These are compiled now, or loaded from the cache, so that no text waits for that.
        self._read = bound(_read, Scan.of([]), *self._tables, AS_WRITTEN)
        self._list = bound(_list, Scan.of([]), _CHANGED, np.empty((1, 1), np.intp))
        self._is_form = bound(is_form, CHARACTERS, self.known.numbers, self._swaps, code_points(""))

    def _scan(self, texts: Sequence[str], depth: int) -> tuple[Scan, int]:
        scan = Scan.of(texts)
        doubts = self._read(scan, *self._tables, depth)
        if doubts == _NEW_CHARACTER:
            learn(scan.codes)
            doubts = self._read(scan, *self._tables, depth)
        return scan, doubts

    def as_written(self, texts: Sequence[str]) -> Scan:
        return self._scan(texts, AS_WRITTEN)[0]

    def _by_text(self, scan: Scan, wanted: int) -> Iterator[tuple[int, list[_Marked]]]:
        """Yield the position of each text that has some `wanted` tokens, and those."""
        rows = np.empty((scan.firsts[-1], len(_Marked._fields)), np.intp)
        listed = rows[: self._list(scan, wanted, rows)].tolist()
        for row, marked in groupby(starmap(_Marked, listed), itemgetter(0)):
            yield row, list(marked)

    def _edits(self, text: str, marked: list[_Marked]) -> Iterator[tuple[list[_Marked], Edit]]:
        """Yield the tokens of a text that stand for something else, and what puts that in their place."""
        foreign = None  # It takes a pass over the text, which most can be spared.
        for tokens in _suspects(marked):
            first, end = tokens[0], tokens[-1].end
            written = text[first.start : end]
            if foreign is None and not written.isascii():
                foreign = is_foreign(text)
            if not first.doubt:
                read = self.speller.spellings[first.meant]
            elif len(tokens) == 1:
                read = self.speller.word(written, bool(foreign))
            else:
                pieces = tuple([text[each.start : each.end] for each in tokens])
                gaps = tuple([text[one.end : two.start] for one, two in pairwise(tokens)])
                read = self.speller.join(pieces, gaps, bool(foreign))
            if read != written and read != plain_form(written):
                yield tokens, (first.start, end, read)

    def restored(self, texts: Sequence[str]) -> list[str]:
        """Return the texts with each respelled or misspelt word in its plain form."""
        scan, restored = self._scan(texts, self._depth)[0], list(texts)
        for row, marked in self._by_text(scan, _CHANGED):
            restored[row] = _edited(texts[row], [edit for _, edit in self._edits(texts[row], marked)])
        return restored

    def as_meant(self, texts: Sequence[str]) -> tuple[Scan, dict[int, str]]:
        """Return a scan in which each token has the word that it stands for.

        Also return, by position, the plain form of the few texts whose tokens are not words one for one.
        Those need a scan of their own.
        """
        scan, doubts = self._scan(texts, self._depth)
        recut: dict[int, str] = {}
        if not doubts:
            return scan, recut
        meant = scan.tokens["meant"]
        for row, marked in self._by_text(scan, _DOUBTED):
            edits = list(self._edits(texts[row], marked))
            for pieces, (_, _, read) in edits:
                if len(pieces) > 1 or read not in self._numbers:
                    recut[row] = _edited(texts[row], [edit for _, edit in edits])
                    break
                meant[pieces[0].token] = self._numbers[read]
        return scan, recut

    def without_names(self, texts: Sequence[str], leading: bool) -> list[str]:
        """Return the texts with spaces for their names. Without `leading`, a name follows a plain word."""
        scan, kept = self.as_written(texts), list(texts)
        for row, marked in self._by_text(scan, LEADING_NAME if leading else INNER_NAME):
            blanks = [(name.start, name.end, " " * (name.end - name.start)) for name in marked]
            kept[row] = _edited(texts[row], blanks)
        return kept

    def is_form(self, word: str) -> bool:
        """Return whether a word is a known one with another ending, or two known ones joined."""
        letters = code_points(word)
        learn(letters)
        return self._is_form(CHARACTERS, self.known.numbers, self._swaps, letters)
