"""One model as clients see it: its current version, its review budget and its shadow."""

from modsift.queue.budget import ReviewBudget
from modsift.serve.live import Live, Served
from modsift.serve.metrics import Metrics
from modsift.serve.settings import ServeSettings
from modsift.serve.shadow import Shadow


class Endpoint:
    def __init__(self, community: str, source: str, settings: ServeSettings, metrics: Metrics) -> None:
        self.community, self.live, self._share = community, Live(source, settings), settings.review_budget
        self.shadow = Shadow(settings.shadow, settings, metrics) if settings.shadow else None
        self._budgets: dict[str, ReviewBudget] = {}

    def budget(self, served: Served) -> ReviewBudget | None:
        """Each version has its own, since one model's scores say nothing of another's."""
        if self._share is not None and served.digest not in self._budgets:
            self._budgets[served.digest] = ReviewBudget(served.model, self._share)
        return self._budgets.get(served.digest)
