"""From the cells of a label column to label names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from modsift.config.dataset import IngestSettings
from modsift.config.errors import ModsiftError
from modsift.config.labels import FLAGGED, OK, LabelSpace

MAX_CLASSES = 100
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}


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


class LabelReader:
    def __init__(self, settings: IngestSettings) -> None:
        assert settings.columns
        columns = settings.columns.label
        if len(columns) > 1:
            self.space = LabelSpace(task="multilabel", labels=columns)
            pairs = []
        elif settings.classes:
            task = "binary" if len(settings.classes) == 2 else "multiclass"
            self.space = LabelSpace(task=task, labels=settings.classes)
            pairs = [(name, name) for name in settings.classes]
        else:
            self.space = LabelSpace(task="binary", labels=[OK, FLAGGED])
            pairs = [(value, OK) for value in settings.negative] + [
                (value, FLAGGED) for value in settings.positive
            ]
        self._names: dict[str, str] = {}
        for value, name in pairs:
            if self._names.setdefault(canonical(value), name) != name:
                raise ModsiftError(f"The label value '{value}' is listed for two classes. Keep one.")

    def __call__(self, cells: Sequence[str]) -> tuple[list[str] | None, str | None]:
        """Return the row's labels (None if it has none), and its cells if they name no label."""
        values = [canonical(cell) for cell in cells]
        if not any(values):
            return None, None
        if self.space.task == "multilabel":
            if set(values) <= {"0", "1"}:
                return [
                    name for name, value in zip(self.space.labels, values, strict=True) if value == "1"
                ], None
        elif values[0] in self._names:
            return [self._names[values[0]]], None
        return None, " | ".join(cells)
