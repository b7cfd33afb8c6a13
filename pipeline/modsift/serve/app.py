"""The routes put together, and the process that runs them."""

import logging
import socket
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from modsift.core.errors import ModsiftError
from modsift.serve import moderations, own, perspective, status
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
    return Refusal(400, f"{field or 'The body'}: {first['msg']}.", field or None).reply(request.url.path)


async def _no_route(request: Request, error: HTTPException) -> Reply:
    return Refusal(error.status_code, f"{error.detail}. /openapi.json lists the routes.").reply(
        request.url.path
    )


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def following(_: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=service.live.follow, args=[stop := threading.Event()], daemon=True).start()
        yield
        stop.set()

    # FastAPI's own pages would load scripts from a CDN.
    app = FastAPI(title="modsift", version=__version__, lifespan=following, docs_url=None, redoc_url=None)
    routers = [module.routes(service) for module in (own, perspective, moderations, status)]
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


def run(service: Service, host: str, port: int) -> None:
    log.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.setLevel(logging.INFO)
    served, listener = service.live.current, _listen(host, port)
    address, port, *_ = listener.getsockname()
    print(f"Serving {served.name} at http://{f'[{address}]' if ':' in address else address}:{port}")
    for title, names in (
        ("Perspective attributes", served.names.attributes),
        ("OpenAI categories", served.names.categories),
    ):
        pairs = (
            f"{name} = {' + '.join(served.model.labels[k] for k in columns)}"
            for name, columns in names.items()
        )
        print(f"{title}: {', '.join(pairs)}", flush=True)
    if not (service.settings.api_key or ip_address(address).is_loopback):
        log.warning("Anyone who can reach this address can use it. Set MODSIFT_API_KEY.")
    # An access log would hold each ?key=.
    config = uvicorn.Config(
        create_app(service), access_log=False, log_level="warning", timeout_graceful_shutdown=30
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
