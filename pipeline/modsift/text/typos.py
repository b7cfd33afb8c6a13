"""Correcting a text that has typos in many of its words.

One unknown word is more often a rare word or a name than a typo, and 'pitch' must not be read as the common
word that it resembles. So the text as a whole has to show that it is misspelt. Each word is then read
through a noisy channel, with its neighbours as context.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import islice
from operator import add
from typing import Any, NamedTuple

from modsift.core.arrays import Indices
from modsift.text.characters import TABLE
from modsift.text.pairs import Pairs
from modsift.text.scan import Scan

SHORTEST, _LONGEST, _MAX_WORDS, _MAX_READINGS = 3, 24, 30_000, 5
_MIN_UNKNOWN = 0.4
"""The share of a text's words that must be unknown for a closer look. Names and hashtags do not count."""
_RATES, _MIN_EVIDENCE = (0.3, 0.9), 6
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


def many_unknown(unknown: Any, every: Any) -> Any:
    """Return whether so many unknown words call for a closer look. It takes numbers or arrays."""
    return (unknown > _MIN_UNKNOWN * every) & ((unknown > 1) | (unknown == every))


def suspects(scan: Scan, ids: Indices) -> list[int]:
    """Return the scanned texts in which many words are unknown. It spares the others all further work."""
    words = (scan.ends - scan.starts >= SHORTEST) & (scan.plain.take(scan.starts) > ord("@"))
    (unknown,) = (words & (ids == 0)).nonzero()
    if not len(unknown):
        return []
    starts, capital = scan.starts.take(unknown), TABLE.capital
    named = capital.take(scan.codes.take(starts)) > capital.take(scan.codes.take(starts + 1))
    named |= scan.codes.take(starts - 1) == ord("#")
    words[unknown[named]] = False
    odd, every = (each.searchsorted(scan.firsts) for each in (unknown[~named], words.nonzero()[0]))
    odd, every = odd[1:] - odd[:-1], every[1:] - every[:-1]
    return many_unknown(odd, every).nonzero()[0].tolist()


def _shortened(word: str) -> set[str]:
    """Two words that are one edit apart have one of these in common."""
    return {word, *[word[:k] + word[k + 1 :] for k in range(len(word))]}


def _edit_chance(written: str, word: str) -> float:
    """Return the chance that one typo in `word` gives `written`. The two share a `_shortened` form."""
    if len(written) < (size := len(word)):
        return 1 / _KINDS / size
    at = 0
    while at < size and written[at] == word[at]:
        at += 1
    if len(written) > size:
        ways = 1 if written[at] == written[at - 1 : at] else 1 / _LETTERS
    elif written[at + 1 :] == word[at + 1 :]:
        ways = 1 / _LETTERS
    else:
        ways = written[at:] == word[at + 1] + word[at] + word[at + 2 :]
    return ways / _KINDS / size


class _Readings(NamedTuple):
    typo_odds: float
    """How much likelier the token is as a typo than as a word of its own."""
    known: bool
    others: list[tuple[str, float]]
    """The likeliest words that it may be a typo of, each with its odds against the token."""


class Corrector:
    def __init__(self, counts: dict[str, int], pairs: Pairs) -> None:
        """`counts` has the commonest words first. Without `prepare`, tables are built when first needed."""
        self.counts, self.pairs, self._total = counts, pairs, max(sum(counts.values()), 1)
        self._readings, self._alone = lru_cache(1 << 14)(self._read), lru_cache(1 << 14)(self._weigh)

    def prepare(self) -> None:
        _ = self._near, self._letter_runs, self._new, self.pairs.spare

    @cached_property
    def _near(self) -> dict[str, str]:
        """The words with each `_shortened` form. As lists, they would keep the garbage collector busy."""
        near: dict[str, str] = {}
        for word in islice(self.counts, _MAX_WORDS):
            if SHORTEST <= len(word) <= _LONGEST and word.isalpha():
                entry = word + " "
                for form in _shortened(word):
                    near[form] = near.get(form, "") + entry
        return near

    @cached_property
    def _letter_runs(self) -> Counter[str]:
        text = f"  {'  '.join(islice(self.counts, _MAX_WORDS))} "
        twos = list(map(add, text, text[1:]))
        return Counter([*twos, *map(add, twos, text[2:])])

    @cached_property
    def _new(self) -> float:
        """The Good-Turing share of unknown tokens, with three words seen once for each seen twice."""
        return max(3 * sum(count == 2 for count in self.counts.values()) / self._total, _MIN_NEW)

    def _chance(self, token: str) -> float:
        """Return how often the token is meant as written. An unknown one is judged by its letters."""
        if token in self.counts:
            return self.counts[token] / self._total
        chance, runs, text = self._new, self._letter_runs.get, f"  {token} "
        for k in range(len(token) + 1):
            chance *= (runs(text[k : k + 3], 0) + 0.1) / (runs(text[k : k + 2], 0) + 3)
        return chance

    def _read(self, token: str) -> _Readings:
        counts, near = self.counts, self._near
        words = set("".join([near.get(form, "") for form in _shortened(token)]).split()) - {token}
        chances = [(counts[word] * chance, word) for word in words if (chance := _edit_chance(token, word))]
        if not chances:
            return _Readings(0, token in counts, [])
        chances.sort(reverse=True)
        own, count = self._chance(token) * self._total, counts.get(token, _RARE)
        others = [
            (word, chance / own * (count / counts[word]) ** _FLATTER / _AS_WRITTEN)
            for chance, word in chances[:_MAX_READINGS]
        ]
        return _Readings(sum([chance for chance, _ in chances]) / own, token in counts, others)

    def _rate(self, tokens: list[str]) -> float:
        """Return the share of the words that are misspelt, or 0 if the text does not show that any are."""
        # A typo in a word that the lexicon lacks looks like that word, so it speaks for neither side.
        odds = [self._readings(token).typo_odds for token in tokens if token not in self.counts]
        known = sum(len(token) >= SHORTEST and token in self.counts for token in tokens)
        evidence, rate = max(
            (sum([math.log1p(rate * each) for each in odds]) + known * math.log1p(-rate * _SHOWS), rate)
            for rate in _RATES
        )
        return rate if evidence >= _MIN_EVIDENCE else 0

    def _weigh(self, token: str, rate: float) -> dict[str, float]:
        """Return the chance of each reading of a token, without its neighbours."""
        _, known, others = self._readings(token)
        odds = {token: 1 - rate if known and len(token) >= SHORTEST else 1}
        odds |= {word: rate * each for word, each in others}
        total = sum(odds.values())
        return {word: each / total for word, each in odds.items() if each > _NEGLIGIBLE * total}

    def corrections(self, tokens: Sequence[str]) -> dict[int, str]:
        """Return the words that were meant, by their positions among a text's plain tokens."""
        words = {k: token for k, token in enumerate(tokens) if 1 < len(token) <= _LONGEST and token.isalpha()}
        if not (rate := self._rate(list(words.values()))):
            return {}
        alone = [self._alone(token, rate) if k in words else {token: 1.0} for k, token in enumerate(tokens)]
        found, lift = {}, self.pairs.lift
        for k, token in words.items():
            if len(alone[k]) == 1 and token in alone[k]:
                continue
            odds = dict(alone[k])
            for word in odds:
                if k:
                    odds[word] *= sum([chance * lift(other, word) for other, chance in alone[k - 1].items()])
                if k + 1 < len(alone):
                    odds[word] *= sum([chance * lift(word, other) for other, chance in alone[k + 1].items()])
            best = max(odds, key=odds.__getitem__)
            if best != token and odds[best] > _MIN_CHANCE * sum(odds.values()):
                found[k] = best
        return found
