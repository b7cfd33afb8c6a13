"""Which words moved a score. It needs only scores, so it is the same for every family."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import regex
from pydantic import BaseModel, Field

from modsift.bundle.model import Model
from modsift.text.characters import blank_rows
from modsift.text.markup.reading import Located, locate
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


class Word(BaseModel):
    text: str
    start: int = Field(description="In Unicode code points.")
    end: int
    effect: float = Field(description="How far the label's log-odds fall without this word.")


class Explanation(BaseModel):
    label: str = Field(description="The likeliest label that calls for action.")
    words: list[Word]
    model: str = Field(description="The version that was asked.")


def _read(model: Model, text: str) -> tuple[Model, Located]:
    """Return the text as the model reads it, quotes and all, and a model that takes it as already read."""
    manifest = model.manifest
    if not manifest.text.markup:
        return model, Located.as_written(text)
    plain = manifest.model_copy(update={"text": manifest.text.model_copy(update={"markup": False})})
    return replace(model, manifest=plain), locate(text)


def _effects(model: Model, text: str, label: int) -> dict[str, float]:
    """Score the text once without each different word."""
    pieces = _WORD.split(text)
    keys = [piece.casefold() if position % 2 else None for position, piece in enumerate(pieces)]
    words = list(dict.fromkeys(filter(None, keys)))
    without = [
        "".join(" " if key == word else piece for piece, key in zip(pieces, keys, strict=True))
        for word in words
    ]
    texts = [text, *without]
    scores = model.predict_proba(texts)[:, label]
    if blank := blank_rows(texts):  # a lone word is compared with no evidence, and not with certainty
        scores[blank] = model.whole_scores([""])[0, label]
    scores = np.clip(scores, 1e-12, 1 - 1e-12)
    whole, *rest = np.log(scores / (1 - scores))
    return {word: round(float(whole - odds), 3) for word, odds in zip(words, rest, strict=True)}


def _words(model: Model, read: Located, part: tuple[int, int], label: int) -> list[tuple[int, int, float]]:
    """Return the start and end in the text, and the effect, of each word in a part of its reading."""
    start, text = part[0], read.whole[slice(*part)]
    effects = _effects(model, text, label)
    return sorted(
        (*read.source(start + word.start(), start + word.end()), effects[word[0].casefold()])
        for word in _WORD.finditer(text)
    )


def _spans(text: str, at: int, stop: int, words: list[tuple[int, int, float]]) -> list[Span]:
    spans = []
    for start, end, effect in words:
        if start >= at:  # The words in a tag that splits a word have no span of their own.
            spans += [Span(text[at:start], 0), Span(text[start:end], effect)]
            at = end
    return [span for span in [*spans, Span(text[at:stop], 0)] if span.text]


def explain(model: Model, text: str, label: int) -> list[Span]:
    """Return the text in pieces that join up to it. A word that markup splits is one piece."""
    model, read = _read(model, text)
    return _spans(text, 0, len(text), _words(model, read, (0, len(read.whole)), label))


def explain_worst_part(model: Model, text: str, label: int) -> tuple[int, list[Span]]:
    """Explain a text, or a long one's sentence with the highest score. Return where that starts, too."""
    model, read = _read(model, text)
    if len(read.whole) <= MAX_EXPLAINED:
        return 0, _spans(text, 0, len(text), _words(model, read, (0, len(read.whole)), label))
    parts = [part for span in sentences(read.whole) for part in _PART.finditer(read.whole, *span)]
    if not parts:
        return 0, []
    worst = parts[model.predict_proba(part[0] for part in parts)[:, label].argmax()]
    (start, end), words = read.source(*worst.span()), _words(model, read, worst.span(), label)
    start = min(start, words[0][0]) if words else start  # a link's address comes before its label
    return start, _spans(text, start, end, words)


def explanation(model: Model, name: str, text: str, scores: Sequence[float], among: list[int]) -> Explanation:
    """Return the words that moved the likeliest of the labels `among`."""
    label = max(among or range(len(scores)), key=scores.__getitem__)
    (at, spans), words = explain_worst_part(model, text, label), []
    for span in spans:
        if span.effect:
            words.append(Word(text=span.text, start=at, end=at + len(span.text), effect=span.effect))
        at += len(span.text)
    return Explanation(label=model.labels[label], words=words, model=name)
