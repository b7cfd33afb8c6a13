"""Which words moved a score. It needs only scores, so it is the same for every family."""

from typing import NamedTuple

import numpy as np
import regex
from scipy.special import logit

from modsift.models.bundle import Model

# A link, an HTML entity, a word with any leading @ or #, or one emoji.
_WORD = regex.compile(r"(https?://\S+|&#?\w+;|[@#]?\w+(?:['’*]+\w+)*|(?=\p{Extended_Pictographic})\X)")


class Span(NamedTuple):
    text: str
    effect: float
    """How far the label's log-odds fall when every copy of this word is taken out."""


def explain(model: Model, text: str, label: int) -> list[Span]:
    """Return the text in pieces that join up to it. It scores the text once for each different word."""
    pieces = _WORD.split(text)
    keys = [piece.casefold() if position % 2 else None for position, piece in enumerate(pieces)]
    words = list(dict.fromkeys(filter(None, keys)))
    without = [
        "".join(" " if key == word else piece for piece, key in zip(pieces, keys, strict=True))
        for word in words
    ]
    whole, *rest = logit(np.clip(model.predict_proba([text, *without])[:, label], 1e-12, 1 - 1e-12))
    effects = {word: round(float(whole - odds), 3) for word, odds in zip(words, rest, strict=True)}
    return [Span(piece, effects[key] if key else 0) for piece, key in zip(pieces, keys, strict=True) if piece]
