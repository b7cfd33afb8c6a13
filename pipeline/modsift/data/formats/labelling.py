"""The exports of labelling tools: Label Studio, doccano, and the format of fastText."""

import re
from itertools import islice
from pathlib import PurePath
from typing import Any

from modsift.data.cells import plain
from modsift.data.formats.export import Export, added_label, first_of
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell

_LABEL_STUDIO_COLUMNS = [
    "id",
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
    "history",
]
_SAMPLED_ROWS, _FEW_LABELS = 200, 20
_FASTTEXT_TAG = re.compile(r"(?<!\S)__label__(\S+)\s*")


def _objects(value: Any) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _answers(annotation: Record) -> Record:
    """Return what was picked under each control's name. Spans, boxes and notes are no labels of the text."""
    answers: Record = {}
    for result in _objects(annotation.get("result")):
        for value in _objects([result.get("value")]):
            for kind in filter(value.__contains__, ("choices", "taxonomy", "rating", "number")):
                picked = value[kind]
                is_one = isinstance(picked, list) and len(picked) == 1
                answers[cell(result, "from_name") or "label"] = picked[0] if is_one else picked
    return answers


def _label_studio_rows(entry: Entry, _: Sheet) -> list[Record]:
    record = entry.record
    annotations = record.get("annotations", record.get("completions"))
    if not isinstance(annotations, list):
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


def _label_studio_roles(sheet: Sheet) -> Roles:
    """The project names its own columns. Unless one is called text, the wordiest holds the comments."""
    data = [name for name in sheet.header if name.startswith("data.")]
    rows = [entry.record for entry in islice(sheet.entries(), _SAMPLED_ROWS)]
    cells = {
        name: [cell(row, name) for row in rows] for name in sheet.header if name not in _LABEL_STUDIO_COLUMNS
    }
    words = {name: len(" ".join(cells[name]).split()) for name in data or cells}
    text = first_of(sheet, "data.text" if data else "text") or max(words, key=words.__getitem__, default=None)
    # A flat export mixes the task's data with the labels. A column of links or ids is not the label.
    comments = len(set(cells.get(text or "", ())))
    varied = [name for name, each in cells.items() if len(set(each)) > max(comments / 2, _FEW_LABELS)]
    label = added_label(sheet, [*_LABEL_STUDIO_COLUMNS, *data, *varied, text or ""])
    return Roles(text, label, "id", "created_at", annotator="annotator")


LABEL_STUDIO = Export(
    "label-studio",
    "a Label Studio export",
    signatures=["id data annotations", "id data completions", "id annotator", "id annotation_id"],
    roles=_label_studio_roles,
    convert=_label_studio_rows,
)


def _is_doccano(first: Record) -> bool:
    """Any table may have an id, a text and a label."""
    return (
        "Comments" in first
        or "text" not in map(plain, first)
        or isinstance(first.get("label", first.get("labels")), list)
    )


def _doccano_rows(entry: Entry, sheet: Sheet) -> list[Record]:
    return [entry.record | {"annotator": PurePath(sheet.name).stem} if sheet.zipped else entry.record]


def _doccano_roles(sheet: Sheet) -> Roles:
    text, label = first_of(sheet, "text", "data"), first_of(sheet, "label", "labels", "cats")
    return Roles(text, label, "id", annotator=first_of(sheet, "annotator", "user"))


DOCCANO = Export(
    "doccano",
    "a doccano export",
    signatures=["id text label", "id text labels", "id text cats", "id data label"],
    confirm=_is_doccano,
    roles=_doccano_roles,
    convert=_doccano_rows,
)


def _fasttext_rows(entry: Entry, _: Sheet) -> list[Record]:
    line = entry.record["text"]
    labels = [label.removesuffix(",") for label in _FASTTEXT_TAG.findall(line)]
    # doccano appends its annotators' notes. Some corpora put a comma after the label.
    text = _FASTTEXT_TAG.sub("", line.partition(" __comment__")[0]).strip().removeprefix(", ")
    return [{"text": text, "label": labels[0] if len(labels) == 1 else labels}]


FASTTEXT = Export(
    "fasttext",
    "fastText's format",
    signatures=[],
    roles=lambda _: Roles("text", "label"),
    convert=_fasttext_rows,
)

LABELLING_TOOLS = (LABEL_STUDIO, DOCCANO, FASTTEXT)
"""In the order in which a file is tried."""
