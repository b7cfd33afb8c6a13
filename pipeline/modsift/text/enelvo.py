"""Enelvo (Bertaglia and Nunes 2016), which corrects the abbreviations and misspellings of Portuguese."""

import logging
from functools import cache, lru_cache
from threading import Lock
from typing import Any

from modsift.core.errors import needs_extra

with needs_extra("enelvo", "The enelvo step"):
    from enelvo.normaliser import Normaliser
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

_LONGEST = 30
_IN_USE = Lock()


@cache
def _loaded() -> tuple[Any, list[str]]:
    # Enelvo logs each word that it cannot correct, and comments do not belong in a log.
    normaliser = Normaliser(logger=logging.Logger(__name__, logging.CRITICAL))
    return normaliser, list(normaliser.main_lex)


@lru_cache(1 << 17)
def normalise(token: str) -> str:
    """Enelvo corrects each word on its own, so each different word is looked up once."""
    if not token.isalpha() or len(token) > _LONGEST or max(token) > "ÿ":
        return token
    with _IN_USE:
        normaliser, words = _loaded()
        if (word := token.lower()) in normaliser.ok_lex:
            return token
        if word not in normaliser.in_lex and word not in normaliser.norm_lex:
            # Its own search for near words is a Python loop over the whole lexicon. This finds the same.
            near = process.extract(
                word, words, scorer=Levenshtein.distance, score_cutoff=normaliser.threshold, limit=None
            )
            normaliser.main_lex = dict.fromkeys(each[0] for each in near)
        return normaliser.normalise(word)
