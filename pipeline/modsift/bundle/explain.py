"""Which words moved a score. It needs only scores, so it is the same for every family."""

from typing import NamedTuple

import numpy as np
import regex

from modsift.bundle.model import Model
from modsift.text.sentences import sentences

MAX_EXPLAINED = 1500
"""Characters. The work grows with the square of the length."""
_PART = regex.compile(rf"(?s).{{1,{MAX_EXPLAINED}}}(?!\S)|.{{{MAX_EXPLAINED}}}")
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
    scores = np.clip(model.predict_proba([text, *without])[:, label], 1e-12, 1 - 1e-12)
    whole, *rest = np.log(scores / (1 - scores))
    effects = {word: round(float(whole - odds), 3) for word, odds in zip(words, rest, strict=True)}
    return [Span(piece, effects[key] if key else 0) for piece, key in zip(pieces, keys, strict=True) if piece]


def explain_worst_part(model: Model, text: str, label: int) -> tuple[int, list[Span]]:
    """Explain a text, or a long one's sentence with the highest score. Return where that starts, too."""
    if len(text) <= MAX_EXPLAINED:
        return 0, explain(model, text, label)
    parts = [part for span in sentences(text) for part in _PART.finditer(text, *span)]
    if not parts:
        return 0, []
    worst = parts[model.predict_proba(part[0] for part in parts)[:, label].argmax()]
    return worst.start(), explain(model, worst[0], label)
