"""Pinned public files."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from modsift.core.errors import ModsiftError, needs_extra

MIRROR = "MODSIFT_MIRROR"


class PinnedFile(NamedTuple):
    corpus: str
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def read(self) -> bytes:
        """Return the file from the mirror if one is set, or else from its URL, with its checksum verified."""
        if mirror := os.environ.get(MIRROR):
            path = Path(mirror, self.corpus, self.name).absolute()
            if not path.is_file():
                raise ModsiftError(f"{MIRROR} is set, but {path} is missing. Copy it there from {self.url}")
            origin, content = str(path), path.read_bytes()
        else:
            origin, content = self.url, self._download()
        if (found := hashlib.sha256(content).hexdigest()) != self.sha256:
            raise ModsiftError(
                f"{origin} has SHA-256 {found}, not the pinned {self.sha256}. "
                f"Put an unchanged copy in ${MIRROR}/{self.corpus}/."
            )
        return content

    def _download(self) -> bytes:
        with needs_extra("train", "Downloading a corpus"):
            from modsift.core.storage import web
        advice = f"Check the network, or save the file as DIR/{self.corpus}/{self.name} and set {MIRROR}=DIR."
        with web.get(self.url, advice) as response:
            return response.content
