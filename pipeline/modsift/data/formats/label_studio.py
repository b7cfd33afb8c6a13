"""Label Studio's JSON, JSON-MIN and CSV. Each annotation is a row."""

from itertools import islice
from typing import Any

from modsift.data.formats.export import Export, added_label, first_of
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell

_OWN = ["id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history"]
_SAMPLED_ROWS, _FEW_LABELS = 200, 20


def _objects(value: Any) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _answers(annotation: Record) -> Record:
    """Return what was picked under each control's name. Spans, boxes and notes are no labels of the text."""
    answers: Record = {}
    for result in _objects(annotation.get("result")):
        for value in _objects([result.get("value")]):
            for picked in (
                value[kind] for kind in ("choices", "taxonomy", "rating", "number") if kind in value
            ):
                one = isinstance(picked, list) and len(picked) == 1
                answers[cell(result, "from_name") or "label"] = picked[0] if one else picked
    return answers


def _convert(entry: Entry, _: Sheet) -> list[Record]:
    record = entry.record
    if not isinstance(annotations := record.get("annotations", record.get("completions")), list):
        return [record]
    task = {
        key: value for key, value in record.items() if key in ("id", "created_at") or key.startswith("data.")
    }
    rows = []
    for number, annotation in enumerate(_objects(annotations), start=1):
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            who = annotation.get("completed_by")
            who = who.get("id") or who.get("email") if isinstance(who, dict) else who
            rows.append(task | _answers(annotation) | {"annotator": who or f"annotation {number}"})
    return rows or [task | {"annotator": None}]


def _roles(sheet: Sheet) -> Roles:
    """The project names its own columns. Unless one is called text, the wordiest holds the comments."""
    data = [name for name in sheet.header if name.startswith("data.")]
    rows = [entry.record for entry in islice(sheet.entries(), _SAMPLED_ROWS)]
    cells = {name: [cell(row, name) for row in rows] for name in sheet.header if name not in _OWN}
    words = {name: len(" ".join(cells[name]).split()) for name in data or cells}
    text = first_of(sheet, "data.text" if data else "text") or max(words, key=words.__getitem__, default=None)
    # A flat export mixes the task's data with the labels. A column of links or ids is not the label.
    comments = len(set(cells.get(text or "", ())))
    varied = [name for name, each in cells.items() if len(set(each)) > max(comments / 2, _FEW_LABELS)]
    label = added_label(sheet, [*_OWN, *data, *varied, text or ""])
    return Roles(text, label, "id", "created_at", annotator="annotator")


LABEL_STUDIO = Export(
    "label-studio",
    "a Label Studio export",
    signatures=["id data annotations", "id data completions", "id annotator", "id annotation_id"],
    roles=_roles,
    convert=_convert,
)
