"""Google's batch requests: many calls in one multipart body."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable
from email.message import Message
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import unquote

from fastapi import Response

from modsift.serve.protocol import Call, Refusal

PATH, _AT_ONCE = "/batch", 8
_PART = re.compile(
    rb"[ \t]{0,99}\r?\n(?P<outer>(?:[^\r\n]{1,999}+\r?\n){0,20}+)\r?\n"
    rb"POST (?:https?://[^/\s]{1,300}+)?(?P<path>[^?\s]{1,999}+)\??(?P<query>\S{0,4000}+)[^\r\n]{0,20}\r?\n"
    rb"(?P<headers>(?:[^\r\n]{1,4000}+\r?\n){0,50}+)\r?\n"
)


class Part(NamedTuple):
    id: bytes
    path: str
    query: str
    headers: dict[bytes, bytes]
    body: bytes


def _headers(block: bytes) -> dict[bytes, bytes]:
    lines = (line.partition(b":") for line in re.sub(rb"\r?\n[ \t]+", b" ", block).splitlines())
    return {name.lower(): value.strip() for name, _, value in lines}


def _part(section: bytes) -> Part:
    found = _PART.match(section)
    if not found:
        raise Refusal(400, "Each part of a batch must hold a POST request, with its headers and its body.")
    id = _headers(found["outer"]).get(b"content-id", b"").strip(b"<>")
    path, query = unquote(found["path"].decode("latin-1")), found["query"].decode("latin-1")
    return Part(id, path, query, _headers(found["headers"]), section[found.end() :])


def _sections(call: Call, most: int) -> list[bytes]:
    """The email package would build each of any number of parts and lines before a limit could apply."""
    kind = Message()
    kind["content-type"] = call.headers.get(b"content-type", b"").decode("latin-1")
    boundary = kind.get_boundary()
    if kind.get_content_type() != "multipart/mixed" or not boundary:
        raise Refusal(400, "A batch needs the Content-Type multipart/mixed, with its boundary.")
    sections = (b"\n" + call.body).split(b"\n--" + boundary.encode(errors="replace"), most + 1)
    if not sections[2:] or not sections[-1].startswith(b"--"):
        if len(sections) > most + 1:
            raise Refusal(413, f"A batch may have at most {most:,} calls.")
        raise Refusal(400, "The batch has no call, or lacks its closing boundary.")
    return sections[1:-1]


def _written(part: Part, reply: Response) -> bytes:
    id = [b"Content-ID: <response-%b>" % part.id] if part.id else []
    status = f"HTTP/1.1 {reply.status_code} {HTTPStatus(reply.status_code).phrase}".encode()
    headers = map(b": ".join, reply.raw_headers)
    return b"\r\n".join([b"Content-Type: application/http", *id, b"", status, *headers, b"", reply.body])


async def answer(call: Call, most: int, answer_part: Callable[[Call, Part], Awaitable[Response]]) -> Response:
    sections, parts, written = _sections(call, most), list[Part](), list[bytes]()
    for section in sections:  # all are read first, so that a batch that is refused has done nothing
        parts.append(_part(section))
        await asyncio.sleep(0)
    for start in range(0, len(parts), _AT_ONCE):
        some = parts[start : start + _AT_ONCE]
        written += map(_written, some, await asyncio.gather(*(answer_part(call, each) for each in some)))
    boundary = f"batch_{secrets.token_hex(16)}"
    line = b"--" + boundary.encode()
    body = b"".join(b"%b\r\n%b\r\n" % (line, each) for each in written) + line + b"--\r\n"
    return Response(body, media_type=f"multipart/mixed; boundary={boundary}")
