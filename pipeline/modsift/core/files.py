"""Reading and writing whole files and folders, so that a reader never sees half of one."""

import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zipfile import ZipFile, ZipInfo

from modsift.core.errors import ModsiftError, writing
from modsift.core.urls import scheme

ONNX = "model.onnx"
"""The name of a network's file in a bundle."""
StrPath = str | os.PathLike[str]

_DESCRIPTOR = re.compile(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+")


class Stored(NamedTuple):
    """A file's bytes, on a disk or in a bucket, with a tag that changes whenever they do."""

    content: bytes
    tag: str


def _scratch(folder: Path) -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix=f".tmp-{os.getpid()}-", dir=folder)


def drafts(folder: Path) -> dict[Path, int]:
    """Return the unfinished writes under a folder, each with the id of the process that began it."""
    found = {path: re.fullmatch(r"\.tmp-(\d+)-\w+", path.name) for path in folder.glob("**/.tmp-*")}
    return {path: int(match[1]) for path, match in found.items() if match}


def local_path(output: StrPath) -> Path:
    """Refuse a URL, which as a path would be a folder such as `gs:`."""
    path = Path(output)
    if url := re.match(r"([a-zA-Z][\w+.-]+):/", path.as_posix()):
        raise ModsiftError(
            f"modsift cannot write to {url[1]}://. Name a local file or folder, and copy it there afterwards."
        )
    return path


def is_stream(path: Path) -> bool:
    """Return whether the path is a FIFO, a device or an open descriptor, which must not be replaced."""
    is_descriptor = _DESCRIPTOR.fullmatch(str(path.absolute()))  # it may lead to a file that is appended to
    return bool(is_descriptor) or (path.exists() and not path.is_file() and not path.is_dir())


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path at which to build a file or folder, which replaces `target` if the block succeeds.

    A folder is replaced with all that it holds, so a folder that a user names needs `write_folder`.
    A FIFO or a device is not replaced, and gets the finished file's bytes.
    """
    if is_stream(local_path(target)):
        # It is opened first, so that its reader sees an end even if the block fails.
        with writing(target), target.open("ab") as stream, TemporaryDirectory() as scratch:
            draft = Path(scratch, "new")
            yield draft
            with draft.open("rb") as finished:
                shutil.copyfileobj(finished, stream)
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with writing(target), _scratch(target.parent) as scratch:
        draft = Path(scratch, "new")
        yield draft
        if target.is_dir() and draft.is_dir():
            target.rename(Path(scratch, "old"))
        elif target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def write_folder(target: Path, ours: Collection[str], last: str) -> Iterator[Path]:
    """Yield an empty folder, whose files then replace the files `ours` in `target` and no others.

    Beside other files the folder cannot be swapped whole, so the file `last` is moved after the rest.
    """
    if local_path(target).exists() and not target.is_dir():
        raise ModsiftError(f"{target} is a file. Name a folder.")
    others = {path.name for path in target.glob("*")}.difference(ours)
    if not others and target.resolve() != Path.cwd():
        with atomic(target) as draft:
            draft.mkdir()
            yield draft
        return
    with writing(target), _scratch(target) as scratch:
        yield Path(scratch)
        names = sorted((path.name for path in Path(scratch).iterdir()), key=lambda name: name == last)
        if taken := others.intersection(names):
            raise ModsiftError(
                f"{target / min(taken)} exists, and is no part of a model. Name another folder."
            )
        for name in names:
            Path(scratch, name).replace(target / name)
    for name in set(ours).difference(names):
        (target / name).unlink(missing_ok=True)


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    with atomic(path) as draft:
        text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False)
        draft.write_text(text + "\n", encoding="utf-8")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def zipped(folder: Path) -> bytes:
    """Return a folder's files as a zip, which is the same whenever they are."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            archive.writestr(ZipInfo(path.relative_to(folder).as_posix()), path.read_bytes())
    return buffer.getvalue()


@contextmanager
def unzipped(archive: bytes) -> Iterator[Path]:
    with TemporaryDirectory() as scratch:
        ZipFile(io.BytesIO(archive)).extractall(scratch)
        yield Path(scratch)


def portable(source: StrPath) -> str:
    """Return a path as params.yaml holds it: relative if it is in the workspace. A URL stays as it is."""
    source = os.fspath(source)
    if scheme(source):
        return source
    path = Path(os.path.abspath(source))  # noqa: PTH100 (resolve() would follow a link that the user moves)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
