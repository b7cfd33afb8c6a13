"""doccano's JSONL, JSON and CSV. Its zip holds a file for each annotator."""

from pathlib import PurePath

from modsift.data.cells import plain
from modsift.data.formats.export import Export, first_of
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet


def _confirm(first: Record) -> bool:
    """Any table may have an id, a text and a label."""
    return (
        "Comments" in first
        or "text" not in map(plain, first)
        or isinstance(first.get("label", first.get("labels")), list)
    )


def _convert(entry: Entry, sheet: Sheet) -> list[Record]:
    return [entry.record | {"annotator": PurePath(sheet.name).stem} if sheet.zipped else entry.record]


def _roles(sheet: Sheet) -> Roles:
    text, label = first_of(sheet, "text", "data"), first_of(sheet, "label", "labels", "cats")
    return Roles(text, label, "id", annotator=first_of(sheet, "annotator", "user"))


DOCCANO = Export(
    "doccano",
    "a doccano export",
    signatures=["id text label", "id text labels", "id text cats", "id data label"],
    confirm=_confirm,
    roles=_roles,
    convert=_convert,
)
