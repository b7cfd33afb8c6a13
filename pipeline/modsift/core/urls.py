"""URLs in params.yaml, which is committed and so must hold no credential."""

import re
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_SECRET_NAME = re.compile(
    r"(?<![a-z])(sig|pwd|pass|jwt|o?auth|(?<!sort_)(?<!order_)key)(?![a-z])"
    r"|(api|access|app|auth|private|session)key|token(?!i[sz])|secret(?!ar)|signature|credential"
    r"|passw(or)?d|authori[sz]ation"
)
"""A parameter that holds a credential, in snake case. It matches `api_key`, and not `keyword` or `author`."""


_DATABASES = {"postgresql", "postgres", "mysql", "mariadb", "mssql", "oracle", "sqlite"}
PASSWORD, SQLITE = "MODSIFT_DATABASE_PASSWORD", "sqlite:///"


def scheme(location: str) -> str | None:
    found = re.match(r"([a-zA-Z][\w+.-]+)://", location)
    return found[1].lower() if found else None


def _is_secret(parameter: str) -> bool:
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", parameter).lower()))


def is_database(location: str) -> bool:
    return (scheme(location) or "").partition("+")[0] in _DATABASES


def split_password(url: str) -> tuple[str, str | None]:
    """Return a database's URL without its password, and the password. Any other location stays whole."""
    if not is_database(url):
        return url, None
    password = None
    # People do not escape a password, so it runs to the last '@'.
    if login := re.fullmatch(r"(.+?://[^:/]*):(.*)(@[^@]*)", url, re.DOTALL):
        url, password = login[1] + login[3], unquote(login[2])
    base, _, query = url.partition("?")
    parameters = dict(parse_qsl(query))
    if names := [name for name in parameters if name.lower() in ("password", "passwd", "pwd")]:
        *_, password = map(parameters.pop, names)
        url = f"{base}?{urlencode(parameters)}".removesuffix("?")
    return url, password


def _check_database(url: str) -> str:
    parameters = parse_qsl(url.partition("?")[2])
    if split_password(url)[1] is not None or any(
        _is_secret(name) or re.search(r"(?i)(pwd|password)=", value) for name, value in parameters
    ):
        raise ValueError(
            f"the URL holds a credential, and params.yaml must not. Put the password in ${PASSWORD}"
        )
    return url


def check_queue(url: str) -> str:
    """Return the URL of a review queue if params.yaml may hold it."""
    on_disk = re.fullmatch(r"sqlite:///(?!:memory:$)[^?]+", url)
    if not (on_disk or re.match(r"postgres(ql)?(\+psycopg)?://", url)):
        raise ValueError("write its URL as sqlite:///queue.db, or as postgresql://USER@HOST/NAME")
    return _check_database(url)


def check_source(url: str) -> str:
    """Return the URL if params.yaml may hold it. No message repeats the URL."""
    parts = urlsplit(url)
    if scheme(url) not in ("s3", "http", "https") or not parts.netloc:
        raise ValueError(
            "a URL is s3://BUCKET/KEY, starts with http:// or https://, or names a database, as "
            "postgresql://USER@HOST/NAME does"
        )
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
    if isinstance(source, list) or not scheme(source):
        return source
    return _check_database(source) if is_database(source) else check_source(source)


def check_location(location: str) -> str:
    if scheme(location) not in (None, "s3") or not location.strip():
        raise ValueError("a registry is a folder or an s3:// URL")
    return check_source(location) if scheme(location) else location


def absolute_queue(url: str) -> str:
    """Return a queue's URL that means the same from any folder."""
    return SQLITE + str(Path(url.removeprefix(SQLITE)).absolute()) if url.startswith(SQLITE) else url
