"""Keep a folder equal to a source that DVC cannot watch: a URL, a glob or a function."""

import shutil
from pathlib import Path
from urllib.parse import quote, urlsplit

from tqdm import tqdm

from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.files import is_table, read_json, write_json
from modsift.config.layout import is_output
from modsift.config.limits import check_size
from modsift.config.urls import scheme
from modsift.storage.function import function_of, write_rows
from modsift.storage.local import local_files

LISTING = ".listing.json"

Tags = dict[str, str | None]


def fetch(url: str | list[str], previous: Path, target: Path) -> tuple[int, int]:
    """Fill `target`, reusing the files in `previous`. Return the number of files, and of downloads."""
    if isinstance(url, list) or not scheme(url):
        files = _from_here([url] if isinstance(url, str) else url, target)
        return files, files
    listing = read_json(previous / LISTING) if (previous / LISTING).is_file() else {}
    tags = listing["tags"] if listing.get("url") == url else {}
    known = {name: tag for name, tag in tags.items() if (previous / name).is_file()}
    target.mkdir()
    current = (_from_s3 if scheme(url) == "s3" else _from_web)(url, known, target)
    reused = [name for name in current if not (target / name).exists()]
    for name in reused:
        shutil.copyfile(previous / name, target / name)
    write_json(target / LISTING, {"url": url, "tags": current})
    return len(current), len(current) - len(reused)


def _from_here(sources: list[str], target: Path) -> int:
    target.mkdir()
    if len(sources) == 1 and (function := function_of(sources[0])):
        write_rows(*function, target / "rows.jsonl")
        return 1
    # A glob such as **/*.csv must not take in the workspace's own outputs.
    files = {name: path for name, path in local_files(sources).items() if not is_output(path)}
    for name, path in files.items():
        check_size(str(path), path.stat().st_size)
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target / name)
    return len(files)


def _from_s3(url: str, known: Tags, target: Path) -> Tags:
    with needs_extra("s3", "A source on S3"):
        from modsift.storage.s3 import Bucket
    bucket, tags = Bucket(url), Tags()
    for key, tag in tqdm(bucket.listing().items(), desc="fetch", unit=" files", disable=None):
        path = key.rpartition("/")[2] if key == bucket.prefix else key.removeprefix(bucket.folder)
        if is_table(path):
            # One flat name, so that no key leads out of the folder.
            tags[name := quote(path, safe=" =")] = tag
            if known.get(name) != tag:
                bucket.download(key, target / name)
    if not tags:
        raise ModsiftError(f"There is no file at or under {url}. Check the URL.")
    return tags


def _from_web(url: str, known: Tags, target: Path) -> Tags:
    with needs_extra("train", "A source behind a URL"):
        from modsift.storage import web
    suffixes = Path(urlsplit(url).path).suffixes
    name = "".join(["download", *suffixes[-2 if url.partition("?")[0].lower().endswith(".gz") else -1 :]])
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
