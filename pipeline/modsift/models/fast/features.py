"""The student's features: for each token of a scanned text, its rows in the tables."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from modsift.text.characters import unescape
from modsift.text.keys import MIX, Hasher, Indices, Keys, KeyTable, code_points, key_of, lengths_of
from modsift.text.lexicon import MIN_COUNT, Lexicon
from modsift.text.names import are_names
from modsift.text.scan import Scan, batches, stretches
from modsift.text.tokeniser import Tokeniser

MAX_AFFIXES, PAIR_BITS = 100_000, 19
_PAIR_SHIFT, _SUFFIX = np.uint64(64 - PAIR_BITS), np.uint64(1)
_PAIR_MIX = np.array([int(MIX) ** 2 % (1 << 64), MIX], dtype=np.uint64)


class Tokens(NamedTuple):
    rows: Indices
    """Tokens by features: the word, its start, its end, and the pair that it ends. 0 is an unknown one."""
    firsts: Indices
    """Each text's first token, and the number of tokens."""

    def take(self, texts: Indices) -> tuple[Indices, Indices]:
        """Return these texts' rows, one text after another, and how many each has."""
        lengths = self.firsts[texts + 1] - self.firsts[texts]
        return self.rows[stretches(self.firsts[texts], lengths)], lengths


def pairs(words: Indices, firsts: Indices) -> Indices:
    """Return a bucket for each word together with the one before it."""
    before = np.zeros(len(words) + 1, dtype=np.uint64)
    before[1:] = words + 1
    before[firsts] = 0
    return ((before[:-1] * MIX + words.view(np.uint64)) * MIX >> _PAIR_SHIFT).view(np.int64)


def text_pairs(marked: Indices) -> Indices:
    """Return the same for one text, whose words follow a -1, in fewer operations."""
    return (np.correlate(marked.view(np.uint64), _PAIR_MIX) + _PAIR_MIX[:1] >> _PAIR_SHIFT).view(np.int64)


def _affixes(hasher: Hasher, starts: Indices, ends: Indices, stem: int) -> Keys:
    """Return the keys of the tokens' starts, then of their ends."""
    cut = np.minimum(ends - starts, stem)
    return np.concatenate([hasher(starts, starts + cut), hasher(ends - cut, ends) + _SUFFIX])


def _scanned_affixes(scan: Scan, tokens: Indices | slice, stem: int) -> Keys:
    """Return the tokens' affixes. A mention is its @ alone, so that no user's name is learned."""
    starts = scan.starts[tokens]
    ends = np.where(scan.plain[starts] == ord("@"), starts + 1, scan.ends[tokens])
    return _affixes(scan.hash, starts, ends, stem)


class Features:
    def __init__(
        self, lexicon: Lexicon, keys: Keys, stem: int, drops_names: bool, leading_names: bool = False
    ) -> None:
        self.lexicon, self.keys, self.stem = lexicon, keys, stem
        self.drops_names, self.leading_names = drops_names, leading_names
        self._table = KeyTable(keys)
        self._rows = {key: row for row, key in enumerate(keys.tolist(), start=1)}

    @classmethod
    def fit(cls, texts: Sequence[str], stem: int, tokeniser: Tokeniser) -> Self:
        """The tokeniser says whether typos are corrected, and which names are dropped."""
        lexicon = Lexicon.fit(texts := unescape(texts), tokeniser.settings.correct_typos)
        texts = lexicon.restore(texts)
        seen = [_scanned_affixes(Scan(texts[part]), slice(None), stem) for part in batches(texts)]
        keys, counts = np.unique(np.concatenate(seen), return_counts=True)
        order = np.argsort(-counts, kind="stable")[:MAX_AFFIXES]
        kept = keys[order[counts[order] >= MIN_COUNT]]
        return cls(lexicon, kept, stem, tokeniser.drops_names, tokeniser.settings.drop_leading_names)

    def affixes(self, scan: Scan, unknown: Indices) -> Indices:
        """Return two rows: these unknown tokens' starts, and their ends. A name has neither."""
        found = self._table(_scanned_affixes(scan, unknown, self.stem)).reshape(2, -1)
        if not self.drops_names:
            return found
        return found * ~are_names(scan, unknown, self.lexicon, self.leading_names)

    def token_affixes(self, token: str) -> tuple[int, int]:
        """Return the same for one plain token, which is no name."""
        start, end = key_of(token[: self.stem]), key_of(token[-self.stem :]) + int(_SUFFIX)
        return self._rows.get(start, 0), self._rows.get(end, 0)

    def word_affixes(self) -> Indices:
        """Return the same for the words of the lexicon."""
        words = list(self.lexicon.counts)
        ends = (lengths := lengths_of(words)).cumsum()
        return self._table(
            _affixes(Hasher(code_points("".join(words))), ends - lengths, ends, self.stem)
        ).reshape(2, -1)

    def encode(self, texts: Sequence[str]) -> Tokens:
        plain, parts, lengths = self.lexicon.restore(unescape(texts)), [], []
        for scan in (Scan(plain[part]) for part in batches(plain)):
            words = self.lexicon.ids(scan.keys)
            affixes = self._table(_scanned_affixes(scan, slice(None), self.stem)).reshape(2, -1)
            (unknown,) = (words == 0).nonzero()
            affixes[:, unknown] = self.affixes(scan, unknown)
            parts.append(np.column_stack([words, *affixes, pairs(words, scan.firsts)]).astype(np.int32))
            lengths.append(np.diff(scan.firsts))
        return Tokens(np.vstack(parts), np.concatenate([[0], *lengths]).cumsum())
