"""Taking in a request's body, with a bound on the time and memory that any client can cost."""

import asyncio
import json
import time
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.types import Receive

from modsift.serve.errors import Refusal
from modsift.serve.routes import Route
from modsift.serve.settings import ServeSettings

BODY_SECONDS, SLOW_SECONDS, SMALL_BYTES, PLACE_BYTES = 30, 2, 16_000, 64_000
_PIECE = 1 << 15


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
        if size > (limit := self._settings.max_body):
            raise Refusal(413, f"A request's body may have at most {limit:,} bytes.")

    def _make_room(self) -> None:
        """End the slow bodies, or else refuse this one."""
        now = time.monotonic()
        for timeout in (slow := [each for each, since in self._large.items() if now - since > SLOW_SECONDS]):
            del self._large[timeout]
            if not timeout.expired():
                timeout.reschedule(0)
        if not slow:
            raise Refusal(429, "Too many large requests are on their way. Try again in a moment.")

    async def read(self, headers: Mapping[bytes, bytes], receive: Receive, is_json: bool) -> bytes:
        self._check_size(int(headers.get(b"content-length", 0)))
        chunks, size, held, more = list[bytes](), 0, 0, True
        count = ValueCount(self._settings.max_batch)
        try:
            async with asyncio.timeout(BODY_SECONDS) as timeout:
                while more:
                    message = await receive()
                    chunks.append(chunk := message.get("body", b""))
                    size, more = size + len(chunk), message.get("more_body", False)
                    self._check_size(size)
                    if is_json and (more or size > 1000):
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


def invalid(error: Mapping[str, Any], location: tuple[Any, ...]) -> Refusal:
    """Return the refusal for one of pydantic's errors."""
    # After a field's name comes the member of its union that was tried first.
    field = ".".join(str(part)[:80] for part in location if part != "str" and "[" not in str(part))
    cause = "Input should be an object" if error["type"] == "model_type" else error["msg"]
    return Refusal(400, f"{field or 'The body'}: {cause.removeprefix('Value error, ')}.", field or None)


def parse(route: Route, body: bytes) -> BaseModel:
    try:
        values = route.decode(body)
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "It cannot be decoded"
        raise Refusal(400, f"The body is not JSON: {cause}.") from None
    try:
        return route.request.model_validate(values)
    except ValidationError as error:
        first = error.errors(include_url=False, include_context=False, include_input=False)[0]
        raise invalid(first, first["loc"]) from None
