"""One cell of a table: as text, as a name, as a number, or empty."""

import json
import math
import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np

from modsift.core.text import well_formed

"""What is left of an emoji that an export cut in two. It becomes U+FFFD, and that is frozen: a row's split,
its reviews, its erasure and its place in a history are all stored under hashes of its text."""
ID = re.compile(r"(?=.*\d)[\w/-]+")
"""A cell that names a row, and is no text."""
_BOOLEANS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
# Only where a column must hold a yes or a no: elsewhere, 'f' and 'n' may be two classes.
_TICKS = dict.fromkeys(["y", "t", "x", "sim", "verdadeiro"], "1") | dict.fromkeys(
    ["n", "f", "não", "falso"], "0"
)
_EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
"""How R, pandas, Excel and databases write a label that nobody gave."""


class Objects(str):
    """A cell that holds objects, written as JSON. Unlike JSON that someone typed, it is no comment."""


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


def as_text(value: Any) -> str:
    """Return a value of a file or a table as it would be typed. Bytes must be UTF-8."""
    match value:
        case str():
            return well_formed(value)
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if math.isnan(value) else repr(value).removesuffix(".0")
        case date():
            return value.isoformat()
        case np.generic() | np.ndarray():
            return as_text(value.tolist())
        case bytes():
            return value.decode()
        case list() | dict():
            source = as_text(json.dumps(value, ensure_ascii=False, default=as_text))
            has_objects = isinstance(value, dict) or any(isinstance(each, dict | list) for each in value)
            return Objects(source) if has_objects else source
    return str(value)


@lru_cache(maxsize=1024)
def canonical(value: str) -> str:
    """Return one spelling for 'Spam' and ' spam', and for '1', '1.0', 'TRUE' and 'yes'."""
    plain = " ".join(unicodedata.normalize("NFKC", value).split()).casefold()
    whole = re.fullmatch(r"(-?\d+)[.,]0{1,2}", plain)
    return whole[1] if whole else _BOOLEANS.get(plain, plain)


def number(cell: str) -> float | None:
    """Read 2, 0.7, 0,7, 70% or yes. In 1,234 the comma may mean either thing, so that is no number."""
    value = canonical(cell)
    value = _TICKS.get(value, value)
    found = re.fullmatch(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(%?)", value)
    if not found or re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", found[1]):
        return None
    return round(float(found[1].replace(",", ".")) / (100 if found[2] else 1), 12)


def is_empty(cell: str) -> bool:
    return canonical(cell) in _EMPTY
