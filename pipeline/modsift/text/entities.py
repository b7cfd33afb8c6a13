"""HTML entities, which exports often leave in comments."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache

_ENTITY = re.compile(r"(&#?\w{1,32};)")
_APART = "\0"
_character = lru_cache(1 << 12)(html.unescape)


def _unescape(text: str) -> str:
    parts = _ENTITY.split(text)
    parts[1::2] = map(_character, parts[1::2])
    return "".join(parts)


def unescape(texts: Iterable[str]) -> list[str]:
    """Only an entity with its semicolon is replaced, so '&copy=1' in a link stays."""
    texts = list(texts)
    if len(texts) == 1:
        return [_unescape(texts[0])] if "&" in texts[0] else texts
    if rows := [row for row, text in enumerate(texts) if "&" in text]:
        marked = list(map(texts.__getitem__, rows))
        # One pass over them all is much quicker, and serves unless a text holds the separator.
        together = _unescape(_APART.join(marked)).split(_APART)
        for row, text in zip(
            rows, together if len(together) == len(rows) else map(_unescape, marked), strict=True
        ):
            texts[row] = text
    return texts
