"""The files that a source stands for: those of its paths and globs, or copies of what lies elsewhere.

DVC can watch only a file or a folder, so `fetch` keeps a folder equal to any other source.
"""

import glob
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from natsort import natsorted
from tqdm import tqdm

from modsift.core import web
from modsift.core.errors import ModsiftError, needs_extra, writing
from modsift.core.files import read_json, write_json
from modsift.core.limits import check_size
from modsift.core.rows import function_of, function_rows, query_rows, write_rows
from modsift.core.urls import is_database, scheme

LISTING = ".listing.json"
"""The file that marks a folder as a fetched copy, with the tag of each download."""

_NOTES = re.compile(r"(readme|licen[cs]e)(\.txt)?|.*\.(md|dvc)|thumbs\.db|desktop\.ini", re.IGNORECASE)

Tags = dict[str, str | None]


class Fetched(NamedTuple):
    files: int
    downloads: int
    skipped: int = 0


def is_table(name: str) -> bool:
    """Hidden files, markers such as _SUCCESS, Excel's lock files and notes are no part of a source."""
    parts = name.removeprefix("./").split("/")
    if parts[-1] == "_chat.txt":  # WhatsApp's name for a chat
        parts[-1] = "chat.txt"
    return all(part[:1] not in ("", ".", "_", "~") for part in parts) and not _NOTES.fullmatch(parts[-1])


def is_glob(source: str) -> bool:
    return any(mark in source for mark in "*?[") and not Path(source).exists()


def _files(source: str) -> Iterator[Path]:
    path = Path(source)
    if is_glob(source):
        matches = glob.glob(source, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
        for match in map(Path, matches):
            if is_table(match.name):
                yield from _files(str(match))
    elif path.is_dir():
        yield from (
            each for each in path.rglob("*") if each.is_file() and is_table(each.relative_to(path).as_posix())
        )
    else:
        path.stat()  # which fails if it is missing
        yield path


def local_files(sources: Sequence[str]) -> dict[str, Path]:
    """Return the files under their names within the source, with export-9 before export-10."""
    found: dict[Path, Path] = {}
    for source in sources:
        files = list(_files(source))
        if not files:
            raise ModsiftError(
                f"No file matches {source}." if is_glob(source) else f"The folder {source} holds no file."
            )
        found |= {Path(os.path.normpath(path.absolute())): path for path in files}
    root = os.path.commonpath([path.parent for path in found])
    return dict(natsorted((path.relative_to(root).as_posix(), given) for path, given in found.items()))


def needs_fetching(sources: Sequence[str]) -> bool:
    """Return whether the source is anything but one file or folder, which is all that DVC can watch."""
    first, *others = sources
    return bool(others or scheme(first) or function_of(first) or is_glob(first))


def fetch(
    url: str | list[str],
    previous: Path,
    target: Path,
    skip: Callable[[Path], bool] = lambda _: False,
    query: str | None = None,
) -> Fetched:
    """Fill `target`, reusing the files in `previous`. A folder or glob leaves out the files to `skip`."""
    with writing(target):
        target.mkdir()
        if isinstance(url, str) and scheme(url) and not is_database(url):
            return _from_url(url, previous, target)
        write_json(target / LISTING, {})
        if isinstance(url, str) and is_database(url):
            return _from_database(url, query, target)
        return _from_here([url] if isinstance(url, str) else url, target, skip)


def _from_database(url: str, query: str | None, target: Path) -> Fetched:
    if not query:
        raise ModsiftError("A database needs a query, such as: --query 'select * from comments'")
    write_rows(query_rows(url, query), target / "rows.jsonl")
    return Fetched(1, 1)


def _from_url(url: str, previous: Path, target: Path) -> Fetched:
    listing = read_json(previous / LISTING) if (previous / LISTING).is_file() else {}
    tags = listing["tags"] if listing.get("url") == url else {}
    known = {name: tag for name, tag in tags.items() if (previous / name).is_file()}
    current = (_from_s3 if scheme(url) == "s3" else _from_web)(url, known, target)
    reused = [name for name in current if not (target / name).exists()]
    for name in reused:
        shutil.copyfile(previous / name, target / name)
    write_json(target / LISTING, {"url": url, "tags": current})
    return Fetched(len(current), len(current) - len(reused))


def _from_here(sources: list[str], target: Path, skip: Callable[[Path], bool]) -> Fetched:
    if len(sources) == 1 and (function := function_of(sources[0])):
        write_rows(function_rows(*function), target / "rows.jsonl")
        return Fetched(1, 1)
    found, named = local_files(sources), set(map(Path, sources))
    files = {name: path for name, path in found.items() if path in named or not skip(path)}
    if not files:
        raise ModsiftError(f"{', '.join(sources)} holds only files that modsift wrote. Name your own files.")
    for name, path in files.items():
        check_size(str(path), path.stat().st_size)
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target / name)
    return Fetched(len(files), len(files), len(found) - len(files))


def _from_s3(url: str, known: Tags, target: Path) -> Tags:
    with needs_extra("s3", "A source on S3"):
        from modsift.core.s3 import Bucket
    bucket, tags = Bucket(url), Tags()
    for key, tag in tqdm(bucket.listing().items(), desc="fetch", unit=" files", leave=False, disable=None):
        path = key.rpartition("/")[2] if key == bucket.prefix else key.removeprefix(bucket.folder)
        if is_table(path):
            # One flat name, so that no key leads out of the folder.
            name = quote(path, safe=" =")
            tags[name] = tag
            if known.get(name) != tag:
                bucket.download(key, target / name)
    if not tags:
        raise ModsiftError(f"There is no file at or under {url}. Check the URL.")
    return tags


def _from_web(url: str, known: Tags, target: Path) -> Tags:
    suffixes = Path(urlsplit(url).path).suffixes
    packed = url.partition("?")[0].lower().endswith((".gz", ".zst", ".bz2", ".xz"))
    name = "".join(["download", *suffixes[-2 if packed else -1 :]])
    # Without an ETag the file is always downloaded: Last-Modified misses a change within its second.
    with web.get(url, "Check the URL and the network.", known.get(name)) as response:
        if response.status_code == 304:
            return {name: known[name]}
        check_size(url, int(response.headers.get("Content-Length", 0)))
        with (target / name).open("wb") as file:
            for block in response.iter_content(1 << 20):
                check_size(url, file.tell())
                file.write(block)
        return {name: response.headers.get("ETag")}
