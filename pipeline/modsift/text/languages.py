"""The scripts and languages that a model has learned, and how much of a text is in others.

A word that a model lacks proves little, since a model of few labels lacks most words of its own language. So
a text is told by the commonest words of other languages. common_words.txt lists those. more_words.txt adds
the languages that matter only to a model which reads nearly all of the first. Both are model-written.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from statistics import fmean

import numpy as np

from modsift.core.arrays import BATCH_CHARACTERS, Floats, lengths_of
from modsift.text.characters import PLAIN, Memo, code_points, plain_form, unescape
from modsift.text.lexicon import Lexicon

WordLists = dict[str, list[str]]
"""Each language's commonest words, by its code."""
_MIN_WORDS, _MIN_SCRIPT_SHARE, _ENOUGH_TOKENS, _MAIN_SHARE = 50, 0.01, 10_000, 0.25
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""The built-in model, and those that start from it, read what this encoder does."""
_TRAINED = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb "
    "nl pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
_VARIETIES = "an ary arz bs ext grc hbo in iw lij ltg nn no oc pcm sdh vec wuu yue"
"""Other codes for those, and the close relatives for which a detector takes their everyday writing."""
MINILM_LANGUAGES = frozenset(f"{_TRAINED} {_VARIETIES}".split())
MINILM_SCRIPTS = (
    *("LATIN", "CYRILLIC", "GREEK", "ARMENIAN", "GEORGIAN", "ARABIC", "HEBREW", "DEVANAGARI", "GUJARATI"),
    *("THAI", "MYANMAR", "CJK", "HIRAGANA", "KATAKANA", "HANGUL"),
)
LATIN = "LATIN"
_SYLLABIC = {"CJK": 3, "HANGUL": 3, "HIRAGANA": 2, "KATAKANA": 2}
"""For about how many letters of an alphabet one character stands."""
_UNSPACED = ("THAI", "LAO", "KHMER", "MYANMAR")
_WORD_LETTERS, _SPELLED = 3, 0.7
_ADDRESS = re.compile(r"(?i)\b(?:https?://|www\.)[!-~]+|(?:\brt )?@\w{1,30}", re.ASCII)
_OTHER = re.compile(r"[^\0-%'-\xb4\xb6-\xff]")
"""An ampersand, the micro sign, which is Greek, or anything beyond Latin-1."""
_UNSEEN, _READ, _UNREAD = range(3)
_WORD = re.compile(r"\w+(?:'\w+)?")
_MIN_SIGNS = 2
"""How many different words of another language a text must have. One may be a name or a loan."""
_MIN_SHARE = 0.15
"""The least share of the text's words that are among that language's commonest."""
_ALSO_ENGLISH = (
    "over man most take gun men am come hoe care may end far face once im ha ya sad war yo die son hi dat "
    "wake met door ban plus ho pro wat dem till ten hat meme size sun ate den rat dig bin solo van"
)
"""Listed words of other languages that are everyday English, too rare for a small lexicon to have."""


def _script(char: str) -> str:
    """Return the script of a letter, which is the first word of its name, and '' for any other character."""
    plain = PLAIN[ord(char)]
    if not plain.isalpha() or unicodedata.category(plain) == "Lm":
        return ""
    return unicodedata.name(plain, "UNNAMED").partition(" ")[0]


_SCRIPTS = Memo(_script)


def scripts_of(counts: Mapping[str, int]) -> frozenset[str]:
    """Return the scripts that have a large share of these words' uses, or enough words to learn from."""
    words, uses = Counter[str](), Counter[str]()
    for word, count in counts.items():
        script = _SCRIPTS[ord(word[0])] if word else ""
        if script:
            words[script] += 1
            uses[script] += count
    total = uses.total()
    return frozenset(
        script
        for script, used in uses.items()
        if used >= _MAIN_SHARE * total
        or (words[script] >= _MIN_WORDS and used >= min(_MIN_SCRIPT_SHARE * total, _ENOUGH_TOKENS))
    )


def is_spelled_out(word: str, pieces: int) -> bool:
    """Return whether so many pieces of a word that is not Latin are little more than letters or bytes."""
    scripts = [script for char in word if (script := _SCRIPTS[ord(char)])]
    if not scripts or scripts[0] == LATIN:
        return False
    if scripts[0] in _SYLLABIC or scripts[0] in _UNSPACED:
        return pieces > len(word)
    return pieces > max(_SPELLED * len(scripts), _WORD_LETTERS)


def without_addresses(text: str) -> str:
    """Links and mentions are in Latin letters whatever the language."""
    return _ADDRESS.sub(" ", text)


def _beyond_latin(texts: Sequence[str]) -> list[int]:
    """Return the positions of the texts that may have other letters, if only as entities."""
    return [
        row for row, text in enumerate(texts) if ("&#" in text if text.isascii() else _OTHER.search(text))
    ]


class Scripts:
    def __init__(self, read: frozenset[str], lexicon: Lexicon | None = None) -> None:
        """With a lexicon, letters that only disguise a known word count as that word's."""
        self.read, self._lexicon = read, lexicon
        self._kinds = np.zeros(0x110000, dtype=np.uint8)

    def _with_other_letters(self, texts: list[str]) -> list[int]:
        codes = code_points("".join(texts))
        kinds = self._kinds.take(codes)
        if not np.count_nonzero(kinds != _READ):
            return []
        for code in set(codes[kinds == _UNSEEN].tolist()):
            self._kinds[code] = _UNREAD if _SCRIPTS[code] and _SCRIPTS[code] not in self.read else _READ
        (places,) = (self._kinds.take(codes) == _UNREAD).nonzero()
        return np.unique(lengths_of(texts).cumsum().searchsorted(places, "right")).tolist()

    def _letters(self, text: str) -> tuple[int, int]:
        """Return how many are unread, and how many there are."""
        # A vowel sign or an invisible character does not end a word.
        seen = (
            char for char in without_addresses(text) if unicodedata.category(char) not in ("Mn", "Mc", "Cf")
        )
        read = unread = 0
        for script, run in groupby(map(_SCRIPTS.__getitem__, map(ord, seen))):
            letters = len(list(run)) * _SYLLABIC.get(script, 1)
            if script in self.read:
                read += letters
            elif script and letters >= _WORD_LETTERS:  # fewer are mostly a face or a sign, as in ¯\_(ツ)_/¯
                unread += letters
        return unread, read + unread

    def unread_share(self, texts: Sequence[str]) -> Floats:
        """Return the share of each text's letters that is in other scripts, without links and mentions."""
        shares = np.zeros(len(texts))
        rows = _beyond_latin(texts) if LATIN in self.read else range(len(texts))
        if not (rows and self.read):
            return shares
        plain = unescape(map(texts.__getitem__, rows))
        owners, pieces = [], []
        for k in self._with_other_letters(plain):
            # Undoing respellings takes memory for each character of a piece.
            for start in range(0, len(plain[k]), BATCH_CHARACTERS):
                owners.append(rows[k])
                pieces.append(plain[k][start : start + BATCH_CHARACTERS])
        if not pieces:
            return shares
        restored = self._lexicon.restore(pieces) if self._lexicon else pieces
        counts = np.array(list(map(self._letters, restored)))
        unread, letters = (np.bincount(owners, each, len(texts)) for each in counts.T)
        return unread / np.maximum(letters, 1)


def _word_lists(name: str) -> WordLists:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return {language: words for language, *words in map(str.split, lines)}


@cache
def common_words() -> WordLists:
    return _word_lists("common_words.txt")


@cache
def more_words() -> WordLists:
    return common_words() | _word_lists("more_words.txt")


def learned(knows: Callable[[list[str]], Iterable[bool]], least: float, listed: WordLists) -> set[str]:
    """Return a model's best language, and each other of which it knows `least` times as large a share.

    `knows` says which of some words the model has. One that the best language shares counts for no other.
    """
    known = {
        language: dict(zip(map(plain_form, words), knows(words), strict=True))
        for language, words in listed.items()
    }
    best = max(known.values(), key=lambda words: fmean(words.values()))
    return {
        language
        for language, words in known.items()
        if fmean([has for word, has in words.items() if words is best or word not in best])
        > least * fmean(best.values())
    }


class Languages:
    def __init__(self, read: Collection[str], familiar: Iterable[str], listed: WordLists) -> None:
        """`familiar` has the commonest words of the training text, which are no sign of another language.

        A model with no word of any listed language is taken to read them all.
        """
        read = read or listed.keys()
        self._own = {*familiar, *(plain_form(word) for language in read for word in listed[language])}
        if "en" in read:
            self._own.update(_ALSO_ENGLISH.split())
        self._others: dict[str, set[str]] = defaultdict(set)
        self._signs: set[str] = set()
        for language in listed.keys() - set(read):
            for word in listed[language]:
                self._others[plain_form(word)].add(language)
                if plain_form(word) not in self._own:
                    self._signs.add(plain_form(word))

    def _is_other(self, text: str) -> bool:
        words = _WORD.findall(plain_form(without_addresses(unescape([text])[0])))
        found = self._signs.intersection(words)
        if len(found) < _MIN_SIGNS:
            return False
        signs = Counter(language for word in found for language in self._others[word])
        for language, count in signs.items():
            if count >= _MIN_SIGNS:
                rest = [word for word in words if language not in self._others.get(word, ())]
                theirs, ours = len(words) - len(rest), sum(word in self._own for word in rest)
                if theirs > ours and theirs >= _MIN_SHARE * len(words):
                    return True
        return False

    def unread(self, texts: Sequence[str]) -> list[int]:
        """Return the positions of the texts with more of another language's commonest words than its own."""
        has_no_sign = self._signs.isdisjoint  # most texts need no closer look
        signed = [row for row, text in enumerate(texts) if not has_no_sign(plain_form(text).split())]
        return [row for row in signed if self._is_other(texts[row])]
