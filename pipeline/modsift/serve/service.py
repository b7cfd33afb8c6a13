"""What the routes share."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from modsift.core.errors import ModsiftError, needs_extra, quoted
from modsift.models.context.inputs import Context
from modsift.queue.arrivals import Comment, Judged, Receipt, arrivals
from modsift.serve.batcher import MicroBatcher, is_large
from modsift.serve.endpoint import Endpoint
from modsift.serve.errors import Refusal
from modsift.serve.live import Live, Served, check_given
from modsift.serve.metrics import Metrics
from modsift.serve.settings import ServeSettings, split_name

if TYPE_CHECKING:
    from modsift.serve.platforms.discourse_api import Discourse
    from modsift.serve.review.queue import ReviewQueue

T = TypeVar("T")
NOT_QUEUED = "Nothing was queued: the queue's database is down, busy or full. The server's log says which."
_IN_DOUBT = (
    "The queue's database fell silent while it stored these comments. Send them again with the same ids."
)
_ABOUT_QUEUE: dict[bool | None, dict[str, object]] = {
    True: {"queued": True},
    False: {"queued": False, "queue_problem": NOT_QUEUED},
    None: {"queued": None, "queue_problem": _IN_DOUBT},
}


class Outcome(NamedTuple):
    """What became of a request's comments."""

    judged: list[Judged]
    receipts: list[Receipt] | None = None
    about_queue: Mapping[str, object] = {}
    """The fields that say, in a reply, whether the queue has the comments."""

    def action(self, position: int) -> str:
        return (self.receipts or self.judged)[position].action

    def about(self, position: int) -> dict[str, object]:
        """Return the fields that the queue adds to one comment's result."""
        if not self.receipts:
            return {"decision_id": None, "action": self.judged[position].action} if self.about_queue else {}
        id, action, repeat = self.receipts[position]
        return {"decision_id": id, "action": action} | ({"repeat": True} if repeat else {})


class Service:
    def __init__(self, sources: Mapping[str, str], settings: ServeSettings, worker: int = 0) -> None:
        """`sources` has each model by its name. The first answers the requests that name none."""
        self.settings, self.batcher, self.metrics = settings, MicroBatcher(settings.max_waiting), Metrics()
        shadowed, shadow = split_name(settings.shadow or "")
        if (shadowed := shadowed or next(iter(sources))) not in sources:
            raise ModsiftError(f"--shadow: no model is named {shadowed}.")
        lives = {name: Live(source, settings, len(sources) == 1) for name, source in sources.items()}
        check_given(settings, dict.fromkeys(k for each in lives.values() for k in each.current.model.labels))
        self.endpoints = {
            name: Endpoint(name, live, shadow if name == shadowed else None, settings, self.metrics)
            for name, live in lives.items()
        }
        self.worker, self._first = worker, self.endpoints[next(iter(sources))]
        self.general = (
            Live(settings.general, ServeSettings(reload_seconds=settings.reload_seconds))
            if settings.general
            else None
        )
        self._lives = [*lives.values(), *filter(None, [self.general])]
        self.discourse: Discourse | None = None
        if settings.discourse and settings.discourse_key:
            from modsift.serve.platforms import discourse_api

            self.discourse = discourse_api.Discourse(
                settings.discourse, settings.discourse_key, settings.discourse_user
            )
        self.queue: ReviewQueue | None = None
        if settings.queue:
            with needs_extra("queue", "The review queue"):
                from modsift.serve.review import queue
            self.queue = queue.ReviewQueue(
                settings, [*self.endpoints.values()], self.batcher, self.discourse, not worker
            )
            self.metrics.registry.register(self.queue.gauges)

    def named(self, name: str) -> Endpoint:
        if name not in self.endpoints:
            names = ", ".join(self.endpoints) or "one, with no name"
            raise Refusal(404, f"There is no model {quoted(name)}. This server has {names}.", "model")
        return self.endpoints[name]

    def choose(self, name: str | None) -> Endpoint:
        """A server of one model takes any name, since clients send those of the service that they left."""
        return self.named(name) if name and len(self.endpoints) > 1 else self._first

    def chores(self) -> list[Callable[[threading.Event], None]]:
        """Return the loops that run beside the requests until the event is set, each in its own thread."""
        loops: list[Callable[[threading.Event], None]] = [each.follow for each in self._lives]
        for shadow in filter(None, (each.shadow for each in self.endpoints.values())):
            store = self.queue.add_shadow_scores if self.queue else lambda _: None
            loops += [shadow.live.follow, partial(shadow.follow, store=store)]
        return loops + (self.queue.chores() if self.queue else [])

    def check_texts(self, texts: list[str], field: str) -> None:
        if len(texts) > (limit := self.settings.max_batch):
            raise Refusal(413, f"A request may have at most {limit:,} texts.", field)
        if max(map(len, texts), default=0) > (limit := self.settings.max_characters):
            raise Refusal(413, f"A text may have at most {limit:,} characters.", field)

    async def prepared(self, texts: list[str], work: Callable[[], T]) -> T:
        """Do work that grows with the texts, off the event loop if they are large."""
        return await self.batcher.beside(texts, work) if is_large(texts) else work()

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
        endpoint: Endpoint,
        served: Served,
        comments: Sequence[Comment] | None,
        judged: list[Judged],
        context: Context | None = None,
        seconds: float | None = None,
    ) -> Outcome:
        """Apply the budget, and return once the queue has the comments. A trial has no `comments`."""
        if not served.model.rule.knows_harm:
            return Outcome(judged)
        if budget := endpoint.budget(served):
            judged = budget.narrowed(judged) if comments is None else budget.apply(judged)
        if comments is None:
            return Outcome(judged)
        for action in endpoint.actions.keys() & (actions := [each.action for each in judged]):
            endpoint.actions[action].inc(actions.count(action))
        outcome = Outcome(judged)
        if self.queue:
            new = arrivals(endpoint.community, served.version, comments, judged, self.settings.audit_rate)
            receipts, queued = await self.queue.recorder.add(new, seconds)
            outcome = Outcome(judged, receipts, _ABOUT_QUEUE[queued])
            if receipts is None:
                self.metrics.not_queued.inc(len(new))
        if endpoint.shadow:
            ids = [each.decision_id for each in outcome.receipts] if outcome.receipts else None
            endpoint.shadow.offer([each.text for each in comments], context, judged, ids)
        return outcome

    @property
    def reload_failing(self) -> bool:
        return any(each.problem is not None for each in self._lives)

    def measure(self) -> None:
        self.metrics.waiting.set(self.batcher.short + self.batcher.large)
        self.metrics.reload_failing.set(self.reload_failing)

    def exposition(self) -> bytes:
        self.measure()
        for name, endpoint in self.endpoints.items():
            served = endpoint.live.current
            self.metrics.model.labels(name).info(
                {"name": served.name, "family": served.model.manifest.family}
            )
        return self.metrics.exposition()
