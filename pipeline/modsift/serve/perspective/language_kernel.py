"""py3langid's loop, compiled: naive Bayes on the byte sequences that an automaton finds.

Beside a light model, the library's own loop takes a third of a request's time.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from py3langid.langid import LanguageIdentifier

from modsift.text.compiled import compiled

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


class Classifier:
    """For one thread."""

    def __init__(self, identifier: LanguageIdentifier) -> None:
        weights, priors, self._names = identifier.nb_ptc, identifier.nb_pc, identifier.nb_classes
        moves = np.asarray(identifier.tk_nextmove).reshape(-1, 256)
        self._automaton = moves, np.asarray(identifier.tk_row), np.array(identifier.tk_output, np.int32)
        # Numba has no float16, so each weight's bits look its value up.
        halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
        # A language that has two scripts has two columns.
        languages = np.array([self._names.index(name) for name in self._names])
        self._model = priors, weights.view(np.uint16), halves, languages
        counts, found = np.zeros(len(weights), np.uint16), np.empty(len(weights), np.int32)
        self._room = counts, found, np.empty_like(priors), np.empty(len(priors))
        self("")  # so that no request waits for the compiler

    def __call__(self, text: str) -> tuple[str, float]:
        """Return the likeliest language's code, and its chance."""
        position, chance = _likeliest(text.encode(), self._automaton, self._model, self._room)
        return self._names[position], chance
