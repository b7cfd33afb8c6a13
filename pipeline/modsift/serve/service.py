"""What the routes share."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    generate_latest,
)

from modsift.config.serving import ServeSettings
from modsift.models.base.protocol import Scores
from modsift.serve.errors import Refusal
from modsift.serve.lanes import Lanes
from modsift.serve.live import Live, Served

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Service:
    def __init__(self, source: str, settings: ServeSettings) -> None:
        self.settings, self.live, self.lanes = settings, Live(source, settings), Lanes(settings.max_waiting)
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "modsift_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "modsift_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS, registry=registry
        )
        self._texts = Counter("modsift_texts", "Texts scored.", registry=registry)
        self._model = Info("modsift_model", "The model that is served.", registry=registry)
        Gauge("modsift_waiting", "Requests that are waiting for scores.", registry=registry).set_function(
            lambda: self.lanes.short + self.lanes.large
        )
        Gauge(
            "modsift_reload_failing", "1 if the newest model cannot be loaded.", registry=registry
        ).set_function(lambda: self.live.problem is not None)

    def check_batch(self, texts: list[str], field: str) -> None:
        if len(texts) > (limit := self.settings.max_batch):
            raise Refusal(413, f"A request may have at most {limit:,} texts.", field)

    async def score(self, served: Served, texts: list[str]) -> Scores:
        scores = await self.lanes.score(served.model, texts)
        self._texts.inc(len(texts))
        return scores

    def metrics(self) -> bytes:
        served = self.live.current
        self._model.info({"name": served.name, "family": served.model.manifest.family})
        return generate_latest(self._registry)
