"""From a source to a table of rows, each with its labels and its split."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd

from modsift.core.errors import ModsiftError
from modsift.core.files import StrPath
from modsift.core.storage.fetch import fetch, needs_fetching
from modsift.data.assemble import assemble
from modsift.data.catalog import corpora, mixing
from modsift.data.labels import LabelReader
from modsift.data.options import SourceOptions
from modsift.data.readers.frame import FrameSheet
from modsift.data.readers.source import open_source
from modsift.data.records import Sheets, read_rows
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.table import Table

Source: TypeAlias = (
    StrPath | Sequence[StrPath] | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]
)
"""Files, a folder, a glob, a URL or FILE.py:FUNCTION; or a DataFrame, or what makes one."""


def paths_of(source: Source) -> list[str]:
    """Return the source's paths, or none if the source is a table in memory."""
    parts = source if isinstance(source, list | tuple) else [source]
    return [os.fspath(part) for part in parts if isinstance(part, str | os.PathLike)]


@contextmanager
def open_tables(source: Source, options: SourceOptions) -> Iterator[Sheets]:
    """Yield the tables of any source. A source that is not one file or folder is read from a copy."""
    if not (paths := paths_of(source)):
        try:
            frame = pd.DataFrame(source)
        except ValueError as error:
            raise ModsiftError(f"The data is neither a path nor a table: {error}") from error
        yield {"": FrameSheet(frame, options.columns.names)}
        return
    with TemporaryDirectory() as scratch:
        path, shown = paths[0], None
        if needs_fetching(paths):
            fetch(paths if paths[1:] else path, Path(scratch), Path(scratch, "copy"))
            path, shown = str(Path(scratch, "copy")), "The source" if paths[1:] else path
        with open_source([path], options.columns.names, options.reading, shown) as sheets:
            yield sheets


def build_table(
    name: str, settings: IngestSettings, rows: Iterable[Row] | None = None
) -> tuple[Table, list[str]]:
    """Return the table, and a sentence on each thing that was done to it.

    `rows` are those of the settings' source, if the caller has it open.
    """
    about, mixed = {"dataset": name}, list[Row]()
    if settings.catalog:
        corpus = corpora.training_corpus(settings.catalog)
        rows, space = corpus.rows(), corpus.space
        about |= {"source": corpus.summary, "credit": corpus.credit, "licence": corpus.licence}
        about["bias"] = corpus.bias
    elif settings.source:
        rows, space = read_rows(settings) if rows is None else rows, LabelReader(settings).space
        about["source"] = Path(settings.source).name
    about |= settings.model_dump(include={"credit", "licence"}, exclude_none=True)
    if settings.mix:
        own, space, names = rows or (), mixing.joint_space(settings), mixing.own_names(settings)
        rows, mixed = (names.convert(row, space) for row in own), mixing.corpus_rows(settings, space)
        theirs = corpora.terms(settings.mix) | {"source": ", ".join(settings.mix)}
        about |= {term: "; ".join(filter(None, [about.get(term), each])) for term, each in theirs.items()}
    placed, notes = assemble(rows or (), space, settings, mixed)
    return Table.from_rows(placed, space, about, settings.columns), notes
