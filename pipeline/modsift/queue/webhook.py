"""Sending a message to a URL, signed as the Standard Webhooks specification says."""

import base64
import binascii
import json
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from typing import NamedTuple, Self

import requests
from standardwebhooks import Webhook

from modsift.core.errors import ModsiftError
from modsift.queue.records import NoEffectError, RateLimitError

SECRET = "MODSIFT_WEBHOOK_SECRET"
PROBLEM = "Modsift-Problem"
"""The header in which a receiver says why a message has not taken effect."""
REPLY_SECONDS, MIN_SECRET_BYTES, MAX_PROBLEM = 10, 24, 300


def one_line(words: str) -> str:
    """Return another program's words as a short line that any database and log takes."""
    printable = "".join(each if each.isprintable() else " " for each in words[: 2 * MAX_PROBLEM])
    line = " ".join(printable.split())
    return line if len(line) <= MAX_PROBLEM else f"{line[: MAX_PROBLEM - 1]}…"


def _check(reply: requests.Response) -> None:
    # A header is read as Latin-1, and a receiver that sends more than ASCII means UTF-8.
    problem = one_line(reply.headers.get(PROBLEM, "").encode("latin-1").decode(errors="replace"))
    if reply.status_code // 100 == 2:
        if problem:
            raise NoEffectError(problem)
        return
    problem = f"The reply had the status {reply.status_code}. {problem}".strip()
    if reply.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        raise RateLimitError(problem, reply.headers.get("Retry-After"))
    raise ModsiftError(problem)


class Message(NamedTuple):
    id: str
    body: str

    @classmethod
    def new(cls, kind: str, data: Mapping[str, object]) -> Self:
        body = {"type": kind, "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"), "data": data}
        return cls(f"msg_{secrets.token_hex(12)}", json.dumps(body))


class WebhookSender:
    def __init__(self, url: str, secret: str | None) -> None:
        try:
            key = base64.b64decode((secret or "").strip().removeprefix("whsec_"), validate=True)
        except (binascii.Error, ValueError):
            key = b""
        if len(key) < MIN_SECRET_BYTES:
            raise ModsiftError(
                f"Webhooks are signed. Set {SECRET} to at least {MIN_SECRET_BYTES} random bytes in Base64. "
                "This makes one: echo whsec_$(openssl rand -base64 32)"
            )
        self._url, self._signer = url, Webhook(key)

    def __call__(self, message: Message) -> None:
        now = datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "Webhook-Id": message.id,
            "Webhook-Timestamp": str(int(now.timestamp())),
            "Webhook-Signature": self._signer.sign(message.id, now, message.body),
        }
        try:
            with requests.post(
                self._url,
                message.body,
                headers=headers,
                timeout=REPLY_SECONDS,
                allow_redirects=False,
                stream=True,
            ) as reply:
                _check(reply)
        except requests.RequestException as error:  # its message names the URL, which may hold a token
            raise ModsiftError(f"No reply ({type(error).__name__}).") from None
