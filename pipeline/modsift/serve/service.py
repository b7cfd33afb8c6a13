"""What the routes share."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from prometheus_client import Gauge, Info, generate_latest

from modsift.core.errors import needs_extra
from modsift.models.context.inputs import Context
from modsift.queue.arrivals import Comment, Judged, Receipt, arrivals
from modsift.serve.batcher import MicroBatcher
from modsift.serve.endpoint import Endpoint
from modsift.serve.errors import Refusal
from modsift.serve.live import Served
from modsift.serve.metrics import Metrics
from modsift.serve.settings import ServeSettings

if TYPE_CHECKING:
    from modsift.serve.review.queue import ReviewQueue

NOT_QUEUED = "Nothing was queued: the queue's database is down, busy or full. The server's log says which."


class Outcome(NamedTuple):
    """What became of a request's comments."""

    judged: list[Judged]
    receipts: list[Receipt] | None = None
    queued: bool | None = None
    """None on a server that has no queue."""

    def about_queue(self) -> dict[str, object]:
        """Return the fields that say, in a reply, whether the queue has the comments."""
        if self.queued is None:
            return {}
        return {"queued": True} if self.queued else {"queued": False, "queue_problem": NOT_QUEUED}

    def about(self, position: int) -> dict[str, object]:
        """Return the fields that the queue adds to one comment's result."""
        if not self.receipts:
            return (
                {} if self.queued is None else {"decision_id": None, "action": self.judged[position].action}
            )
        id, action, repeat = self.receipts[position]
        return {"decision_id": id, "action": action} | ({"repeat": True} if repeat else {})


class Service:
    def __init__(self, source: str, settings: ServeSettings) -> None:
        self.settings, self.batcher, self.metrics = settings, MicroBatcher(settings.max_waiting), Metrics()
        self.endpoint = Endpoint("", source, settings, self.metrics)
        self.queue: ReviewQueue | None = None
        registry = self.metrics.registry
        if settings.queue:
            with needs_extra("queue", "The review queue"):
                from modsift.serve.review import queue
            self.queue = queue.ReviewQueue(settings, [self.endpoint], self.batcher)
            registry.register(self.queue.gauges)
        self._model = Info("modsift_model", "The model that is served.", registry=registry)
        Gauge("modsift_waiting", "Requests that are waiting for scores.", registry=registry).set_function(
            lambda: self.batcher.short + self.batcher.large
        )
        Gauge(
            "modsift_reload_failing", "1 if the newest model cannot be loaded.", registry=registry
        ).set_function(lambda: self.endpoint.live.problem is not None)

    def chores(self) -> list[Callable[[threading.Event], None]]:
        """Return the loops that run beside the requests until the event is set, each in its own thread."""
        loops: list[Callable[[threading.Event], None]] = [self.endpoint.live.follow]
        if shadow := self.endpoint.shadow:
            store = self.queue.add_shadow_scores if self.queue else lambda _: None
            loops += [shadow.live.follow, partial(shadow.follow, store=store)]
        return loops + (self.queue.chores() if self.queue else [])

    def check_batch(self, texts: list[str], field: str) -> None:
        if len(texts) > (limit := self.settings.max_batch):
            raise Refusal(413, f"A request may have at most {limit:,} texts.", field)

    async def judge(self, served: Served, texts: list[str], context: Context | None = None) -> list[Judged]:
        if context is None:
            judged = await self.batcher.score(served, texts)
        else:
            cells = [*texts, *(context.parents or ())]
            judged = await self.batcher.alone(cells, lambda: served.judge(texts, context))
        self.metrics.texts.inc(len(texts))
        return judged

    async def act(
        self,
        served: Served,
        comments: Sequence[Comment] | None,
        judged: list[Judged],
        context: Context | None = None,
    ) -> Outcome:
        """Apply the budget, and return once the queue has the comments on disk. A trial has no `comments`."""
        if not served.model.rule.knows_harm:
            return Outcome(judged)
        if budget := (endpoint := self.endpoint).budget(served):
            judged = budget.narrowed(judged) if comments is None else budget.apply(judged)
        if comments is None:
            return Outcome(judged)
        self.metrics.count_actions(judged)
        outcome = Outcome(judged)
        if self.queue:
            new = arrivals(endpoint.community, served.version, comments, judged, self.settings.audit_rate)
            receipts = await self.queue.recorder.add(new)
            outcome = Outcome(judged, receipts, receipts is not None)
            if receipts is None:
                self.metrics.not_queued.inc(len(new))
        if endpoint.shadow:
            ids = [each.decision_id for each in outcome.receipts] if outcome.receipts else None
            endpoint.shadow.offer([each.text for each in comments], context, judged, ids)
        return outcome

    def exposition(self) -> bytes:
        served = self.endpoint.live.current
        self._model.info({"name": served.name, "family": served.model.manifest.family})
        return generate_latest(self.metrics.registry)
