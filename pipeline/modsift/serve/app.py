"""The routes put together."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from modsift.serve import moderations, own, status
from modsift.serve.connections import invalid
from modsift.serve.errors import Refusal
from modsift.serve.guard import Guard
from modsift.serve.perspective import analyze, batch, discovery, feedback
from modsift.serve.platforms import coral, discourse
from modsift.serve.service import Service
from modsift.version import __version__

_ERRORS: dict[int | str, dict[str, str]] = {
    "4XX": {"description": "`error.message` gives the cause, in the format of the route's protocol."}
}


async def _invalid(request: Request, error: RequestValidationError) -> None:
    if (first := error.errors()[0])["type"] == "json_invalid":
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
    scoring = [each.route(service) for each in (own, analyze, feedback, moderations, coral, discourse)]
    routers = [discovery.routes(), status.routes(service)]
    if service.queue:
        from modsift.serve.review.routes import routes

        app.state.queue = service.queue
        routers.append(routes(service, service.queue))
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
