"""How much of a text a model cannot read."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Protocol, cast, runtime_checkable

import numpy as np

from modsift.core.arrays import Floats
from modsift.models.protocol import BaseClassifier
from modsift.text.characters import plain_form, unescape
from modsift.text.languages import (
    LATIN,
    Languages,
    Scripts,
    common_words,
    learned,
    scripts_of,
    without_addresses,
)
from modsift.text.lexicon import Lexicon
from modsift.text.vocabulary import Vocabulary

MAX_UNREAD = 0.5
"""With more of a text unread, its scores say too little to act on."""
_FAMILIAR = 2000
"""How many of the training text's commonest words count as the model's own."""
_LEARNED_WORDS, _LEARNED_PIECES = 0.25, 0.8
"""An encoder needs more of a language's words, since many short ones are pieces by chance."""
_MULTILINGUAL = 10
"""An encoder of so many languages reads the others too, though it has fewer pieces for them."""
_ENCODED = 50_000
"""Characters. An encoder reads far fewer at once, and its tokeniser takes a kilobyte for each."""

Measure = Callable[[Sequence[str]], Floats]


@runtime_checkable
class _HasVocabulary(Protocol):
    @property
    def vocabulary(self) -> Vocabulary: ...


def _word_counts(classifier: BaseClassifier, lexicon: Lexicon | None) -> dict[str, int]:
    """Return the words of the training text, the commonest first."""
    if lexicon:
        return lexicon.counts
    tokens = classifier.vocabulary.tokens if isinstance(classifier, _HasVocabulary) else []
    # A vocabulary has no counts, but is in order of frequency, so Zipf's law gives them.
    return {token: len(tokens) // rank for rank, token in enumerate(tokens, start=1)}


def _languages_of(encoder: Measure) -> set[str]:
    # A byte-level tokeniser knows a word by the space before it.
    found = learned(lambda words: encoder([f" {word}" for word in words]) == 0, _LEARNED_PIECES)
    return set(common_words()) if len(found) >= _MULTILINGUAL else found


def _by_encoder(encoder: Measure, scripts: Scripts, texts: Sequence[str]) -> Floats:
    """Only texts with letters of other `scripts` are tokenised a second time."""
    shares = scripts.unread_share(texts)
    if rows := shares.nonzero()[0].tolist():
        shares[rows] = encoder(
            [without_addresses(text)[:_ENCODED] for text in unescape(texts[row] for row in rows)]
        )
    return shares


def _by_members(members: Sequence[Measure], texts: Sequence[str]) -> Floats:
    shares = members[0](texts)
    for member in members[1:]:
        if rows := shares.nonzero()[0].tolist():
            shares[rows] = np.minimum(shares[rows], member([texts[row] for row in rows]))
    return shares


def _with_language(by_script: Measure, languages: Languages, texts: Sequence[str]) -> Floats:
    """All of a text in another language is unread."""
    shares, rows = by_script(texts), languages.unread(texts)
    if rows:
        shares[rows] = 1
    return shares


def unread_measure(
    classifier: BaseClassifier, lexicon: Lexicon | None, members: Sequence[Measure]
) -> Measure:
    """Return the test that suits a model. One with no words of its own is taken to read any text."""
    has_encoder = classifier.unread_share(["a"]) is not None
    if members and not has_encoder:
        return partial(_by_members, members)
    counts = _word_counts(classifier, lexicon)
    scripts, familiar = scripts_of(counts), set(map(plain_form, islice(counts, _FAMILIAR)))
    languages = learned(lambda words: [plain_form(word) in familiar for word in words], _LEARNED_WORDS)
    by_script: Measure = Scripts(scripts, lexicon).unread_share
    if has_encoder:
        encoder = cast(Measure, classifier.unread_share)
        languages |= _languages_of(encoder)
        by_script = partial(_by_encoder, encoder, Scripts(scripts | {LATIN}, lexicon))
    return partial(_with_language, by_script, Languages(languages, familiar))
