"""The text that a comment replies to. A context column holds that text, or the id of its row."""

from collections.abc import Iterable, Mapping

from modsift.data.cells import ID, is_empty
from modsift.data.placeholders import written
from modsift.data.rows import Row


def _reference(cell: str) -> str:
    return cell.strip().removesuffix(".0")  # pandas writes 7.0 in a column that has a gap


def parent_texts(contexts: Iterable[str], comments: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return, of the comments' ids and texts, those that a cell of `contexts` refers to."""
    wanted = {_reference(cell) for cell in contexts if len(cell) < 200} - {""}
    return {_reference(id): text for id, text in comments if _reference(id) in wanted and text.strip()}


def context_of(cell: str, parents: Mapping[str, str]) -> str:
    """Return the text that the cell stands for. The id of a row that is not in the source stands for none."""
    if (reference := _reference(cell)) in parents:
        return parents[reference]
    return "" if ID.fullmatch(reference) or is_empty(cell) else written([cell])


def with_contexts(rows: list[Row]) -> list[Row]:
    parents = parent_texts(
        (row.context or "" for row in rows), ((row.anchor or "", row.text) for row in rows)
    )
    return [
        row._replace(context=context_of(row.context, parents) or None) if row.context else row for row in rows
    ]
