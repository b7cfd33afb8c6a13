"""Sending a message to a URL, signed as the Standard Webhooks specification says."""

import base64
import binascii
import json
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple, Self

import requests
from standardwebhooks import Webhook

from modsift.core.errors import ModsiftError

SECRET = "MODSIFT_WEBHOOK_SECRET"
REPLY_SECONDS, MIN_SECRET_BYTES = 10, 24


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
                status = reply.status_code
        except requests.RequestException as error:  # its message names the URL, which may hold a token
            raise ModsiftError(f"No reply ({type(error).__name__}).") from None
        if status // 100 != 2:
            raise ModsiftError(f"The reply had the status {status}.")
