"""The two readings of a comment: all that a reader sees, and the author's own words.

Saved bundles score through this code, so its behaviour is part of the bundle format.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from modsift.text.markup.clues import may_hold_markup
from modsift.text.markup.draft import QUOTE, UNQUOTE, Draft, Piece
from modsift.text.markup.markdown import read_attributions, read_inline, read_lines, read_links
from modsift.text.markup.tags import read_tags
from modsift.text.sentences import sentences

_PASSES = (read_tags, read_attributions, read_lines, read_links, read_inline)
_BOUND = re.compile(f"([{QUOTE}{UNQUOTE}])")
_SEEN = re.compile(rf"[^\s{QUOTE}{UNQUOTE}](?:[^\n{QUOTE}{UNQUOTE}]*[^\s{QUOTE}{UNQUOTE}])?")


class Readings(NamedTuple):
    """Texts without their markup. Entities are left for the tokeniser to decode."""

    whole: list[str]
    """Each text as a reader sees it, quoted words included."""
    own: dict[int, str]
    """The author's own words, for only the rows that hold a quote."""

    def authored(self) -> list[str]:
        """Return each author's own words, or all of a comment that is only a quote."""
        if not self.own:
            return self.whole
        return [
            self.own[row] if self.own.get(row, "").strip() else text for row, text in enumerate(self.whole)
        ]


class Located(NamedTuple):
    """A text's whole reading, and the stretch of the text that each of its characters stands for."""

    whole: str
    starts: Sequence[int]
    ends: Sequence[int]

    @classmethod
    def as_written(cls, text: str) -> "Located":
        return cls(text, range(len(text)), range(1, len(text) + 1))

    def source(self, start: int, end: int) -> tuple[int, int]:
        """Return where a stretch of the reading, which must not be empty, is in the text."""
        return self.starts[start], max(self.ends[start:end])


@cache
def _compiled_sieve() -> Callable[[Sequence[str]], list[int]]:
    from modsift.text.markup import clues_kernel

    return clues_kernel.may_hold_markup


def _rewritten(text: str) -> tuple[str, list[list[Piece]]]:
    """Return the text with no markup but the bounds of quotes, and what each pass made of it."""
    changes, draft = [], Draft(text)
    for read in _PASSES:
        read(draft)
        if pieces := draft.pieces():
            draft = Draft("".join([piece[0] for piece in pieces]))
            changes.append(pieces)
    return draft.source, changes


def _tidy(text: str) -> str:
    return "\n".join(_SEEN.findall(text))


def _own(text: str) -> str | None:
    """Return what is outside all quotes, or None if nothing is inside one."""
    depth, kept, has_quote = 0, [], False
    for part in _BOUND.split(text):
        if part in (QUOTE, UNQUOTE):
            depth = depth + 1 if part == QUOTE else max(depth - 1, 0)
        elif depth:
            has_quote = has_quote or bool(part.strip())
        else:
            kept.append(part)
    return _tidy("\n".join(kept)) if has_quote else None


def read_markup(texts: Sequence[str], compiled: bool = False) -> Readings:
    """Return the readings of these texts. One with no markup comes back unchanged.

    The `compiled` search finds the same texts sooner, but loads Numba.
    """
    readings, sieve = Readings(list(texts), {}), _compiled_sieve() if compiled else may_hold_markup
    for row in sieve(readings.whole):
        text, changes = _rewritten(readings.whole[row])
        if changes:
            readings.whole[row] = _tidy(text)
            if QUOTE in text and (own := _own(text)) is not None:
                readings.own[row] = own
    return readings


def locate(text: str) -> Located:
    """Return the whole reading of one text, with the way back to it."""
    located = Located.as_written(text)
    marked, changes = _rewritten(text) if may_hold_markup([text]) else (text, [])
    if not changes:
        return located
    lines = [each for line in _SEEN.finditer(marked) for each in (("\n", 0, 0), (line[0], *line.span()))]
    for pieces in [*changes, lines[1:]]:
        located = _followed(located, pieces)
    return located


def located_sentences(located: Located) -> Iterator[tuple[str, int, int]]:
    """Yield each sentence of a reading, and its start and end in the text. They do not overlap."""
    at = 0
    for span in sentences(located.whole):
        start, end = located.source(*span)
        start, at = max(start, at), max(end, at)
        yield located.whole[slice(*span)], start, at


def _followed(before: Located, pieces: list[Piece]) -> Located:
    starts: list[int] = []
    ends: list[int] = []
    for text, start, end in pieces:
        if len(text) == end - start:
            starts += before.starts[start:end]
            ends += before.ends[start:end]
        elif text:  # What stands for nothing is white space or a quote's bound, and has no place.
            first, last = before.source(start, end) if start < end else (0, 0)
            starts += [first] * len(text)
            ends += [last] * len(text)
    return Located("".join([piece[0] for piece in pieces]), starts, ends)
