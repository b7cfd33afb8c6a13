"""Authors whose rows would flatter a model, such as a forum's bot: leaving them out, and noticing them."""

from collections import Counter

from modsift.core.arrays import Mask
from modsift.core.errors import ModsiftError, nearest, quoted
from modsift.data.cells import canonical
from modsift.data.rows import is_placeholder
from modsift.data.settings import IngestSettings
from modsift.data.store import RowStore

_FIELDS = ("author_name", "author")
_TRIED, _SHOWN = 20, 3
_MIN_ROWS, _MIN_SHARE, _MIN_PURITY, _MIN_TIMES = 10, 0.1, 0.95, 3
"""A prolific author has this many rows and this share of a label, seldom another label, and this many times
as many rows as the others have on average."""


def _names(rows: RowStore, some: Mask) -> Counter[str]:
    """Count some rows by what people call their authors."""
    return rows.counts("author_name", some) + rows.counts("author", some & ~rows.given("author_name"))


def spellings(rows: RowStore, names: list[str]) -> dict[str, list[str]]:
    """Return each way in which the rows write each author's name or id."""
    known = [each for field in _FIELDS if names for each in rows.counts(field, rows.given(field))]
    if names and not known:
        raise ModsiftError("No row has an author to leave out. Name the authors' column with --author.")
    found = {name: [each for each in known if canonical(each) == canonical(name)] for name in names}
    for name in names:
        if not found[name]:
            plain = {canonical(each): each for each in known}
            likeliest = plain[nearest(canonical(name), plain)]
            raise ModsiftError(
                f"No row is by {quoted(name)}; did you mean {quoted(likeliest)}? "
                "Correct --without-author, or ingest.without_authors in params.yaml."
            )
    return found


def _by(rows: RowStore, names: list[str]) -> Mask:
    return rows.among("author_name", names) | rows.among("author", names)


def leave_out(rows: RowStore, named: dict[str, list[str]], settings: IngestSettings) -> list[str]:
    """Drop the rows of the `named` authors, and of bots if the settings say so. Return a note on each."""
    notes = []
    for name, written in named.items():
        theirs = _by(rows, written)
        notes.append(f"Left out {(theirs & rows.written()).sum():,} rows by {quoted(name)}.")
        rows.keep(~theirs)
    if settings.without_bots:
        bots = rows.among("bot", [True])
        comments = bots & rows.written()
        if comments.any():
            names = ", ".join(quoted(name) for name, _ in _names(rows, comments).most_common(_SHOWN))
            notes.append(
                f"Left out {comments.sum():,} rows by accounts that the platform marks as bots"
                f"{names and f', such as {names}'}. --keep-bots keeps them."
            )
        rows.keep(~bots)
    return notes


def prolific(rows: RowStore) -> list[str]:
    """Return a warning on each author who wrote much of one label, and little else."""
    labelled = rows.given("labels") & rows.written()
    authors = _names(rows, labelled)
    sizes, warnings = rows.counts("labels", labelled), []
    for name, total in authors.most_common(_TRIED):
        usual = (authors.total() - total) / max(len(authors) - 1, 1)
        if is_placeholder(name) or not 0 < _MIN_TIMES * usual <= total:
            continue
        for label, count in rows.counts("labels", labelled & _by(rows, [name])).most_common(1):
            if count >= max(_MIN_ROWS, _MIN_SHARE * sizes[label], _MIN_PURITY * total):
                warnings.append(
                    f"Warning: {quoted(name)} wrote {count:,} of the {sizes[label]:,} rows that are {label}, "
                    f"and {total - count:,} others. A model may learn that one style, and seem better than "
                    f"it is. To leave those rows out, add --without-author {quoted(name, len(name))}."
                )
    return warnings[:_SHOWN]
