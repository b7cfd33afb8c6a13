"""Whether an unknown word is made from known ones, as 'clownish' is and 'Clownsville' is not."""

from collections import Counter, defaultdict
from functools import cached_property, lru_cache
from itertools import islice, permutations

_SHORTEST_STEM, _LONGEST_ENDING, _LONGEST = 4, 4, 24
_MAX_WORDS, _ENDINGS, _MIN_STEMS = 10_000, 40, 2


class WordForms:
    def __init__(self, counts: dict[str, int]) -> None:
        """`counts` has the commonest words first."""
        self._counts = counts
        self.explains = lru_cache(1 << 14)(self._explains)

    def prepare(self) -> None:
        _ = self._swaps

    @cached_property
    def _swaps(self) -> dict[str, list[str]]:
        """For each of the language's endings, those that most often stand in its place, as 'y' for 'ies'."""
        endings = defaultdict(list)
        for word in filter(str.isalpha, islice(self._counts, _MAX_WORDS)):
            for cut in _cuts(word):
                endings[word[:cut]].append(word[cut:])
        # Two endings that start alike are counted at the longer stem.
        seen = Counter(
            (a, b) for each in endings.values() for a, b in permutations(each, 2) if a[:1] != b[:1]
        )
        swaps = defaultdict(list)
        for (ending, other), stems in seen.most_common(2 * _ENDINGS):
            if stems >= _MIN_STEMS:
                swaps[ending].append(other)
        return swaps

    def _explains(self, word: str) -> bool:
        """Return whether a plain word is a known one with another ending, or two known ones joined."""
        if len(word) > _LONGEST or not word.replace("'", "").isalpha():
            return True  # nobody is called that
        known, (word, *clitic) = self._counts, word.split("'")
        if clitic and word in known:
            return True
        for cut in _cuts(word):
            others = self._swaps.get(word[cut:])
            if others and not known.keys().isdisjoint(map(word[:cut].__add__, others)):
                return True
        joints = range(_SHORTEST_STEM, len(word) - _SHORTEST_STEM + 1)
        return any(word[:cut] in known and word[cut:] in known for cut in joints)


def _cuts(word: str) -> range:
    """Return where the word's ending may start. It may be empty."""
    return range(max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM), len(word) + 1)
