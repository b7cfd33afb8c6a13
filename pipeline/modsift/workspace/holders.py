"""The rows that a workspace holds of each dataset, for an erasure to search."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from modsift.core.errors import ModsiftError
from modsift.data import decided, table
from modsift.data.context import resolve_contexts
from modsift.data.erasure.traces import Written
from modsift.data.records import read_rows, rows_of
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.source import open_source
from modsift.data.store import RowStore
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params

_FIELDS = ["text", "id", "group", "context"]


def holders(params: Params) -> list[str]:
    """Return the datasets, and those that were removed from params.yaml and have left their rows behind."""
    left = [
        *Path("data/ingested").glob(f"[!.]*/{table.FILE}"),
        *Path("data/decided").glob(f"[!.]*/{decided.FILE}"),
    ]
    return list(dict.fromkeys([*params.datasets, *sorted(path.parent.name for path in left)]))


def _source_rows(settings: IngestSettings) -> RowStore | None:
    """The source has what the table lacks: earlier texts of an edited comment, and rows that are new."""
    if not (settings.source and settings.columns):
        return None
    with suppress(ModsiftError, OSError):  # the caller says so, if there is no table either
        rows = RowStore(read_rows(settings))
        if settings.columns.context:
            resolve_contexts(rows)
        return rows
    return None


def has_authors(settings: IngestSettings) -> bool:
    return bool(settings.format or (settings.columns and settings.columns.group))


def written_by(settings: IngestSettings, authors: Collection[str]) -> set[Written]:
    """Return these authors' comments in a platform's export, whose groups may be its threads."""
    found = set[Written]()
    if not (authors and settings.format and settings.source and settings.columns):
        return found
    source = open_source(settings.source, settings.columns.names, settings.reading)
    with suppress(ModsiftError, OSError), source as sheets:
        for name, sheet in sheets.items():
            columns = settings.columns.model_copy(update={"group": sheet.roles and sheet.roles.author})
            rows = rows_of({name: sheet}, settings.model_copy(update={"columns": columns}))
            found |= {Written(row.id, row.group, row.text) for row in rows if row.group in authors}
    return found


def _table_rows(folder: Path, beside: RowStore) -> RowStore:
    """Return the rows that are not `beside` too. A borrowed row goes when its lender's does."""
    frame = table.Table.load(folder).frame
    cells = frame.loc[~frame["borrowed"], [*_FIELDS, "file"]].itertuples(index=False, name=None)
    values = ([each if isinstance(each, str) else None for each in row] for row in cells)
    rows = RowStore(
        Row(0, text or "", None, id=id, group=group, context=context, file=file)
        for text, id, group, context, file in values
    )
    ours, theirs = rows.arrow(), beside.arrow()
    is_known = [
        pc.is_in(ours[name], theirs[name].combine_chunks()).to_numpy() | ~rows.given(name) for name in _FIELDS
    ]
    rows.keep(~np.all(is_known, axis=0) | rows.among("file", [decided.ORIGIN]))
    return rows


def held_rows(params: Params, name: str) -> tuple[RowStore, bool]:
    """Return a dataset's rows from wherever they are, and whether they include those of its source."""
    layout, dataset = Layout(name), params.datasets.get(name)
    source = _source_rows(dataset.ingest) if dataset else None
    rows, has_table = source or RowStore(), (layout.data("ingested") / table.FILE).is_file()
    if has_table:
        rows.extend(_table_rows(layout.data("ingested"), rows))
    if (layout.data("decided") / decided.FILE).is_file():
        rows.extend(
            Row(0, each.text, None, id=each.id, context=each.parent, file=decided.ORIGIN)
            for each in decided.read_decided(layout.data("decided"))
        )
    return rows, has_table or source is not None or not (dataset and dataset.ingest.source)
