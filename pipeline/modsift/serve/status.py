"""The routes that need no key: health, metrics and the page."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from modsift.serve.service import Service

_FILES = {
    "/": ("page.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:"


def _file(name: str, kind: str) -> Any:
    content = Path(__file__).with_name(name).read_bytes()

    async def send() -> Response:
        return Response(content, media_type=kind, headers={"Content-Security-Policy": _POLICY})

    return send


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["status"])

    @router.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @router.get("/health")
    async def health() -> dict[str, object]:
        """The model that is served. `reload_failing` says that a newer one could not be loaded."""
        served = service.live.current
        return {
            "status": "ok",
            "model": served.name,
            "family": served.model.manifest.family,
            "labels": served.model.labels,
            "attributes": list(served.names.attributes),
            "context": bool(served.model.inputs.context),
            "features": served.model.inputs.features,
            "needs_key": bool(service.settings.api_key),
            "reload_failing": service.live.problem is not None,
        }

    @router.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """In Prometheus's format."""
        return Response(service.metrics(), media_type=CONTENT_TYPE_LATEST)

    for path, (name, kind) in _FILES.items():
        router.get(path, include_in_schema=False)(_file(name, kind))
    return router
