"""The files in which a family keeps what it learned."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modsift.core.files import read_json, write_json
from modsift.text.vocabulary import Vocabulary

Arrays = dict[str, NDArray[Any]]


def save_vocabularies(folder: Path, vocabularies: dict[str, Vocabulary]) -> None:
    write_json(
        folder / "vocabulary.json", {name: each.tokens for name, each in vocabularies.items()}, indent=None
    )


def load_vocabularies(folder: Path) -> dict[str, Vocabulary]:
    return {name: Vocabulary(tokens) for name, tokens in read_json(folder / "vocabulary.json").items()}


def save_arrays(folder: Path, arrays: Arrays) -> None:
    np.savez(folder / "weights.npz", allow_pickle=False, **arrays)


def load_arrays(folder: Path) -> Arrays:
    with np.load(folder / "weights.npz", allow_pickle=False) as arrays:
        return dict(arrays)


def arrays_under(part: str, arrays: Arrays) -> Arrays:
    """Return the arrays that are named PART/NAME, by NAME."""
    return {name.partition("/")[2]: value for name, value in arrays.items() if name.startswith(f"{part}/")}


def save_parts(folder: Path, vocabularies: dict[str, Vocabulary], arrays: Arrays) -> None:
    save_vocabularies(folder, vocabularies)
    save_arrays(folder, arrays)


def load_parts(folder: Path) -> tuple[dict[str, Vocabulary], Arrays]:
    return load_vocabularies(folder), load_arrays(folder)
