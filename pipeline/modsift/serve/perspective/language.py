"""The language of a comment, by py3langid's model: naive Bayes on the byte sequences that an automaton finds.

Every reply has it, and the library's own loop takes a third of a request's time, so this one is compiled.
"""

import math
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray
from py3langid.langid import MODEL_DIR, MODEL_FILE
from py3langid.modelio import load_model

from modsift.text.compiled import compiled

CHARACTERS, SURE, NO_LANGUAGE = 300, 0.5, "zxx"
Arrays = tuple[NDArray[Any], ...]


@compiled
def _likeliest(text: bytes, automaton: Arrays, model: Arrays, room: Arrays) -> tuple[int, float]:
    """Return a language's position, and its chance."""
    moves, rows, features = automaton
    priors, weights, halves, languages = model
    counts, found, scores, chances = room

    size, state = 0, 0
    for byte in text:
        state = moves[rows[state], byte]
        feature = features[state]
        if feature >= 0:
            if not counts[feature]:
                found[size] = feature
                size += 1
            counts[feature] += 1
    if not size:
        return 0, 0.0

    for column in range(len(scores)):
        scores[column], chances[column] = priors[column], 0
    for feature in found[:size]:
        say, row = np.float32(math.log1p(counts[feature])), weights[feature]
        counts[feature] = 0
        for column in range(len(scores)):
            scores[column] += say * halves[row[column]]

    # A softmax, whose temperature grows with the text.
    highest, temperature, total, best = max(scores), math.sqrt(len(text)), 0.0, 0
    for column in range(len(scores)):
        language, chance = languages[column], math.exp((scores[column] - highest) / temperature)
        chances[language] += chance
        total += chance
        if chances[language] > chances[best]:
            best = language
    return best, chances[best] / total


class Detector:
    """For one thread."""

    def __init__(self) -> None:
        weights, priors, self._names, moves, rows, features = load_model(MODEL_DIR / MODEL_FILE)
        self._automaton = np.asarray(moves).reshape(-1, 256), np.asarray(rows), np.array(features, np.int32)
        # Numba has no float16, so each weight's bits look its value up.
        halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
        # A language that has two scripts has two columns.
        languages = np.array([self._names.index(name) for name in self._names])
        self._model = priors, weights.view(np.uint16), halves, languages
        counts, found = np.zeros(len(weights), np.uint16), np.empty(len(weights), np.int32)
        self._room = counts, found, np.empty_like(priors), np.empty(len(priors))
        self.detect("")  # so that no request waits for the compiler

    def detect(self, text: str) -> str | None:
        """Return the language's code, if the start of the text shows it."""
        start = text[:CHARACTERS]
        start = unicodedata.normalize("NFC", start.lower() if start.isupper() else start)
        position, chance = _likeliest(start.encode(), self._automaton, self._model, self._room)
        language = self._names[position]
        return language if chance >= SURE and language != NO_LANGUAGE else None
