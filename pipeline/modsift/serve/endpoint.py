"""One model as clients see it: its current version, its review budget and its shadow.

A shadow is a second model that scores the same comments afterwards. No reply waits for it, or depends on it.
"""

import threading
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from modsift.bundle.verdicts import Verdict
from modsift.models.context.model import Context
from modsift.queue.budget import ReviewBudget
from modsift.rules.book import RuleBook, Rules
from modsift.serve.live import Live, Served, log
from modsift.serve.metrics import Metrics
from modsift.serve.settings import ServeSettings

MAX_WAITING_CHARACTERS, _PAUSE_SECONDS, _CHUNK = 2_000_000, 0.2, 256
Store = Callable[[str, list[Verdict]], None]
"""Keeps the verdicts of the shadow that has this name."""


class _Request(NamedTuple):
    texts: list[str]
    context: Context | None
    verdicts: list[Verdict]
    """The live model's."""

    @property
    def size(self) -> int:
        return sum(map(len, self.texts)) + 100 * len(self.texts)


class Shadow:
    def __init__(self, source: str, settings: ServeSettings, metrics: Metrics) -> None:
        self.live = Live(source, settings)
        self._share, self._metrics, self._waiting = settings.review_budget, metrics, deque[_Request]()
        self._offered = self._taken = 0  # each thread writes one of these
        self._budget: tuple[Served, ReviewBudget] | None = None

    def offer(self, texts: list[str], context: Context | None, verdicts: list[Verdict]) -> None:
        if self._offered - self._taken > MAX_WAITING_CHARACTERS:
            self._metrics.shadow_skipped.inc(len(texts))
            return
        request = _Request(texts, context, verdicts)
        self._waiting.append(request)
        self._offered += request.size

    def _judge(self, served: Served, requests: list[_Request]) -> list[Verdict]:
        inputs, verdicts = served.model.inputs, []
        if inputs.context or inputs.features:
            for request in requests:
                verdicts += served.judge(request.texts, served.readable(request.context))
        else:
            verdicts = served.judge([text for request in requests for text in request.texts])
        if self._share is None:
            return verdicts
        if not self._budget or self._budget[0] is not served:
            self._budget = served, ReviewBudget(served.model, self._share)
        return self._budget[1].apply(verdicts)

    def _compare(self, requests: list[_Request], store: Store | None) -> None:
        served, queued = self.live.current, []
        live = [verdict for request in requests for verdict in request.verdicts]
        for ours, theirs in zip(live, self._judge(served, requests), strict=True):
            self._metrics.shadow_actions.labels(ours.action, theirs.action).inc()
            if ours.decision_id:
                queued.append(theirs._replace(decision_id=ours.decision_id))
        if store and queued:
            store(served.name, queued)

    def follow(self, stop: threading.Event, store: Store | None) -> None:
        while self._waiting or not stop.wait(_PAUSE_SECONDS):
            requests = [self._waiting.popleft() for _ in range(min(len(self._waiting), _CHUNK))]
            try:
                if requests:
                    self._compare(requests, store)
            except Exception as error:  # whatever is wrong with it, the live model goes on
                log.warning("The shadow model's scores were lost: %s", type(error).__name__)
            self._taken += sum(each.size for each in requests)


class Endpoint:
    """`name` is the model's on the command line, or empty. With a queue, its `community` may get another."""

    def __init__(
        self, name: str, live: Live, shadow: str | None, settings: ServeSettings, metrics: Metrics
    ) -> None:
        self.name = self.community = name
        self.live, self._share = live, settings.review_budget
        self.rules = RuleBook(Rules.read(settings.rules) if settings.rules else Rules())
        """With a queue, it is replaced whenever the community's rules change."""
        self.shadow = Shadow(shadow, settings, metrics) if shadow else None
        self.actions, self._budgets = metrics.actions(name), dict[str, ReviewBudget]()

    def acting(self) -> Served:
        """Return the model, for a route that answers with an action."""
        served = self.live.current
        _ = served.version  # it refuses a model that has none
        return served

    def budget(self, served: Served) -> ReviewBudget | None:
        """Each version has its own, since one model's scores say nothing of another's."""
        if self._share is not None and served.digest not in self._budgets:
            self._budgets[served.digest] = ReviewBudget(served.model, self._share)
        return self._budgets.get(served.digest)
