"""Writing outputs so that a reader never sees half of one."""

import hashlib
import io
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile, ZipInfo

_NOTES = re.compile(r"(readme|licen[cs]e)(\.txt)?|.*\.(md|dvc)|thumbs\.db|desktop\.ini", re.IGNORECASE)


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path at which to build a file or folder; it replaces `target` if the block succeeds."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".tmp-", dir=target.parent) as scratch:
        draft = Path(scratch, "new")
        yield draft
        if target.is_dir() and draft.is_dir():
            target.rename(Path(scratch, "old"))
        elif target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    with atomic(path) as draft:
        text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False)
        draft.write_text(text + "\n", encoding="utf-8")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_table(name: str) -> bool:
    """Hidden files, markers such as _SUCCESS, Excel's lock files and notes are no part of a source."""
    parts = name.removeprefix("./").split("/")
    return all(part[:1] not in ("", ".", "_", "~") for part in parts) and not _NOTES.fullmatch(parts[-1])


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def zipped(folder: Path) -> bytes:
    """Return a folder's files as a zip, which is the same whenever they are."""
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            archive.writestr(ZipInfo(path.relative_to(folder).as_posix()), path.read_bytes())
    return buffer.getvalue()


@contextmanager
def unzipped(archive: bytes) -> Iterator[Path]:
    with TemporaryDirectory() as scratch:
        ZipFile(io.BytesIO(archive)).extractall(scratch)
        yield Path(scratch)
