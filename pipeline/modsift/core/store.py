"""Named bytes with one kind of write: compare and swap."""

import hashlib
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from modsift.core.errors import needs_extra
from modsift.core.files import Stored, atomic
from modsift.core.urls import scheme


class Store(Protocol):
    def get(self, key: str) -> Stored | None: ...

    def swap(self, key: str, content: bytes, tag: str | None) -> bool:
        """Write all of `content` if the key still has this tag (None: if it is absent), or else nothing."""


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def get(self, key: str) -> Stored | None:
        try:
            content = (self.root / key).read_bytes()
        except FileNotFoundError:
            return None
        return Stored(content, hashlib.sha256(content).hexdigest())

    def swap(self, key: str, content: bytes, tag: str | None) -> bool:
        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / ".lock"):
            current = self.get(key)
            if (current and current.tag) != tag:
                return False
            with atomic(self.root / key) as draft:
                draft.write_bytes(content)
            return True


def open_store(location: str) -> Store:
    if scheme(location) is None:
        return Folder(Path(location).expanduser())
    with needs_extra("s3", "A registry on S3"):
        from modsift.core.s3 import Bucket
    return Bucket(location)
