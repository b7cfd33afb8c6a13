"""Downloading over HTTP: any URL, and public files that are pinned by their checksums."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from modsift.core.errors import ModsiftError, NetworkError, needs_extra

if TYPE_CHECKING:
    from requests import Response


MIRROR = "MODSIFT_MIRROR"
TIMEOUT = (5, 20)
"""Seconds to connect, and to wait for the next bytes."""


@contextmanager
def get(url: str, advice: str, etag: str | None = None) -> Iterator["Response"]:
    """Yield a streamed response, whose status is 304 if the content still has `etag`."""
    with needs_extra("train", "A download"):
        import requests
    headers = {"If-None-Match": etag} if etag else {}
    try:
        with requests.get(url, headers=headers, timeout=TIMEOUT, stream=True) as response:
            response.raise_for_status()
            yield response
    except requests.HTTPError as error:
        status = response.status_code
        kind = NetworkError if status >= 500 or status in (408, 429) else ModsiftError
        raise kind(f"Cannot download {url} (HTTP {status}). {advice}") from error
    except requests.RequestException as error:
        raise NetworkError(f"Cannot download {url} ({type(error).__name__}). {advice}") from error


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
        found = hashlib.sha256(content).hexdigest()
        if found != self.sha256:
            raise ModsiftError(
                f"{origin} has SHA-256 {found}, not the pinned {self.sha256}. "
                f"Put an unchanged copy in ${MIRROR}/{self.corpus}/."
            )
        return content

    def _download(self) -> bytes:
        advice = f"Check the network, or save the file as DIR/{self.corpus}/{self.name} and set {MIRROR}=DIR."
        with get(self.url, advice) as response:
            return response.content
