"""Flagging and hiding posts through Discourse's API."""

import json
from collections.abc import Sequence
from http import HTTPStatus
from typing import TYPE_CHECKING

import requests

from modsift.core.errors import ModsiftError
from modsift.serve.live import is_spam, log

if TYPE_CHECKING:
    from modsift.queue.webhook import Message


REPLY_SECONDS = 10
_PREFIX, _INAPPROPRIATE, _SPAM = "discourse:", 4, 8


class Discourse:
    def __init__(self, url: str, key: str, user: str) -> None:
        self.url, self._headers = url.rstrip("/"), {"Api-Key": key, "Api-Username": user}

    @staticmethod
    def caller_id(post: int) -> str:
        return f"{_PREFIX}{post}"

    def _call(self, method: str, path: str, fields: dict[str, str | int] | None = None) -> requests.Response:
        try:
            return requests.request(
                method,
                self.url + path,
                data=fields,
                headers=self._headers,
                timeout=REPLY_SECONDS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise ModsiftError(f"Discourse gave no reply ({type(error).__name__}).") from None

    def _check(self, reply: requests.Response, post: int, is_settled: bool) -> None:
        """`is_settled` says that a 403 is about this post, so that no later try would fare better."""
        status = reply.status_code
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY) or (
            status == HTTPStatus.FORBIDDEN and is_settled
        ):
            log.warning(
                "Discourse left post %d as it is (status %d). It may be gone, or dealt with.", post, status
            )
        elif status // 100 != 2:
            raise ModsiftError(
                f"Discourse answered with the status {status}. Check its URL, API key and user."
            )

    def flag(self, post: int, labels: Sequence[str], hide: bool) -> None:
        kind = _SPAM if labels and all(map(is_spam, labels)) else _INAPPROPRIATE
        fields: dict[str, str | int] = {"id": post, "post_action_type_id": kind}
        reply = self._call("POST", "/post_actions.json", fields | ({"take_action": "true"} if hide else {}))
        # A second flag gets a 403 too, but only a refused key's has this type of error.
        self._check(reply, post, '"errors"' in reply.text and '"invalid_access"' not in reply.text)

    def __call__(self, message: "Message") -> None:
        """Carry out a decision from the queue's outbox."""
        data = json.loads(message.body)["data"]
        prefix, _, number = (data["id"] or "").partition(":")
        if f"{prefix}:" != _PREFIX or not (number.isascii() and number.isdecimal()):
            return
        is_removed, was_removed = data["action"] == "remove", data["previous_action"] == "remove"
        if is_removed and not was_removed:
            self.flag(int(number), data["labels"] or [], hide=True)
        elif was_removed and not is_removed:
            self._check(self._call("PUT", f"/posts/{number}/unhide.json"), int(number), is_settled=True)
