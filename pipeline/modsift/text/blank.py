"""Texts in which a reader sees nothing."""

from collections.abc import Sequence

import regex

from modsift.text.characters import INVISIBLE
from modsift.text.entities import unescape

_BLANK = regex.compile(rf"[\s\p{{Cc}}\p{{M}}\u2800{INVISIBLE}]*+")
_VISIBLE = frozenset(map(chr, range(ord("!"), ord("~") + 1))) - {"&"}
"""A text that starts with one of these needs no second look."""


def blank_rows(texts: Sequence[str]) -> list[int]:
    """Return the positions of the texts that hold only white space and invisible characters, or nothing."""
    if not (rows := [row for row, text in enumerate(texts) if text[:1] not in _VISIBLE]):
        return rows
    plain = unescape(map(texts.__getitem__, rows))
    return [row for row, text in zip(rows, plain, strict=True) if _BLANK.fullmatch(text)]
