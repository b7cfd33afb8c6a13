"""fast's part of the kernel: from a scan's tokens to their features, and from those to scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Floats, Indices, Scores, batches, stretches
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.models.protocol import Arrays
from modsift.text.characters import Codes, unescape
from modsift.text.compiled import (
    MIX,
    Key,
    Keys,
    Record,
    Records,
    Table,
    bound,
    compiled,
    find,
    inlined,
    key_of,
    key_table,
    part,
)
from modsift.text.forms import INNER_NAME, LEADING_NAME, NO_NAME
from modsift.text.lexicon import MIN_COUNT, Lexicon
from modsift.text.scan import AT, Scan
from modsift.text.tokeniser import Tokeniser

MAX_AFFIXES, PAIR_BITS = 100_000, 19
_PAIR_SHIFT, _SUFFIX = Key(64 - PAIR_BITS), Key(1)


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
    exclusive: bool


@part
def _affix_keys(word: Codes, stem: int) -> tuple[Key, Key]:
    """A mention is its @ alone, so that no user's name is learned."""
    if len(word) and word[0] == AT:
        word = word[:1]
    return key_of(word[:stem]), key_of(word[-stem:]) + _SUFFIX


@inlined
def _bucket(tokens: Records, k: int) -> Key:
    """Return the bucket of a text's token together with the one before it."""
    previous = tokens[k - 1].meant + 1 if k else 0
    return (Key(previous) * MIX + Key(tokens[k].meant)) * MIX >> _PAIR_SHIFT


@part
def _affixes_of(affixes: Affixes, letters: Codes, token: Record) -> tuple[int, int]:
    """Return the numbers of an unknown token's start and end."""
    if NO_NAME < token.name <= affixes.dropped:
        return 0, 0
    start, end = _affix_keys(letters[token.start : token.start + token.length], affixes.stem)
    return find(affixes.numbers, start), find(affixes.numbers, end)


@inlined
def _pool(affixes: Affixes, weights: Weights, letters: Codes, tokens: Records, pooled: Floats) -> None:
    """Leave in `pooled` the highest of a text's vectors, or 0, and then the sums of its votes."""
    size, words, parts = len(weights.head) - 1, weights.words, weights.affixes
    for column in range(len(pooled)):
        pooled[column] = 0
    for k in range(len(tokens)):
        word = tokens[k].meant
        start, end = (0, 0) if word else _affixes_of(affixes, letters, tokens[k])
        for column in range(len(pooled)):
            value = words[word, column]
            if not word:
                value += parts[start, column] + parts[end, column]
            pooled[column] = max(pooled[column], value) if column < size else pooled[column] + value
    # In a loop of their own, the reads of this large table need not wait for each other.
    for label in range(len(pooled) - size):
        for k in range(len(tokens)):
            pooled[size + label] += weights.pairs[_bucket(tokens, k), label]


@part
def _to_chances(logits: Floats, exclusive: bool) -> None:
    """Replace a text's logits with their softmax, or each with its sigmoid."""
    highest, total = -math.inf, 0.0
    for label in range(len(logits)):
        highest = max(highest, logits[label])
    for label in range(len(logits)):
        logits[label] = math.exp(logits[label] - highest) if exclusive else 1 / (1 + math.exp(-logits[label]))
        total += logits[label]
    if exclusive:
        for label in range(len(logits)):
            logits[label] /= total


@compiled
def _score(affixes: Affixes, weights: Weights, scan: Scan, pooled: Floats, scores: Scores) -> None:
    """Score each text of a scan as `fast_training.Network` does."""
    head, size = weights.head, len(weights.head) - 1
    for text in range(len(scores)):
        tokens = scan.tokens[scan.firsts[text] : scan.firsts[text + 1]]
        _pool(affixes, weights, scan.letters, tokens, pooled)
        for label in range(scores.shape[1]):
            logit = pooled[size + label] / math.sqrt(max(len(tokens), 1)) + head[size, label]
            for column in range(size):
                logit += pooled[column] * head[column, label]
            scores[text, label] = logit
        _to_chances(scores[text], weights.exclusive)


@compiled
def _encode(affixes: Affixes, scan: Scan, rows: NDArray[np.int32]) -> None:
    for text in range(len(scan.lengths)):
        first = scan.firsts[text]
        tokens = scan.tokens[first : scan.firsts[text + 1]]
        for k in range(len(tokens)):
            row = rows[first + k]
            row[0], row[3] = tokens[k].meant, _bucket(tokens, k)
            row[1], row[2] = (0, 0) if row[0] else _affixes_of(affixes, scan.letters, tokens[k])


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
        self.lexicon, self.keys = lexicon, keys
        self.drops_names, self.leading_names = drops_names, leading_names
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
        found = [(numbers.get(start, 0), numbers.get(end, 0)) for start, end in keys[1:].tolist()]
        return np.array([(0, 0), *found])

    def encode(self, texts: Sequence[str]) -> Tokens:
        texts, of_words, parts, lengths = unescape(texts), self.word_affixes(), [], []
        for batch in batches(texts):
            scan = self.lexicon.kernel.as_written(self.lexicon.restore(texts[batch]))
            rows = np.empty((scan.firsts[-1], 4), np.int32)
            _encode(self.affixes, scan, rows)
            rows[:, 1:3] += of_words[rows[:, 0]]
            parts.append(rows)
            lengths.append(np.diff(scan.firsts))
        return Tokens(np.vstack(parts), np.concatenate([[0], *lengths]).cumsum())


def _weights(features: Features, arrays: Arrays, space: LabelSpace) -> Weights:
    size, labels, buckets = len(arrays["weights"]), len(space.labels), arrays["buckets"]
    shapes = {
        "words": (len(features.lexicon.counts) + 1, size + labels),
        "affixes": (len(features.keys) + 1, size + labels),
        "pairs": (len(buckets), labels),
        "weights": (size, labels),
        "bias": (labels,),
    }
    # Compiled code would read past the end of an array that is too small.
    if any(arrays[name].shape != shape for name, shape in shapes.items()) or np.any(buckets >> PAIR_BITS):
        raise ModsiftError("The fast model's weights do not fit its words and labels. Retrain it.")
    pairs = np.zeros((1 << PAIR_BITS, labels), np.float32)
    pairs[buckets] = arrays["pairs"]
    words, affixes = (np.array(arrays[name], np.float32, order="C") for name in ("words", "affixes"))
    head = np.array([*arrays["weights"], arrays["bias"]], np.float64)
    return Weights(words, affixes, pairs, head, space.exclusive)


class Scorer:
    """From raw texts to probabilities."""

    def __init__(self, features: Features, arrays: Arrays, space: LabelSpace) -> None:
        self._kernel, self._affixes = features.lexicon.kernel, features.affixes
        self._weights, self._labels = _weights(features, arrays, space), len(space.labels)
        self._width = arrays["words"].shape[1]
        self._score = bound(_score, self._affixes, self._weights, Scan.of([]), np.empty(1), np.empty((1, 1)))

    def _scores(self, scan: Scan) -> Scores:
        scores = np.empty((len(scan.lengths), self._labels))
        self._score(self._affixes, self._weights, scan, np.empty(self._width), scores)
        return scores

    def __call__(self, texts: Sequence[str]) -> Scores:
        scan, recut = self._kernel.as_meant(unescape(texts))
        scores = self._scores(scan)
        if recut:
            scores[list(recut)] = self._scores(self._kernel.as_written(list(recut.values())))
        return scores
