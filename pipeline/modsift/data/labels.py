"""From the cells of a label column to label names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from modsift.core.errors import ModsiftError
from modsift.data.settings import IngestSettings
from modsift.data.space import FLAGGED, OK, LabelSpace

MAX_CLASSES = 100
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
# Only where a column must hold a yes or a no: elsewhere, 'f' and 'n' may be two classes.
_MARKS = dict.fromkeys(["y", "t", "x", "sim", "verdadeiro"], "1") | dict.fromkeys(
    ["n", "f", "não", "falso"], "0"
)
_EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
"""How R, pandas, Excel and databases write a label that nobody gave."""


@lru_cache(maxsize=1024)
def canonical(value: str) -> str:
    """Return one spelling for 'Spam' and ' spam', and for '1', '1.0', 'TRUE' and 'yes'."""
    plain = " ".join(unicodedata.normalize("NFKC", value).split()).casefold()
    whole = re.fullmatch(r"(-?\d+)[.,]0{1,2}", plain)
    return whole[1] if whole else _TRUTH.get(plain, plain)


def count_values(cells: Iterable[str]) -> dict[str, int]:
    """Count the values in a label column, each under one of its spellings, in sorted order."""
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for cell in cells:
        if key := canonical(cell):
            spellings.setdefault(
                key, key if re.fullmatch(r"[-\d.,]+", cell.strip()) else cell.strip().lower()
            )
            counts[key] += 1
    return {spellings[key]: counts[key] for key in sorted(counts)}


def number(cell: str) -> float | None:
    """Read 2, 0.7, 0,7, 70% or yes. In 1,234 the comma may mean either thing, so that is no number."""
    value = canonical(cell)
    value = _MARKS.get(value, value)
    found = re.fullmatch(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(%?)", value)
    if not found or re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", found[1]):
        return None
    return round(float(found[1].replace(",", ".")) / (100 if found[2] else 1), 12)


def is_empty(cell: str) -> bool:
    return canonical(cell) in _EMPTY


class Verdict(NamedTuple):
    labels: list[str] | None = None
    unknown: str | None = None
    """The cells as written, if they name no label."""
    missing: list[str] | None = None


class LabelReader:
    def __init__(self, settings: IngestSettings) -> None:
        assert settings.columns
        self._settings, self._columns = settings, settings.columns.label
        self._numeric = len(self._columns) > 1 or settings.cutoff is not None
        if len(self._columns) > 1 and not settings.combine:
            self.space = LabelSpace(task="multilabel", labels=self._columns)
        elif classes := self._columns if settings.combine == "most" else settings.classes:
            self.space = LabelSpace(task="binary" if len(classes) == 2 else "multiclass", labels=classes)
        else:
            self.space = LabelSpace(task="binary", labels=[OK, FLAGGED])
        pairs = [(name, name) for name in settings.classes]
        pairs += [(value, OK) for value in settings.negative] + [
            (value, FLAGGED) for value in settings.positive
        ]
        self._names: dict[str, str] = {}
        for value, name in pairs:
            if self._names.setdefault(canonical(value), name) != name:
                raise ModsiftError(f"The label value '{value}' is listed for two classes. Keep one.")

    def __call__(self, cells: Sequence[str]) -> Verdict:
        if not self._numeric and (name := self._names.get(canonical(cells[0]))):
            return Verdict([name])
        given = {
            column: number(cell)
            for column, cell in zip(self._columns, cells, strict=True)
            if not is_empty(cell)
        }
        if not given:
            return Verdict()
        values = {column: value for column, value in given.items() if value is not None}
        marks = self._settings.cutoff is None and self._settings.combine != "most"
        if not self._numeric or len(values) < len(given) or (marks and not set(values.values()) <= {0, 1}):
            return Verdict(unknown=" | ".join(cells))
        return self._from_numbers(values)

    def _from_numbers(self, values: dict[str, float]) -> Verdict:
        cutoff = 0.5 if self._settings.cutoff is None else self._settings.cutoff
        present = [column for column, value in values.items() if value >= cutoff]
        missing = [column for column in self._columns if column not in values]
        if not self.space.exclusive:
            return Verdict(present, missing=missing or None)
        if self._settings.combine == "most":
            winners = [column for column, value in values.items() if value == max(values.values())]
            return Verdict(winners if len(winners) == 1 else None)
        if self._settings.combine == "mean":
            return Verdict([FLAGGED if round(fmean(values.values()), 12) >= cutoff else OK])
        # Where no column says yes, an empty one still might.
        return Verdict([FLAGGED] if present else None if missing else [OK])
