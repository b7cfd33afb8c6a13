"""What an erasure is to reach: some comments, and what others hold of them as a parent or in a quote."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from modsift.core.errors import ModsiftError
from modsift.data.cells import as_text
from modsift.text.markup.reading import locate, read_markup

GAP = "[erased]"
Span = tuple[int, int]
_DISTINCTIVE, _REMARK = 20, 10
"""In letters: a text that two people would not write by chance, and enough to say something about one."""
_LONG = 36
"""In letters: a part of a quote that two comments would not share by chance."""
_PHRASE = 4
"""In words."""
_BLOCK = _DISTINCTIVE // 2
"""Any distinctive stretch of a text holds one whole block of so many letters."""
_MOST_PLACES = 16
_WORD, _ENTITY = re.compile(r"[^\W_]+"), re.compile(r"&#?\w{1,32};")
_CHARACTER = re.compile(f"{_ENTITY.pattern}|.", re.S)
_MAY_QUOTE = re.compile(r"&gt;|quote|^[ \t*+\d.-]*>", re.I | re.M)
_IN_MARKS = re.compile(r'(?:["“„«「]|&quot;)((?:(?!&quot;)[^"“”„«»「」\n])+)(?:["”“»」]|&quot;)')
_UNBROKEN = re.compile(rf"{re.escape(GAP)}|((?:(?!\.\.\.|{re.escape(GAP)})[^…])+)")
_ADDRESS = re.compile(r"(?:@|https?://|www\.)\S+")


class Written(NamedTuple):
    """One text of a comment."""

    id: str | None
    author: str | None
    text: str


def spaced(text: str) -> str:
    """Return what two copies of a text share, though an export or a shell has changed its white space."""
    return " ".join(text.split())


def _decoded(entity: re.Match[str]) -> str:
    return html.unescape(entity[0])


def _words(text: str) -> list[str]:
    """Accents are dropped, so that each character gives the same letters alone as among others."""
    return _WORD.findall(unicodedata.normalize("NFKD", _ENTITY.sub(_decoded, text)).casefold())


def _letters(text: str) -> str:
    return "".join(_words(text))


def _size(text: str) -> int:
    letters = unicodedata.normalize("NFC", _letters(text))
    return sum(3 if unicodedata.east_asian_width(each) == "W" else 1 for each in letters)


def is_distinctive(text: str) -> bool:
    return _size(text[: 20 * _DISTINCTIVE]) >= _DISTINCTIVE


def _quoted_lines(text: str) -> Iterator[Span]:
    """Yield the lines of the text's reading that its markup gives as a quote."""
    if not _MAY_QUOTE.search(text):
        return
    readings = read_markup([text])
    if 0 in readings.own:
        own = set(readings.own[0].split("\n"))
        yield from (line.span() for line in re.finditer(".+", readings.whole[0]) if line[0] not in own)


def borrowed_texts(text: str, parent: str | None) -> set[str]:
    """Return the parts of a comment that may each be the whole text of another."""
    found = {*_IN_MARKS.findall(text), parent or ""}
    if spans := list(_quoted_lines(text)):
        reading = locate(text).whole
        lines = [reading[start:end] for start, end in spans]
        found |= {*lines, "\n".join(lines), "\n\n".join(lines)}
    return (found | set(map(html.unescape, found))) - {""}


def cut(text: str, spans: Iterable[Span]) -> str:
    parts, at = list[str](), 0
    for start, end in sorted(spans):
        if start >= at:
            parts += [text[at:start], GAP]
        at = max(at, end)
    return "".join([*parts, text[at:]])


class Traces:
    """Finds what is left of some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        texts = [text for text in set(texts) if text.strip()]
        readings = read_markup(texts)
        self._texts = set(map(spaced, texts))
        self._readings = {_letters(each) for each in readings.whole if is_distinctive(each)}
        # What the author quoted is someone else's.
        own = [readings.own.get(row, whole) for row, whole in enumerate(readings.whole)]
        self._own = set(map(_letters, own))
        self._all_own = f" {' '.join(sorted(self._own))} "
        self._blocks = defaultdict[str, list[int]](list)
        for place in range(0, len(self._all_own), _BLOCK):
            places = self._blocks[self._all_own[place : place + _BLOCK]]
            if len(places) < _MOST_PLACES:  # or one letter, repeated, would take quadratic time
                places.append(place)
        self._cited = " ".join(_letters(each) for text in own for each in _IN_MARKS.findall(text))
        self._by_longest_word = defaultdict[str, set[str]](set)
        for text in filter(is_distinctive, own):
            self._by_longest_word[max(_words(text), key=len)].add(_letters(text))

    def include(self, parent: str | None) -> bool:
        """Return whether this is one of the texts. A site may send a parent with other markup."""
        if not (parent and self._texts):
            return False
        if spaced(parent) in self._texts:
            return True
        may_match = not self._by_longest_word.keys().isdisjoint(_words(parent))
        return may_match and _letters(read_markup([parent]).whole[0]) in self._readings

    def quotes(self, text: str, parent: str | None = None) -> list[Span]:
        """Return where a comment quotes the texts. One that is only a copy or a near-copy quotes nothing."""
        if not self._texts:
            return []
        words = self._by_longest_word.keys() & _words(text)
        lines = list(_quoted_lines(text))
        if not (words or lines or _IN_MARKS.search(text)):
            return []
        located, replies = locate(text), self.include(parent)
        spans = self._marked(located.whole, lines, replies, has_parent=bool(parent))
        if words:
            letters = _letters(located.whole)
            for copy in (each for word in words for each in self._by_longest_word[word] if each in letters):
                spans += _unmarked(located.whole, copy, replies)
        return sorted({located.source(*span) for span in spans})

    def without(self, text: str, parent: str | None) -> tuple[str, str | None]:
        """Return what is left of someone else's comment, and of its parent."""
        left = cut(text, self.quotes(text, parent))
        return left, None if self.include(parent) else parent and cut(parent, self.quotes(parent))

    def _marked(self, reading: str, lines: list[Span], replies: bool, has_parent: bool) -> list[Span]:
        """A few words could be anyone's, so they need another sign of whom the comment quotes."""
        sure, likely = list[Span](), list[Span]()
        for part in _passages(reading, lines):
            letters = _letters(part[0])
            if letters in self._all_own:
                is_whole = letters in self._own and (not has_parent or is_distinctive(letters))
                spans, is_sure = [part.span()], is_whole or _is_phrase(part[0]) or _size(letters) >= _LONG
            else:
                # The author may have edited the comment since, or the site shortened a link in the quote.
                spans = _places(reading, part.span(), list(self._runs(letters)))
                shared = " ".join(reading[start:end] for start, end in spans)
                is_sure = _size(shared) >= _LONG and _is_phrase(_ADDRESS.sub("", shared))
            (sure if is_sure else likely).extend(spans)
        for part in _passages(reading, [each.span(1) for each in _IN_MARKS.finditer(reading)]):
            letters = _letters(part[0])
            if (replies or _is_phrase(part[0])) and letters in self._all_own and letters not in self._cited:
                sure.append(part.span())
        return sure + likely if sure or replies else []

    def _runs(self, letters: str) -> Iterator[Span]:
        """Yield the distinctive stretches that the letters share with the texts."""
        at = 0
        while at + _BLOCK <= len(letters):
            runs = [
                self._run(letters, at, place) for place in self._blocks.get(letters[at : at + _BLOCK], ())
            ]
            start, end = max(runs, key=lambda run: run[1] - run[0], default=(at, at))
            if end - start >= _DISTINCTIVE:
                yield start, end
            at = max(at + 1, end - _BLOCK + 1)

    def _run(self, letters: str, at: int, place: int) -> Span:
        """Return how far a match at `place` in the texts reaches on both sides."""
        start, end, shift = at, at + _BLOCK, place - at
        while start > 0 and letters[start - 1] == self._all_own[start - 1 + shift]:
            start -= 1
        while end < len(letters) and letters[end] == self._all_own[end + shift]:
            end += 1
        return start, end


def _is_phrase(passage: str) -> bool:
    """A long name or address is no sign of a quote."""
    return is_distinctive(passage) and (len(passage.split()) >= _PHRASE or _size(passage) > len(passage))


def _passages(reading: str, bounds: Iterable[Span]) -> Iterator[re.Match[str]]:
    """Yield what stands between the omissions of each quote."""
    for start, end in bounds:
        yield from (part for part in _UNBROKEN.finditer(reading, start, end) if part[1] and _letters(part[1]))


def _places(reading: str, bounds: Span, runs: list[Span]) -> list[Span]:
    """Return where in the reading some stretches of a passage's letters are."""
    pieces = _CHARACTER.finditer(reading, *bounds) if runs else ()
    spans = [piece.span() for piece in pieces for _ in _letters(piece[0])]
    return [(spans[start][0], spans[end - 1][1]) for start, end in runs]


def _unmarked(reading: str, copy: str, replies: bool) -> list[Span]:
    """Return where a whole text, given by its letters, stands among words of the comment's own."""
    runs = [each.span() for each in re.finditer(re.escape(copy), _letters(reading))]
    spans = _places(reading, (0, len(reading)), runs)
    rest = [_ADDRESS.sub("", part) for part in cut(reading, spans).split(GAP)]
    is_introduced = replies or rest[0].rstrip().endswith(":")
    return spans if _size("".join(rest)) >= (1 if is_introduced else _REMARK) else []


@dataclass(frozen=True)
class Request:
    """Ids and authors are those of one community, and a text is anyone's."""

    ids: Collection[str] = ()
    authors: Collection[str] = ()
    texts: Collection[str] = ()
    comments: frozenset[Written] = frozenset()
    """What has been found of the ids and authors so far."""

    @classmethod
    def of(cls, ids: Collection[str], authors: Collection[str], texts: Collection[str]) -> Self:
        if not all(each.strip() for each in (*ids, *authors, *texts)):
            raise ModsiftError("--id, --text and --group cannot be empty. Nothing was erased.")
        return cls(list(map(as_text, ids)), list(map(as_text, authors)), list(map(as_text, texts)))

    @property
    def all_ids(self) -> set[str]:
        return {*self.ids, *(each.id for each in self.comments if each.id)}

    def knowing(self, comments: Iterable[Written]) -> Self:
        return replace(self, comments=self.comments.union(comments))


def may_be(comment: Written, author: str | None) -> bool:
    """Return whether a comment with the same text, under another id or none, could be this one."""
    return is_distinctive(comment.text) and not (author and comment.author and author != comment.author)


def describe_alike(place: str, count: int) -> str:
    return (
        f"{place} keeps {count:,} other comments with the same words, or nearly. --text erases by the words."
    )
