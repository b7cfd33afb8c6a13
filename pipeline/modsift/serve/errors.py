"""Refusing a request, in the format of the protocol that it was made in."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from fastapi import Response

from modsift.queue.records import ConflictError, NotFoundError, UnavailableError

PERSPECTIVE, OPENAI = "/v1alpha1/", "/v1/moderations"
JSON = (b"content-type", b"application/json")
_GOOGLE_STATUS = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}
_OPENAI_TYPE = {429: "rate_limit_error", 500: "server_error"}
_OPENAI_CODE = {401: "invalid_api_key", 404: "model_not_found"}
# As ASCII, because half an emoji that a client sent has no UTF-8.
_encode = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":")).encode
_HEADERS = {401: {"WWW-Authenticate": 'Bearer realm="modsift"'}, 429: {"Retry-After": "1"}}


@lru_cache(64)
def _model_header(model: str) -> tuple[bytes, bytes]:
    return b"modsift-model", quote(model, "@").encode()


class Reply(Response):
    """JSON. It sets its own headers, since Starlette's way takes a tenth of a short request's time."""

    media_type, background = "application/json", None

    def __init__(
        self,
        content: Any,
        status_code: int = 200,
        headers: Mapping[str, str] | None = None,
        model: str | None = None,
    ) -> None:
        """`model` is the version that answered. Not every protocol has a field for it, so it is a header."""
        self.status_code, self.body = status_code, _encode(content).encode()
        self.raw_headers = [(b"content-length", b"%d" % len(self.body)), JSON]
        if model:
            self.raw_headers.append(_model_header(model))
        if headers:
            self.headers.update(headers)


class Refusal(Exception):
    """`detail` is Perspective's account of the error, and `field` the part of the request at fault."""

    def __init__(self, status: int, message: str, field: str | None = None, **detail: Any) -> None:
        self.status, self.message, self.field, self.detail = status, message, field, detail

    def reply(self, path: str) -> Reply:
        status, error = self.status, dict[str, Any](message=self.message)
        if path.startswith((PERSPECTIVE, "/$discovery", "/batch")):
            error |= {"code": status, "status": _GOOGLE_STATUS.get(status, "INVALID_ARGUMENT")}
            if self.detail:
                error["details"] = [
                    {"@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error", **self.detail}
                ]
        elif path.startswith(OPENAI):
            error |= {
                "type": _OPENAI_TYPE.get(status, "invalid_request_error"),
                "param": self.field,
                "code": _OPENAI_CODE.get(status),
            }
        else:
            error["code"] = status
        return Reply({"error": error}, status, _HEADERS.get(status))


@contextmanager
def refusing() -> Iterator[None]:
    """Give the queue's errors their statuses."""
    try:
        yield
    except UnavailableError as error:
        logging.getLogger("modsift").warning("%s", error)
        raise Refusal(503, "The queue's database is down, busy or full. It is safe to try again.") from error
    except (NotFoundError, ConflictError) as error:
        raise Refusal(404 if isinstance(error, NotFoundError) else 409, str(error)) from error
