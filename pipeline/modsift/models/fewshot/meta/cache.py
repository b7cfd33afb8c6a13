"""A store of the vectors that an encoder has given, so that one more task costs only its own posts."""

from collections.abc import Sequence
from pathlib import Path

from modsift.core.cache import remembered
from modsift.encoders.embeddings import Embeddings, stack
from modsift.encoders.sentence_encoder import Encoder


def cached(encoder: Encoder, folder: Path, texts: Sequence[str]) -> Embeddings:
    width = encoder([""]).shape[2]
    found = remembered(folder / f"{encoder.fingerprint}.sqlite", texts, encoder.encode)
    return stack([each.reshape(-1, width) for each in found])
