"""The text that a comment replies to. A context column holds that text, or the id of its row."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from modsift.data.cells import ID, is_empty
from modsift.data.rows import written

if TYPE_CHECKING:
    from modsift.data.store import RowStore

_AT_ONCE = 100_000


def as_id(cell: str) -> str:
    return cell.strip().removesuffix(".0")  # pandas writes 7.0 in a column that has a gap


def parent_texts(contexts: Iterable[str], comments: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return, of the comments' ids and texts, those that a cell of `contexts` refers to."""
    wanted = {as_id(cell) for cell in contexts if len(cell) < 200} - {""}
    return {as_id(id): text for id, text in comments if as_id(id) in wanted and text.strip()}


def context_of(cell: str, parents: Mapping[str, str]) -> str:
    """Return the text that the cell stands for. The id of a row that is not in the source stands for none."""
    if (reference := as_id(cell)) in parents:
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
