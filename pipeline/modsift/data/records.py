"""A user's tables as rows."""

import re
from collections.abc import Iterator

from modsift.core.errors import ModsiftError, quoted
from modsift.data.labels import LabelReader, is_empty
from modsift.data.readers.sheet import Reading, Sheet, plain
from modsift.data.readers.source import open_source
from modsift.data.rows import Row, joined
from modsift.data.settings import IngestSettings
from modsift.data.split import SPLITS, TEST, TRAIN, VALIDATION

Sheets = dict[str, Sheet]

_SPLIT_NAMES = (
    {name: name for name in SPLITS}
    | {"training": TRAIN, "testing": TEST}
    | dict.fromkeys(["dev", "val", "valid"], VALIDATION)
)
_HATECHECK = {"functionality", "test case", "label gold"}


def _id(cell: str | None, where: str) -> str | None:
    if cell is None or cell.isdecimal():
        return cell
    if is_empty(cell):
        return None
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", cell):
        raise ModsiftError(
            f"{where}: the id {quoted(cell)} has lost its digits in a spreadsheet, and would merge different "
            "rows. Export the id column as text."
        )
    return re.sub(r"^(\d+)\.0$", r"\1", cell)  # pandas writes 7.0 in a column that has a gap


def rows_of(sheets: Sheets, settings: IngestSettings) -> Iterator[Row]:
    columns = settings.columns
    assert columns
    roles, read_labels = columns.roles, LabelReader(settings)
    for name, sheet in sheets.items():
        if set(map(plain, sheet.header)) >= _HATECHECK:
            raise ModsiftError(
                f"{sheet.name} is HateCheck, which is for evaluation only. No model may train on it."
            )
        for line, cells in sheet:
            labels, unknown, missing = read_labels([cells[sheet.positions[each]] for each in columns.label])
            extra = {role: cells[sheet.positions[each]].strip() or None for role, each in roles.items()}
            where, written = f"{sheet.name}, line {line}", extra.get("split") or ""
            split = _SPLIT_NAMES.get(written.casefold())
            # Only a row without a label may leave the split column empty.
            if columns.split and not split and (labels is not None or not is_empty(written)):
                raise ModsiftError(
                    f"{where}: {quoted(written)} is not a split. Use one of {', '.join(SPLITS)}."
                )
            text, id = (
                joined(cells[sheet.positions[each]] for each in columns.text),
                _id(extra.get("id"), where),
            )
            file = name if len(sheets) > 1 else None
            yield Row(
                line,
                text,
                labels,
                unknown,
                id,
                extra.get("time"),
                extra.get("group"),
                split,
                file,
                missing,
                context=extra.get("context"),
                features={each: cells[sheet.positions[each]] for each in columns.features} or None,
            )


def read_rows(settings: IngestSettings) -> Iterator[Row]:
    assert settings.source and settings.columns
    reading = Reading(settings.encoding, settings.sheet, settings.quotes)
    with open_source([settings.source], settings.columns.names, reading) as sheets:
        yield from rows_of(sheets, settings)
