"""Any source as tables, with the options that a known export fills in.

Every command and function that reads comments opens them here.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

from modsift.core.errors import ModsiftError
from modsift.core.fetch import fetch
from modsift.core.files import StrPath
from modsift.core.rows import function_of
from modsift.core.urls import scheme, split_password
from modsift.data.cells import as_text, plain
from modsift.data.formats.chats import CHATS
from modsift.data.formats.export import Export, ExportSheet
from modsift.data.formats.labelling import DOCCANO, FASTTEXT, LABELLING_TOOLS, SPANS, are_members
from modsift.data.formats.platforms import PLATFORMS
from modsift.data.readers.files import File, unpacked
from modsift.data.readers.sheet import Reading, Roles, Sheet, TypedSheet
from modsift.data.readers.textfile import CsvFile, LineFile, open_text
from modsift.data.settings import SourceOptions

if TYPE_CHECKING:
    import pandas as pd

LINES = Export("lines", "one comment a line", signatures=[], roles=lambda _: Roles("text"))
EXPORTS = {each.name: each for each in (*PLATFORMS, *CHATS, *LABELLING_TOOLS, LINES)}
TABLE = "table"
"""The format of a file that is read as it stands, even if it looks like an export."""
Source: TypeAlias = (
    "StrPath | Sequence[StrPath] | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]"
)
"""Files, a folder, a glob, a URL, a database or FILE.py:FUNCTION; or a DataFrame, or what makes one."""
Files = Mapping[str, Callable[[Sequence[str], Reading], Sheet]]
"""What opens each table of a source, given the columns to look for, under its name within the source."""
MIN_GROUPS, LARGEST_GROUP = 100, 0.05
"""Threads or authors divide the splits only if there are this many, and none has more than this share."""
_TRIED_FILES, _SHOWN_FILES = 30, 5
_USUAL_TEXTS = {"text", "body", "content", "comment", "comment text", "message", "label"}
"""A table with one of these may hold comments, so it is no side file of an export."""


class Sheets(dict[str, Sheet]):
    """A source's tables, by their names within it."""

    def __init__(self, tables: Mapping[str, Sheet], remarks: Sequence[str] = ()) -> None:
        super().__init__(tables)
        self._remarks = remarks
        self._exports = [sheet for sheet in tables.values() if isinstance(sheet, ExportSheet)]

    def notes(self) -> list[str]:
        """Return what was left out, or is missing. The rows must have been read."""
        aside = sum((sheet.aside for sheet in self._exports), Counter[str]())
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in aside.most_common())
        return [*self._remarks, *([f"Not read as comments: {kinds}."] if aside else [])]

    def advice(self) -> list[str]:
        """Return which verdicts an export lacks, and where to get them."""
        return list(dict.fromkeys(filter(None, (each.export.advice(each.source) for each in self._exports))))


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


def _without_media(files: Files) -> Files:
    tables = {name: file for name, file in files.items() if not (isinstance(file, File) and file.is_media)}
    return tables or files


def _is_side_table(sheet: Sheet, export: Export) -> bool:
    """Return whether a table is such as the users or the posts of a database."""
    if (
        export.fits(sheet)
        or not sheet.samples(export.paths)
        or any(each.fits(sheet) for each in EXPORTS.values())
    ):
        return False
    texts = {*_USUAL_TEXTS, plain(sheet.columns[0])}
    return len(sheet.header) > 1 and texts.isdisjoint(plain(name.rpartition(".")[2]) for name in sheet.header)


def _own_files(files: Files, export: Export | None, hints: Sequence[str], reading: Reading) -> Files:
    """Return the files without pictures and sounds, and without an export's attachments and side files."""
    tables = _without_media(files)
    if not export or not export.signatures or len(tables) == 1:
        return tables
    own = {}
    for name, file in tables.items():
        may_be_anything = bool(export.beside and export.beside.search(name))
        try:
            sheet = file(hints, reading)
            is_own = export.fits(sheet) if may_be_anything else not _is_side_table(sheet, export)
        except ModsiftError:
            is_own = not may_be_anything
        if is_own:
            own[name] = file
    return own or tables


def sheets_of(files: Files, columns: Sequence[str], reading: Reading) -> Sheets:
    """Return the tables, which all have `columns`. The first of those holds the comments."""
    export = export_named(reading.format)
    hints = [*columns, *(export.keys if export else ())]
    own = _own_files(files, export, hints, reading)
    sheets = {name: open_sheet(hints, reading) for name, open_sheet in own.items()}
    # A picture is plainly no comment, so the other files are named first.
    others = [PurePosixPath(name).name for name in {**_without_media(files), **files} if name not in own]
    shown = ", ".join(others[:_SHOWN_FILES]) + (", …" if others[_SHOWN_FILES:] else "")
    remarks = [f"Passed over {len(others):,} attachments or side files: {shown}"] if others else []
    if export:
        exported = {name: ExportSheet(sheet, export, columns) for name, sheet in sheets.items()}
        sheets |= exported
    for sheet in sheets.values():
        sheet.require(columns)
    return Sheets(sheets, remarks + (export.survey(list(exported.values())) if export else []))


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
        others = [
            self.roles._asdict().get(plain(name)),
            name.rpartition(":")[2],
            f"data.{name}",
            SPANS + name,
        ]
        return next((each for each in others if each and self.sheet.has(each)), name)


def _is_lines(sheet: Sheet, names: Sequence[str]) -> bool:
    """Return whether a text file has neither a header that names the comments, nor tabs between columns."""
    if not isinstance(sheet, CsvFile):
        return False
    if any(map(sheet.has, names)) and (sheet.header_line == 1 or len(sheet.header) > 1):
        return False
    with open_text(sheet.path, sheet.name, sheet.encoding) as file:
        return not all("\t" in line for line in islice(file, 5))


def _is_all(export: Export, files: Files, keys: Sequence[str], reading: Reading) -> bool:
    sheets = (file(keys, reading) for file in _own_files(files, export, keys, reading).values())
    return all(export.fits(each) or not each.samples(export.paths) for each in sheets)


def _find_export(files: Files, hints: Sequence[str], reading: Reading, lines: bool) -> Export | None:
    keys = [*hints, *(key for export in EXPORTS.values() for key in export.keys)]
    tables, first_text, errors = _without_media(files), None, []
    # An export's own file lies above its attachments, and a chat's text file among them.
    names = sorted(tables, key=lambda name: (name.count("/"), not name.endswith(".txt")))
    for name in names[:_TRIED_FILES]:
        file = tables[name]
        try:
            sheet = file(keys, reading)
            export = next((each for each in EXPORTS.values() if each.fits(sheet)), None)
        except ModsiftError as error:  # which matters only if the file is no attachment
            errors.append(error)
            continue
        if isinstance(sheet, LineFile):
            return FASTTEXT
        if export:
            return export if len(tables) == 1 or _is_all(export, files, keys, reading) else None
        if lines and not first_text and isinstance(file, File) and file.suffix in (".txt", "", ".text"):
            first_text = file
    if first_text and _is_lines(first_text(hints, reading), hints):
        return LINES
    if errors and not first_text:
        raise errors[0]
    is_zip = all(isinstance(file, File) and file.zipped for file in tables.values())
    if is_zip and not errors and are_members([file(hints, reading) for file in tables.values()]):
        return DOCCANO
    return None


def recognise(files: Files, named: Sequence[str], reading: Reading, lines: bool = False) -> Recognised:
    """Return what the source is. `named` are the columns to look for, the comments first.

    With `lines`, a text file that is no table is taken for one comment a line.
    """
    export = export_named(reading.format) if reading.format else _find_export(files, named, reading, lines)
    reading = reading._replace(format=export.name if export else None)
    files = _own_files(files, export, [*named, *(export.keys if export else ())], reading)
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
