"""URLs in params.yaml, which is committed and so must hold no credential."""

import re
from urllib.parse import parse_qsl, urlsplit

_SECRET_NAME = re.compile(
    r"(?<![a-z])(sig|pwd|pass|jwt|o?auth|(?<!sort_)(?<!order_)key)(?![a-z])"
    r"|(api|access|app|auth|private|session)key|token(?!i[sz])|secret(?!ar)|signature|credential"
    r"|passw(or)?d|authori[sz]ation"
)
"""A parameter that holds a credential, in snake case. It matches `api_key`, and not `keyword` or `author`."""


def scheme(location: str) -> str | None:
    found = re.match(r"([a-zA-Z][\w+.-]+)://", location)
    return found[1].lower() if found else None


def _is_secret(parameter: str) -> bool:
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", parameter).lower()))


def check_source(url: str) -> str:
    """Return the URL if params.yaml may hold it. No message repeats the URL."""
    parts = urlsplit(url)
    if scheme(url) not in ("s3", "http", "https") or not parts.netloc:
        raise ValueError("a URL is s3://BUCKET/KEY, or starts with http:// or https://")
    if "@" in parts.netloc or any(_is_secret(name) for name, _ in parse_qsl(parts.query)):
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
