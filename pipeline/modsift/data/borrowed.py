"""One dataset's labelled rows, as training rows of another."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from modsift.core.errors import ModsiftError
from modsift.data.rows import Row
from modsift.data.space import LabelSpace
from modsift.data.split import TRAIN

if TYPE_CHECKING:
    from modsift.data.table import Table


def check_borrowable(source: str, theirs: LabelSpace, harmless: int | None, ours: LabelSpace) -> None:
    if ours.task == "binary":
        fits = harmless is not None or not theirs.exclusive
    else:
        shared = set(ours.labels) & set(theirs.labels)
        fits = len(shared) == len(theirs.labels) if ours.exclusive else bool(shared)
    if not fits:
        raise ModsiftError(
            f"The labels of {source} ({', '.join(theirs.labels)}) cannot be read as "
            f"{', '.join(ours.labels)}. Two classes can borrow from any dataset whose harmless class is "
            "known. Other labels must have the same names."
        )


def lent_rows(
    source: str, table: "Table", their_harmless: int | None, space: LabelSpace, harmless: int | None
) -> Iterator[Row]:
    """Yield some labelled rows with the labels of `space`. The indices are of harmless classes."""
    check_borrowable(source, table.space, their_harmless, space)
    names = table.space.labels
    for row, targets, known in zip(table.frame.itertuples(), table.targets(), table.known(), strict=True):
        said, missing = [name for name, present in zip(names, targets, strict=True) if present], None
        if space.task == "binary" and harmless is not None:
            if not said and not known.all():
                continue
            harmful = bool(said) and (their_harmless is None or not targets[their_harmless])
            labels = [space.labels[1 - harmless if harmful else harmless]]
        else:
            labels = [name for name in space.labels if name in said]
            judged = {name for name, each in zip(names, known, strict=True) if each}
            missing = (
                None if space.exclusive else [name for name in space.labels if name not in judged] or None
            )
        yield Row(
            row.line, row.text, labels, missing=missing, key=row.key, split=TRAIN, file=source, borrowed=True
        )
