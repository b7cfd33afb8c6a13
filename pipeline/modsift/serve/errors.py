"""Refusing a request, in the format of the protocol that it was made in."""

import json
from http import HTTPStatus
from typing import Any

from fastapi.responses import JSONResponse

PERSPECTIVE, OPENAI = "/v1alpha1/", "/v1/moderations"
_GOOGLE_STATUS = {
    401: "UNAUTHENTICATED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
}
_OPENAI_TYPE = {429: "rate_limit_error", 500: "server_error"}
_HEADERS = {401: {"WWW-Authenticate": 'Bearer realm="modsift"'}, 429: {"Retry-After": "1"}}


class Reply(JSONResponse):
    def render(self, content: Any) -> bytes:
        # As ASCII, because half an emoji that a client sent has no UTF-8.
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


class Refusal(Exception):
    """`detail` is Perspective's account of the error, and `field` the part of the request at fault."""

    def __init__(self, status: int, message: str, field: str | None = None, **detail: Any) -> None:
        self.status, self.message, self.field, self.detail = status, message, field, detail

    def reply(self, path: str) -> Reply:
        status, error = self.status, dict[str, Any](message=self.message)
        if path.startswith((PERSPECTIVE, "/$discovery")):
            error |= {"code": status, "status": _GOOGLE_STATUS.get(status, "INVALID_ARGUMENT")}
            if self.detail:
                error["details"] = [
                    {"@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error", **self.detail}
                ]
        elif path.startswith(OPENAI):
            code = "invalid_api_key" if status == HTTPStatus.UNAUTHORIZED else None
            error |= {
                "type": _OPENAI_TYPE.get(status, "invalid_request_error"),
                "param": self.field,
                "code": code,
            }
        else:
            error["code"] = status
        return Reply({"error": error}, status, _HEADERS.get(status))
