"""fast: word vectors and votes, pooled over a text."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.arrays import Indices, Scores, batches, lengths_of, stretches
from modsift.core.settings import Dropout, Share
from modsift.data.space import LabelSpace
from modsift.models.protocol import BaseClassifier, Fitted, TrainingData
from modsift.models.scores import from_logits
from modsift.models.settings import Needs, NeuralSettings
from modsift.models.storage import Arrays, load_arrays, save_arrays
from modsift.text.characters import unescape
from modsift.text.keys import MIX, Hasher, Keys, KeyTable, code_points, key_of
from modsift.text.lexicon import MIN_COUNT, Lexicon
from modsift.text.names import are_names
from modsift.text.scan import Scan
from modsift.text.single import Reader, Words
from modsift.text.tokeniser import Tokeniser

MAX_AFFIXES, PAIR_BITS = 100_000, 19
_PAIR_SHIFT, _SUFFIX = np.uint64(64 - PAIR_BITS), np.uint64(1)
_PAIR_MIX = np.array([int(MIX) ** 2 % (1 << 64), MIX], dtype=np.uint64)
_FEW_TEXTS, _FEW_CHARACTERS = 9, 1500


class Settings(NeuralSettings):
    needs: ClassVar[Needs] = "teachers"
    reads_text: ClassVar[bool] = True
    parts_from: ClassVar[int] = 98
    streams: ClassVar[bool] = True

    teachers: list[str] = []
    """Models of the same dataset, whose scores are averaged. An ensemble may be one.

    With none named, the teacher is the best on validation data of those that learn from no other model.
    """
    label_weight: Share = 0.7
    """How much a labelled text's target comes from its label. The rest comes from the teacher."""
    variants: NonNegativeInt = 2
    """Shortened or respelled copies of each text, which the teacher alone labels."""
    dimensions: PositiveInt = 8
    stem: int = Field(4, ge=1, le=32)
    dropout: Dropout = 0.1
    word_dropout: Dropout = 0.1
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 10
    patience: NonNegativeInt = 3
    learning_rate: PositiveFloat = 0.005
    class_balance: Share = 0

    def learns_from(self) -> list[str]:
        return self.teachers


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


def _are_few(texts: Sequence[str]) -> bool:
    """Return whether reading these one by one takes less time than starting the array operations."""
    return len(texts) <= _FEW_TEXTS and sum(map(len, texts)) <= _FEW_CHARACTERS


class Classifier(BaseClassifier):
    def __init__(self, space: LabelSpace, features: Features, arrays: Arrays) -> None:
        self.space, self.features, self.arrays = space, features, arrays
        self._weights = arrays["weights"].astype(np.float64)
        # NumPy gathers narrow, contiguous rows several times as fast.
        self._words, self._affixes = (
            [each.copy() for each in np.hsplit(arrays[name], [len(self._weights)])]
            for name in ("words", "affixes")
        )
        self._pairs = np.zeros((1 << PAIR_BITS, len(space.labels)), dtype=np.float32)
        self._pairs[arrays["buckets"]] = arrays["pairs"]
        self._bias, self._read = arrays["bias"].tolist(), Reader(features.lexicon)
        self._starts = arrays["words"][0] + arrays["affixes"]
        self._name, self._mention = self._unknown(0, 0), self._unknown(*features.token_affixes("@"))
        features.lexicon.prepare()  # or some early text would wait as long as thousands take

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.students.fast_training import train  # scoring does not load torch

        features, arrays, summary = train(settings, data)
        classifier, texts = cls(data.space, features, arrays), list(data.validation.texts)
        return Fitted.supervised(classifier, data, texts, teachers=list(data.others), **summary)

    def _logits(self, scan: Scan, words: Indices) -> Scores:
        lengths = scan.firsts[1:] - scan.firsts[:-1]
        logits, (filled,) = np.zeros((len(lengths), len(self.space.labels))), lengths.nonzero()
        if len(filled):
            vectors, votes = parts = [table.take(words, axis=0) for table in self._words]
            (unknown,) = (words == 0).nonzero()
            if len(unknown):
                starts, ends = self.features.affixes(scan, unknown)
                for part, table in zip(parts, self._affixes, strict=True):
                    part[unknown] = part[unknown[0]] + table.take(starts, axis=0) + table.take(ends, axis=0)
            votes += self._pairs.take(pairs(words, scan.firsts), axis=0)
            firsts = scan.firsts[filled]
            peaks, sums = (
                np.maximum(np.maximum.reduceat(vectors, firsts), 0),
                np.add.reduceat(votes, firsts, dtype=float),
            )
            logits[filled] = peaks @ self._weights + sums / np.sqrt(lengths[filled, None])
        return logits + self.arrays["bias"]

    def _text_logits(self, words: Words) -> list[float]:
        """Return the same for one text."""
        if not words.ids:
            return self._bias
        marked, features, size = np.array([-1, *words.ids]), self.features, len(self._weights)
        rows = self.arrays["words"].take(marked[1:], 0)
        for k in words.unknown:
            if (token := words.tokens[k])[0] == "@":
                rows[k] = self._mention
            elif features.drops_names and words.is_name(k, features.lexicon, features.leading_names):
                rows[k] = self._name
            else:
                rows[k] = self._unknown(*features.token_affixes(token))
        peaks = np.maximum.reduce(rows, initial=0)[:size].dot(self._weights).tolist()
        votes = (rows[:, size:] + self._pairs.take(text_pairs(marked), 0)).T.tolist()
        root = math.sqrt(len(rows))
        return [a + sum(b) / root + c for a, b, c in zip(peaks, votes, self._bias, strict=True)]

    def _unknown(self, start: int, end: int) -> NDArray[np.float32]:
        return self._starts[start] + self.arrays["affixes"][end]

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        """One scan serves to find respellings and to score. Texts whose tokens change get a second."""
        texts, lexicon = unescape(texts), self.features.lexicon
        if texts and _are_few(texts):
            return from_logits(np.array([self._text_logits(self._read(text)) for text in texts]), self.space)
        logits, respelled = np.empty((len(texts), len(self.space.labels))), dict[int, str]()
        for part in batches(texts):
            words = lexicon.ids((scan := Scan(texts[part])).keys)
            changed = lexicon.changes(scan, words, mend=True)
            respelled |= {part.start + row: text for row, text in changed.items()}
            if len(changed) < part.stop - part.start:
                logits[part] = self._logits(scan, words)
        rows, texts = list(respelled), list(respelled.values())
        for part in batches(texts) if texts else ():
            if _are_few(texts[part]):
                logits[rows[part]] = [self._text_logits(Words(text, lexicon)) for text in texts[part]]
            else:
                scan = Scan(texts[part])
                logits[rows[part]] = self._logits(scan, lexicon.ids(scan.keys))
        return from_logits(logits, self.space)

    def lexicon(self) -> Lexicon:
        return self.features.lexicon

    def save(self, folder: Path) -> None:
        self.features.lexicon.save(folder)
        save_arrays(folder, self.arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        arrays = load_arrays(folder)
        names = bool(arrays["drops_names"]), bool(arrays.get("leading_names", False))  # from format 4
        return cls(space, Features(Lexicon.load(folder), arrays["keys"], settings.stem, *names), arrays)
