"""The words of the training text, by which respellings are undone, typos corrected and names told.

The kernel does the reading. It is imported only when a lexicon is made, since it loads Numba.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Self

import numpy as np
import regex

from modsift.core.arrays import batches
from modsift.core.files import read_json, write_json

FILE = "lexicon.json"
MAX_WORDS, MAX_PAIRS, MIN_COUNT = 100_000, 100_000, 2
"""A word or a pair is kept only if MIN_COUNT texts have it: a bundle outlives a comment that is erased."""
_MIN_RIVAL = 10
_IRREGULAR = re.compile(r"[\d$€£¢*_!|¡@]|(.)\1\1|[a-z][^a-z']|[^a-z'][a-z]")
Following = dict[str, dict[str, int]]
"""For a word, how often each other one comes next."""
_TITLED = regex.compile(r"(?<![#@\w])\p{Lu}\p{Ll}{4,24}\b")
_SHORTEST = 3


class Lexicon:
    def __init__(self, counts: dict[str, int], following: Following | None = None) -> None:
        """`counts` has plain words, the commonest first. A lexicon with `following` corrects typos too."""
        from modsift.text.kernel import Kernel

        self.counts, self.following = counts, following
        self.kernel = Kernel(counts, following)

    @classmethod
    def fit(cls, texts: Sequence[str], correct_typos: bool = False) -> Self:
        """Leave out respellings, unless they rival their plain word, as 'hmmm' may. No label is read."""
        seen, holding, blank = Counter[str](), Counter[str](), cls({})
        for batch in batches(texts):
            scan = blank.kernel.as_written(texts[batch])
            words = scan.words()
            seen.update(words)
            holding.update(chain.from_iterable(set(words[a:b]) for a, b in pairwise(scan.firsts.tolist())))
        recurring = [word for word, count in holding.items() if count >= MIN_COUNT]
        commonest = sorted(recurring, key=lambda word: (-seen[word], word))[:MAX_WORDS]
        counts = {word: seen[word] for word in commonest if not word.startswith("@")}
        regular = cls({word: count for word, count in counts.items() if not _IRREGULAR.search(word)})
        for word in counts.keys() - regular.counts.keys():
            meant = regular.kernel.speller.word(word, True)
            if meant != word and counts[word] < max(_MIN_RIVAL, seen[meant] / 2):
                del counts[word]
        lexicon = cls(counts)
        return cls(counts, lexicon._count_pairs(texts)) if correct_typos else lexicon

    def _count_pairs(self, texts: Sequence[str]) -> Following:
        words = ["", *self.counts]
        seen, held = [np.empty(0, dtype=np.intp)], [np.empty(0, dtype=np.intp)]
        for batch in batches(texts):
            scan = self.kernel.as_written(texts[batch])
            # A 0 parts one text from the next.
            numbers = np.insert(scan.found()["word"].astype(np.intp), scan.firsts, 0)
            firsts, seconds = numbers[:-1], numbers[1:]
            known = (firsts > 0) & (seconds > 0)
            seen.append((firsts * len(words) + seconds)[known])
            rows = np.repeat(np.arange(len(scan.lengths)), np.diff(scan.firsts) + 1)[known]
            held.append(np.unique(rows * len(words) ** 2 + seen[-1]) % len(words) ** 2)
        pairs, counts = np.unique(np.concatenate(seen), return_counts=True)
        recurs = np.unique(np.concatenate(held), return_counts=True)[1] >= MIN_COUNT
        pairs, counts = pairs[recurs], counts[recurs]
        kept = np.argsort(-counts, kind="stable")[:MAX_PAIRS]
        following: Following = defaultdict(dict)
        for pair, count in zip(pairs[kept].tolist(), counts[kept].tolist(), strict=True):
            first, second = divmod(pair, len(words))
            following[words[first]][words[second]] = count
        return dict(following)

    def restore(self, texts: Sequence[str]) -> list[str]:
        """Return the texts with each respelled or misspelt word in its plain form."""
        return [text for batch in batches(texts) for text in self.kernel.restored(texts[batch])]

    def without_names(self, texts: Sequence[str], leading: bool = False) -> list[str]:
        """Return the texts without the names that the training text lacks, even `leading` a sentence."""
        return [text for batch in batches(texts) for text in self.kernel.without_names(texts[batch], leading)]

    def save(self, folder: Path, name: str = FILE) -> None:
        stored = self.counts if self.following is None else {"counts": self.counts, "pairs": self.following}
        write_json(folder / name, stored, indent=None)

    @classmethod
    def load(cls, folder: Path, name: str = FILE) -> Self:
        stored = read_json(folder / name)
        # Where the counts stand alone, "counts" may be one of their words.
        has_pairs = isinstance(stored.get("counts"), dict)
        return cls(stored["counts"], stored["pairs"]) if has_pairs else cls(stored)


class Lookalikes:
    """Leaves out each capitalised, unknown word that holds one of `words`, but is no form of it."""

    def __init__(self, lexicon: Lexicon, words: Container[str]) -> None:
        self.lexicon, self.words = lexicon, words
        self._kept = lru_cache(1 << 14)(self._keep)

    def _keep(self, written: str) -> str:
        word = written.lower()
        parts = (word[start:end] for end in range(len(word) + 1) for start in range(end - _SHORTEST + 1))
        holds = word not in self.lexicon.counts and any(part in self.words for part in parts)
        return "" if holds and not self.lexicon.kernel.is_form(word) else written

    def __call__(self, texts: Sequence[str]) -> list[str]:
        return [_TITLED.sub(lambda found: self._kept(found[0]), text) for text in texts]
