"""URLs in params.yaml, which is committed and so must hold no credential."""

import re
from urllib.parse import parse_qsl, urlsplit

_SECRET_NAME = re.compile(r"sig|token|key|secret|credential|password|auth", re.IGNORECASE)


def scheme(location: str) -> str | None:
    found = re.match(r"([a-zA-Z][\w+.-]+)://", location)
    return found[1].lower() if found else None


def check_source(url: str) -> str:
    """No message repeats the URL."""
    parts = urlsplit(url)
    if scheme(url) not in ("s3", "http", "https") or not parts.netloc:
        raise ValueError("a URL is s3://BUCKET/KEY, or starts with http:// or https://")
    if "@" in parts.netloc or any(_SECRET_NAME.search(name) for name, _ in parse_qsl(parts.query)):
        raise ValueError(
            "the URL holds a credential, and params.yaml must not. Put a login in ~/.netrc, "
            "or use an s3:// URL with the usual AWS variables or profile"
        )
    return url


def check_fetched(source: str | list[str]) -> str | list[str]:
    """An entry under `sources` is one URL, one function, or paths and globs."""
    if isinstance(source, list) and (not source or any(map(scheme, source))):
        raise ValueError("give one URL, or else files, folders and globs")
    return check_source(source) if isinstance(source, str) and scheme(source) else source


def check_location(location: str) -> str:
    if scheme(location) not in (None, "s3") or not location.strip():
        raise ValueError("a registry is a folder or an s3:// URL")
    return check_source(location) if scheme(location) else location
