"""Keep a folder equal to a remote source, downloading only what changed."""

import shutil
from pathlib import Path
from urllib.parse import quote, urlsplit

from tqdm import tqdm

from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.files import is_data, read_json, write_json
from modsift.config.urls import scheme

LISTING = ".listing.json"

Tags = dict[str, str | None]


def fetch(url: str, previous: Path, target: Path) -> tuple[int, int]:
    """Fill `target`, reusing the files in `previous`. Return the number of files, and of downloads."""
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


def _from_s3(url: str, known: Tags, target: Path) -> Tags:
    with needs_extra("s3", "A source on S3"):
        from modsift.storage.s3 import Bucket
    bucket, tags = Bucket(url), Tags()
    for key, tag in tqdm(bucket.listing().items(), desc="fetch", unit=" files", disable=None):
        path = key.rpartition("/")[2] if key == bucket.prefix else key.removeprefix(bucket.folder)
        if all(map(is_data, path.split("/"))):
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
    name = "download" + Path(urlsplit(url).path).suffix
    # Without an ETag the file is always downloaded: Last-Modified misses a change within its second.
    with web.get(url, "Check the URL and the network.", known.get(name)) as response:
        if response.status_code == 304:
            return {name: known[name]}
        with (target / name).open("wb") as file:
            file.writelines(response.iter_content(1 << 20))
        return {name: response.headers.get("ETag")}
