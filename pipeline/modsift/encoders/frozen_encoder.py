"""A pretrained encoder that no dataset changes, so that every model and every run can share its vectors."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from modsift.core.cache import cache_folder, remembered
from modsift.core.files import atomic, sha256
from modsift.encoders.hub import located, pinned
from modsift.encoders.stored import StoredEncoder

_CONVERSION = ("export.py", "pooling.py", "quantise.py", "typical.txt")
_CACHE: ContextVar[Path | None] = ContextVar("vector_cache", default=None)


@contextmanager
def vector_cache(folder: Path | None) -> Iterator[None]:
    """Keep in `folder` every vector that any model makes in the block, so that no text is encoded twice."""
    token = _CACHE.set(folder)
    try:
        yield
    finally:
        _CACHE.reset(token)


def _converted_folder(name: str) -> Path:
    source, commit = located(name)
    files = [Path(__file__).with_name(each) for each in _CONVERSION]
    files += [] if commit else sorted(filter(Path.is_file, Path(source).glob("*")))
    digest = hashlib.sha256(" ".join([commit or "", *map(sha256, files)]).encode())
    return cache_folder() / "encoders" / digest.hexdigest()[:16]


@lru_cache(maxsize=1)
def _converted(name: str, folder: Path) -> "FrozenEncoder":
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            from modsift.encoders.pooling import pooled

            with atomic(folder) as draft:
                draft.mkdir()
                pooled(name).save(draft)
    return FrozenEncoder.load(folder)


@dataclass(frozen=True)
class FrozenEncoder:
    stored: StoredEncoder

    @staticmethod
    def named(name: str) -> "FrozenEncoder":
        """Return a model of the hub, or of a folder, in int8. Each is converted once on a machine."""
        return _converted(pinned(name), _converted_folder(name))

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.stored.network.content).hexdigest()[:16]

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a vector for each text, rounded as the cache would."""
        if (cache := _CACHE.get()) and len(texts):
            found = remembered(
                cache / f"{self.fingerprint}.sqlite", texts, lambda some: list(self.stored(some))
            )
            return np.array(found, dtype=np.float32)
        return self.stored(texts).astype(np.float16).astype(np.float32)

    def save(self, folder: Path) -> None:
        self.stored.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(StoredEncoder.load(folder))
