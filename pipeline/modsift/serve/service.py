"""What the routes share."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from fastapi.concurrency import run_in_threadpool

from modsift.bundle.verdicts import Verdict
from modsift.core.errors import ModsiftError, needs_extra, quoted
from modsift.models.context.model import Context
from modsift.queue.arrivals import Arrival, Comment, arrivals
from modsift.queue.audit import early_rate
from modsift.queue.records import UnavailableError
from modsift.rules.book import Author
from modsift.serve.batcher import SHORT_TEXTS, MicroBatcher, is_large
from modsift.serve.endpoint import Endpoint
from modsift.serve.live import Live, Served, check_given
from modsift.serve.metrics import Metrics
from modsift.serve.protocol import Refusal
from modsift.serve.settings import ServeSettings, split_name

if TYPE_CHECKING:
    from modsift.serve.discourse import Discourse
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


def rule_fields(verdict: Verdict) -> dict[str, object]:
    """Return what the community's rules and decisions add to one comment's result."""
    fields: dict[str, object] = {"rule": verdict.rule} if verdict.rule else {}
    if verdict.is_communitys:
        fields |= {"action": verdict.action, "reason": verdict.reason}
    return fields


def queue_fields(verdict: Verdict) -> dict[str, object]:
    """Return what a server with a queue adds to one comment's result."""
    fields: dict[str, object] = {"decision_id": verdict.decision_id, "action": verdict.action}
    if verdict.repeat:
        fields["repeat"] = True
    return fields


class Service:
    def __init__(self, sources: Mapping[str, str], settings: ServeSettings, worker: int = 0) -> None:
        """`sources` has each model by its name. The first answers the requests that name none."""
        self.settings, self.batcher, self.metrics = settings, MicroBatcher(settings.max_waiting), Metrics()
        self._max_characters = settings.max_characters
        shadowed, shadow = split_name(settings.shadow or "")
        shadowed = shadowed or next(iter(sources))
        if shadowed not in sources:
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
            from modsift.serve import discourse  # it loads requests

            self.discourse = discourse.Discourse(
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
            store = self.queue.add_shadow_verdicts if self.queue else None
            loops += [shadow.live.follow, partial(shadow.follow, store=store)]
        return loops + (self.queue.chores() if self.queue else [])

    def check_texts(self, texts: list[str], field: str) -> None:
        if len(texts) > self.settings.max_batch:
            raise Refusal(413, f"A request may have at most {self.settings.max_batch:,} texts.", field)
        if texts and max(map(len, texts)) > self._max_characters:
            raise Refusal(413, f"A text may have at most {self._max_characters:,} characters.", field)

    async def from_html(self, comment: Comment) -> Comment:
        return await self.prepared([comment.text], comment.as_html)

    async def prepared(self, texts: list[str], work: Callable[[], T]) -> T:
        """Do work that grows with the texts, off the event loop if they are large."""
        return await self.batcher.beside(texts, work) if is_large(texts) else work()

    async def written(self, texts: list[str], work: Callable[[], T]) -> T:
        """Write the results, off the event loop if they are many. A long text's is as short as any."""
        return await self.batcher.beside(texts, work) if len(texts) > SHORT_TEXTS else work()

    async def judge(
        self, served: Served, comments: Sequence[Comment], context: Context | None = None
    ) -> list[Verdict]:
        """Return the verdicts. Nothing follows from them until they are given to `act`."""
        texts = [comment.given_to(served.model) for comment in comments]
        if context is None:
            verdicts = await self.batcher.score(served, texts)
        else:
            cells = [*texts, *(context.parents or ())]
            verdicts = await self.batcher.alone(cells, lambda: served.judge(texts, context))
        self.metrics.texts.inc(len(texts))
        return verdicts

    async def ruled(
        self, endpoint: Endpoint, served: Served, comments: Sequence[Comment], verdicts: list[Verdict]
    ) -> list[Verdict]:
        """Return the verdicts as the community's rules leave them."""
        book, model = endpoint.rules, served.model
        if not (book.rules.rules or model.is_policy):
            return verdicts
        texts = [each.html or each.text for each in comments]
        authors = [Author(each.author, each.trust, each.age_days) for each in comments]
        run = self.prepared if book.is_light and not model.is_policy else self.batcher.beside
        return await run(texts, lambda: book.apply(model, texts, verdicts, authors))

    async def rehearse(
        self, endpoint: Endpoint, served: Served, comments: Sequence[Comment], verdicts: list[Verdict]
    ) -> list[Verdict]:
        """Return the verdicts as `act` would leave them, and count or store nothing."""
        budget = endpoint.budget(served)
        verdicts = await self.ruled(
            endpoint, served, comments, budget.narrowed(verdicts) if budget else verdicts
        )
        if not self.queue or self.queue.recorder.problem:
            return verdicts
        from modsift.queue.store.intake import rehearse

        database, version = self.queue.database, served.version
        try:
            return await run_in_threadpool(
                lambda: rehearse(database, arrivals(endpoint.community, version, comments, verdicts))
            )
        except UnavailableError:
            return verdicts

    def _arrivals(
        self, endpoint: Endpoint, served: Served, comments: Sequence[Comment], verdicts: list[Verdict]
    ) -> list[Arrival]:
        rate = self.settings.audit_rate
        if self.queue and self.settings.audits_more_at_first:
            rate = max(rate, early_rate(self.queue.seen + len(comments) // 2))
            self.queue.seen += len(comments)
        in_order = rate > self.settings.audit_rate
        return arrivals(endpoint.community, served.version, comments, verdicts, rate, in_order)

    async def act(
        self,
        endpoint: Endpoint,
        served: Served,
        comments: Sequence[Comment],
        verdicts: list[Verdict],
        context: Context | None = None,
        seconds: float | None = None,
    ) -> tuple[list[Verdict], Mapping[str, object]]:
        """Take the verdicts through the budget, the rules and the queue, and hand them to the shadow.

        Return them as they then stand, and the fields of a reply that say whether a queue has the comments.
        """
        if not served.model.rule.knows_harm:
            return await self.ruled(endpoint, served, comments, verdicts), {}
        if budget := endpoint.budget(served):
            verdicts = budget.apply(verdicts)
        standing = ruled = await self.ruled(endpoint, served, comments, verdicts)
        about_queue: Mapping[str, object] = {}
        if self.queue:
            new = self._arrivals(endpoint, served, comments, ruled)
            standing, queued = await self.queue.recorder.add(new, seconds)
            about_queue = _ABOUT_QUEUE[queued]
            if not queued:
                self.metrics.not_queued.inc(len(new))
        actions = [(was if now.repeat else now).action for was, now in zip(ruled, standing, strict=True)]
        for action in set(actions):
            endpoint.actions[action].inc(actions.count(action))
        if endpoint.shadow:
            # It is compared with the live model, and not with a rule or a decision that stands.
            own = [now._replace(action=was.action) for was, now in zip(verdicts, standing, strict=True)]
            endpoint.shadow.offer([comment.text for comment in comments], context, own)
        return standing, about_queue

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
