"""How much of a text a model cannot read."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol, runtime_checkable

import numpy as np

from modsift.core.arrays import Floats
from modsift.models.protocol import BaseClassifier
from modsift.text.entities import unescape
from modsift.text.lexicon import Lexicon
from modsift.text.scripts import LATIN, Scripts, scripts_of, without_addresses
from modsift.text.vocabulary import Vocabulary

MAX_UNREAD = 0.5
"""With more of a text unread, its scores say too little to act on."""

Measure = Callable[[Sequence[str]], Floats]


@runtime_checkable
class _HasVocabulary(Protocol):
    @property
    def vocabulary(self) -> Vocabulary: ...


def _by_encoder(classifier: BaseClassifier, latin: Scripts, texts: Sequence[str]) -> Floats:
    """Every encoder has pieces for Latin letters, so only texts with others are tokenised a second time."""
    shares = latin.unread_share(texts)
    if rows := shares.nonzero()[0].tolist():
        shares[rows] = classifier.unread_share(
            [without_addresses(text) for text in unescape(texts[row] for row in rows)]
        )
    return shares


def unread_measure(
    classifier: BaseClassifier, lexicon: Lexicon | None, members: Sequence[Measure]
) -> Measure:
    """Return the test that suits a model. One with no words of its own is taken to read any text."""
    if classifier.unread_share(["a"]) is not None:
        return partial(_by_encoder, classifier, Scripts(frozenset([LATIN]), lexicon))
    if members:
        return lambda texts: np.min([each(texts) for each in members], axis=0)
    if lexicon:
        return Scripts(scripts_of(lexicon.counts), lexicon).unread_share
    tokens = classifier.vocabulary.tokens if isinstance(classifier, _HasVocabulary) else []
    # A vocabulary has no counts, but is in order of frequency, so Zipf's law gives them.
    counts = {token: len(tokens) // rank for rank, token in enumerate(tokens, start=1)}
    return Scripts(scripts_of(counts)).unread_share
