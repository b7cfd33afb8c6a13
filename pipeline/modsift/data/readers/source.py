"""From files, folders, globs and archives to their tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.limits import check_size
from modsift.core.storage.local import local_files
from modsift.data.readers.archives import gunzip, unzip
from modsift.data.readers.csvfile import CsvFile
from modsift.data.readers.jsonfile import JsonFile
from modsift.data.readers.sheet import Reading, Sheet

_OTHER_ARCHIVES = {".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz", ".zip", ".zst"}
_OTHER_FORMATS = {
    ".db",
    ".doc",
    ".docx",
    ".jpg",
    ".numbers",
    ".ods",
    ".pdf",
    ".png",
    ".py",
    ".sqlite",
    ".xls",
}


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _sheet(path: Path, name: str, suffix: str, columns: Sequence[str], reading: Reading) -> Sheet:
    if suffix in (".json", ".jsonl", ".ndjson"):
        return JsonFile(path, name, columns, reading.encoding, lines=suffix != ".json")
    if suffix in (".parquet", ".pq"):
        with needs_extra("train", "Reading Parquet"):
            from modsift.data.readers.parquet import ParquetFile
        return ParquetFile(path, name, columns)
    if suffix in (".xlsx", ".xlsm"):
        from modsift.data.readers.xlsx import Workbook

        return Workbook(path, name, columns, reading.sheet)
    if suffix in _OTHER_ARCHIVES:
        raise ModsiftError(
            f"{name}: modsift unpacks a zip of tables, and a gzipped table. Unpack this one first."
        )
    if suffix in _OTHER_FORMATS:
        raise ModsiftError(
            f"{name} is not CSV, TSV, JSON Lines, JSON, Parquet or xlsx. Save it as one of these, "
            "or leave it out with a glob such as 'exports/*.csv'."
        )
    return CsvFile(path, columns, reading.encoding, reading.quotes, name)


@contextmanager
def open_source(
    sources: Sequence[str | Path], columns: Sequence[str], reading: Reading, shown: str | None = None
) -> Iterator[dict[str, Sheet]]:
    """Yield each table under its name within the source, in order of name. Each has a header of its own.

    The first of `columns` holds the comments. Messages call a copy of the source `shown`.
    """
    with TemporaryDirectory() as scratch:
        copies = (Path(scratch, str(number)) for number in count())
        sheets = {}
        for name, file in local_files(list(map(str, sources))).items():
            outer, packed = f"{shown} ({name})" if shown else str(file), file.stat().st_size
            check_size(outer, packed)
            members = unzip(file, outer, next(copies)) if _suffix(name) == ".zip" else [("", file)]
            if not members:
                raise ModsiftError(f"{outer} holds no table.")
            for member, path in members:
                inner, within = member or name, f"/{member}" if member else ""
                if _suffix(inner) == ".gz":
                    gunzip(path, outer + within, path := next(copies), packed // len(members))
                    inner = inner[: -len(".gz")]
                sheets[name + within] = _sheet(path, outer + within, _suffix(inner), columns, reading)
        yield sheets
