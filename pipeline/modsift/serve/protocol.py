"""What every protocol shares: a call, the route that reads it, and the reply or the refusal."""

import json
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote

from fastapi import FastAPI, Response
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from modsift.core.text import well_formed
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


class Call(NamedTuple):
    """A POST request."""

    path: str
    model: str | None
    """The name in a path that starts with /models/NAME."""
    query: Mapping[str, str]
    headers: Mapping[bytes, bytes]
    body: bytes


def invalid(error: Mapping[str, Any], location: tuple[Any, ...]) -> Refusal:
    """Return the refusal for one of pydantic's errors."""
    # After a field's name comes the member of its union that was tried first.
    field = ".".join(str(part)[:80] for part in location if part != "str" and "[" not in str(part))
    cause = "Input should be an object" if error["type"] == "model_type" else error["msg"]
    return Refusal(400, f"{field or 'The body'}: {cause.removeprefix('Value error, ')}.", field or None)


def read_json(body: bytes, decode: Callable[[bytes], Any] = json.loads) -> Any:
    """Return a body's values, with every text well formed. `decode` gets those that the quick parser refuses.

    It refuses half an emoji, which a client leaves when it cuts a text short.
    """
    try:
        return from_json(body, cache_strings="keys")
    except ValueError:
        pass
    try:
        return json.loads(well_formed(json.dumps(decode(body), ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "It cannot be decoded"
        raise Refusal(400, f"The body is not JSON: {cause}.") from None


class Route(NamedTuple):
    """One that scores. The guard calls it itself, since FastAPI's dispatch takes longer than a score."""

    path: str
    tag: str
    request: type[BaseModel]
    answer: Callable[[Any, Call], Awaitable[Response]]
    response: Any = None
    authenticate: Callable[[Call], None] | None = None
    """Takes the place of the API key."""
    decode: Callable[[bytes], Any] = json.loads

    def parse(self, body: bytes) -> BaseModel:
        try:
            return self.request.model_validate(read_json(body, self.decode))
        except ValidationError as error:
            first = error.errors(include_url=False, include_context=False, include_input=False)[0]
            raise invalid(first, first["loc"]) from None

    def describe(self, app: FastAPI, **options: Any) -> None:
        """Put the route in the app's OpenAPI document."""

        async def described(request: self.request) -> None:  # type: ignore[name-defined]
            raise AssertionError("The guard answers this route.")

        app.post(
            self.path,
            name=self.answer.__name__,
            description=self.answer.__doc__,
            tags=[self.tag],
            response_model=self.response,
            **options,
        )(described)
