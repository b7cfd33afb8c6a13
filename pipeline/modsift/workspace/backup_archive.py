"""A backup's file: a zip of one folder, with a manifest that has the checksum of everything else."""

import errno
import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from lzma import LZMAError
from pathlib import Path
from typing import IO, Annotated, Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic, is_stream
from modsift.version import __version__

FORMAT_VERSION = 1
REGISTRY = "registry"
"""Where a backup has its registry, wherever the original was."""
_ROOT, _MANIFEST, _FILES = "modsift-backup/", "modsift-backup/manifest.json", "modsift-backup/files/"
_NAME_AT, _CHUNK, _MAX_MANIFEST = 30, 1 << 20, 1 << 28
_DAMAGE = BadZipFile, zlib.error, LZMAError, EOFError, KeyError, TypeError, ValueError, RuntimeError
"""What zipfile, json and pydantic raise for bytes that have changed."""


def head(file: Path) -> bytes:
    """Return enough of a file to tell its kind."""
    with file.open("rb") as stream:
        return stream.read(64)


def is_backup(start: bytes) -> bool:
    """A zip starts with the name of its first member."""
    return start.startswith(b"PK") and start[_NAME_AT:].startswith(_ROOT.encode())


def _inside(name: str) -> str:
    # git would run the commands that its own files name.
    if "\0" in name or {"", ".", "..", ".git"} & set(name.lower().split("/")):
        raise ValueError(f"{name!r} is no file of a workspace")
    return name


_Name = Annotated[str, AfterValidator(_inside)]


class File(BaseModel):
    size: int = Field(ge=0)
    sha256: str
    mode: int = Field(ge=0, le=0o777)


class Queue(BaseModel):
    file: _Name
    url: str
    """The original's, without its password."""
    items: int
    datasets: list[str] = []
    """Those that read it."""


class Contents(BaseModel):
    """The manifest."""

    format_version: int = FORMAT_VERSION
    modsift_version: str = __version__
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    """When it was begun."""
    is_workspace: bool = False
    queues: list[Queue] = []
    live: dict[str, int] = {}
    """The live version of each dataset and policy."""
    left_out: list[str] = []
    """What the workspace has or reads, and the backup lacks."""
    files: dict[_Name, File] = {}

    @model_validator(mode="after")
    def _has_its_queues(self) -> Self:
        if any(queue.file not in self.files for queue in self.queues):
            raise ValueError("a queue has no file")
        return self

    def describe(self) -> list[str]:
        lines = [
            f"The queue {queue.url}: {queue.items:,} item{'s' * (queue.items != 1)}." for queue in self.queues
        ]
        if self.is_workspace:
            live = ", ".join(f"{name}@{number}" for name, number in self.live.items())
            lines.append(f"The workspace's files, and its registry. Live: {live or 'no model'}.")
        return lines + [f"Not in the backup: {each}." for each in self.left_out]


def _pipe(source: IO[bytes], target: IO[bytes]) -> tuple[int, str]:
    """Copy a stream, and return its size and checksum."""
    size, digest = 0, hashlib.sha256()
    while chunk := source.read(_CHUNK):
        size += target.write(chunk)
        digest.update(chunk)
    return size, digest.hexdigest()


class Writer:
    def __init__(self, archive: ZipFile, scratch: Path) -> None:
        self._archive, self.scratch, self.contents = archive, scratch, Contents()

    def add(self, name: str, source: IO[bytes], mode: int = 0o600) -> File:
        with self._archive.open(_FILES + name, "w", force_zip64=True) as member:
            size, digest = _pipe(source, member)
        self.contents.files[name] = file = File(size=size, sha256=digest, mode=mode & 0o777)
        return file


@contextmanager
def writing(target: Path) -> Iterator[Writer]:
    """Yield an empty backup. It is on the disk before it takes the place of an earlier one."""
    with atomic(target) as draft:
        draft.touch(0o600)
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                archive.mkdir(_ROOT, 0o700)
                writer = Writer(archive, draft.parent)
                yield writer
                with archive.open(_MANIFEST, "w") as member:
                    member.write(writer.contents.model_dump_json(indent=1).encode())
            file.flush()
            os.fsync(file.fileno())
        if target.is_file() and not is_stream(target):
            target.chmod(0o600)  # the new file takes its mode


@contextmanager
def _reading(path: Path) -> Iterator[ZipFile]:
    if path.exists() and not (path.is_file() and is_backup(head(path))):
        raise ModsiftError(f"{path} is no backup. Name a file as `modsift backup` wrote it.")
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                yield archive
        except (*_DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # a seek to nowhere
                raise
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
            raise ModsiftError(
                f"{path} is damaged or cut short ({cause:.200}). Nothing was restored. Use another copy."
            ) from error


def read_contents(path: Path) -> Contents:
    with _reading(path) as archive, archive.open(_MANIFEST) as member:
        document = json.loads(member.read(_MAX_MANIFEST))
        if (found := document["format_version"]) != FORMAT_VERSION:
            raise ModsiftError(
                f"{path} has backup format {found}; this modsift reads {FORMAT_VERSION}. Upgrade modsift."
            )
        return Contents.model_validate(document)


def unpack(path: Path, contents: Contents, folder: Path) -> None:
    """Write the files that the manifest lists, and no others. None can be a link."""
    needed, free = sum(each.size for each in contents.files.values()), shutil.disk_usage(folder).free
    if needed > free:
        raise ModsiftError(
            f"{path} holds {needed / 1e6:,.0f} MB, and only {free / 1e6:,.0f} MB are free. Name another disk."
        )
    with _reading(path) as archive:
        for name, file in contents.files.items():
            if archive.getinfo(_FILES + name).file_size != file.size:
                raise BadZipFile(f"{name!r} has another size")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(_FILES + name) as member, (folder / name).open("xb") as copy:
                os.fchmod(copy.fileno(), file.mode | 0o600)
                if _pipe(member, copy) != (file.size, file.sha256):
                    raise BadZipFile(f"{name!r} has another checksum")
                copy.flush()
                os.fsync(copy.fileno())
