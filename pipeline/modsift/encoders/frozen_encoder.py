"""Pretrained encoders that no dataset changes. Each is converted once on a machine, and its vectors keep."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from modsift.core.builtin import bundle_path
from modsift.core.cache import cache_folder, remembered
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.files import atomic, sha256
from modsift.encoders.encoder import Encoder
from modsift.encoders.hub import loading, located, manifest_of
from modsift.features.settings import EncoderSettings

TUNED = ("compact", "transformer")
"""The families whose network gives its labels' logits, and then the vector of a frozen encoder."""
_MAX_TOKENS = 128
_CONVERSION = (
    "conversion.py",
    "frozen_encoder.py",
    "networks.py",
    "quantise.py",
    "rewriting.py",
    "typical.txt",
)
"""The files that decide what a model is converted to."""
_CACHE: ContextVar[Path | None] = ContextVar("vector_cache", default=None)


@lru_cache(maxsize=1)
def _loaded(folder: Path, *hashes: str) -> Encoder:
    """`hashes` tell a bundle from an earlier one in the same folder."""
    return Encoder.load(folder)


def _converted_once(name: str, kind: str, convert: Callable[[], Encoder]) -> Encoder:
    source, commit = located(name)
    files = [Path(__file__).with_name(each) for each in _CONVERSION]
    if not commit:
        # A model of sentence-transformers has its pooling in a folder such as 1_Pooling.
        own = [*Path(source).glob("*"), *Path(source).glob("[0-9]_*/*")]
        files += sorted(filter(Path.is_file, own))
    digest = hashlib.sha256(" ".join([kind, commit or "", *map(sha256, files)]).encode())
    folder = cache_folder() / "encoders" / digest.hexdigest()[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            with atomic(folder) as draft:
                draft.mkdir()
                convert().save(draft)
    return _loaded(folder)


def scored_labels(name: str) -> list[str]:
    """Return the labels whose logits are an encoder's first outputs. Only a bundle has any."""
    return manifest_of(name).get("space", {}).get("labels", [])


def _of_bundle(name: str) -> Encoder:
    folder, manifest = bundle_path(name), manifest_of(name)
    if manifest["family"] not in TUNED:
        raise ModsiftError(
            f"{name} is a {manifest['family']} model, and an encoder must be {' or '.join(TUNED)}. "
            "To read its scores, name it as the prior."
        )
    with loading(name):
        encoder = _loaded(folder.resolve(), *manifest["files"].values())
        has_vectors = encoder.width > len(scored_labels(name))
    if not has_vectors:
        raise ModsiftError(f"{name} gives scores, but no vectors. Train it again, or name it as the prior.")
    return encoder


def frozen_encoder(name: str) -> Encoder:
    """Return a model in int8, with the means of several layers as its output, after any logits of its own."""
    if manifest_of(name):
        return _of_bundle(name)

    def convert() -> Encoder:
        from modsift.encoders.conversion import convert_to_int8
        from modsift.encoders.networks import SeveralLayers, open_encoder

        encoder, pieces = open_encoder(name, _MAX_TOKENS)
        return convert_to_int8(name, SeveralLayers(encoder), pieces)

    return _converted_once(name, "layers", convert)


def sentence_encoder(settings: EncoderSettings) -> Encoder:
    """Return a policy's encoder. It stays float32, since stored starts were fitted to those very vectors."""

    def convert() -> Encoder:
        with needs_extra("policy", "A policy"):
            from modsift.encoders.conversion import convert_sentence_vectors
            from modsift.encoders.networks import SentenceVectors

            return convert_sentence_vectors(SentenceVectors(settings.name, settings.level))

    return _converted_once(settings.name, settings.level, convert)


@contextmanager
def vector_cache(folder: Path | None) -> Iterator[None]:
    """Keep in `folder` every vector that any model makes in the block, so that no text is encoded twice."""
    token = _CACHE.set(folder)
    try:
        yield
    finally:
        _CACHE.reset(token)


def frozen_vectors(encoder: Encoder, texts: Sequence[str]) -> NDArray[np.float32]:
    """Return a vector for each text, rounded as the cache would."""
    cache = _CACHE.get()
    if not (cache and len(texts)):
        return encoder.mean(texts).astype(np.float16).astype(np.float32)
    found = remembered(cache / f"{encoder.fingerprint}.sqlite", texts, lambda some: list(encoder.mean(some)))
    return np.array(found, dtype=np.float32)
