"""The two files in which a family keeps what it learned."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modsift.config.files import read_json, write_json
from modsift.text.vocabulary import Vocabulary

Arrays = dict[str, NDArray[Any]]


def save_parts(folder: Path, vocabularies: dict[str, Vocabulary], arrays: Arrays) -> None:
    write_json(
        folder / "vocabulary.json", {name: each.tokens for name, each in vocabularies.items()}, indent=None
    )
    np.savez(folder / "weights.npz", allow_pickle=False, **arrays)


def load_parts(folder: Path) -> tuple[dict[str, Vocabulary], Arrays]:
    vocabularies = {
        name: Vocabulary(tokens) for name, tokens in read_json(folder / "vocabulary.json").items()
    }
    with np.load(folder / "weights.npz", allow_pickle=False) as arrays:
        return vocabularies, dict(arrays)
