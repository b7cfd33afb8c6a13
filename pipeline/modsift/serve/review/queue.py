"""The queue as one server uses it, with the chores that run beside the requests."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property, partial

from sqlalchemy import func, select

from modsift.bundle.model import Model
from modsift.bundle.verdicts import Verdict
from modsift.core.errors import ModsiftError
from modsift.queue.records import Item, UnavailableError
from modsift.queue.store import communities, history, outbox, upkeep
from modsift.queue.store.communities import Claim
from modsift.queue.store.database import Database
from modsift.queue.store.intake import add_shadow_verdicts
from modsift.queue.store.items import store_explanation, unexplained
from modsift.queue.store.moderating import Moderation
from modsift.queue.store.rules import Edition, adopt_file, in_force, latest_version
from modsift.queue.store.schema import items
from modsift.queue.store.upkeep import SteadyClock
from modsift.queue.webhook import WebhookSender
from modsift.registry.models import locate
from modsift.rules.book import Author, Rule, RuleBook, Rules
from modsift.serve.batcher import MicroBatcher
from modsift.serve.discourse import Discourse
from modsift.serve.endpoint import Endpoint
from modsift.serve.live import Served, log
from modsift.serve.review.monitor import Gauges, Monitor
from modsift.serve.review.recorder import Recorder
from modsift.serve.settings import ServeSettings

_POLL_SECONDS, _COUNT_SECONDS, _YIELDING = 0.5, 2, 50


def _repeat(chore: Callable[[threading.Event], object], seconds: float, stop: threading.Event) -> None:
    """Do a chore at once again while it says that there is more, and else after a pause."""
    while not stop.is_set():
        more: object = False
        try:
            with suppress(UnavailableError):  # the recorder reports that
                more = chore(stop)
        except Exception as error:  # its message may quote a comment
            log.error("A chore of the queue failed: %s", type(error).__name__)
        if not more:
            stop.wait(seconds)


def _policy_problem(rule: Rule) -> str | None:
    try:
        RuleBook(Rules(rules=[Rule(name=rule.name, policy=rule.policy)]))
    except Exception as error:  # whatever is wrong with it, the other rules go on
        return str(error).removeprefix(f"rule {rule.name!r}: policy: ") or type(error).__name__
    return None


def _acting(edition: Edition, without: Collection[str]) -> Rules:
    """Return the rules as a server applies them, `without` the policies of some."""
    rules = []
    for rule in edition.rules.rules:
        changes = dict[str, object]()
        # A model that learned a rule before it was renamed has the old name as a label. But conditions on
        # the author that stand alone would then only narrow that label.
        if rule.action != "allow" and (rule.reads_text or not rule.has_matchers):
            changes["labels"] = rule.labels + [
                was for was, now in edition.renames.items() if now == rule.name
            ]
        if rule.name in without:
            # Left alone, the conditions would catch all that those authors write.
            changes |= {"policy": None, "author": rule.author if rule.reads_text or rule.labels else None}
        rules.append(rule.model_copy(update=changes))
    return edition.rules.model_copy(update={"rules": rules})


class _ServedRules(RuleBook):
    """If a policy fails on some comments, the other rules still judge them."""

    def __init__(self, edition: Edition, without: Collection[str] = ()) -> None:
        super().__init__(_acting(edition, without))
        self._edition = edition

    @cached_property
    def _without_policies(self) -> RuleBook:
        return RuleBook(_acting(self._edition, [rule.name for rule in self.rules.rules if rule.policy]))

    def apply(
        self,
        model: Model,
        texts: Sequence[str],
        verdicts: list[Verdict],
        authors: Sequence[Author] | None = None,
    ) -> list[Verdict]:
        try:
            return super().apply(model, texts, verdicts, authors)
        except Exception as error:  # its message may quote a comment
            if not self.policies:
                raise
            log.error("A rule's policy failed, and was left out: %s", type(error).__name__)
            return self._without_policies.apply(model, texts, verdicts, authors)


def ready(edition: Edition) -> tuple[RuleBook, dict[str, str]]:
    """Return the rules as they act, and by a rule's name, why its policy does not load and is left out."""
    try:
        return _ServedRules(edition), {}
    except Exception:
        tried = {rule.name: _policy_problem(rule) for rule in edition.rules.rules if rule.policy}
        problems = {name: problem for name, problem in tried.items() if problem}
        return _ServedRules(edition, problems), problems


class StoredRules:
    """Keeps one endpoint's rules those that the queue has for its community."""

    def __init__(self, database: Database, endpoint: Endpoint, has_file: bool) -> None:
        self._database, self.endpoint = database, endpoint
        self._file = endpoint.rules.rules if has_file else None
        self._community: str | None = None
        self._edition, self._digests, self._lock = Edition(), dict[str, str](), threading.Lock()
        self.problems = dict[str, str]()

    def follow(self) -> None:
        with self._lock:
            community = self.endpoint.community
            is_new = community != self._community
            if is_new and self._file is not None:
                adopt_file(self._database, community, self._file)
            with self._database.reading() as connection:
                if not is_new and latest_version(connection, community) == self._edition.version:
                    return
                edition = in_force(connection, community)
            self._apply(edition)
            self._community = community

    def follow_policies(self, _: threading.Event) -> None:
        """Load a policy again once it is promoted or repaired. If the registry is down, it stays as it is."""
        with self._lock:
            failed = [rule for rule in self._edition.rules.rules if rule.name in self.problems]
            is_promoted = self._located(self._edition).items() - self._digests.items()
            if is_promoted or not all(map(_policy_problem, failed)):
                self._apply(self._edition)

    @staticmethod
    def _located(edition: Edition) -> dict[str, str]:
        digests = {}
        for policy in filter(None, {rule.policy for rule in edition.rules.rules}):
            with suppress(ModsiftError, OSError):
                digests[policy] = locate(policy).digest
        return digests

    def _apply(self, edition: Edition) -> None:
        digests = self._located(edition)  # before they load, so that a change meanwhile is noticed
        self.endpoint.rules, problems = ready(edition)
        for name, problem in problems.items() - self.problems.items():
            log.warning("The policy of the rule '%s' is left out: %s", name, problem)
        self._edition, self._digests, self.problems = edition, digests, problems


class ReviewQueue:
    def __init__(
        self,
        settings: ServeSettings,
        endpoints: list[Endpoint],
        batcher: MicroBatcher,
        discourse: Discourse | None,
        explains: bool,
    ) -> None:
        """Of several workers only one `explains`, or each would find the same words."""
        self._settings, self.endpoints, self._batcher, self._explains = settings, endpoints, batcher, explains
        urls = {outbox.SITE: settings.webhook, outbox.ALERTS: settings.alert_webhook or settings.webhook}
        self._senders: dict[str, outbox.Sender] = {
            target: WebhookSender(url, settings.webhook_secret) for target, url in urls.items() if url
        }
        if discourse:
            self._senders[outbox.DISCOURSE] = discourse
        url = settings.webhook or settings.discourse
        self._claims = [Claim(each.name, each.live.dataset, url, list(self._senders)) for each in endpoints]
        self.database = Database(settings.queue or "", create=True)
        self.recorder, self.moderation = Recorder(self.database), Moderation(self.database)
        self.monitor = Monitor(
            self.database, endpoints, settings, self.recorder, outbox.ALERTS in self._senders
        )
        self.gauges = Gauges(self.monitor.dashboards, lambda: self.recorder.problem is not None)
        self._unreachable, self._inherited = False, list[str]()
        self.asking = 0
        """How many requests of moderators and sites are under way. Only the event loop changes it."""
        self._clock: SteadyClock | None = None
        self.rules = [StoredRules(self.database, each, bool(settings.rules)) for each in endpoints]
        self.seen = 0
        """About how many comments the queue has had."""
        try:
            self._join()
            self.follow_rules()
            self._count()
        except UnavailableError as error:
            self._fail(error)

    @property
    def _communities(self) -> list[str]:
        """Those whose messages this server delivers, and whose old items it deletes."""
        own = [each.community for each in self.endpoints]
        return own + self._inherited if self.recorder.is_open else []

    def _join(self) -> None:
        self.recorder.is_open = False
        for endpoint, claim in zip(self.endpoints, self._claims, strict=True):
            endpoint.community = communities.join(self.database, claim)
            if endpoint.community != endpoint.name:
                log.info("Sites share this queue. This one's community is %s.", endpoint.community)
        self.recorder.is_open = True

    def _fail(self, error: ModsiftError) -> None:
        self._unreachable = True
        self.recorder.note(self.recorder.problem or str(error))

    def follow_rules(self, _: threading.Event | None = None) -> None:
        """Until the server has joined the queue, it does not know whose rules are its own."""
        for each in self.rules if self.recorder.is_open else ():
            each.follow()

    def _count(self, _: threading.Event | None = None) -> None:
        with self.database.reading() as connection:
            self.seen = connection.execute(select(func.max(items.c.seq))).scalar() or 0

    def add_shadow_verdicts(self, model: str, verdicts: list[Verdict]) -> None:
        add_shadow_verdicts(self.database, model, verdicts)

    def tell_discourse(self, decision_id: str, labels: list[str], repeat: bool) -> None:
        history.tell_discourse(self.database, decision_id, labels, repeat)

    def _models(self) -> dict[str, Served]:
        lives = [each.live for each in self.endpoints]
        return {each.version.key: each for live in lives for each in (live.replaced, live.current) if each}

    def explained(self, item: Item) -> Item:
        """Add the words behind the score. If its model is gone, today's is asked, and the answer says so."""
        if item.explanation or item.text is None:
            return item
        own = (each.live.current for each in self.endpoints if each.community == item.community)
        if served := self._models().get(item.model.key):
            words = served.explain(item.text, list(item.scores.values()))
            with suppress(UnavailableError):
                store_explanation(self.database, item, words)
        elif served := next(own, None):
            words = served.explain(item.text, served.judge([item.text])[0].scores)
        else:
            return item
        return item.model_copy(update={"explanation": words})

    def _explain_some(self, stop: threading.Event) -> bool:
        """An appeal may come when the model is long gone, so the words are found soon after the score."""
        replaced = [(each.live, each.live.replaced) for each in self.endpoints]
        keys = [served.version.key for _, served in replaced if served]
        found = unexplained(self.database, keys, 20) if keys and self._explains else []
        if not found:
            for live, served in replaced:
                live.replaced = None if live.replaced is served else live.replaced
        if not self._explains:
            return False
        found = found or unexplained(self.database, self._models(), 20)
        for item in found:
            start, scored = time.monotonic(), self._batcher.admitted
            self.explained(item)
            if self._batcher.admitted != scored or self.asking:  # scoring and people come first
                stop.wait(_YIELDING * (time.monotonic() - start))
        return bool(found) and not self.recorder.problem

    def _renew(self, _: threading.Event) -> None:
        """Keep the communities. Being a write, this also notices a database that goes or comes back."""
        pairs = zip(self.endpoints, self._claims, strict=True)
        try:
            kept = (communities.renew(self.database, each.community, claim) for each, claim in pairs)
            if not (self.recorder.is_open and all(kept)):
                self._join()
            self._inherited = communities.inherited(self.database, self._claims)
        except ModsiftError as error:
            self._fail(error)
        else:
            if self._unreachable:
                self.recorder.note(None)
            self._unreachable = False

    def _keep_up(self, _: threading.Event) -> None:
        if days := self._settings.retention_days:
            self._clock = self._clock or SteadyClock(upkeep.latest_arrival(self.database) or time.time())
            upkeep.expire(self.database, self._communities, self._clock.now() - days * upkeep.DAY)
        upkeep.raise_overdue_audits(self.database)
        upkeep.forget_sightings(self.database)

    def _deliver(self, target: str, sender: outbox.Sender, _: threading.Event) -> bool:
        return outbox.deliver_next(self.database, target, self._communities, sender)

    def chores(self) -> list[Callable[[threading.Event], None]]:
        every = self._settings.check_seconds
        loops = [
            partial(_repeat, self._renew, communities.RENEW_SECONDS),
            partial(_repeat, self.follow_rules, _POLL_SECONDS),
            partial(_repeat, self._count, _COUNT_SECONDS),
            partial(_repeat, self._explain_some, _POLL_SECONDS),
            partial(_repeat, self._keep_up, every),
            partial(_repeat, self.monitor.watch, every),
        ]
        for each in self.rules:
            loops.append(partial(_repeat, each.follow_policies, self._settings.reload_seconds))
        # A thread for each, so that a receiver that is down holds up no other.
        for target, sender in self._senders.items():
            loops.append(partial(_repeat, partial(self._deliver, target, sender), _POLL_SECONDS))
        return [*loops]
