"""fast's part of the kernel: from a scan's tokens to their features, and from those to scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Floats, Indices, Scores, batches, stretches
from modsift.core.errors import ModsiftError
from modsift.models.storage import Arrays
from modsift.text.characters import Codes, unescape
from modsift.text.compiled import MIX, Key, Keys, Records, Table, compiled, find, key_of, key_table, part
from modsift.text.forms import INNER_NAME, LEADING_NAME, NO_NAME
from modsift.text.lexicon import MIN_COUNT, Lexicon
from modsift.text.scan import AT, Scan
from modsift.text.tokeniser import Tokeniser

MAX_AFFIXES, PAIR_BITS = 100_000, 19
_PAIR_SHIFT, _SUFFIX = Key(64 - PAIR_BITS), Key(1)
_NO_WORD = -1
"""What stands before a text's first token."""


class Affixes(NamedTuple):
    """The starts and ends of words, by which an unknown token is read."""

    numbers: Table
    stem: int
    """How many letters each has."""
    dropped: int
    """The last kind of name that has none."""


class Weights(NamedTuple):
    words: NDArray[np.float32]
    """Each known word's vector and then its votes, with those of its affixes added in."""
    affixes: NDArray[np.float32]
    pairs: NDArray[np.float32]
    """The votes of each bucket of pairs."""
    head: Floats
    """From the vectors to the labels, with the bias as its last row."""


@part
def _affix_keys(word: Codes, stem: int) -> tuple[Key, Key]:
    """A mention is its @ alone, so that no user's name is learned."""
    if len(word) and word[0] == AT:
        word = word[:1]
    return key_of(word[:stem]), key_of(word[-stem:]) + _SUFFIX


@part
def _features(affixes: Affixes, letters: Codes, token: Records, previous: int) -> tuple[int, int, int]:
    """Return the numbers of an unknown token's start and end, and the bucket of any token's pair."""
    pair = int((Key(previous + 1) * MIX + Key(token.meant)) * MIX >> _PAIR_SHIFT)
    if token.meant or NO_NAME < token.name <= affixes.dropped:
        return 0, 0, np.int64(pair)
    start, end = _affix_keys(letters[token.start : token.start + token.length], affixes.stem)
    return find(affixes.numbers, start), find(affixes.numbers, end), np.int64(pair)


@compiled
def _score(
    affixes: Affixes, weights: Weights, letters: Codes, tokens: Records, firsts: Indices, pooled: Floats
) -> None:
    """Pool each text's tokens as `fast_training.Network` does. The last columns get the logits."""
    words, head = weights.words, weights.head
    size, labels = len(head) - 1, head.shape[1]
    for text in range(len(pooled)):
        row, previous = pooled[text], _NO_WORD
        for k in range(firsts[text], firsts[text + 1]):
            start, end, pair = _features(affixes, letters, tokens[k], previous)
            previous = word = tokens[k].meant
            for column in range(size + labels):
                value = words[word, column]
                if not word:
                    value = value + weights.affixes[start, column] + weights.affixes[end, column]
                if column < size:
                    row[column] = max(row[column], value)
                else:
                    row[column] += value + weights.pairs[pair, column - size]
        root = math.sqrt(max(firsts[text + 1] - firsts[text], 1))
        for label in range(labels):
            logit = row[size + label] / root + head[size, label]
            for column in range(size):
                logit += row[column] * head[column, label]
            row[size + label] = logit


@compiled
def _encode(
    affixes: Affixes, letters: Codes, tokens: Records, firsts: Indices, rows: NDArray[np.int32]
) -> None:
    for text in range(len(firsts) - 1):
        previous = _NO_WORD
        for k in range(firsts[text], firsts[text + 1]):
            rows[k, 1], rows[k, 2], rows[k, 3] = _features(affixes, letters, tokens[k], previous)
            rows[k, 0] = previous = tokens[k].meant


@compiled
def _hash_affixes(letters: Codes, starts: Indices, ends: Indices, stem: int, keys: Keys) -> None:
    for k in range(len(starts)):
        keys[k, 0], keys[k, 1] = _affix_keys(letters[starts[k] : ends[k]], stem)


def _keys_of_affixes(letters: Codes, starts: Indices, ends: Indices, stem: int) -> Keys:
    keys = np.empty((len(starts), 2), Key)
    _hash_affixes(letters, starts.astype(np.intp), ends.astype(np.intp), stem, keys)
    return keys


class Tokens(NamedTuple):
    rows: Indices
    """Tokens by features: the word, its start, its end, and the pair that it ends. 0 is an unknown one."""
    firsts: Indices
    """Each text's first token, and the number of tokens."""

    def take(self, texts: Indices) -> tuple[Indices, Indices]:
        """Return these texts' rows, one text after another, and how many each has."""
        lengths = self.firsts[texts + 1] - self.firsts[texts]
        return self.rows[stretches(self.firsts[texts], lengths)], lengths


class Features:
    def __init__(
        self, lexicon: Lexicon, keys: Keys, stem: int, drops_names: bool, leading_names: bool
    ) -> None:
        """`keys` are those of the affixes."""
        self.lexicon, self.keys, self.drops_names, self.leading_names = (
            lexicon,
            keys,
            drops_names,
            leading_names,
        )
        dropped = LEADING_NAME if leading_names else INNER_NAME
        self.affixes = Affixes(key_table(keys), stem, dropped if drops_names else NO_NAME)

    @classmethod
    def fit(cls, texts: Sequence[str], stem: int, tokeniser: Tokeniser) -> Self:
        """The tokeniser says whether typos are corrected, and which names are dropped."""
        texts = unescape(texts)
        lexicon, seen = Lexicon.fit(texts, tokeniser.settings.correct_typos), []
        for batch in batches(texts):
            scan = lexicon.kernel.as_written(lexicon.restore(texts[batch]))
            starts, lengths = scan.found()["start"], scan.found()["length"]
            seen.append(_keys_of_affixes(scan.letters, starts, starts + lengths, stem))
        keys, counts = np.unique(np.concatenate(seen), return_counts=True)
        order = np.argsort(-counts, kind="stable")[:MAX_AFFIXES]
        kept = keys[order[counts[order] >= MIN_COUNT]]
        return cls(lexicon, kept, stem, tokeniser.drops_names, tokeniser.settings.drop_leading_names)

    def word_affixes(self) -> Indices:
        """Return the numbers of each known word's start and end. The unknown word, the first, has none."""
        known = self.lexicon.kernel.known
        keys = _keys_of_affixes(known.letters, known.words["start"], known.words["end"], self.affixes.stem)
        numbers = {key: number for number, key in enumerate(self.keys.tolist(), start=1)}
        return np.array(
            [(0, 0), *[(numbers.get(start, 0), numbers.get(end, 0)) for start, end in keys[1:].tolist()]]
        )

    def encode(self, texts: Sequence[str]) -> Tokens:
        texts, of_words, parts, lengths = unescape(texts), self.word_affixes(), [], []
        for batch in batches(texts):
            scan = self.lexicon.kernel.as_written(self.lexicon.restore(texts[batch]))
            rows = np.empty((scan.firsts[-1], 4), np.int32)
            _encode(self.affixes, scan.letters, scan.tokens, scan.firsts, rows)
            rows[:, 1:3] += of_words[rows[:, 0]]
            parts.append(rows)
            lengths.append(np.diff(scan.firsts))
        return Tokens(np.vstack(parts), np.concatenate([[0], *lengths]).cumsum())


class Scorer:
    def __init__(self, features: Features, arrays: Arrays, labels: int) -> None:
        self._kernel, self._affixes, self._size = (
            features.lexicon.kernel,
            features.affixes,
            len(arrays["weights"]),
        )
        self._width, buckets = self._size + labels, arrays["buckets"]
        shapes = {
            "words": (len(features.lexicon.counts) + 1, self._width),
            "affixes": (len(features.keys) + 1, self._width),
            "pairs": (len(buckets), labels),
            "weights": (self._size, labels),
            "bias": (labels,),
        }
        # Compiled code would read past the end of an array that is too small.
        if any(arrays[name].shape != shape for name, shape in shapes.items()) or np.any(buckets >> PAIR_BITS):
            raise ModsiftError("The fast model's weights do not fit its words and labels. Retrain it.")
        pairs = np.zeros((1 << PAIR_BITS, labels), np.float32)
        pairs[buckets] = arrays["pairs"]
        words, affixes = (np.array(arrays[name], np.float32, order="C") for name in ("words", "affixes"))
        head = np.array([*arrays["weights"], arrays["bias"]], np.float64)
        self._weights = Weights(words, affixes, pairs, head)
        self.logits([""])  # so that no later text waits for the compiler

    def _pooled(self, scan: Scan) -> Scores:
        pooled = np.zeros((len(scan.lengths), self._width))
        _score(self._affixes, self._weights, scan.letters, scan.tokens, scan.firsts, pooled)
        return pooled[:, self._size :]

    def logits(self, texts: Sequence[str]) -> Scores:
        scan, recut = self._kernel.as_meant(unescape(texts))
        logits = self._pooled(scan)
        if recut:
            logits[list(recut)] = self._pooled(self._kernel.as_written(list(recut.values())))
        return logits
