"""Finding listed words and phrases in a text, however they are respelled.

A text is cut into tokens, among which the phrases are looked up. It is then read once more, with each
disguised word that spells a listed one in its plain form. Both take a few look-ups a token, however long the
lists are. A word in plain letters is never read as another, so none is found inside an innocent one.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

import regex

from modsift.core.errors import quoted
from modsift.text.characters import INVISIBLE, PLAIN, READINGS, UNSPACED, Memo
from modsift.text.languages import more_words

MAX_WORD = 100
"""Characters in a listed word or phrase."""
_LONG = 7
"""The letters from which a word is like no other, whatever its accents, and even in pieces."""
_STRETCH = 3
"""A letter that is only doubled often makes another word, as in 'good' and 'god'."""
_MANY_ACCENTS = 3

_JOIN = "\0"
_SPACE = regex.compile(r"[\s\p{Cc}\p{Pd}_\u2800]")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
# Arabic and Hebrew are written with their vowel marks or without, and an emoji in any skin tone.
_OPTIONAL = regex.compile(r"[\u064b-\u065f\u0640\u0670\u0591-\u05bd\u05bf-\u05c2\U0001f3fb-\U0001f3ff\ufe0f]")
_SAME = {"İ": "i", "ё": "е", "Ё": "е", "’": "'"}

_SUSPECT = re.compile(r"""(?<!\S)(?=\S*?(?:[^\sa-zA-Z!"#%&'()+,./:;<=>?\[\]’“”-]|[!.-]\w|(\w)\1\1))\S+""")
"""What lies between two spaces, if it is more than plain letters and punctuation."""
_WORD = regex.compile(
    r"(?V1)(?i:https?://|www\.).*+"
    rf"|([[\p{{L}}\p{{M}}\p{{N}}\U0001f150-\U0001f189@$€£¢!|¡*._\-]--[{UNSPACED}]]++)"
)
_DISGUISED = regex.compile(r"[\p{Latin}\d@$*\u0300-\u036f\U0001d400-\U0001f189]|[!|._-]\w|(.)\1\1")
_BETWEEN_PIECES = re.compile(r"([._*-]+)")
_BETWEEN_UNSPACED = regex.compile(rf"(?<=[{UNSPACED}])[.*~/|+·]{{1,3}}(?=[{UNSPACED}])")
_GAP = r"[\s.,:;_*~+/\\|·•\U0001f300-\U0001faff-]"
_LONE = r"(?:[^\W_]|[@$€£!])(?![^\W_]|[@$€£]|['’]\w)"
_SPELLED_OUT = re.compile(rf"(?<![^\W_])(?<!\w['’])(?<![@$]){_LONE}(?:{_GAP}{{1,3}}+{_LONE}){{2,}}+")
_GAPS = re.compile(f"({_GAP}+)")
_BESIDE = re.compile("[aiour]{0,3}", re.I)
"""Words of one letter, which may stand beside one that is spelled out, as in 'u r a f o o l'."""
_ENGLISH = re.compile(r"\b(?:the|you|your|and|this|that|they|with|what|such|it's)\b", re.I)
_ACCENTED = re.compile(r"\b[a-zA-Z]*+[À-ž][a-zA-ZÀ-ž]*+")
_BORROWED = re.compile(r"[ñçğış]|ée?s?$|^[A-ZÀ-Þ].*[a-z]")
_STRETCHED = re.compile(r"(.)\1{2,}")
_CODE = re.compile(r"[\d$€£!]+|[$€£]?\d{2,}[a-zA-Z]{1,2}|[a-zA-Z]\d\d+|[A-Z]{2}\d+|[a-zA-Z]{1,3}1")
"""A number, a quantity such as 53x, or a name such as A55 or ana1."""


def _token_form(char: str) -> str:
    """Return the character in small letters and no style, between spaces if it is a token by itself."""
    if _OPTIONAL.match(char):
        return ""
    styled = unicodedata.normalize("NFKC", char)
    if len(styled) == 1 or (char.isalpha() and styled.isalpha()):
        char = _SAME.get(char, styled)
    if _SPACE.match(char):
        return " "
    is_mark = unicodedata.category(char[0]).startswith("M")
    if _UNSPACED.match(char):
        return f"{_JOIN if is_mark else ' '}{char} "
    return char.casefold() if is_mark or char.isalnum() else f" {char} "


def _shape(char: str) -> str:
    """Return one letter for all the characters that may be confused, such as 1, i and l."""
    return READINGS[ord(char)][:1].replace("l", "i")


def _accent(char: str) -> str:
    """Return the character if it is an accent or has one, as é and ø do."""
    is_marked = PLAIN[ord(char)] != char or unicodedata.name(char, "").startswith("LATIN")
    return char if is_marked and not char.isascii() else ""


_TOKEN_FORMS, _SHAPES, _ACCENTS = Memo(_token_form), Memo(_shape), Memo(_accent)


def _tokens(text: str) -> list[str]:
    """Return the words and signs of a text. In a script with no spaces, each character is a word."""
    spaced = f"{text.translate(_TOKEN_FORMS)} ".replace(f" {_JOIN}", "")
    return spaced.replace("n ' t ", "nt ").split()  # or "won't" would hold 'won'


def _skeleton(word: str) -> str:
    """Return what a word has in common with all its respellings."""
    return "".join([shape for shape, _ in groupby(word.translate(_SHAPES))])


def _passes_for(char: str, letter: str) -> bool:
    if letter.isascii():
        return letter in READINGS[ord(char)]
    if PLAIN[ord(char)] == PLAIN[ord(letter)]:
        return True
    # Two letters of one script stay apart, though both are like the same Latin one.
    return char.isascii() and not set(READINGS[ord(char)]).isdisjoint(READINGS[ord(letter)])


def _spells(written: str, word: str) -> bool:
    """Return whether the characters pass for the word's letters, each as often as it has it, or stretched."""
    chars, ends = [char for char in written if PLAIN[ord(char)]], {0}
    for letter, run in groupby(word):
        count, starts, ends = len(list(run)), ends, set()
        for start in starts:
            end = start
            while end < len(chars) and _passes_for(chars[end], letter):
                end += 1
                if end - start == count or end - start >= max(count, _STRETCH):
                    ends.add(end)
    return len(chars) in ends


def _without_stray_accents(text: str) -> str:
    """English has accents only on names and a few borrowed words, so in English the others are a disguise."""
    if not _ENGLISH.search(text):
        return text
    return _ACCENTED.sub(
        lambda word: word[0] if _BORROWED.search(word[0]) else word[0].translate(PLAIN), text
    )


def check_word(word: str) -> str:
    """Return a word or phrase as a rule stores it."""
    word = " ".join(word.split())
    if len(word) > MAX_WORD:
        raise ValueError(f"{quoted(word)} is over the limit of {MAX_WORD} characters")
    if not (regex.search(r"[\p{L}\p{N}\p{So}]", word) and _tokens(regex.sub(f"[{INVISIBLE}]", "", word))):
        raise ValueError(f"{quoted(word)} has no letter, digit or emoji; remove it, or make it a pattern")
    if word.startswith("*") or word.endswith("*"):
        raise ValueError(f"{quoted(word)}: words take no wildcard; list each form, or make it a pattern")
    return word


class _Speller:
    """Reads a disguised word as the listed one that it spells."""

    def __init__(self, phrases: Iterable[Sequence[str]]) -> None:
        self._by_skeleton: dict[str, dict[str, str]] = defaultdict(dict)
        """The letters of words and of whole phrases, each with what to write for it."""
        self._by_ends: dict[tuple[str, str, int], list[str]] = defaultdict(list)
        self._by_start: dict[str, set[str]] = defaultdict(set)
        """The long skeletons, by their first letters."""
        for phrase in phrases:
            for word in phrase:
                # Too much is like a word of two letters, unless the rest of its phrase stands beside it.
                if len(word) > (1 if len(phrase) > 1 else 2):
                    self._add(word, word)
            if len(phrase) > 1 and len("".join(phrase)) >= _LONG - 1:
                self._add("".join(phrase), " ".join(phrase))
        self._common = {word for words in more_words().values() for word in words}
        self._word = lru_cache(1 << 14)(self._read_word)

    def _add(self, letters: str, plain: str) -> None:
        if len(set(letters)) < 2 or not letters.isalpha() or _UNSPACED.match(letters):
            return
        # A capital may be like another letter than its small one, as the Greek Ν and ν are.
        for skeleton in {_skeleton(letters), _skeleton(letters.upper())}:
            known = self._by_skeleton[skeleton]
            if letters == plain or letters not in known:
                known[letters] = plain
            if len(skeleton) >= _LONG:
                self._by_start[skeleton[:_LONG]].add(skeleton)
        if letters == plain:
            self._by_ends[letters[0], letters[-1], len(letters)].append(letters)

    def _is_another_word(self, written: str, word: str) -> bool:
        """Return whether something that spells a listed word is as likely an innocent one."""
        plain = "".join(_tokens(written))
        # 'gooood' is 'good' before it is 'god', and 'buttt' is 'but'.
        unstretched = {_STRETCHED.sub(r"\1" * count, plain) for count in (1, 2)}
        if _CODE.fullmatch(written) or not self._common.isdisjoint(unstretched - {word}):
            return True
        # Accents tell short words apart, as año from ano.
        added = [char for char in _STRETCHED.sub(r"\1", plain).translate(_ACCENTS) if char not in word]
        dropped = [char for char in word.translate(_ACCENTS) if char not in plain]
        return len(word) < _LONG and len(added) < _MANY_ACCENTS and bool(added or dropped)

    def _spelled(self, written: str, in_pieces: bool = False) -> str | None:
        """Return the listed word that this spells. Only what was `in_pieces` may be a whole phrase."""
        for letters, plain in self._by_skeleton.get(_skeleton(written), {}).items():
            may_be = in_pieces or letters == plain
            if may_be and _spells(written, letters) and not self._is_another_word(written, letters):
                return plain
        return None

    def _masked(self, written: str) -> str | None:
        """Return the listed word of which this shows the first and last letters, with stars for others."""
        small = written.casefold()
        for word in self._by_ends.get((small[0], small[-1], len(small)), ()):
            if all(char == "*" or _passes_for(char, word[at]) for at, char in enumerate(small)):
                return word
        return None

    def _read_piece(self, piece: str) -> str:
        """The signs at its ends may be letters, or else punctuation and a mention's mark."""
        for letters in dict.fromkeys([piece, piece.rstrip("!|"), piece.lstrip("@¡!|").rstrip("!|")]):
            # A last '!' is punctuation, though it could be an i.
            if not letters.endswith("!") and (word := self._spelled(letters)):
                return piece.replace(letters, word)
        return piece

    def _read_word(self, written: str) -> str:
        pieces = _BETWEEN_PIECES.split(written)
        inner = written.strip("._*-!")
        if len(pieces) > 1 and inner:
            joined = _BETWEEN_PIECES.sub("", inner)
            word = self._masked(inner) if "*" in inner else None
            if not word and joined != inner and (len(joined) >= _LONG - 1 or "*" in inner):
                word = self._spelled(joined, in_pieces=True)
            if word:
                return written.replace(inner, word)
        pieces[::2] = map(self._read_piece, pieces[::2])
        return "".join(pieces)

    def _within(self, letters: str) -> Iterator[str]:
        """Yield the long words in a sentence that is spelled out with no wider gaps between its words."""
        skeleton = _skeleton(letters)
        for at in range(len(skeleton)):
            for each in self._by_start.get(skeleton[at : at + _LONG], ()):
                if skeleton.startswith(each, at) and len(skeleton) > len(each) + 3:
                    yield from self._by_skeleton[each].values()

    def _read_letters(self, letters: str) -> str | None:
        letters = letters.rstrip("!")
        if len(letters) <= MAX_WORD:
            if word := self._spelled(letters, in_pieces=True):
                return word
            before = len(_BESIDE.findall(letters)[0])
            ends = [len(letters), *[len(letters) - 1] * (letters[-1:] in "aiuAIU")]
            for start in range(before + 1):
                for end in ends:
                    if end - start > 3 and (word := self._spelled(letters[start:end], in_pieces=True)):
                        return " ".join([*letters[:start], word, *letters[end:]])
        return " , ".join(self._within(letters)) or None

    def _read_spelled_out(self, found: re.Match[str]) -> str:
        parts = _GAPS.split(found[0])
        letters, gaps = parts[::2], parts[1::2]
        if len(letters) <= MAX_WORD and (word := self._spelled("".join(letters), in_pieces=True)):
            return word
        # Any gap but the usual one parts two words.
        usual = Counter(gaps).most_common(1)[0][0]
        parts[1::2] = ["" if gap == usual else " " for gap in gaps]
        words = [self._read_letters(each) for each in "".join(parts).split()]
        return " ".join(word or "," for word in words) if any(words) else found[0]

    def restored(self, text: str) -> str:
        """Return the text with the listed words in their plain form. Links stay as they are."""
        # In Russian text, a word in letters that all look Latin is Russian.
        is_latin = text.isascii() or 2 * len(text.encode("ascii", "ignore")) > len(text)

        def read(found: regex.Match[str]) -> str:
            written: str = found[0]
            if not found[1] or len(written) > MAX_WORD or not (is_latin or _DISGUISED.search(written)):
                return written
            return self._word(written)

        if not text.isascii():
            text = _without_stray_accents(_BETWEEN_UNSPACED.sub("", text))
        text = _SPELLED_OUT.sub(self._read_spelled_out, text)
        return _SUSPECT.sub(lambda found: _WORD.sub(read, found[0]), text)


@dataclass(slots=True)
class _Node:
    """The phrases that begin with some tokens, and the rules of the one that ends there."""

    rules: set[int] = field(default_factory=set)
    following: dict[str, "_Node"] = field(default_factory=dict)


def _forms(phrase: str) -> set[tuple[str, ...]]:
    """Return a phrase's tokens, and the same with no accents on its long words, as many people type them."""
    words = _tokens(phrase)
    return {tuple(words), tuple(word.translate(PLAIN) if len(word) >= _LONG else word for word in words)}


class Words:
    """The words and phrases of several rules, each of which has a number."""

    def __init__(self, lists: Mapping[int, Sequence[str]]) -> None:
        self._root, phrases = _Node(), list[tuple[str, ...]]()
        for rule, words in lists.items():
            for phrase in sorted({form for word in words for form in _forms(word)}):
                node = self._root
                for token in phrase:
                    node = node.following.setdefault(token, _Node())
                node.rules.add(rule)
                phrases.append(phrase)
        self._speller = _Speller(dict.fromkeys(phrases))

    def _listed(self, text: str) -> set[int]:
        words, first, found = _tokens(text), self._root.following, set[int]()
        if first.keys().isdisjoint(words):
            return found
        for start, word in enumerate(words):
            node, end = first.get(word), start + 1
            while node:
                found |= node.rules
                node, end = node.following.get(words[end]) if end < len(words) else None, end + 1
        return found

    def find(self, text: str) -> set[int]:
        """Return the rules of which the text has a word. It must have no markup, and be in NFC."""
        restored = self._speller.restored(text)
        return self._listed(text) if restored == text else self._listed(text) | self._listed(restored)
