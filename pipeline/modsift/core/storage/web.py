"""Downloading over HTTP."""

from collections.abc import Iterator
from contextlib import contextmanager

import requests

from modsift.core.errors import ModsiftError, NetworkError

TIMEOUT = (5, 20)
"""Seconds to connect, and to wait for the next bytes."""


@contextmanager
def get(url: str, advice: str, etag: str | None = None) -> Iterator[requests.Response]:
    """Yield a streamed response, whose status is 304 if the content still has `etag`."""
    try:
        with requests.get(
            url, headers={"If-None-Match": etag} if etag else {}, timeout=TIMEOUT, stream=True
        ) as response:
            response.raise_for_status()
            yield response
    except requests.RequestException as error:
        status = (
            error.response.status_code
            if isinstance(error, requests.HTTPError) and error.response is not None
            else 0
        )
        kind = ModsiftError if 400 <= status < 500 and status not in (408, 429) else NetworkError
        cause = f"HTTP {status}" if status else type(error).__name__
        raise kind(f"Cannot download {url} ({cause}). {advice}") from error
