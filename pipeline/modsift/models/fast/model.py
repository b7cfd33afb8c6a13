import math
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Scores
from modsift.data.space import LabelSpace
from modsift.models.fast.features import PAIR_BITS, Features, pairs, text_pairs
from modsift.models.fast.settings import Settings
from modsift.models.protocol import BaseClassifier, Fitted, TrainingData
from modsift.models.scores import from_logits
from modsift.models.storage import Arrays, load_arrays, save_arrays
from modsift.text.characters import unescape
from modsift.text.keys import Indices
from modsift.text.lexicon import Lexicon
from modsift.text.scan import Scan, batches
from modsift.text.single import Reader, Words

_FEW_TEXTS, _FEW_CHARACTERS = 9, 1500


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
        from modsift.models.fast.training import train  # scoring does not load torch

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
