"""The routes put together, and the process that runs them."""

import logging
import shlex
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from modsift.core.errors import ModsiftError
from modsift.serve import feedback, moderations, own, perspective, status
from modsift.serve.errors import Refusal, Reply
from modsift.serve.guard import Guard
from modsift.serve.live import log
from modsift.serve.service import Service
from modsift.version import __version__

_ERRORS = "`error.message` gives the cause, in the format of the route's protocol."


async def _invalid(request: Request, error: RequestValidationError) -> Reply:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return Refusal(400, f"The body is not JSON: {first['ctx']['error']}.").reply(request.url.path)
    # After a field's name comes the member of its union that was tried first.
    field = ".".join(str(part)[:80] for part in first["loc"][1:] if part != "str" and "[" not in str(part))
    return Refusal(
        400, f"{field or 'The body'}: {first['msg'].removeprefix('Value error, ')}.", field or None
    ).reply(request.url.path)


async def _no_route(request: Request, error: HTTPException) -> Reply:
    return Refusal(error.status_code, f"{error.detail}. /openapi.json lists the routes.").reply(
        request.url.path
    )


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def following(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        for chore in service.chores():
            threading.Thread(target=chore, args=[stop], daemon=True).start()
        yield
        stop.set()

    # FastAPI's own pages would load scripts from a CDN.
    app = FastAPI(title="modsift", version=__version__, lifespan=following, docs_url=None, redoc_url=None)
    routers = [module.routes(service) for module in (own, perspective, feedback, moderations, status)]
    if service.queue:
        from modsift.serve.review.routes import routes

        app.state.queue = service.queue
        routers.append(routes(service.queue))
    for router in routers:
        app.include_router(router, responses={"4XX": {"description": _ERRORS}})
    app.state.paths = {getattr(route, "path", "") for router in routers for route in router.routes}
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(HTTPException)(_no_route)
    app.add_middleware(Guard, service=service)
    return app


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ModsiftError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. See --host and --port."
        ) from error


def start_logging() -> None:
    log.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.setLevel(logging.INFO)


def _introduction(service: Service, url: str) -> Iterator[str]:
    served, settings = service.endpoint.live.current, service.settings
    yield f"Serving {served.name} at {url}"
    for title, names in (
        ("Perspective attributes", served.names.attributes),
        ("OpenAI categories", served.names.categories),
    ):
        pairs = (
            f"{name} = {' + '.join(served.model.labels[k] for k in columns)}"
            for name, columns in names.items()
        )
        yield f"{title}: {', '.join(pairs)}"
    if shadow := service.endpoint.shadow:
        yield f"Shadow model: {shadow.live.current.name}"
    if budget := service.endpoint.budget(served):
        yield str(budget.spending or "/health will say what the review budget catches, once comments arrive.")
    if service.queue:
        days, database = settings.retention_days, shlex.quote(service.queue.database.url)
        kept = f"for {days:g} days" if days else "until they are erased; --retention-days limits that"
        yield f"Moderators review at {url}/review. Add each with: modsift account add NAME --queue {database}"
        yield f"The audit sample is {100 * settings.audit_rate:g}% of traffic. Items are kept {kept}."


def run(service: Service, host: str, port: int, started: Callable[[str], object] = lambda _: None) -> None:
    """Serve until stopped. `started` is given the server's URL."""
    listener = _listen(host, port)
    address, port, *_ = listener.getsockname()
    url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
    print(*_introduction(service, url), sep="\n", flush=True)
    started(url)
    if not (service.settings.api_key or ip_address(address).is_loopback):
        log.warning("Anyone who can reach this address can use it. Set MODSIFT_API_KEY.")
    # An access log would hold each ?key=.
    config = uvicorn.Config(
        create_app(service), access_log=False, log_level="warning", timeout_graceful_shutdown=30
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
