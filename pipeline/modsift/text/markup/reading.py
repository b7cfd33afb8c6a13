"""The two readings of a comment: all that a reader sees, and the author's own words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_TAG = re.compile(r"</?(?:p|b|i|br|blockquote)>")
_QUOTE = re.compile(r"(?m)^> .*")


class Readings(NamedTuple):
    """Texts without their markup. Entities are left for the tokeniser to decode."""

    whole: list[str]
    """Each text as a reader sees it, quoted words included."""
    own: dict[int, str]
    """The author's own words, for only the rows that hold a quote."""


def read_markup(texts: Sequence[str]) -> Readings:
    """Return the readings of these texts. One with no markup comes back unchanged."""
    whole = [_TAG.sub("", text) if "<" in text else text for text in texts]
    return Readings(
        whole, {row: _QUOTE.sub("", text) for row, text in enumerate(whole) if _QUOTE.search(text)}
    )
