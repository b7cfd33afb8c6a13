"""One process that serves."""

import gc
import logging
import shlex
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from modsift.core.errors import ModsiftError
from modsift.queue.audit import FIRST_RATE
from modsift.serve.access import listening_address
from modsift.serve.app import create_app
from modsift.serve.connections import Connection, connection_limit
from modsift.serve.endpoint import Endpoint
from modsift.serve.live import log
from modsift.serve.service import Service
from modsift.serve.settings import ServeSettings

IDLE_SECONDS = 7 * 86_400
"""Google's client fails on a connection that the server has closed, however long ago it used it."""
GRACE_SECONDS, _SWITCH_SECONDS = 30, 0.0002
Started = Callable[[str], object]
"""It is given the server's URL, once that listens."""


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)


def listen(host: str, port: int, settings: ServeSettings) -> tuple[socket.socket, str]:
    """Return the socket and its URL."""
    address = listening_address(host, settings)
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, port), family=family, backlog=2048)
    except OSError as error:
        raise ModsiftError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. See --host and --port."
        ) from error
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # it ends those whose client is gone
    if sys.platform == "linux":  # and this those whose client reads no reply
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * GRACE_SECONDS)
    port = listener.getsockname()[1]
    if not (settings.api_key or ip_address(address).is_loopback):
        log.warning("Anyone who can reach this address can use it. Set MODSIFT_API_KEY.")
    return listener, f"http://{f'[{address}]' if ':' in address else address}:{port}"


def _about(endpoint: Endpoint, url: str) -> Iterator[str]:
    served = endpoint.live.current
    path = f"/models/{endpoint.name}" if endpoint.name else ""
    yield f"Serving {served.name} at {url}{path}"
    for title, names in (
        ("Perspective attributes", served.names.attributes),
        ("OpenAI categories", served.names.categories),
    ):
        pairs = (
            f"{name} = {' + '.join(served.model.labels[k] for k in columns)}"
            for name, columns in names.items()
        )
        yield f"{title}: {', '.join(pairs)}"
    if served.names.unjudged:
        yield "OpenAI's other categories are not judged, and score 0. --category NAME=LABEL answers one."
    if rules := endpoint.rules.rules.rules:
        yield f"Rules: {len(rules):,}"
    if shadow := endpoint.shadow:
        yield f"Shadow model: {shadow.live.current.name}"
    if served.model.rule.band:
        yield served.model.rule.describe_removals()
    if budget := endpoint.budget(served):
        yield str(budget.spending or "/health will say what the review budget catches, once comments arrive.")


def introduction(service: Service, url: str) -> str:
    settings = service.settings
    lines = [f"Listening at {url}"] if service.choose(None).name else []
    lines += [line for endpoint in service.endpoints.values() for line in _about(endpoint, url)]
    if service.general:
        general = service.general.current
        lines.append(
            f"Where a model lacks them, {general.name} answers {', '.join(general.names.attributes)}."
        )
    if service.queue:
        days, database = settings.retention_days, shlex.quote(service.queue.database.url)
        kept = (
            f"for {days:g} days once they wait for nobody"
            if days
            else "until they are erased; --retention-days limits that"
        )
        share = f"{100 * settings.audit_rate:g}% of traffic"
        if settings.audits_more_at_first:
            share = f"{FIRST_RATE:.0%} of the first comments, and falls to {share}"
        lines += [
            f"Moderators review at {url}/review. Add each with: modsift account add NAME --queue {database}",
            f"The audit sample is {share}. Items are kept {kept}.",
        ]
    return "\n".join(lines)


class Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        super().__init__(
            uvicorn.Config(
                create_app(service),
                http=Connection,
                ws="none",
                access_log=False,  # it would hold each ?key=
                log_level="error",  # any client could fill the log with warnings
                timeout_keep_alive=IDLE_SECONDS,
                timeout_graceful_shutdown=GRACE_SECONDS,
            )
        )
        Connection.limit = connection_limit()
        # A short request needs the interpreter several times, and would wait 5 ms for a large one each time.
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()

    async def on_tick(self, counter: int) -> bool:
        Connection.close_overdue()
        return await super().on_tick(counter)


def run(service: Service, host: str, port: int, started: Started = lambda _: None) -> None:
    """Serve until stopped."""
    server = Server(service)
    listener, url = listen(host, port, service.settings)
    print(introduction(service, url), flush=True)
    started(url)
    with suppress(KeyboardInterrupt):
        server.run([listener])
