"""Health, metrics and the pages."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from modsift.serve.access import ADMITTED, wrong_key
from modsift.serve.errors import Refusal
from modsift.serve.service import NOT_QUEUED, Service

_PAGES = Path(__file__).with_name("pages")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def _file(path: Path) -> Callable[[], Awaitable[Response]]:
    content = path.read_bytes()

    async def send() -> Response:
        return Response(content, media_type=_TYPES[path.suffix], headers=_HEADERS)

    return send


async def _no_queue() -> None:
    raise Refusal(404, "This server has no review queue. Start it with --queue sqlite:///queue.db.")


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["status"])

    @router.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @router.get("/health")
    async def health(request: Request) -> dict[str, object]:
        """That the server is up, and for whoever may score, which model it serves."""
        if not request.scope[ADMITTED]:
            return {"status": "ok"}
        endpoint, queue = service.choose(request.scope.get("model")), service.queue
        budget, shadow = endpoint.budget(served := endpoint.live.current), endpoint.shadow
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
