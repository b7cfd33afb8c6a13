"""doccano's JSONL, JSON and CSV. Its zip holds a file for each annotator."""

from pathlib import PurePath

from modsift.data.formats.export import Export, first_of
from modsift.data.readers.sheet import Record, Roles, Sheet


def _confirm(first: Record) -> bool:
    """Any table may have an id, a text and a label."""
    return bool({"Comments", "data"} & first.keys()) or isinstance(
        first.get("label", first.get("labels")), list
    )


def _roles(sheet: Sheet) -> Roles:
    text, label = first_of(sheet, "text", "data"), first_of(sheet, "label", "labels", "cats")
    return Roles(text, label, "id", annotator="file" if sheet.zipped else None)


DOCCANO = Export(
    "doccano",
    "a doccano export",
    signatures=["id text label", "id text labels", "id text cats", "id data label"],
    confirm=_confirm,
    roles=_roles,
    convert=lambda entry, sheet: [entry.record | {"file": PurePath(sheet.name).stem.removesuffix(")")}],
)
