"""Measures of how a text is written. Many rules are about form and effort, which an encoder ignores."""

from collections.abc import Sequence

import numpy as np
import regex

from modsift.core.arrays import Floats

_WORD = regex.compile(r"\w+")
_SHARES = [regex.compile(each) for each in (r"\p{Lu}", r"\p{Nd}", r"\p{P}")]
_COUNTS = [
    regex.compile(each)
    for each in (
        r"(?i)https?://|www\.",
        r"(?<!\w)@\w",
        r"(?<![\w&])#\w",
        r"[?？؟]",
        r"[!！]",
        r"[.。](?:\s|$)",
        r"\n+",
        r"\p{Extended_Pictographic}",
        r"\p{Sc}",
        r"\b\p{Lu}{3,}\b",
        r"(\S)\1\1",
        r"[\"“”«»]",
    )
]
MEASURES = 3 + len(_SHARES) + len(_COUNTS)


def _measures(text: str) -> list[float]:
    size, words = max(len(text), 1), _WORD.findall(text.casefold())
    return [
        np.log(size / 80),
        2 * np.log(max(sum(map(len, words)), 1) / max(len(words), 1) / 4.5),
        4 * (1 - len(set(words)) / len(words)) if words else 0,
        *(4 * np.sqrt(len(each.findall(text)) / size) for each in _SHARES),
        *(np.log2(1 + min(len(each.findall(text)), 7)) for each in _COUNTS),
    ]


def form(texts: Sequence[str]) -> Floats:
    """Return texts by measures: length, capitals, links, questions and so on, each on a scale of about 1."""
    return np.array(list(map(_measures, texts)), dtype=np.float64).reshape(len(texts), MEASURES)
