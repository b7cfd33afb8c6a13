"""Normalise a text and cut it into tokens.

Saved bundles score through this code, so a step's behaviour is part of the bundle format:
add a new switch rather than change what an existing one does.
"""

import html
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial

import regex

from modsift.config.text import TextSettings
from modsift.text import lexicons

Step = Callable[[str], str]

# These scripts put no spaces between words, so each character is a token.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]*+"
_TAG = r"</?(?:url|user|hashtag|allcaps|censored|repeated)>"
_TOKEN = regex.compile(rf"(?V1){_TAG}|{_WORD}(?:(?:'|\*++){_WORD})*+|(?=[^\s\p{{Cc}}\p{{Cf}}])\X")
_PUNCTUATION = regex.compile(r"[\p{P}\p{Sm}\p{Sk}]")

_ENTITIES = {
    "urls": (r"(?i)\b(?:https?://|www\.)\S+", "<url>"),
    "mentions": (r"(?<!\w)@\w+", "<user>"),
    "hashtags": (r"(?<![\w&])#\w+", "<hashtag>"),
}
_DATE_OR_TIME = (
    r"(?i)\b(?:\d{1,4}[/.-]\d{1,2}[/.-]\d{2,4}|\d{1,2}:\d{2}(?::\d{2})?(?: ?[ap]m)?"
    r"|\d{1,2} ?[ap]m|\d{1,2}h\d{2})\b"
)
_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\ufe0f\u20e3]"


def _replace(pattern: str, replacement: str | Callable[[regex.Match], str]) -> Step:
    return partial(regex.compile(pattern).sub, replacement)


_collapse_repeats = _replace(r"([^\d\s*])\1{2,}", r"\1")
_drop_latin_marks = _replace(r"(?<=\p{Latin})\p{Mn}+", "")


def _tag_repeats(word: regex.Match) -> str:
    short = _collapse_repeats(word[0])
    return short if short == word[0] else f" <repeated> {short} </repeated> "


def _strip_accents(text: str) -> str:
    """Only Latin letters lose their marks: in other scripts a mark is often a vowel."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _drop_latin_marks(unicodedata.normalize("NFD", text)))


def _steps(settings: TextSettings, language: str) -> Iterator[Step]:
    if settings.unescape_html:
        yield _replace(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]))
    yield partial(unicodedata.normalize, "NFKC" if settings.normalise_unicode else "NFC")
    yield _replace("’", "'")
    if settings.drop_retweet:
        yield _replace(r"(?i)\brt\b(?=:? ?@)", " ")
    for name, (pattern, tag) in _ENTITIES.items():
        if (action := getattr(settings, name)) != "keep":
            yield _replace(pattern, f" {tag} " if action == "tag" else " ")
    if settings.drop_dates:
        yield _replace(_DATE_OR_TIME, " ")
    if settings.drop_emoji:
        yield _replace(_EMOJI, " ")
    if settings.tag_all_caps:
        yield _replace(r"(?<![\w*'])\p{Lu}[\p{Lu}*']++(?!\w)", r" <allcaps> \g<0> </allcaps> ")
    if settings.expand_contractions:
        yield from (_replace(f"(?i){short}", full) for short, full in lexicons.CONTRACTIONS.items())
    if settings.tag_censored:
        yield _replace(r"\b\p{L}++\*[\p{L}*]*+", r" <censored> \g<0> </censored> ")
    if settings.lowercase:
        yield str.lower
    if settings.repeats == "collapse":
        yield _collapse_repeats
    elif settings.repeats == "tag":
        yield _replace(r"[\p{L}\p{M}*]+|([^\w\s<>])\1{2,}", _tag_repeats)


class Tokeniser:
    """Tokens are words, tags, and single emoji or symbols. None contains white space."""

    def __init__(self, settings: TextSettings, language: str) -> None:
        self.settings = settings
        self.language = language
        self._steps = list(_steps(settings, language))
        self._abbreviations = lexicons.abbreviations(language) if settings.expand_abbreviations else {}
        self._stop_words = lexicons.stop_words(language) if settings.drop_stop_words else frozenset()

    def __call__(self, text: str) -> list[str]:
        for step in self._steps:
            text = step(text)
        tokens: list[str] = _TOKEN.findall(text)
        if self._abbreviations:
            tokens = [
                word for token in tokens for word in self._abbreviations.get(token.lower(), token).split()
            ]
        if self._stop_words:
            tokens = [token for token in tokens if token.lower() not in self._stop_words]
        if self.settings.drop_punctuation:
            tokens = [token for token in tokens if not _PUNCTUATION.fullmatch(token)]
        joined = " ".join(tokens)
        return (_strip_accents(joined) if self.settings.strip_accents else joined).split()
