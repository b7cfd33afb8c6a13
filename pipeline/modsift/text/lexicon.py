"""The words of the training text, and undoing respellings of them and typos in them.

Array operations find the few tokens that may be disguised and the few texts that may be misspelt. The speller
and the corrector read only those.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from modsift.core.files import read_json, write_json
from modsift.text.characters import DIGIT, LATIN, PUNCTUATION, SYMBOL, TABLE
from modsift.text.forms import WordForms
from modsift.text.keys import Hasher, Indices, word_table
from modsift.text.pairs import Pairs
from modsift.text.scan import Scan, batches, stretches
from modsift.text.speller import Speller, is_foreign, plain_form
from modsift.text.typos import Corrector, suspects

FILE = "lexicon.json"
MAX_WORDS, MIN_COUNT = 100_000, 2
_MAX_GAP, _MIN_RIVAL = 3, 10
_COMMON = 5e-4
"""The share of tokens above which a single letter is a word of the language."""
_IRREGULAR = re.compile(r"[\d$€£¢*_!|¡@]|(.)\1\1|[a-z][^a-z']|[^a-z'][a-z]")

Edit = tuple[int, int, str]
"""The start and end of a stretch of a scan's text, and what replaces it."""


class Lexicon:
    def __init__(self, counts: dict[str, int], pairs: Pairs | None = None) -> None:
        """A lexicon with `pairs` corrects typos too."""
        self.counts, self.speller, self.forms = counts, Speller(counts), WordForms(counts)
        self._corrector = Corrector(counts, pairs) if pairs else None
        self._skeletons, self.ids = word_table(list(self.speller.skeletons)), word_table(list(counts))
        """From a scan's keys to positions in `counts`, from 1."""
        self._positions = {word: position for position, word in enumerate(counts, start=1)}
        self._slips = word_table(list(self.speller.slips))
        numbers = np.array([0, *counts.values()])
        self._common = numbers > _COMMON * numbers.sum()

    @classmethod
    def fit(cls, texts: Sequence[str], correct_typos: bool = False) -> Self:
        """Leave out respellings, unless they rival their plain word, as 'hmmm' may. No label is read."""
        seen: Counter[str] = Counter()
        for batch in batches(texts):
            seen.update(Scan(texts[batch]).words())
        kept = sorted(
            (word for word in seen if seen[word] >= MIN_COUNT), key=lambda word: (-seen[word], word)
        )
        counts = {word: seen[word] for word in kept[:MAX_WORDS] if not word.startswith("@")}
        regular = Speller({word: count for word, count in counts.items() if not _IRREGULAR.search(word)})
        meant = {word: regular.word(word, True) for word in counts}
        counts = {
            w: n for w, n in counts.items() if meant[w] == w or n >= max(_MIN_RIVAL, seen[meant[w]] / 2)
        }
        return cls(counts, Pairs.fit(counts, texts) if correct_typos else None)

    def save(self, folder: Path) -> None:
        pairs = self._corrector and self._corrector.pairs.following
        stored = self.counts if pairs is None else {"counts": self.counts, "pairs": pairs}
        write_json(folder / FILE, stored, indent=None)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = read_json(folder / FILE)
        if not isinstance(
            counts := stored.get("counts"), dict
        ):  # the counts alone, of which this is a word's
            return cls(stored)
        return cls(counts, Pairs(counts, stored["pairs"]))

    def _disguised(self, scan: Scan, ids: Indices) -> Indices:
        """Return the unknown tokens that may spell a word, or that mix letters with stand-ins."""
        (unknown,) = (ids == 0).nonzero()
        if not len(unknown):
            return unknown
        codes, places = scan.characters(unknown), scan.starts[unknown]
        lengths = scan.ends[unknown] - places
        shapes, (spaces,) = TABLE.shape.take(codes), (codes == ord(" ")).nonzero()
        marks = np.bitwise_or.reduceat(TABLE.marks.take(codes), starts := spaces - lengths)
        new = np.ones(len(shapes), dtype=bool)
        new[1:] = shapes[1:] != shapes[:-1]
        (ends,) = ((shapes := shapes[new]) == ord(" ")).nonzero()
        starts[1:] = ends[:-1] + 1
        similar = self._skeletons(Hasher(shapes)(starts, ends)) > 0
        similar &= ((marks > LATIN) | (ends - starts < lengths)) & (marks != DIGIT)
        mixed = (marks & LATIN > 0) & (marks > LATIN) & (scan.plain[places] != ord("@"))
        # A digit at the edge of a word, as in 'mp3', is most often a digit.
        mixed &= (marks > LATIN | DIGIT) | (
            TABLE.marks[scan.codes[places + lengths - 1]] & TABLE.marks[scan.codes[places]] == LATIN
        )
        return unknown[similar | mixed | (self._slips(scan.keys[unknown]) > 0)]

    def _broken(self, scan: Scan, ids: Indices) -> Iterator[Indices]:
        """Yield each run of single letters, or of scraps with one mark between them."""
        (words,) = (scan.kinds.take(scan.starts) != SYMBOL).nonzero()
        starts, ends, ids = scan.starts.take(words), scan.ends.take(words), ids.take(words)
        lengths, gaps = ends - starts, starts[1:] - ends[:-1]
        single, scrap = lengths == 1, (lengths <= 2) | (ids == 0)
        spaced = single[:-1] & single[1:] & (gaps <= _MAX_GAP)
        marked = (gaps == 1) & (scan.kinds.take(ends[:-1]) == PUNCTUATION) & (scrap[:-1] | scrap[1:])
        (links,) = (spaced | marked).nonzero()
        if not len(links):
            return
        # Two pieces alone must spell a word exactly, and not be two words or have an emoji between them.
        # A row of digits is left as it is.
        one, two = words[links], words[links + 1]
        pairs = self.ids(scan.hash.joined(scan.keys[one], lengths[links], scan.keys[two])) > 0
        plain = ~marked[links] & self._common[ids[links]] & self._common[ids[links + 1]]
        pairs &= (two - one == 1) & ~plain
        firsts = np.concatenate(([0], (links[1:] - links[:-1] > 1).nonzero()[0] + 1, [len(links)]))
        sizes, letters = (
            firsts[1:] - firsts[:-1],
            np.maximum(scan.plain[starts[links]], scan.plain[starts[links + 1]]),
        )
        likely = (pairs[firsts[:-1]] | (sizes > 1)) & (np.maximum.reduceat(letters, firsts[:-1]) > ord("9"))
        for first, last in zip(links[firsts[:-1][likely]], links[firsts[1:][likely] - 1], strict=True):
            yield words[first : last + 2]

    def _typos(self, scan: Scan, ids: Indices) -> dict[int, str]:
        """Return the word that each misspelt token stands for."""
        if not self._corrector or not (rows := suspects(scan, ids)):
            return {}
        firsts, found, at = scan.firsts[rows], {}, 0
        lengths = scan.firsts[1:][rows] - firsts
        words = scan.words(stretches(firsts, lengths))
        for first, length in zip(firsts.tolist(), lengths.tolist(), strict=True):
            for position, word in self._corrector.corrections(words[at : at + length]).items():
                found[first + position] = word
            at += length
        return found

    def changes(self, scan: Scan, ids: Indices, mend: bool = False) -> dict[int, str]:
        """Return the plain form of each of the scanned texts with a respelling or typos, by its position.

        With `mend`, `ids` is put right instead wherever a text's tokens become known words one for one.
        """
        runs, lone = list(self._broken(scan, ids)), self._disguised(scan, ids)
        if typos := self._typos(scan, ids):
            lone = np.union1d(lone, list(typos))
        if not (runs or len(lone)):
            return {}
        if runs:
            free = np.ones(len(ids), dtype=bool)
            free[np.concatenate(runs)] = False
            lone = lone[free[lone]]
        tokens = np.concatenate([*runs, lone])
        (starts, ends), rows = scan.places(tokens), (scan.firsts.searchsorted(tokens, "right") - 1).tolist()
        text, offsets, at = scan.text, scan.offsets.tolist(), 0
        edits: dict[int, list[Edit]] = defaultdict(list)
        foreign: dict[int, bool] = {}
        reshaped = set()
        for size in [*map(len, runs), *[1] * len(lone)]:
            row, start, end = rows[at], starts[at], ends[at + size - 1]
            written = text[start:end]
            if not written.isascii() and row not in foreign:
                foreign[row] = is_foreign(text[offsets[row] : offsets[row + 1]])
            if size == 1:
                read = typos.get(tokens[at]) or self.speller.word(written, foreign.get(row, False))
            else:
                pieces = tuple(text[starts[k] : ends[k]] for k in range(at, at + size))
                gaps = tuple(text[ends[k] : starts[k + 1]] for k in range(at, at + size - 1))
                read = self.speller.join(pieces, gaps, foreign.get(row, False))
            if read != written and read != plain_form(written):
                edits[row].append((start, end, read))
                if mend and size == 1 and read in self._positions:
                    ids[tokens[at]] = self._positions[read]
                else:
                    reshaped.add(row)
            at += size
        return {row: _edited(text, *scan.span(row), edits[row]) for row in sorted(reshaped)}

    def restore(self, texts: Sequence[str]) -> list[str]:
        """Return the texts with each respelled or misspelt word in its plain form."""
        restored = list(texts)
        for batch in batches(texts):
            scan = Scan(texts[batch])
            for row, text in self.changes(scan, self.ids(scan.keys)).items():
                restored[batch.start + row] = text
        return restored


def _edited(text: str, at: int, stop: int, edits: list[Edit]) -> str:
    parts = []
    for start, end, new in sorted(edits):
        parts += [text[at:start], new]
        at = end
    return "".join([*parts, text[at:stop]])
