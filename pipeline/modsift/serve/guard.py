"""What every request passes through: the choice of model, access, the body's limits and the metrics."""

import json
import re
import time
import traceback
from collections.abc import Collection, Iterable
from contextlib import suppress
from urllib.parse import parse_qsl

from fastapi import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from modsift.core.errors import ModsiftError, quoted
from modsift.serve.access import ADMITTED, foreign_page, is_admitted, is_foreign_page, wrong_key
from modsift.serve.connections import ARRIVED, SMALL_BYTES, BodyReader, ValueCount
from modsift.serve.live import log
from modsift.serve.perspective import batch
from modsift.serve.perspective.messages import TAG
from modsift.serve.protocol import JSON, Call, Refusal, Route, read_json
from modsift.serve.service import Service

_OF_A_MODEL = re.compile(r"(/models/([^/]+))(/.*)", re.DOTALL)
_COMMENTS = "/v1/comments/"
_OWN_KEYS = ("/v1/review/", "/v1/decisions/", "/v1/reports", _COMMENTS, batch.PATH)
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
        self._key = service.settings.api_key
        self._has_open_queue = bool(service.queue) and not self._key

    def _check_key(self, call: Call) -> None:
        if not is_admitted(call, self._key):
            raise wrong_key()

    def _is_foreign(self, call: Call) -> bool:
        """With no key, any page that is open in a browser of this machine could reach the queue."""
        return self._has_open_queue and is_foreign_page(call.headers, self._service.settings.cors_origins)

    def _model(self, name: str, call: Call) -> str:
        if name not in self._service.endpoints and not is_admitted(call, self._key):
            raise Refusal(404, f"There is no model {quoted(name)}.", "model")  # strangers get no list
        return self._service.named(name).name

    async def _answer(self, route: Route, call: Call) -> Response:
        if route.authenticate:
            route.authenticate(call)
        if len(call.body) > SMALL_BYTES:
            request = await self._service.batcher.run(lambda: route.parse(call.body))
        else:
            request = route.parse(call.body)
        # A trial changes nothing, so the try page works under any name that a proxy gives it.
        if self._is_foreign(call) and not (route.authenticate or getattr(request, "trial", False)):
            raise foreign_page()
        return await route.answer(request, call)

    async def _answer_part(self, outer: Call, part: batch.Part) -> Response:
        """A part of a batch inherits the batch's model, parameters and headers."""
        call = _call(part.path, part.query, {**outer.headers, **part.headers}, part.body)
        call = call._replace(model=call.model or outer.model, query={**outer.query, **call.query})
        try:
            self._check_key(call)
            route = self._routes.get(call.path)
            if not route or route.tag != TAG:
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
        call = Call(call.path, call.model, call.query, call.headers, body)
        if route:
            reply = await self._answer(route, call)
        elif call.path == batch.PATH:
            if self._is_foreign(call):  # a part could claim another origin
                raise foreign_page()
            reply = await batch.answer(call, self._service.settings.max_batch, self._answer_part)
        else:
            return await self._pass_on(body, scope, receive, send)
        await reply(scope, receive, send)

    async def _pass_on(self, body: bytes, scope: Scope, receive: Receive, send: Send) -> None:
        """Give FastAPI a request whose body has been read."""
        with suppress(Refusal):  # its routes say what is wrong, and some take an empty body
            body = json.dumps(read_json(body)).encode()
        # Every route takes JSON, whatever `curl -d` calls it.
        scope["headers"] = [*(each for each in scope["headers"] if each[0] != JSON[0]), JSON]
        waiting: list[Message] = [{"type": "http.request", "body": body}]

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
                scope["model"] = self._model(call.model, call)
                scope["root_path"] = f"/models/{call.model}"
            if scope["method"] == "POST" or (scope["method"] == "PUT" and call.path.startswith(_COMMENTS)):
                await self._post(call, scope, receive, watched)
            else:
                scope[ADMITTED] = is_admitted(call, self._key)
                await self._app(scope, receive, watched)
        except Exception as error:
            await _refusal(error).reply(call.path)(scope, receive, watched)
        # A client may put anything in a path, so only those of routes become labels.
        route = call.path if call.path in self._paths else getattr(scope.get("route"), "path", "other")
        self._service.metrics.count_request(route, status, time.perf_counter() - start)
