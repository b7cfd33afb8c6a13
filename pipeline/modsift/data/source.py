"""Any source as tables, with the options that a known export fills in.

Every command and function that reads comments opens them here.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

from modsift.core.errors import ModsiftError
from modsift.core.fetch import fetch
from modsift.core.files import StrPath
from modsift.core.rows import function_of
from modsift.core.urls import scheme, split_password
from modsift.data.cells import as_text, plain
from modsift.data.formats.export import Export, ExportSheet
from modsift.data.formats.labelling import FASTTEXT, LABELLING_TOOLS
from modsift.data.formats.platforms import PLATFORMS
from modsift.data.readers.files import File, unpacked
from modsift.data.readers.sheet import Reading, Roles, Sheet, TypedSheet
from modsift.data.readers.textfile import CsvFile, LineFile, open_text
from modsift.data.settings import SourceOptions

if TYPE_CHECKING:
    import pandas as pd

LINES = Export("lines", "one comment a line", signatures=[], roles=lambda _: Roles("text"))
EXPORTS = {each.name: each for each in (*PLATFORMS, *LABELLING_TOOLS, LINES)}
TABLE = "table"
"""The format of a file that is read as it stands, even if it looks like an export."""
Source: TypeAlias = (
    "StrPath | Sequence[StrPath] | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]"
)
"""Files, a folder, a glob, a URL, a database or FILE.py:FUNCTION; or a DataFrame, or what makes one."""
Files = Mapping[str, Callable[[Sequence[str], Reading], Sheet]]
"""What opens each table of a source, given the columns to look for, under its name within the source."""
Sheets = dict[str, Sheet]
MIN_GROUPS, LARGEST_GROUP = 100, 0.05
"""Threads or authors divide the splits only if there are this many, and none has more than this share."""
_TRIED_FILES = 20


def export_named(name: str | None) -> Export | None:
    if name is None or name == TABLE:
        return None
    if name not in EXPORTS:
        raise ModsiftError(f"There is no format '{name}'. The formats are {', '.join(EXPORTS)} and {TABLE}.")
    return EXPORTS[name]


def _as_frame(data: object) -> "pd.DataFrame":
    import pandas as pd

    try:
        return pd.DataFrame(data)
    except ValueError as error:
        raise ModsiftError(f"The data is neither a path nor a table: {error}") from error


class FrameSheet(TypedSheet):
    def __init__(self, frame: "pd.DataFrame", columns: Sequence[str]) -> None:
        super().__init__("The frame", columns)
        self.header, self._frame = [as_text(str(name)) for name in frame.columns], frame

    def values(self) -> Iterator[tuple[int, Sequence[Any]]]:
        values = self._frame.astype(object).where(self._frame.notna(), None)
        return enumerate(values.itertuples(index=False), start=1)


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
    paths = paths_of(source)
    if not paths:
        frame = _as_frame(source)
        yield {"": lambda columns, _: FrameSheet(frame, columns)}
        return
    shown = shown_as(paths)
    with TemporaryDirectory() as scratch:
        if scheme(paths[0]) or (function_of(paths[0]) and len(paths) == 1):
            copy = Path(scratch, "copy")
            fetch(paths[0], Path(scratch), copy, query=query)
            opened = unpacked([copy], shown)
        else:
            opened = unpacked(paths)
        with opened as files:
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


@dataclass(frozen=True)
class Recognised:
    """A source's format, and its first table that has rows."""

    export: Export | None
    sheet: Sheet
    reading: Reading

    @property
    def roles(self) -> Roles:
        return self.sheet.roles or Roles()

    def text(self, given: Sequence[str], usual: Sequence[str] = ()) -> list[str]:
        """Return the comments' columns: those given, or the usual ones if the source has them, or its own."""
        if not given and usual and all(map(self.sheet.has, usual)):
            return list(usual)
        return list(map(self.column, given)) or [self.roles.text or "text"]

    def column(self, name: str) -> str:
        """Return the column that the user means. In an export, a role such as `parent` names one too."""
        if not self.export or self.sheet.has(name):
            return name
        others = [self.roles._asdict().get(plain(name)), name.rpartition(":")[2], f"data.{name}"]
        return next((each for each in others if each and self.sheet.has(each)), name)


def _is_lines(sheet: Sheet, names: Sequence[str]) -> bool:
    """Return whether a text file has neither a header that names the comments, nor tabs between columns."""
    if not isinstance(sheet, CsvFile):
        return False
    if any(map(sheet.has, names)) and (sheet.header_line == 1 or len(sheet.header) > 1):
        return False
    with open_text(sheet.path, sheet.name, sheet.encoding) as file:
        return not all("\t" in line for line in islice(file, 5))


def _find_export(files: Files, hints: Sequence[str], reading: Reading, lines: bool) -> Export | None:
    keys = [*hints, *(key for export in EXPORTS.values() for key in export.keys)]
    for file in islice(files.values(), _TRIED_FILES):
        sheet = file(keys, reading)
        if isinstance(sheet, LineFile):
            return FASTTEXT
        if export := next((each for each in EXPORTS.values() if each.fits(sheet)), None):
            others = (each(keys, reading) for each in files.values() if each is not file)
            alike = all(export.fits(each) or not each.sample(export.paths) for each in others)
            return export if alike else None
        if lines and isinstance(file, File) and file.suffix in (".txt", "", ".text"):
            return LINES if _is_lines(file(hints, reading), hints) else None
    return None


def recognise(files: Files, named: Sequence[str], reading: Reading, lines: bool = False) -> Recognised:
    """Return what the source is. `named` are the columns to look for, the comments first.

    With `lines`, a text file that is no table is taken for one comment a line.
    """
    export = export_named(reading.format) if reading.format else _find_export(files, named, reading, lines)
    reading = reading._replace(format=export.name if export else None)
    if not export:
        return Recognised(None, next(iter(files.values()))(named, reading), reading)
    for file in files.values():
        sheet = ExportSheet(file([*named, *export.keys], reading), export, named)
        if sheet.first_keys:
            return Recognised(export, sheet, reading)
    raise ModsiftError(f"{sheet.name} holds no comment, if it is {export.title}. Is that the right --format?")


def _text_and_label(found: Recognised, options: SourceOptions, usual: Sequence[str]) -> dict[str, list[str]]:
    sheet, text = found.sheet, found.text(options.text, usual)
    label = list(map(found.column, options.label)) or [found.roles.label or "label"]
    if (options.text or sheet.has(text[0])) and (options.label or sheet.has(label[0])):
        return {"text": text, "label": label}
    sheet.require([])
    if not (found.export and sheet.has(text[0])):
        raise ModsiftError(f"Name the columns of {sheet.name} with --text and --label. {sheet.listing()}")
    comments = sum(bool(cells[0].strip()) for _, cells in sheet.select(text[:1]))
    raise ModsiftError(
        f"{sheet.name} is {found.export.title} with {comments:,} comments, and no one column of verdicts. "
        f"Name one with --label, or score the comments with `modsift predict`. {sheet.listing()}"
    )


def _group(sheets: Sheets, roles: Roles) -> str | None:
    """Return the thread's column or else the author's, if its groups are many and small."""
    for column in filter(None, (roles.thread, roles.author)):
        sizes = Counter(
            cells[0] for sheet in sheets.values() for _, cells in sheet.select([column]) if cells[0]
        )
        if len(sizes) >= MIN_GROUPS and max(sizes.values()) <= LARGEST_GROUP * sizes.total():
            return column
    return None


def open_labelled(
    files: Files, options: SourceOptions, grouped: bool = False, usual: Sequence[str] = ()
) -> tuple[Sheets, SourceOptions]:
    """Return the tables of labelled comments, and the options with the format and all the columns.

    With `grouped`, an export's threads or authors become the groups that stay in one split. `usual` are
    the text columns that a model was trained on.
    """
    found = recognise(
        files, [*(options.text or usual or ["text"]), *(options.label or ["label"])], options.reading
    )
    given = options.model_dump(include={"id", "time", "group", "split", "context", "annotator"})
    known = found.roles._asdict()
    columns = {role: known.get(role) for role in given}
    for role, name in given.items():
        if name is not None:  # an empty name turns off a column that the export would bring
            columns[role] = found.column(name) if name else None
    others = {"features": list(map(found.column, options.features)), "format": found.reading.format}
    options = options.model_copy(update=columns | _text_and_label(found, options, usual) | others)
    sheets = sheets_of(files, options.columns.names, options.reading)
    if grouped and given["group"] is None and not options.split:
        options = options.model_copy(update={"group": _group(sheets, found.roles)})
    return sheets, options
