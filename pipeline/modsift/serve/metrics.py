"""The counts that the server keeps for /metrics."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from modsift.bundle.rule import ACTIONS
from modsift.queue.arrivals import Judged

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"modsift_{name}", meaning, labels, registry=registry)

        self.requests = counter("requests", "Requests answered.", "route", "status")
        self.seconds = Histogram(
            "modsift_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=registry
        )
        self.texts = counter("texts", "Texts scored.")
        actions = counter("actions", "Comments by the live model's action.", "action")
        self._actions = {action: actions.labels(action) for action in ACTIONS}
        self.not_queued = counter("not_queued", "Comments that were scored while the queue was unavailable.")
        self.shadow_actions = counter("shadow_actions", "Comments by both models' actions.", "live", "shadow")
        self.shadow_skipped = counter("shadow_skipped", "Comments for which the shadow model had no time.")

    def count_actions(self, judged: list[Judged]) -> None:
        for each in judged:
            self._actions[each.action].inc()
