"""One model as clients see it: its current version, its review budget and its shadow."""

from modsift.queue.budget import ReviewBudget
from modsift.serve.live import Live, Served
from modsift.serve.metrics import Metrics
from modsift.serve.settings import ServeSettings
from modsift.serve.shadow import Shadow


class Endpoint:
    """`name` is the model's on the command line, or empty. With a queue, its `community` may get another."""

    def __init__(
        self, name: str, live: Live, shadow: str | None, settings: ServeSettings, metrics: Metrics
    ) -> None:
        self.name = self.community = name
        self.live, self._share = live, settings.review_budget
        self.shadow = Shadow(shadow, settings, metrics) if shadow else None
        self.actions, self._budgets = metrics.actions(name), dict[str, ReviewBudget]()

    def acting(self) -> Served:
        """Return the model, for a route that answers with an action."""
        _ = (served := self.live.current).version  # it refuses a model that has none
        return served

    def budget(self, served: Served) -> ReviewBudget | None:
        """Each version has its own, since one model's scores say nothing of another's."""
        if self._share is not None and served.digest not in self._budgets:
            self._budgets[served.digest] = ReviewBudget(served.model, self._share)
        return self._budgets.get(served.digest)
