"""Any source as tables. Every command and function that reads comments opens them here."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

from modsift.core.errors import ModsiftError
from modsift.core.files import StrPath
from modsift.core.storage.fetch import fetch
from modsift.core.storage.function import function_of
from modsift.core.urls import scheme, split_password
from modsift.data.formats.export import ExportSheet
from modsift.data.formats.known import export_named
from modsift.data.readers.files import unpacked
from modsift.data.readers.sheet import Reading, Sheet

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = (
    "StrPath | Sequence[StrPath] | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]"
)
"""Files, a folder, a glob, a URL, a database or FILE.py:FUNCTION; or a DataFrame, or what makes one."""
Files = Mapping[str, Callable[[Sequence[str], Reading], Sheet]]
"""What opens each table of a source, given the columns to look for, under its name within the source."""
Sheets = dict[str, Sheet]


def paths_of(source: Source) -> list[str]:
    """Return the source's paths, or none if the source is a table in memory."""
    parts = source if isinstance(source, list | tuple) else [source]
    return [os.fspath(part) for part in parts if isinstance(part, str | os.PathLike)]


def shown_as(paths: Sequence[str]) -> str:
    """Return what messages call the source."""
    if paths[1:] and any(map(scheme, paths)):
        raise ModsiftError("Give one URL, or else files, folders and globs.")
    return "The source" if paths[1:] else split_password(paths[0])[0]


@contextmanager
def open_files(source: Source, query: str | None = None) -> Iterator[Files]:
    """Yield the tables of any source. What lies behind a URL or a function is read from a copy."""
    if not (paths := paths_of(source)):
        from modsift.data.readers.frame import FrameSheet, as_frame

        frame = as_frame(source)
        yield {"": lambda columns, _: FrameSheet(frame, columns)}
        return
    shown = shown_as(paths)
    with TemporaryDirectory() as scratch:
        if copied := bool(scheme(paths[0]) or (function_of(paths[0]) and not paths[1:])):
            fetch(paths[0], Path(scratch), Path(scratch, "copy"), query=query)
        with unpacked([Path(scratch, "copy")], shown) if copied else unpacked(paths) as files:
            yield files


def sheets_of(files: Files, columns: Sequence[str], reading: Reading) -> Sheets:
    """Return the tables, which all have `columns`. The first of those holds the comments."""
    export = export_named(reading.format)
    hints = [*columns, *(export.keys if export else ())]
    sheets = {name: open_sheet(hints, reading) for name, open_sheet in files.items()}
    for name, sheet in sheets.items():
        sheets[name] = ExportSheet(sheet, export, columns) if export else sheet
        sheets[name].require(columns)
    return sheets


@contextmanager
def open_source(source: Source, columns: Sequence[str], reading: Reading) -> Iterator[Sheets]:
    with open_files(source, reading.query) as files:
        yield sheets_of(files, columns, reading)
