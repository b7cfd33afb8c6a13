"""HTTP connections: kept for as long as a real client wants them, and never so as to lock others out."""

import asyncio
import resource
import time
from contextlib import suppress
from typing import ClassVar, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEAD_SECONDS, MAX_HEAD_BYTES, MAX_CONNECTIONS, _OTHER_FILES = 10, 64_000, 4096, 200
ARRIVED = "modsift.arrived"
"""A key that a request's scope gains when all of its body has come."""


def connection_limit() -> int:
    """Raise the process's limit of open files as far as needed, and return how many connections it allows."""
    (soft, hard), wanted = resource.getrlimit(resource.RLIMIT_NOFILE), MAX_CONNECTIONS + _OTHER_FILES
    if 0 <= soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (raised := min(hard, wanted) if hard > 0 else wanted, hard)
            )
            soft = raised
        return max(soft - _OTHER_FILES, soft // 2)
    return MAX_CONNECTIONS


class _OneWrite:
    """Sends a reply's head together with its body, which saves a system call and a packet."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head = transport, b""
        self.close, self.is_closing = transport.close, transport.is_closing

    def write(self, data: bytes) -> None:
        if not self._head and data.startswith(b"HTTP/1.1 200"):
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""


class Connection(HttpToolsProtocol):
    """uvicorn times only the pause after a reply. This times each request's head, and bounds the number."""

    limit: ClassVar[int] = MAX_CONNECTIONS
    _owing: ClassVar[dict["Connection", float]] = {}
    """Those that owe a head, or the rest of a refused body, and since when."""
    _others: ClassVar[dict["Connection", None]] = {}
    """The one whose last request is the oldest comes first."""
    _in_message = False
    _head_bytes = 0

    @classmethod
    def close_overdue(cls) -> None:
        since = time.monotonic() - HEAD_SECONDS
        while cls._owing and (first := next(iter(cls._owing.items())))[1] < since:
            first[0]._drop()

    def _forget(self) -> None:
        self._owing.pop(self, None)
        self._others.pop(self, None)

    def _drop(self) -> None:
        self._forget()
        self.transport.abort()

    def _owe(self) -> None:
        self._others.pop(self, None)
        self._owing.setdefault(self, time.monotonic())

    def _settle(self) -> None:
        self._forget()
        self._others[self] = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self._owing) + len(self._others) >= self.limit:
            # A few that owe a head are only new, and should not push each other out.
            next(iter(self._owing if len(self._owing) > self.limit // 4 else self._others))._drop()
        self._owe()

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        # The parser keeps a head's bytes, and those of a chunked body's trailer, until their end.
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"A request's headers may have at most {MAX_HEAD_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._in_message = True
        if not self.cycle or self.cycle.response_complete:
            self._owe()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._settle()
        super().on_headers_complete()
        if self.scope["method"] == "POST":  # its reply always has a body
            self.cycle.transport = cast(asyncio.Transport, _OneWrite(self.transport))

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_message, cast("dict[str, object]", self.scope)[ARRIVED] = False, True
        self._settle()
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if self._in_message and not self.pipeline and not self.transport.is_closing():
            self._owe()
        super().on_response_complete()
