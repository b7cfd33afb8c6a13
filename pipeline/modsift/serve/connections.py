"""Connections and requests' bodies, with a bound on the time and memory that any client can cost.

A connection is kept for as long as a real client wants it, and never so as to lock others out.
"""

import asyncio
import resource
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import ClassVar, cast

from starlette.types import Receive
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from modsift.serve.protocol import Refusal
from modsift.serve.settings import ServeSettings

HEAD_SECONDS, MAX_HEAD_BYTES, MAX_CONNECTIONS, _OTHER_FILES = 10, 64_000, 4096, 200
ARRIVED = "modsift.arrived"
"""A key that a request's scope gains when all of its body has come."""
BODY_SECONDS, SLOW_SECONDS, SMALL_BYTES, PLACE_BYTES = 30, 2, 16_000, 64_000
_PIECE, _UNCOUNTED = 1 << 15, 1000


def connection_limit() -> int:
    """Raise the process's limit of open files as far as needed, and return how many connections it allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_CONNECTIONS + _OTHER_FILES
    if 0 <= soft < wanted:
        raised = min(hard, wanted) if hard > 0 else wanted
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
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
        while cls._owing and next(iter(cls._owing.values())) < since:
            next(iter(cls._owing))._drop()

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
        self._in_message = False
        cast("dict[str, object]", self.scope)[ARRIVED] = True
        self._settle()
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if self._in_message and not self.pipeline and not self.transport.is_closing():
            self._owe()
        super().on_response_complete()


class ValueCount:
    """Counts the values of a JSON text as it arrives, since parsing a million would stall the server."""

    def __init__(self, max_batch: int) -> None:
        self._max_batch, self._in_string, self._escape = max_batch, False, b""
        self._values_left, self._members_left = 1000 + 32 * max_batch, 1000 + 2 * max_batch

    def feed(self, chunk: bytes) -> None:
        for start in range(0, len(chunk), _PIECE):
            piece = self._escape + chunk[start : start + _PIECE]
            if b"\\" in piece:
                piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
            self._escape = b"\\" * piece.endswith(b"\\")
            parts = piece.split(b'"') if b'"' in piece else [piece]  # the search is much the quicker
            outside = b"".join(parts[self._in_string :: 2])
            self._in_string ^= len(parts) % 2 == 0
            self._values_left -= sum(map(outside.count, b",[{"))
            self._members_left -= outside.count(b":")
            if min(self._values_left, self._members_left) < 0:
                limit = f"A request may have at most {self._max_batch:,} texts."
                raise Refusal(413, f"The body holds too many values. {limit}")


class BodyReader:
    def __init__(self, settings: ServeSettings) -> None:
        self._settings, self._in_transit = settings, 0
        self._room = max(2 * settings.max_body, PLACE_BYTES * settings.max_waiting)
        self._large: dict[asyncio.Timeout, float] = {}
        """The large bodies that are on their way, and since when."""

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_body:
            raise Refusal(413, f"A request's body may have at most {self._settings.max_body:,} bytes.")

    def _make_room(self) -> None:
        """End the slow bodies, or else refuse this one."""
        now = time.monotonic()
        slow = [each for each, since in self._large.items() if now - since > SLOW_SECONDS]
        for timeout in slow:
            del self._large[timeout]
            if not timeout.expired():
                timeout.reschedule(0)
        if not slow:
            raise Refusal(429, "Too many large requests are on their way. Try again in a moment.")

    async def read(
        self, headers: Mapping[bytes, bytes], receive: Receive, is_json: bool, arrived: bool
    ) -> bytes:
        declared = int(headers.get(b"content-length", 0))
        self._check_size(declared)
        if arrived and 0 < declared <= _UNCOUNTED:  # most bodies need no timer
            return (await receive()).get("body", b"")
        chunks, size, held, more = list[bytes](), 0, 0, True
        count = ValueCount(self._settings.max_batch)
        try:
            async with asyncio.timeout(BODY_SECONDS) as timeout:
                while more:
                    message = await receive()
                    chunk = message.get("body", b"")
                    chunks.append(chunk)
                    size, more = size + len(chunk), message.get("more_body", False)
                    self._check_size(size)
                    if is_json and (more or size > _UNCOUNTED):
                        count.feed(chunk)
                    if more and size > SMALL_BYTES:
                        self._in_transit, held = self._in_transit + size - held, size
                        self._large.setdefault(timeout, time.monotonic())
                        if self._in_transit > self._room:
                            self._make_room()
        except TimeoutError:
            raise Refusal(408, "The body arrived too slowly.") from None
        finally:
            self._in_transit -= held
            self._large.pop(timeout, None)
            body = b"" if more else b"".join(chunks)
            chunks.clear()  # a traceback would keep them
        return body
