"""Which known words follow which in the training text."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from modsift.core.arrays import batches
from modsift.text.keys import word_table
from modsift.text.scan import Scan

MAX_PAIRS, _MIN_COUNT = 100_000, 2
_DISCOUNT = 0.75


class Pairs:
    def __init__(self, counts: dict[str, int], following: dict[str, dict[str, int]]) -> None:
        """`following` has, for a word of `counts`, how often each other one comes next."""
        self._counts, self.following, self._total = counts, following, sum(counts.values())

    @classmethod
    def fit(cls, counts: dict[str, int], texts: Sequence[str]) -> Self:
        words, size = ["", *counts], len(counts) + 1
        table, seen = word_table(words[1:]), [np.empty(0, dtype=np.intp)]
        for scan in (Scan(texts[part]) for part in batches(texts)):
            ids = np.insert(table(scan.keys), scan.firsts, 0)  # a 0 parts one text from the next
            seen.append((ids[:-1] * size + ids[1:])[(ids[:-1] > 0) & (ids[1:] > 0)])
        codes, numbers = np.unique(np.concatenate(seen), return_counts=True)
        kept = np.argsort(-numbers, kind="stable")[: min(MAX_PAIRS, int((numbers >= _MIN_COUNT).sum()))]
        following: dict[str, dict[str, int]] = defaultdict(dict)
        for code, number in zip(codes[kept].tolist(), numbers[kept].tolist(), strict=True):
            following[words[code // size]][words[code % size]] = number
        return cls(counts, dict(following))

    @cached_property
    def spare(self) -> dict[str, float]:
        """For each word, the share of its successors that the pairs leave to chance."""
        return {
            word: 1 - (sum(after.values()) - _DISCOUNT * len(after)) / self._counts[word]
            for word, after in self.following.items()
        }

    def lift(self, first: str, second: str) -> float:
        """Return P(second | first) / P(second), with absolute discounting."""
        if (after := self.following.get(first)) is None or second not in self._counts:
            return 1
        if second not in after:
            return self.spare[first]
        expected = self._counts[first] * self._counts[second] / self._total
        return (after[second] - _DISCOUNT) / expected + self.spare[first]
