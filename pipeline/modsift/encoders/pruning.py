"""A multilingual encoder with fewer pieces, and with its embeddings as they will be stored."""

import json
import unicodedata
from collections.abc import Collection
from typing import Any

import numpy as np
import torch

from modsift.core.errors import ModsiftError
from modsift.encoders.embeddings import Embeddings
from modsift.encoders.pieces import Pieces

_SPECIAL = 4
"""The first pieces mark a text's start and end, padding, and what is unknown."""
_SHORTEST_NAME, _NAME_COST = 5, 1


def _is_written_in(piece: str, scripts: Collection[str]) -> bool:
    names = (unicodedata.name(char, "").replace("-", " ") for char in piece if char.isalpha())
    return all(name.partition(" ")[0] in scripts for name in names)


def _kept(vocabulary: list[list[Any]], most: int, scripts: Collection[str]) -> dict[int, tuple[str, float]]:
    """Return the pieces that stay, in lower case, each with its log-probability, by their old ids.

    A word that is listed only with a capital, as names and German nouns are, stays in lower case.
    """
    taken, found = {piece for piece, _ in vocabulary}, {}
    for id, (piece, score) in enumerate(vocabulary):
        lower = piece.lower()
        if lower != piece:
            if lower in taken or not piece.startswith("▁") or len(piece) < _SHORTEST_NAME:
                continue
            taken.add(lower)
        if id < _SPECIAL or (score < 0 and _is_written_in(lower, scripts)):
            found[id] = lower, round(score - _NAME_COST * (lower != piece), 2)
    # A single character stays however rare it is, or a text that holds it could not be cut.
    by_use = sorted(found, key=lambda id: (len(found[id][0]) > 1, -vocabulary[id][1]))
    return {id: found[id] for id in sorted(by_use[:most])}


def prune(
    encoder: Any, pieces: Pieces, most: int, scripts: Collection[str], stored: Embeddings | None = None
) -> tuple[Pieces, Embeddings]:
    """Keep the commonest pieces of these scripts. The encoder gets the table that its bundle will have.

    A table that was `stored` before is not rounded again.
    """
    tokeniser = json.loads(pieces.content)
    if tokeniser["model"]["type"] != "Unigram" or tokeniser["model"]["unk_id"] >= _SPECIAL:
        raise ModsiftError("A compact model needs an encoder with the tokeniser of XLM-R, as MiniLM has.")
    kept = _kept(tokeniser["model"]["vocab"], most, scripts)
    tokeniser["model"]["vocab"] = list(kept.values())
    tokeniser["added_tokens"] = [each for each in tokeniser["added_tokens"] if each["id"] < _SPECIAL]
    normalisers = [*filter(None, [tokeniser["normalizer"]]), {"type": "Lowercase"}]
    tokeniser["normalizer"] = {"type": "Sequence", "normalizers": normalisers}
    rows = np.array(list(kept))
    if stored:
        embeddings = stored._replace(codes=stored.codes[rows], sizes=stored.sizes[rows])
    else:
        embeddings = Embeddings.of(encoder.get_input_embeddings().weight.detach().numpy()[rows])
    encoder.set_input_embeddings(torch.nn.Embedding.from_pretrained(torch.from_numpy(embeddings.table())))
    encoder.config.vocab_size = len(kept)
    return Pieces(json.dumps(tokeniser, ensure_ascii=False, separators=(",", ":"))), embeddings
