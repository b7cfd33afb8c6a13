"""The counts for /metrics. Several workers keep them in files, which any of them adds up."""

import os
from functools import cache

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector

from modsift.bundle.rule import ACTIONS

SHARED = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        own = None if SHARED in os.environ else self.registry
        if own:
            ProcessCollector(registry=own)
        else:
            MultiProcessCollector(self.registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"modsift_{name}", meaning, labels, registry=own)

        self._requests = cache(counter("requests", "Requests answered.", "route", "status").labels)
        self._seconds = cache(
            Histogram(
                "modsift_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=own
            ).labels
        )
        self.texts = counter("texts", "Texts scored.")
        self._actions = counter("actions", "Comments by the live model's action.", "community", "action")
        self.refused_attributes = counter(
            "refused_attributes",
            "Attributes that a client asked for, and got no score.",
            "attribute",
            "reason",
        )
        self.not_queued = counter("not_queued", "Comments that were scored while the queue was unavailable.")
        self.shadow_actions = counter("shadow_actions", "Comments by both models' actions.", "live", "shadow")
        self.shadow_skipped = counter("shadow_skipped", "Comments for which the shadow model had no time.")
        self.model = Info("modsift_model", "A model that is served.", ["community"], registry=self.registry)
        self.waiting = Gauge(
            "modsift_waiting",
            "Requests that are waiting for scores.",
            registry=own,
            multiprocess_mode="livesum",
        )
        self.reload_failing = Gauge(
            "modsift_reload_failing",
            "1 if a newest model cannot be loaded.",
            registry=own,
            multiprocess_mode="livemax",
        )
        Gauge("modsift_workers", "Processes that serve.", registry=own, multiprocess_mode="livesum").set(1)

    def actions(self, community: str) -> dict[str, Counter]:
        return {action: self._actions.labels(community, action) for action in ACTIONS}

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)

    def exposition(self) -> bytes:
        return generate_latest(self.registry)
