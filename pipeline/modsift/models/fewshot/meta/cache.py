"""A store of the vectors that an encoder has given, so that one more task costs only its own posts."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm

from modsift.features.pretrained.sentence_encoder import Embeddings, Encoder, stack, text_digest

_BATCH = 1024


def cached(encoder: Encoder, folder: Path, texts: Sequence[str]) -> Embeddings:
    """Return the texts' embeddings, rounded to the 16 bits in which they are kept, even if they are new."""
    folder.mkdir(parents=True, exist_ok=True)
    width = encoder([""]).shape[2]
    with closing(sqlite3.connect(folder / f"{encoder.fingerprint}.sqlite", timeout=600)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, value BLOB)")

        def stored(text: str) -> list[tuple[bytes]]:
            return store.execute("SELECT value FROM vectors WHERE key = ?", [text_digest(text)]).fetchall()

        new = sorted((text for text in dict.fromkeys(texts) if not stored(text)), key=len)
        for start in tqdm(range(0, len(new), _BATCH), desc="encode", leave=False, disable=None):
            some = new[start : start + _BATCH]
            values = [each.astype("<f2").tobytes() for each in encoder.encode(some)]
            with store:
                store.executemany(
                    "REPLACE INTO vectors VALUES (?, ?)", zip(map(text_digest, some), values, strict=True)
                )
        return stack([np.frombuffer(stored(text)[0][0], "<f2").reshape(-1, width) for text in texts])
