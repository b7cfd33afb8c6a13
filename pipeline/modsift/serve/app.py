"""The routes put together, with those for health, metrics and the pages."""

import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from modsift.serve import moderations, own
from modsift.serve.access import ADMITTED, wrong_key
from modsift.serve.forums import coral_route, discourse_route
from modsift.serve.guard import Guard
from modsift.serve.perspective import analyze, batch, discovery, feedback
from modsift.serve.protocol import Refusal, invalid
from modsift.serve.service import NOT_QUEUED, Service
from modsift.version import __version__

_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_ERRORS: dict[int | str, dict[str, str]] = {
    "4XX": {"description": "`error.message` gives the cause, in the format of the route's protocol."}
}


_PAGES = Path(__file__).with_name("pages")


def _file(path: Path) -> Callable[[], Awaitable[Response]]:
    content = path.read_bytes()

    async def send() -> Response:
        return Response(content, media_type=_TYPES[path.suffix], headers=_HEADERS)

    return send


async def _no_queue() -> None:
    raise Refusal(404, "This server has no review queue. Start it with --queue sqlite:///queue.db.")


def status_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["status"])

    @router.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @router.get("/health")
    async def health(request: Request) -> dict[str, object]:
        """That the server is up, and for whoever may score, which model it serves."""
        if not request.scope[ADMITTED]:
            return {"status": "ok"}
        endpoint, queue = service.choose(request.scope.get("model")), service.queue
        served, shadow = endpoint.live.current, endpoint.shadow
        budget = endpoint.budget(served)
        failing = bool(queue and queue.recorder.problem)
        return {
            "status": "ok",
            "model": served.name,
            "models": {name: each.live.current.name for name, each in service.endpoints.items() if name},
            "general": service.general and service.general.current.name,
            "worker": service.worker,
            "family": served.model.manifest.family,
            "labels": served.model.labels,
            "attributes": list(served.names.attributes),
            "unjudged_categories": served.names.unjudged,
            "context": bool(served.model.inputs.context),
            "features": served.model.inputs.features,
            "thresholds": served.model.rule.thresholds,
            "band": served.model.rule.band,
            "removals": served.model.rule.describe_removals(),
            "review_budget": budget and budget.spending,
            "shadow": shadow and shadow.live.current.name,
            "needs_key": bool(service.settings.api_key),
            "reload_failing": service.reload_failing,
            "queue": queue and ("failing" if failing else "ok"),
            "queue_problem": NOT_QUEUED if failing else None,
        }

    @router.get("/metrics", response_class=Response)
    def metrics(request: Request) -> Response:
        """In Prometheus's format. It needs the API key, if there is one."""
        if not request.scope[ADMITTED]:
            raise wrong_key()
        return Response(service.exposition(), media_type=CONTENT_TYPE_LATEST)

    files = {f"/{path.name}": path for path in _PAGES.iterdir() if path.suffix in (".js", ".css")}
    for route, path in (files | {"/": _PAGES / "try.html"}).items():
        router.get(route, include_in_schema=False)(_file(path))
    router.get("/review", include_in_schema=False)(
        _file(_PAGES / "review.html") if service.queue else _no_queue
    )
    return router


async def _invalid(request: Request, error: RequestValidationError) -> None:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        raise Refusal(400, f"The body is not JSON: {first['ctx']['error']}.")
    raise invalid(first, first["loc"][1:])


async def _no_route(request: Request, error: HTTPException) -> None:
    raise Refusal(error.status_code, f"{error.detail}. /openapi.json lists the routes.")


async def _left_to_the_guard(request: Request, error: Exception) -> None:
    raise error


def create_app(service: Service) -> ASGIApp:
    @asynccontextmanager
    async def following(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        for chore in service.chores():
            threading.Thread(target=chore, args=[stop], daemon=True).start()
        yield
        stop.set()

    # FastAPI's own pages would load scripts from a CDN.
    app = FastAPI(title="modsift", version=__version__, lifespan=following, docs_url=None, redoc_url=None)
    scoring = [each.route(service) for each in (own, analyze, feedback, moderations)]
    scoring += [coral_route(service), discourse_route(service)]
    routers = [discovery.routes(), status_routes(service)]
    if service.queue:
        from modsift.serve.review.notices import notice_routes
        from modsift.serve.review.routes import routes
        from modsift.serve.review.rules import rule_routes
        from modsift.serve.review.sites import site_routes

        app.state.queue = service.queue
        routers += [each(service, service.queue) for each in (routes, rule_routes, site_routes)]
        routers.append(notice_routes(service.queue.database))
    for route in scoring:
        route.describe(app, responses=_ERRORS)
    for router in routers:
        app.include_router(router, responses=_ERRORS)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(HTTPException)(_no_route)
    app.exception_handler(Exception)(_left_to_the_guard)
    paths = {getattr(route, "path", "") for router in routers for route in router.routes}
    paths |= {batch.PATH, *(route.path for route in scoring)}
    guard = Guard(app, service, scoring, paths)
    if origins := service.settings.cors_origins:
        return CORSMiddleware(guard, origins, ["GET", "POST"], ["*"], expose_headers=["Modsift-Model"])
    return guard
