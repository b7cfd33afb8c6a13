"""Normalise a text and cut it into tokens. Its word lists ship with the package.

Saved bundles score through this code, so a step's behaviour is part of the bundle format:
add a new switch rather than change what an existing one does.
"""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Self

import regex

from modsift.core.cache import LONGEST
from modsift.core.errors import ModsiftError, needs_extra
from modsift.text.characters import INVISIBLE, UNSPACED, unescape
from modsift.text.lexicon import Lexicon
from modsift.text.settings import TextSettings, primary_code, primary_codes

# Tried in order: the irregular forms come before the endings.
CONTRACTIONS = {
    r"\bcan't\b": "can not",
    r"\bwon't\b": "will not",
    r"\bshan't\b": "shall not",
    r"\bain't\b": "is not",
    r"\blet's\b": "let us",
    r"\by'all\b": "you all",
    r"\b(he|she|it|that|there|here|what|who|where|how)'s\b": r"\1 is",
    r"\Bn't\b": " not",
    r"\b're\b": " are",
    r"\b've\b": " have",
    r"\b'll\b": " will",
    r"\b'd\b": " would",
    r"\b'm\b": " am",
}
ABBREVIATIONS = {
    "en": {
        "bc": "because", "btw": "by the way", "idk": "i do not know", "imo": "in my opinion",
        "pls": "please", "plz": "please", "ppl": "people", "r": "are", "rn": "right now",
        "tbh": "to be honest", "tho": "though", "thx": "thanks", "u": "you", "ur": "your",
    },
    "pt": {
        "agr": "agora", "blz": "beleza", "cmg": "comigo", "ctg": "contigo", "dms": "demais",
        "dps": "depois", "eh": "é", "gnt": "gente", "hj": "hoje", "mds": "meu deus", "mlk": "moleque",
        "msm": "mesmo", "mt": "muito", "mto": "muito", "n": "não", "nd": "nada", "ngm": "ninguém",
        "obg": "obrigado", "oq": "o que", "pfv": "por favor", "pq": "porque", "pra": "para", "q": "que",
        "qdo": "quando", "qnd": "quando", "sdds": "saudades", "ta": "está", "tá": "está", "tb": "também",
        "tbm": "também", "td": "tudo", "to": "estou", "tô": "estou", "vc": "você", "vcs": "vocês",
        "vdd": "verdade",
    },
}  # fmt: skip
_CAPITAL_NOUNS = {"de", "lb"}
"""In these languages a capital marks no name."""
_ENELVO_LONGEST = 30
Step = Callable[[str], str]
_WORD = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]][[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]*+"
_TAG = r"</?(?:url|user|hashtag|allcaps|censored|repeated)>"
_TOKEN = regex.compile(rf"(?V1){_TAG}|{_WORD}(?:(?:'|\*++){_WORD})*+|(?=[^\s\p{{Cc}}\p{{Cf}}])\X")
_PUNCTUATION = regex.compile(r"[\p{P}\p{Sm}\p{Sk}]")
_ENTITIES = {
    "urls": (r"(?i)\b(?:https?://|www\.)\S+", "<url>", r"://|[wW][wW][wW]\."),
    "mentions": (r"(?<!\w)@\w+", "<user>", "@"),
    "hashtags": (r"(?<![\w&])#\w+", "<hashtag>", "#"),
}
_DATE_OR_TIME = (
    r"(?i)\b(?:\d{1,4}[/.-]\d{1,2}[/.-]\d{2,4}|\d{1,2}:\d{2}(?::\d{2})?(?: ?[ap]m)?"
    r"|\d{1,2} ?[ap]m|\d{1,2}h\d{2})\b"
)
_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\ufe0f\u20e3]"


def _codes(language: str, step: str) -> list[str]:
    """Return the primary subtags of a setting such as 'pt-BR' or 'en,pt'."""
    codes = list(map(primary_code, language.split(",")))
    for code in codes:
        if code not in ABBREVIATIONS:
            raise ModsiftError(
                f"The step {step} has word lists for {' and '.join(ABBREVIATIONS)}, not for '{code}'. "
                f"Set {step}: false in the dataset's preprocess settings."
            )
    return codes


def stop_words(language: str) -> frozenset[str]:
    """Return NLTK's stop words, which come from the Snowball project's lists."""
    files = [
        Path(__file__).parent / "stopwords" / f"{code}.txt" for code in _codes(language, "drop_stop_words")
    ]
    return frozenset(word for file in files for word in file.read_text(encoding="utf-8").split())


def abbreviations(language: str) -> dict[str, str]:
    codes = _codes(language, "expand_abbreviations")
    return {short: full for code in codes for short, full in ABBREVIATIONS[code].items()}


def _replace(pattern: str, replacement: str | Callable[[regex.Match], str], clue: str = "") -> Step:
    """`clue` is a quicker pattern, without which there can be no match."""
    replace, search = partial(regex.compile(pattern).sub, replacement), re.compile(clue).search
    return (lambda text: replace(text) if search(text) else text) if clue else replace


_collapse_repeats = _replace(r"([^\d\s*])\1{2,}", r"\1", r"(.)\1\1")
_drop_latin_marks = _replace(r"(?<=\p{Latin})\p{Mn}+", "")
# In other scripts, and between emoji, some of these characters have a meaning.
drop_invisible = _replace(
    rf"(?<=[!-~\p{{Latin}}\p{{Greek}}\p{{Cyrillic}}])[{INVISIBLE}]+|[\u115f\u1160\u3164\uffa0]",
    "",
    "[\xad\u034f-\U0001efff\U000e0000-\U000e0fff]",
)


def _tag_repeats(word: regex.Match) -> str:
    short = _collapse_repeats(word[0])
    return short if short == word[0] else f" <repeated> {short} </repeated> "


def _strip_accents(text: str) -> str:
    """Only Latin letters lose their marks: in other scripts a mark is often a vowel."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _drop_latin_marks(unicodedata.normalize("NFD", text)))


def _steps(settings: TextSettings, language: str) -> Iterator[Step]:
    if settings.undo_respelling:
        yield drop_invisible
    yield partial(unicodedata.normalize, "NFKC" if settings.normalise_unicode else "NFC")
    yield lambda text: text.replace("’", "'")
    if settings.drop_retweet:
        yield _replace(r"(?i)\brt\b(?=:? ?@)", " ", "[tT]:? ?@")
    for name, (pattern, tag, clue) in _ENTITIES.items():
        action = getattr(settings, name)
        if action != "keep":
            yield _replace(pattern, f" {tag} " if action == "tag" else " ", clue)
    if settings.drop_dates:
        yield _replace(_DATE_OR_TIME, " ")
    if settings.drop_emoji:
        yield _replace(_EMOJI, " ")
    if settings.tag_all_caps:
        yield _replace(r"(?<![\w*'])\p{Lu}[\p{Lu}*']++(?!\w)", r" <allcaps> \g<0> </allcaps> ")
    if settings.expand_contractions:
        yield from (_replace(f"(?i){short}", full) for short, full in CONTRACTIONS.items())
    if settings.tag_censored:
        yield _replace(r"\b\p{L}++\*[\p{L}*]*+", r" <censored> \g<0> </censored> ")
    if settings.lowercase:
        yield str.lower
    if settings.repeats == "tag":
        yield _replace(r"[\p{L}\p{M}*]+|([^\w\s<>])\1{2,}", _tag_repeats)


@cache
def _load_enelvo() -> Step:
    """Return Enelvo (Bertaglia and Nunes 2016), which corrects Portuguese abbreviations and misspellings."""
    from enelvo.normaliser import Normaliser
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    # Enelvo logs each word that it cannot correct, and comments do not belong in a log.
    normaliser = Normaliser(logger=logging.Logger(__name__, logging.CRITICAL))
    words, in_use = list(normaliser.main_lex), Lock()

    @lru_cache(1 << 17)  # It corrects each word on its own, so each different one is looked up once.
    def normalise(token: str) -> str:
        word = token.lower()
        if (
            not token.isalpha()
            or len(token) > _ENELVO_LONGEST
            or max(token) > "ÿ"
            or word in normaliser.ok_lex
        ):
            return token
        with in_use:
            if word not in normaliser.in_lex and word not in normaliser.norm_lex:
                # Its own search for near words is a Python loop over the whole lexicon. This finds the same.
                near = process.extract(
                    word, words, scorer=Levenshtein.distance, score_cutoff=normaliser.threshold, limit=None
                )
                normaliser.main_lex = dict.fromkeys(each[0] for each in near)
            return normaliser.normalise(word)

    return normalise


def _enelvo(language: str) -> Step:
    if primary_codes(language) != {"pt"}:
        raise ModsiftError(
            f"preprocess.enelvo turns unknown words into Portuguese ones, but the language is {language}."
        )
    with needs_extra("enelvo", "The enelvo step"):
        return _load_enelvo()


class Tokeniser:
    """Tokens are words, tags, and single emoji or symbols. None contains white space."""

    def __init__(self, settings: TextSettings, language: str, lexicon: Lexicon | None = None) -> None:
        """`lexicon` has the known words, for `undo_respelling` and `drop_names`."""
        self.settings, self.language, self.lexicon = settings, language, lexicon
        self.drops_names = settings.drop_names and _CAPITAL_NOUNS.isdisjoint(primary_codes(language))
        self._steps = list(_steps(settings, language))
        self._abbreviations = abbreviations(language) if settings.expand_abbreviations else {}
        self._stop_words = stop_words(language) if settings.drop_stop_words else frozenset()
        self._correct = _enelvo(language) if settings.enelvo else None
        self._remembered = lru_cache(1 << 16)(self._cut)

    @classmethod
    def fit(cls, settings: TextSettings, language: str, texts: Sequence[str]) -> Self:
        if not settings.needs_lexicon:
            return cls(settings, language)
        plain = unescape(texts) if settings.unescape_html else texts
        return cls(settings, language, Lexicon.fit(plain, settings.correct_typos))

    def _cut(self, piece: str) -> list[str]:
        """The steps that look no further than white space. Most pieces recur, so results are remembered."""
        if self.settings.repeats == "collapse":
            piece = _collapse_repeats(piece)
        tokens: list[str] = [piece] if piece.isascii() and piece.isalnum() else _TOKEN.findall(piece)
        if self._abbreviations:
            tokens = [
                word for token in tokens for word in self._abbreviations.get(token.lower(), token).split()
            ]
        if self._correct:
            tokens = [word for token in tokens for word in self._correct(token).split()]
        if self._stop_words:
            tokens = [token for token in tokens if token.lower() not in self._stop_words]
        if self.settings.drop_punctuation:
            tokens = [token for token in tokens if len(token) > 1 or not _PUNCTUATION.match(token)]
        joined = " ".join(tokens)
        return (_strip_accents(joined) if self.settings.strip_accents else joined).split()

    def _tokens(self, text: str) -> list[str]:
        remembered, cut = self._remembered, self._cut
        # As `remembering` does, without a further call for every word.
        found = [remembered(piece) if len(piece) <= LONGEST else cut(piece) for piece in text.split()]
        return list(chain.from_iterable(found))

    def docs(self, texts: Sequence[str]) -> list[list[str]]:
        """Tokenise many texts, which is much quicker than one at a time."""
        if self.settings.unescape_html:
            texts = unescape(texts)
        if self.lexicon and self.settings.undo_respelling:
            texts = self.lexicon.restore(texts)
        if self.lexicon and self.drops_names:
            texts = self.lexicon.without_names(texts, self.settings.drop_leading_names)
        for step in self._steps:
            texts = list(map(step, texts))
        return list(map(self._tokens, texts))

    def __call__(self, text: str) -> list[str]:
        return self.docs([text])[0]
