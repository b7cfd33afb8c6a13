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

from modsift.bundle.verdicts import Verdicts
from modsift.core.arrays import Scores
from modsift.models.context.inputs import Context
from modsift.serve.batcher import MicroBatcher
from modsift.serve.errors import Refusal
from modsift.serve.live import Live, Served
from modsift.serve.settings import ServeSettings

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Service:
    def __init__(self, source: str, settings: ServeSettings) -> None:
        self.settings, self.live, self.batcher = (
            settings,
            Live(source, settings),
            MicroBatcher(settings.max_waiting),
        )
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
            lambda: self.batcher.short + self.batcher.large
        )
        Gauge(
            "modsift_reload_failing", "1 if the newest model cannot be loaded.", registry=registry
        ).set_function(lambda: self.live.problem is not None)

    def check_batch(self, texts: list[str], field: str) -> None:
        if len(texts) > (limit := self.settings.max_batch):
            raise Refusal(413, f"A request may have at most {limit:,} texts.", field)

    async def judge(self, served: Served, texts: list[str], context: Context | None = None) -> Verdicts:
        if context is None:
            verdicts = await self.batcher.score(served.model, texts)
        else:
            cells = [*texts, *(context.parents or ())]
            verdicts = await self.batcher.alone(cells, lambda: served.model.judge(texts, *context))
        self._texts.inc(len(texts))
        return verdicts

    async def score(self, served: Served, texts: list[str]) -> Scores:
        return (await self.judge(served, texts)).scores

    def metrics(self) -> bytes:
        served = self.live.current
        self._model.info({"name": served.name, "family": served.model.manifest.family})
        return generate_latest(self._registry)
