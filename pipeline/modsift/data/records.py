"""A user's tables as rows, each with the text that it replies to.

A context column holds that text, or the id of its row.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from modsift.core.errors import ModsiftError, quoted
from modsift.data.cells import ID, Objects, canonical, is_empty
from modsift.data.labels import LabelReader, Verdict
from modsift.data.readers.sheet import Sheet
from modsift.data.rows import Row, written
from modsift.data.settings import Columns, IngestSettings
from modsift.data.source import Sheets, open_source
from modsift.data.split import SPLITS, TEST, TRAIN, VALIDATION

if TYPE_CHECKING:
    from modsift.data.store import RowStore

_AT_ONCE = 100_000
_SPLIT_NAMES = (
    {name: name for name in SPLITS}
    | {"training": TRAIN, "testing": TEST}
    | dict.fromkeys(["dev", "val", "valid"], VALIDATION)
)
_HATECHECK = {"functionality", "test case", "label gold"}


def as_id(cell: str) -> str:
    return cell.strip().removesuffix(".0")  # pandas writes 7.0 in a column that has a gap


def parent_texts(contexts: Iterable[str], comments: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return, of the comments' ids and texts, those that a cell of `contexts` refers to."""
    wanted = {as_id(cell) for cell in contexts if len(cell) < 200} - {""}
    return {as_id(id): text for id, text in comments if as_id(id) in wanted and text.strip()}


def context_of(cell: str, parents: Mapping[str, str]) -> str:
    """Return the text that the cell stands for. The id of a row that is not in the source stands for none."""
    reference = as_id(cell)
    if reference in parents:
        return parents[reference]
    return "" if ID.fullmatch(reference) or is_empty(cell) else written([cell])


def resolve_contexts(rows: "RowStore") -> None:
    """Put in each row's context the text that it stands for."""
    anchors = zip(rows.values("anchor"), rows.written(), strict=True)
    rows.assign("anchor", (as_id(id or "") or None if has_text else None for id, has_text in anchors))
    # The keys are not made yet, so their field can hold the references meanwhile.
    rows.assign("key", (cell and as_id(cell) for cell in rows.values("context")))
    parents, cells = rows.find("key", among="anchor"), rows.values("context")

    def contexts() -> Iterator[str | None]:
        for start in range(0, len(parents), _AT_ONCE):
            some = parents[start : start + _AT_ONCE]
            texts = {str(row.anchor): row.text for row in rows.take(some[some >= 0], ["anchor", "text"])}
            yield from (cell and (context_of(cell, texts) or None) for cell in islice(cells, len(some)))

    rows.assign("context", contexts())


def _id(cell: str | None, sheet: Sheet, line: int) -> str | None:
    if cell is None or cell.isdecimal():
        return cell
    if is_empty(cell):
        return None
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", cell):
        raise ModsiftError(
            f"{sheet.name}, line {line}: the id {quoted(cell)} has lost its digits in a spreadsheet, and "
            "would merge different rows. Export the id column as text."
        )
    return re.sub(r"^(\d+)\.0$", r"\1", cell)  # pandas writes 7.0 in a column that has a gap


def anchor_column(sheet: Sheet, id: str | None) -> str | None:
    """Return the column that holds what a reply calls its parent."""
    own = sheet.roles and (sheet.roles.anchor or sheet.roles.id)
    return own or id or ("id" if sheet.has("id") else None)


def _rows(sheet: Sheet, file: str | None, columns: Columns, read_labels: LabelReader) -> Iterator[Row]:
    roles = columns.roles
    if sheet.roles:
        own = {role: getattr(sheet.roles, role) for role in ("author", "author_name", "bot")}
        roles = {role: name for role, name in own.items() if name} | roles
    if columns.context and (anchor := anchor_column(sheet, columns.id)):
        roles["anchor"] = anchor
    names = list(dict.fromkeys([*columns.names, *roles.values()]))
    text_at, label_at = ([names.index(name) for name in each] for each in (columns.text, columns.label))
    role_at = [(role, names.index(name)) for role, name in roles.items()]
    feature_at = [(name, names.index(name)) for name in columns.features]
    verdict = lru_cache(1 << 12)(read_labels)
    for line, cells in sheet.select(names):
        extra = {role: cells[at].strip() or None for role, at in role_at}
        given = tuple([cells[at] for at in label_at])
        untouched = columns.annotator and not extra["annotator"] and all(map(is_empty, given))
        labels, unknown, missing = Verdict() if untouched else verdict(given)
        named = extra.get("split") or ""
        split = _SPLIT_NAMES.get(named.casefold())
        texts = [cells[at] for at in text_at]
        if Objects in map(type, texts):
            for name, each in zip(columns.text, texts, strict=True):
                sheet.check_texts(name, [each])
        text = written(texts)
        # An export leaves a text empty only where nobody wrote one.
        placeholder = not text.strip() and (sheet.roles is not None or any(map(str.strip, texts)))
        # Only a row without a label may leave the split column empty.
        if columns.split and not split and not placeholder and (labels is not None or not is_empty(named)):
            raise ModsiftError(
                f"{sheet.name}, line {line}: {quoted(named)} is not a split. Use one of {', '.join(SPLITS)}."
            )
        yield Row(
            line,
            text,
            labels,
            unknown,
            _id(extra.get("id"), sheet, line),
            extra.get("time"),
            extra.get("group"),
            split,
            file,
            missing,
            context=extra.get("context"),
            features={name: cells[at] for name, at in feature_at} if feature_at else None,
            placeholder=placeholder,
            annotator=extra.get("annotator"),
            anchor=extra.get("anchor"),
            author=extra.get("author"),
            author_name=extra.get("author_name"),
            bot=canonical(extra.get("bot") or "") == "1",
        )


def rows_of(sheets: Sheets, settings: IngestSettings) -> Iterator[Row]:
    assert settings.columns
    read_labels = LabelReader(settings)
    for name, sheet in sheets.items():
        if sheet.first_keys >= _HATECHECK:
            raise ModsiftError(
                f"{sheet.name} is HateCheck, which is for evaluation only. No model may train on it."
            )
        yield from _rows(sheet, name if len(sheets) > 1 else None, settings.columns, read_labels)


def read_rows(settings: IngestSettings) -> Iterator[Row]:
    assert settings.source and settings.columns
    with open_source(settings.source, settings.columns.names, settings.reading) as sheets:
        yield from rows_of(sheets, settings)
