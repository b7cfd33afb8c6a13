"""Who may use the server: whoever has its key or signs for a platform, or else this machine's programs."""

import hmac
import re
import socket
from collections.abc import Callable, Collection, Mapping
from ipaddress import ip_address

from modsift.core.errors import ModsiftError
from modsift.serve.protocol import Call, Refusal
from modsift.serve.settings import ServeSettings

ADMITTED = "modsift.admitted"
"""In a request's scope: whether it has the API key, or needs none."""
SET_A_KEY = "Put a long random secret in MODSIFT_API_KEY, or pass --api-key, and give it to your clients."
_PROXIED = frozenset([b"forwarded", b"x-forwarded-for", b"x-real-ip"])
_LOOPBACK_PAGE = re.compile(rb"http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


def is_admitted(call: Call, key: str | None) -> bool:
    if not key:
        # A proxy on this machine would otherwise open the server to the world.
        return _PROXIED.isdisjoint(call.headers)
    scheme, _, token = call.headers.get(b"authorization", b"").partition(b" ")
    offered = [
        token.strip() if scheme.lower() == b"bearer" else b"",
        call.headers.get(b"x-goog-api-key", b""),
        call.query.get("key", "").encode(),
    ]
    return any(hmac.compare_digest(each, key.encode()) for each in offered)


def wrong_key() -> Refusal:
    return Refusal(
        401,
        "The API key is missing or wrong. Send it as a bearer token, or as ?key=. "
        "A server that has none in MODSIFT_API_KEY scores nothing that comes through a proxy.",
    )


def is_foreign_page(headers: Mapping[bytes, bytes], allowed: Collection[str]) -> bool:
    """Return whether a browser sent this POST for a page that is neither the server's nor allowed."""
    origin = headers.get(b"origin")
    if origin is None or "*" in allowed or origin.decode("latin-1") in allowed:
        return False
    # Any site can point its own name at this machine, but it cannot then reach it over TLS.
    if not (origin.startswith(b"https://") or _LOOPBACK_PAGE.fullmatch(origin)):
        return True
    if b"sec-fetch-site" in headers:  # unlike Host, a proxy leaves it as it is
        return headers[b"sec-fetch-site"] != b"same-origin"
    return origin.partition(b"://")[2] != headers.get(b"host")


def foreign_page() -> Refusal:
    return Refusal(
        403,
        "This server has a queue and no API key, so it takes no comments from another site's page. "
        "To allow this one, start the server with --cors-origin and the page's origin.",
    )


def listening_address(host: str, settings: ServeSettings) -> str:
    """Return the address that `host` stands for, if a server with these settings may listen on it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        found = socket.getaddrinfo(host or None, 0, family, flags=socket.AI_PASSIVE)
    except (OSError, UnicodeError) as error:
        raise ModsiftError(f"Cannot listen on {host}: it is no known address. See --host.") from error
    address = str(found[0][4][0])
    if settings.queue and not settings.api_key and not ip_address(address).is_loopback:
        raise ModsiftError(
            f"A server with a queue needs an API key to listen on {address}, or anyone there could fill "
            f"the queue and edit its comments. {SET_A_KEY}"
        )
    return address


def signed(header: str, secret: str | None, variable: str, switch: str) -> Callable[[Call], None]:
    """While a secret is being changed, a request has several signatures, and one must match."""

    def check(call: Call) -> None:
        if not secret:
            raise Refusal(
                404, f"This route is off. Put its secret in {variable}, and start the server with {switch}."
            )
        expected = b"sha256=" + hmac.new(secret.encode(), call.body, "sha256").hexdigest().encode()
        offered = call.headers.get(header.lower().encode(), b"").split(b",")
        if not any(hmac.compare_digest(each.strip(), expected) for each in offered):
            raise Refusal(401, f"The header {header} is missing, or was not made with {variable}.")

    return check
