"""The exports of labelling tools: Label Studio, doccano, and the format of fastText."""

import re
from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import PurePath

from modsift.data.cells import plain
from modsift.data.formats.export import Export, ExportSheet, added_label, first_of
from modsift.data.readers.jsonfile import objects_in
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
SPANS = "spans."
"""Starts the name of a column of the labels that were given to parts of a text."""
_SPANS_CELL = re.compile(r"""\[\{.*["']start["']:""")
_BLANK = ("", "[]")
_FASTTEXT_TAG = re.compile(r"(?<!\S)__label__(\S+)\s*")


def _answers(annotation: Record) -> Record:
    """Return what was picked under each control's name. Boxes and notes are no labels of the text."""
    answers: Record = {}
    for result in objects_in(annotation.get("result")):
        name = cell(result, "from_name") or "label"
        for value in objects_in([result.get("value")]):
            for kind in filter(value.__contains__, ("choices", "taxonomy", "rating", "number")):
                picked = value[kind]
                is_one = isinstance(picked, list) and len(picked) == 1
                answers[name] = picked[0] if is_one else picked
            for kind in ("labels", "hypertextlabels", "paragraphlabels"):
                if isinstance(value.get(kind), list):
                    answers.setdefault(SPANS + name, []).extend(value[kind])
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
    for number, annotation in enumerate(objects_in(annotations), start=1):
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
    spans = [name for name in cells if name.startswith(SPANS) or any(map(_SPANS_CELL.match, cells[name]))]
    words = {name: len(" ".join(cells[name]).split()) for name in data or cells if name not in spans}
    text = first_of(sheet, "data.text" if data else "text") or max(words, key=words.__getitem__, default=None)
    # A flat export mixes the task's data with the labels. A column of links or ids is not the label.
    comments = len(set(cells.get(text or "", ())))
    varied = [name for name, each in cells.items() if len(set(each)) > max(comments / 2, _FEW_LABELS)]
    others = [*_LABEL_STUDIO_COLUMNS, *data, *varied, *spans, text or ""]
    picked = [name for name in cells if name not in others]
    # A verdict on the whole text precedes the labels of its parts.
    label = next(iter(picked), None) if spans and len(picked) == 1 else added_label(sheet, others)
    if len(spans) == 1 and not (label or picked):
        label = spans[0]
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
        or isinstance(first.get("entities"), list)
    )


def _doccano_rows(entry: Entry, sheet: Sheet) -> list[Record]:
    return [entry.record | {"annotator": PurePath(sheet.name).stem} if sheet.zipped else entry.record]


def _doccano_roles(sheet: Sheet) -> Roles:
    text, label = first_of(sheet, "text", "data"), first_of(sheet, "label", "labels", "cats", "entities")
    return Roles(text, label, "id", annotator=first_of(sheet, "annotator", "user"))


def are_members(sheets: Sequence[Sheet]) -> bool:
    """Return whether a zip's plain tables are doccano's: the same rows, which not every file has labelled."""
    columns = {"id", "text", "label"}
    if len(sheets) < 2 or not all(each.first_keys == columns for each in sheets):
        return False
    is_split = False
    for rows in zip_longest(*(each.select(["id", "text", "label"]) for each in sheets)):
        if None in rows or len({(id, text) for _, (id, text, _) in rows}) > 1:
            return False
        is_split |= len({label.strip() in _BLANK for _, (_, _, label) in rows}) > 1
    return is_split


def _drop_blank_votes(sheets: Sequence[ExportSheet]) -> list[str]:
    """doccano writes every row into every member's file, with no label where that member never saw it."""
    exports: dict[str, list[ExportSheet]] = {}
    for sheet in sheets:
        archive = sheet.name.lower().partition(".zip/")[0] if sheet.source.zipped else ""
        exports.setdefault(archive, []).append(sheet)
    for members in exports.values():
        decided, blanks = set[int](), list[tuple[ExportSheet, int, int]]()
        for sheet in members if members[1:] else ():
            text, label = sheet.roles.text or "text", sheet.roles.label or "label"
            for line, (id, words, vote) in sheet.select(["id", text, label]):
                if vote.strip() in _BLANK:
                    blanks.append((sheet, line, hash((id, words))))
                else:
                    decided.add(hash((id, words)))
        holders: dict[int, ExportSheet] = {}
        for sheet, line, comment in blanks:
            if comment in decided or holders.setdefault(comment, sheet) is not sheet:
                sheet.repeats.add(line)
    count = sum(len(sheet.repeats) for sheet in sheets)
    reason = "doccano lists a row for every member, even one who never saw it"
    return [f"Left out {count:,} copies with no label, which are no votes: {reason}."] if count else []


DOCCANO = Export(
    "doccano",
    "a doccano export",
    signatures=[
        "id text label",
        "id text labels",
        "id text cats",
        "id data label",
        "id text entities relations",
    ],
    confirm=_is_doccano,
    roles=_doccano_roles,
    convert=_doccano_rows,
    survey=_drop_blank_votes,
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
    survey=_drop_blank_votes,
)

LABELLING_TOOLS = (LABEL_STUDIO, DOCCANO, FASTTEXT)
"""In the order in which a file is tried."""
