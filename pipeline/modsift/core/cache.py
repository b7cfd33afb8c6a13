"""Results that take long to compute: remembered in bounded memory, or kept between runs."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

CACHE = "MODSIFT_CACHE"
_CHUNK = 256
T = TypeVar("T")
LONGEST = 24
"""Longer words seldom recur, and each would keep a result in proportion to its length."""


def cache_folder() -> Path:
    """Return the folder for what is made from public models and corpora. No user's comment goes there."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get(CACHE) or home / "modsift")


def text_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def remembered(
    file: Path | None, texts: Sequence[str], compute: Callable[[list[str]], Sequence[NDArray[np.floating]]]
) -> list[NDArray[np.float16]]:
    """Return a flat array for each text, rounded to the 16 bits in which `file` keeps it, even if it is new.

    Each chunk is stored once it is done, so an interrupted run goes on from there.
    """
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file or ":memory:", timeout=600)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, value BLOB)")

        def stored(text: str) -> list[tuple[bytes]]:
            return store.execute("SELECT value FROM vectors WHERE key = ?", [text_digest(text)]).fetchall()

        new = sorted((text for text in dict.fromkeys(texts) if not stored(text)), key=len)
        for start in tqdm(range(0, len(new), _CHUNK), desc="encode", leave=False, disable=None):
            some = new[start : start + _CHUNK]
            values = [each.astype("<f2").tobytes() for each in compute(some)]
            with store:
                store.executemany(
                    "REPLACE INTO vectors VALUES (?, ?)", zip(map(text_digest, some), values, strict=True)
                )
        return [np.frombuffer(stored(text)[0][0], "<f2") for text in texts]


def remembering(function: Callable[..., T], most: int) -> Callable[..., T]:
    """Return the function, with a cache of `most` results for first arguments that are short."""
    cached = lru_cache(most)(function)

    def answer(word: str | tuple[str, ...], *others: Any) -> T:
        return cached(word, *others) if len(word) <= LONGEST else function(word, *others)

    return answer
