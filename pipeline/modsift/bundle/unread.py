"""How much of a text a model cannot read."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, Protocol, Self, cast, runtime_checkable

import numpy as np

from modsift.bundle.manifest import Manifest
from modsift.core.arrays import Floats
from modsift.core.builtin import BUILTIN
from modsift.models.protocol import BaseClassifier
from modsift.text.characters import plain_form, unescape
from modsift.text.languages import (
    LATIN,
    MINILM,
    MINILM_LANGUAGES,
    MINILM_SCRIPTS,
    Languages,
    Scripts,
    WordLists,
    common_words,
    learned,
    more_words,
    scripts_of,
    without_addresses,
)
from modsift.text.lexicon import Lexicon
from modsift.text.settings import primary_code, primary_codes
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


def _familiar(counts: dict[str, int]) -> set[str]:
    return set(map(plain_form, islice(counts, _FAMILIAR)))


def _trained_on(familiar: set[str], listed: WordLists) -> set[str]:
    return learned(lambda words: [plain_form(word) in familiar for word in words], _LEARNED_WORDS, listed)


class Repertoire(NamedTuple):
    """What a model reads whose encoder is known. Its tokeniser has pieces for more languages than that."""

    languages: frozenset[str]
    scripts: frozenset[str]
    has_own_words: bool
    """If so, it may also have learned a language that modsift has no list of words for."""

    @classmethod
    def of(cls, manifest: Manifest, classifier: BaseClassifier, lexicon: Lexicon | None) -> Self | None:
        """A model records its own encoder first, and then what its prior or its teachers started from."""
        names = [each.partition("@")[0] for each in manifest.training.get("started_from", [])]
        is_akin = names and (manifest.family == "compact" or BUILTIN in names)
        if not is_akin or names[0] not in (BUILTIN, MINILM) or not _has_encoder(classifier):
            return None
        familiar = _familiar(_word_counts(classifier, lexicon))
        own = primary_codes(manifest.language) | (_trained_on(familiar, more_words()) if familiar else set())
        kept = manifest.settings.get("scripts", MINILM_SCRIPTS)
        return cls(MINILM_LANGUAGES | own, frozenset(MINILM_SCRIPTS) & set(kept), bool(familiar))

    def lacks(self, language: str) -> bool:
        """Return whether the model is known not to read the language that has this code."""
        code = primary_code(language)
        return code not in self.languages and (code in more_words() or not self.has_own_words)


def _has_encoder(classifier: BaseClassifier) -> bool:
    return classifier.unread_share(["a"]) is not None


def _languages_of(encoder: Measure) -> set[str]:
    # A byte-level tokeniser knows a word by the space before it.
    found = learned(
        lambda words: encoder([f" {word}" for word in words]) == 0, _LEARNED_PIECES, common_words()
    )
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
    classifier: BaseClassifier,
    lexicon: Lexicon | None,
    members: Sequence[Measure],
    known: Repertoire | None = None,
) -> Measure:
    """Return the test that suits a model. One with no words of its own is taken to read any text."""
    has_encoder = _has_encoder(classifier)
    if members and not has_encoder:
        return partial(_by_members, members)
    counts = _word_counts(classifier, lexicon)
    scripts, familiar = scripts_of(counts), _familiar(counts)
    encoder, listed = cast(Measure, classifier.unread_share), more_words() if known else common_words()
    by_script: Measure
    if known:
        languages = {code for code in listed if not known.lacks(code)}
        by_script = partial(_by_encoder, encoder, Scripts(scripts | known.scripts, lexicon))
    elif has_encoder:
        languages = _trained_on(familiar, listed) | _languages_of(encoder)
        by_script = partial(_by_encoder, encoder, Scripts(scripts | {LATIN}, lexicon))
    else:
        languages, by_script = _trained_on(familiar, listed), Scripts(scripts, lexicon).unread_share
    return partial(_with_language, by_script, Languages(languages, familiar, listed))
