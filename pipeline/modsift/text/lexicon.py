"""The words of the training text, and undoing respellings of them and typos in them.

Array operations find the few tokens that may be disguised and the few texts that may be misspelt. The speller
and the corrector read only those. `single.py` repeats the finding for one text.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from modsift.core.arrays import Indices, batches, stretches
from modsift.core.files import read_json, write_json
from modsift.text.characters import DIGIT, LATIN, PUNCTUATION, SYMBOL, TABLE
from modsift.text.forms import WordForms
from modsift.text.keys import Hasher, word_table
from modsift.text.pairs import Pairs
from modsift.text.scan import Scan
from modsift.text.speller import Speller, is_foreign, plain_form
from modsift.text.typos import Corrector, suspects

FILE = "lexicon.json"
MAX_WORDS, MIN_COUNT = 100_000, 2
MAX_GAP, _MIN_RIVAL = 3, 10
_COMMON = 5e-4
"""The share of tokens above which a single letter is a word of the language."""
_IRREGULAR = re.compile(r"[\d$€£¢*_!|¡@]|(.)\1\1|[a-z][^a-z']|[^a-z'][a-z]")

Edit = tuple[int, int, str]
"""The start and end of a stretch of a text, and what replaces it."""


class Suspect(NamedTuple):
    """A token, or a run of them, that may stand for something else."""

    token: int
    starts: list[int]
    ends: list[int]


class Lexicon:
    def __init__(self, counts: dict[str, int], pairs: Pairs | None = None) -> None:
        """A lexicon with `pairs` corrects typos too."""
        self.counts, self.speller, self.forms = counts, Speller(counts), WordForms(counts)
        self.corrector = Corrector(counts, pairs) if pairs else None
        self._skeletons, self.ids = word_table(list(self.speller.skeletons)), word_table(list(counts))
        """From a scan's keys to positions in `counts`, from 1."""
        self.positions = {word: position for position, word in enumerate(counts, start=1)}
        self._slips = word_table(list(self.speller.slips))
        numbers = np.array([0, *counts.values()])
        self.common = numbers > _COMMON * numbers.sum()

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

    def prepare(self) -> None:
        """Build now the tables that the first text with a name or a typo would wait for."""
        self.forms.prepare()
        if self.corrector:
            self.corrector.prepare()

    def save(self, folder: Path) -> None:
        pairs = self.corrector and self.corrector.pairs.following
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
        spaced = single[:-1] & single[1:] & (gaps <= MAX_GAP)
        marked = (gaps == 1) & (scan.kinds.take(ends[:-1]) == PUNCTUATION) & (scrap[:-1] | scrap[1:])
        (links,) = (spaced | marked).nonzero()
        if not len(links):
            return
        # Two pieces alone must spell a word exactly, and not be two words or have an emoji between them.
        # A row of digits is left as it is.
        one, two = words[links], words[links + 1]
        pairs = self.ids(scan.hash.joined(scan.keys[one], lengths[links], scan.keys[two])) > 0
        plain = ~marked[links] & self.common[ids[links]] & self.common[ids[links + 1]]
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
        if not self.corrector or not (rows := suspects(scan, ids)):
            return {}
        firsts, found, at = scan.firsts[rows], {}, 0
        lengths = scan.firsts[1:][rows] - firsts
        words = scan.words(stretches(firsts, lengths))
        for first, length in zip(firsts.tolist(), lengths.tolist(), strict=True):
            for position, word in self.corrector.corrections(words[at : at + length]).items():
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
        rows = scan.firsts.searchsorted(tokens, "right") - 1
        starts, ends = (np.subtract(each, scan.offsets[rows]).tolist() for each in scan.places(tokens))
        by_row: dict[int, list[Suspect]] = defaultdict(list)
        at, numbers, texts, changed = 0, tokens.tolist(), rows.tolist(), {}
        for size in [*map(len, runs), *[1] * len(lone)]:
            by_row[texts[at]].append(Suspect(numbers[at], starts[at : at + size], ends[at : at + size]))
            at += size
        for row in sorted(by_row):
            mended, text = self.reread(scan.texts[row], by_row[row], typos, mend)
            for token, position in mended.items():
                ids[token] = position
            if text is not None:
                changed[row] = text
        return changed

    def reread(
        self, text: str, found: list[Suspect], typos: dict[int, str], mend: bool
    ) -> tuple[dict[int, int], str | None]:
        """Return the tokens that become known words, if `mend`, and the plain text, if that is not all."""
        edits, mended, foreign = list[Edit](), dict[int, int](), None
        for token, starts, ends in found:
            written = text[starts[0] : ends[-1]]
            if foreign is None and not written.isascii():
                foreign = is_foreign(text)
            if len(starts) == 1:
                read = typos.get(token) or self.speller.word(written, bool(foreign))
            else:
                pieces = tuple(text[start:end] for start, end in zip(starts, ends, strict=True))
                gaps = tuple(text[end:start] for end, start in zip(ends, starts[1:], strict=False))
                read = self.speller.join(pieces, gaps, bool(foreign))
            if read != written and read != plain_form(written):
                edits.append((starts[0], ends[-1], read))
                if mend and len(starts) == 1 and read in self.positions:
                    mended[token] = self.positions[read]
        return mended, _edited(text, edits) if len(edits) > len(mended) else None

    def restore(self, texts: Sequence[str]) -> list[str]:
        """Return the texts with each respelled or misspelt word in its plain form."""
        restored = list(texts)
        for batch in batches(texts):
            scan = Scan(texts[batch])
            for row, text in self.changes(scan, self.ids(scan.keys)).items():
                restored[batch.start + row] = text
        return restored


def _edited(text: str, edits: list[Edit]) -> str:
    parts, at = [], 0
    for start, end, new in sorted(edits):
        parts += [text[at:start], new]
        at = end
    return "".join([*parts, text[at:]])
