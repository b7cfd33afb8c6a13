"""Remembering what was worked out for a word, in bounded memory."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")
LONGEST = 24
"""Longer words seldom recur, and each would keep a result in proportion to its length."""


def remembering(function: Callable[..., T], most: int) -> Callable[..., T]:
    """Return the function, with a cache of `most` results for first arguments that are short."""
    cached = lru_cache(most)(function)

    def answer(word: str | tuple[str, ...], *others: Any) -> T:
        return cached(word, *others) if len(word) <= LONGEST else function(word, *others)

    return answer
