"""What every request passes through: the API key, the body's limits, and the metrics."""

import asyncio
import hmac
import time
import traceback
from urllib.parse import parse_qsl

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from modsift.serve.errors import Refusal
from modsift.serve.live import log
from modsift.serve.service import Service

BODY_SECONDS = 30
_JSON = (b"content-type", b"application/json")
_OWN_KEYS = ("/v1/review/", "/v1/decisions/")
"""The routes that ask for an account's key in place of the scoring key."""


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service, self._settings = app, service, service.settings

    def _check_key(self, scope: Scope, headers: dict[bytes, bytes]) -> None:
        if not (key := self._settings.api_key) or scope["path"].startswith(_OWN_KEYS):
            return
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        offered = [
            token.strip() if scheme.lower() == b"bearer" else b"",
            headers.get(b"x-goog-api-key", b""),
            dict(parse_qsl(scope["query_string"].decode("latin-1"))).get("key", "").encode(),
        ]
        if not any(hmac.compare_digest(each, key.encode()) for each in offered):
            raise Refusal(401, "The API key is missing or wrong. Send it as a bearer token, or as ?key=.")

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.max_body):
            raise Refusal(413, f"A request's body may have at most {limit:,} bytes.")

    async def _read(self, scope: Scope, receive: Receive) -> Receive:
        """Return the body again, once it is known to be whole and allowed."""
        headers, body, more = dict(scope["headers"]), bytearray(), True
        self._check_key(scope, headers)
        self._check_size(int(headers.get(b"content-length", 0)))
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while more:
                    message = await receive()
                    body += message.get("body", b"")
                    more = message.get("more_body", False)
                    self._check_size(len(body))
        except TimeoutError:
            raise Refusal(408, f"The body did not arrive within {BODY_SECONDS} seconds.") from None
        # Every route takes JSON, whatever `curl -d` calls it.
        scope["headers"] = [*(each for each in scope["headers"] if each[0] != _JSON[0]), _JSON]
        waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def again() -> Message:
            return waiting.pop() if waiting else await receive()

        return again

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 0

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(
                scope, await self._read(scope, receive) if scope["method"] == "POST" else receive, watched
            )
        except Exception as error:
            if not isinstance(error, Refusal):
                # Its message may quote a comment, so only its type and place are logged.
                log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
                error = Refusal(500, "The server failed. Its log says where.")
            await error.reply(scope["path"])(scope, receive, watched)
        # A client may put anything in a path, so only those of routes become labels.
        known = scope["path"] in scope["app"].state.paths
        route = scope["path"] if known else getattr(scope.get("route"), "path", "other")
        self._service.metrics.requests.labels(route, status).inc()
        self._service.metrics.seconds.labels(route).observe(time.perf_counter() - start)
