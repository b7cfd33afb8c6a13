"""What every request passes through: the choice of model, the key, the body's limits and the metrics."""

import hmac
import re
import time
import traceback
from collections.abc import Collection, Iterable
from urllib.parse import parse_qsl

from fastapi import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from modsift.core.errors import ModsiftError
from modsift.serve.bodies import SMALL_BYTES, BodyReader, ValueCount, parse
from modsift.serve.connections import ARRIVED
from modsift.serve.errors import JSON, Refusal
from modsift.serve.live import log
from modsift.serve.perspective import batch
from modsift.serve.perspective.messages import TAG
from modsift.serve.routes import Call, Route
from modsift.serve.service import Service

_OF_A_MODEL = re.compile(r"(/models/([^/]+))(/.*)", re.DOTALL)
_OWN_KEYS = ("/v1/review/", "/v1/decisions/", batch.PATH)
"""These ask for an account's key in place of the scoring key, or check the key of each part."""


def _refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ModsiftError):
        return Refusal(400, str(error))
    # Its message may quote a comment, so only its type and place are logged.
    log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Refusal(500, "The server failed. Its log says where.")


def _call(path: str, query: str, headers: dict[bytes, bytes], body: bytes = b"") -> Call:
    found = _OF_A_MODEL.fullmatch(path)
    name, path = (found[2], found[3]) if found else (None, path)
    return Call(path, name, dict(parse_qsl(query)) if query else {}, headers, body)


class Guard:
    def __init__(
        self, app: ASGIApp, service: Service, routes: Iterable[Route], paths: Collection[str]
    ) -> None:
        self._app, self._service, self._paths = app, service, paths
        self._routes, self._bodies = {each.path: each for each in routes}, BodyReader(service.settings)

    def _check_key(self, call: Call) -> None:
        if not (key := self._service.settings.api_key):
            return
        scheme, _, token = call.headers.get(b"authorization", b"").partition(b" ")
        offered = [
            token.strip() if scheme.lower() == b"bearer" else b"",
            call.headers.get(b"x-goog-api-key", b""),
            call.query.get("key", "").encode(),
        ]
        if not any(hmac.compare_digest(each, key.encode()) for each in offered):
            raise Refusal(401, "The API key is missing or wrong. Send it as a bearer token, or as ?key=.")

    async def _answer(self, route: Route, call: Call) -> Response:
        if route.authenticate:
            route.authenticate(call)
        if len(call.body) > SMALL_BYTES:
            return await route.answer(await self._service.batcher.run(lambda: parse(route, call.body)), call)
        return await route.answer(parse(route, call.body), call)

    async def _answer_part(self, outer: Call, part: batch.Part) -> Response:
        """A part of a batch inherits the batch's model, parameters and headers."""
        call = _call(part.path, part.query, {**outer.headers, **part.headers}, part.body)
        call = call._replace(model=call.model or outer.model, query={**outer.query, **call.query})
        try:
            self._check_key(call)
            if not (route := self._routes.get(call.path)) or route.tag != TAG:
                raise Refusal(404, "A batch takes only comments:analyze and comments:suggestscore.")
            ValueCount(self._service.settings.max_batch).feed(call.body)
            return await self._answer(route, call)
        except Exception as error:
            return _refusal(error).reply(batch.PATH)

    async def _post(self, call: Call, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._routes.get(call.path)
        if not (call.path.startswith(_OWN_KEYS) or (route and route.authenticate)):
            self._check_key(call)
        body = await self._bodies.read(call.headers, receive, call.path != batch.PATH, ARRIVED in scope)
        call = Call(*call[:-1], body)
        if route:
            return await (await self._answer(route, call))(scope, receive, send)
        if call.path == batch.PATH:
            reply = await batch.answer(call, self._service.settings.max_batch, self._answer_part)
            return await reply(scope, receive, send)
        # Every route takes JSON, whatever `curl -d` calls it.
        scope["headers"] = [*(each for each in scope["headers"] if each[0] != JSON[0]), JSON]
        waiting: list[Message] = [{"type": "http.request", "body": call.body}]

        async def again() -> Message:
            return waiting.pop() if waiting else await receive()

        await self._app(scope, again, send)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 0
        call = _call(scope["path"], scope["query_string"].decode("latin-1"), dict(scope["headers"]))

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if call.model is not None:
                scope["model"] = self._service.named(call.model).community
                scope["root_path"] = f"/models/{call.model}"
            if scope["method"] == "POST":
                await self._post(call, scope, receive, watched)
            else:
                await self._app(scope, receive, watched)
        except Exception as error:
            await _refusal(error).reply(call.path)(scope, receive, watched)
        # A client may put anything in a path, so only those of routes become labels.
        route = call.path if call.path in self._paths else getattr(scope.get("route"), "path", "other")
        self._service.metrics.count_request(route, status, time.perf_counter() - start)
