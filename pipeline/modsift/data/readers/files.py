"""From files, folders, globs and archives to the reader of each file."""

import bz2
import gzip
import lzma
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from natsort import natsorted

from modsift.core.errors import ModsiftError, writing
from modsift.core.fetch import is_table, local_files
from modsift.core.limits import check_size, check_unpacked, check_zip
from modsift.data.readers.chatfile import ChatFile, is_chat
from modsift.data.readers.jsonfile import JsonFile
from modsift.data.readers.sheet import Reading, Sheet
from modsift.data.readers.sqlite import SqliteFile
from modsift.data.readers.textfile import CsvFile, LineFile, open_text
from modsift.data.readers.xmlfile import XmlFile

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_BLOCK, _CHAT_START = 1 << 20, 1 << 15
_ENDINGS = {
    "csv": ".csv .tsv",
    "json": ".json",
    "jsonl": ".jsonl .ndjson",
    "parquet": ".parquet .pq",
    "xlsx": ".xlsx .xlsm",
    "xml": ".xml .wxr",
    "sqlite": ".db .sqlite .sqlite3",
    "archive": ".7z .bz2 .gz .rar .tar .tgz .xz .zip .zst",
    "media": ".3gp .aac .avi .avif .bmp .flac .gif .heic .ico .jpeg .jpg .m4a .mkv .mov .mp3 .mp4 .oga .ogg "
    ".opus .png .svg .tgs .tif .tiff .ttf .vcf .wav .webm .webp .woff .woff2",
    "other": ".doc .docx .numbers .ods .pdf .py .xls",
}
_KINDS = {ending: kind for kind, endings in _ENDINGS.items() for ending in endings.split()}
_STARTS = {
    "json": re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'),
    "xml": re.compile(r"\s*<(\?xml|rss|disqus)\b"),
    # fastText's labels, unless the first line is the header of a table that holds them.
    "lines": re.compile(r"(?:[^,;\t|\n]*\n(?s:.*?))??(?:[^\n]*?[ \t])??(?<![^\s])__label__\S"),
}
"""How a file with no telling name starts."""
_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
"""Reddit's dumps are packed with a window of 2 GiB, which a reader must allow."""
COMPRESSIONS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
    ".zst": lambda path: zstd.ZstdFile(path, options=_WINDOW),
}


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if isinstance(error, OSError) and error.errno:  # the system's, where gzip's and bz2's have no number
            raise
        raise ModsiftError(f"{name} is not a whole archive. Download or export it again.") from error
    except (RuntimeError, NotImplementedError) as error:
        raise ModsiftError(f"{name} has a password, or an unusual compression. Unpack it first.") from error


def _decompress(path: Path, name: str, suffix: str, target: Path, packed: int) -> None:
    with writing(target), _unpacking(name), COMPRESSIONS[suffix](path) as source, target.open("wb") as file:
        while block := source.read(_BLOCK):
            check_unpacked(name, packed, file.tell() + len(block))
            file.write(block)


def _unzip(path: Path, name: str, folder: Path) -> list[tuple[str, Path]]:
    """Return each table's name in the archive, and its copy. No name from the archive becomes a path."""
    folder.mkdir()
    with writing(folder), _unpacking(name), ZipFile(path) as archive:
        check_zip(archive, name, path.stat().st_size)
        members = natsorted(
            (each for each in archive.infolist() if is_table(each.filename)), lambda each: each.filename
        )
        for number, member in enumerate(members):
            with archive.open(member) as source, (folder / str(number)).open("wb") as file:
                shutil.copyfileobj(source, file, _BLOCK)
    return [(member.filename, folder / str(number)) for number, member in enumerate(members)]


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    """As messages call it."""
    suffix: str
    zipped: bool

    @property
    def is_media(self) -> bool:
        return _KINDS.get(self.suffix) == "media"

    def _kind(self, reading: Reading) -> str:
        if reading.format in ("lines", "fasttext"):
            return "lines"
        if kind := _KINDS.get(self.suffix):
            return kind
        with self.path.open("rb") as binary:
            if binary.read(16) == b"SQLite format 3\0":
                return "sqlite"
        with open_text(self.path, self.name, reading.encoding) as file:
            start = file.read(_CHAT_START)
        if reading.format in (None, "whatsapp") and is_chat(start, certain=bool(reading.format)):
            return "chat"
        return next((kind for kind, pattern in _STARTS.items() if pattern.match(start[:2000])), "csv")

    def __call__(self, columns: Sequence[str], reading: Reading) -> Sheet:
        """Return the file's table. `columns` help to find it, and the first of them holds the comments."""
        sheet = self._sheet(columns, reading)
        sheet.zipped = self.zipped
        return sheet

    def _sheet(self, columns: Sequence[str], reading: Reading) -> Sheet:
        path, name = self.path, self.name
        kind = self._kind(reading)
        match kind:
            case "csv":
                return CsvFile(path, columns, reading.encoding, reading.quotes, name)
            case "json" | "jsonl":
                return JsonFile(path, name, columns, reading, lines=kind == "jsonl")
            case "xml":
                return XmlFile(path, name, columns, reading.encoding)
            case "lines":
                return LineFile(path, name, columns, reading.encoding)
            case "chat":
                return ChatFile(path, name, columns, reading.encoding)
            case "sqlite":
                return SqliteFile(path, name, columns, reading)
            case "parquet":
                from modsift.data.readers.parquet import ParquetFile

                return ParquetFile(path, name, columns)
            case "xlsx":
                from modsift.data.readers.xlsx import Workbook

                return Workbook(path, name, columns, reading.sheet)
            case "archive":
                raise ModsiftError(
                    f"{name}: modsift unpacks a zip of tables, and a table in {', '.join(COMPRESSIONS)}. "
                    "Unpack this one first."
                )
        raise ModsiftError(
            f"{name} is not CSV, TSV, JSON Lines, JSON, Parquet, SQLite or xlsx. Save it as one of these, "
            "or leave it out with a glob such as 'exports/*.csv'."
        )


@dataclass(frozen=True)
class Unreadable:
    """An archive that fails only if it is opened, since it may be no more than an attachment in a chat."""

    error: ModsiftError

    def __call__(self, columns: Sequence[str], reading: Reading) -> Sheet:
        raise self.error


def _member(path: Path, name: str, inner: str, packed: int, zipped: bool, copy: Path) -> File:
    suffix = _suffix(inner)
    if suffix not in COMPRESSIONS:
        return File(path, name, suffix, zipped)
    _decompress(path, name, suffix, copy, packed)
    return File(copy, name, _suffix(inner[: -len(suffix)]), zipped)


def _files_in(file: Path, name: str, outer: str, copies: Iterator[Path]) -> dict[str, File]:
    packed = file.stat().st_size
    check_size(outer, packed)
    if _suffix(name) != ".zip":
        return {name: _member(file, outer, name, packed, False, next(copies))}
    members = _unzip(file, outer, next(copies))
    if not members:
        raise ModsiftError(f"{outer} holds no table.")
    return {
        f"{name}/{inner}": _member(
            path, f"{outer}/{inner}", inner, packed // len(members), True, next(copies)
        )
        for inner, path in members
    }


@contextmanager
def unpacked(
    sources: Sequence[str | Path], shown: str | None = None
) -> Iterator[dict[str, File | Unreadable]]:
    """Yield each file under its name within the source, in order of name. Messages call a copy `shown`."""
    with TemporaryDirectory() as scratch:
        copies = (Path(scratch, str(number)) for number in count())
        files: dict[str, File | Unreadable] = {}
        for name, file in local_files(list(map(str, sources))).items():
            try:
                files |= _files_in(file, name, f"{shown} ({name})" if shown else str(file), copies)
            except ModsiftError as error:
                files[name] = Unreadable(error)
        yield files
