"""The queue as one server uses it, with the chores that run beside the requests."""

import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlalchemy import select

from modsift.core.errors import ModsiftError
from modsift.queue.dashboard import Dashboard, Subject, concerns, dashboard
from modsift.queue.errors import UnavailableError
from modsift.queue.records import Item, ShadowScore
from modsift.queue.store import outbox, upkeep
from modsift.queue.store.alerts import raise_alert
from modsift.queue.store.database import Database
from modsift.queue.store.intake import add_shadow_scores
from modsift.queue.store.items import store_explanation, unexplained
from modsift.queue.store.moderating import Moderation
from modsift.queue.webhook import WebhookSender
from modsift.serve.batcher import MicroBatcher
from modsift.serve.endpoint import Endpoint
from modsift.serve.live import Served, log
from modsift.serve.platforms.discourse_api import TARGET, Discourse
from modsift.serve.review.gauges import Gauges
from modsift.serve.review.recorder import Recorder
from modsift.serve.settings import ServeSettings

_POLL_SECONDS, _YIELDING = 0.5, 50


def _command(line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise ModsiftError(f"--on-alert: {error}.") from error
    if not words or not shutil.which(words[0]):
        raise ModsiftError(f"--on-alert: there is no program '{(words or [''])[0]}' on PATH.")
    return words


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


def _subject(endpoint: Endpoint) -> Subject:
    budget, shadow = endpoint.budget(served := endpoint.live.current), endpoint.shadow
    return Subject(
        endpoint.community,
        served.model,
        served.version,
        shadow.live.current.name if shadow else None,
        budget.spending if budget else None,
    )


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
            self._senders[TARGET] = discourse
        self._on_alert = _command(settings.on_alert) if settings.on_alert is not None else None
        self.database = Database(settings.queue or "", create=True)
        self.recorder, self._unreachable = Recorder(self.database), False
        self.moderation = Moderation(self.database, [each for each in self._senders if each != outbox.ALERTS])
        self.gauges = Gauges(self.dashboards, lambda: self.recorder.problem is not None)
        self._probe()

    def dashboards(self) -> list[Dashboard]:
        return [dashboard(self.database, _subject(each)) for each in self.endpoints]

    def add_shadow_scores(self, scores: list[tuple[str, ShadowScore]]) -> None:
        add_shadow_scores(self.database, scores)

    def hide_in_discourse(self, decision_id: str, id: str, labels: list[str]) -> None:
        data = {"id": id, "action": "remove", "previous_action": None, "labels": labels}
        with self.database.writing() as connection:
            outbox.post(connection, TARGET, decision_id, "removal", data)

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
                store_explanation(self.database, item.decision_id, words)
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
        for item in (found := found or unexplained(self.database, self._models(), 20)):
            start, scored = time.monotonic(), self._batcher.admitted
            self.explained(item)
            if self._batcher.admitted != scored:  # scoring comes first
                stop.wait(_YIELDING * (time.monotonic() - start))
        return bool(found) and not self.recorder.problem

    def _probe(self, _: object = None) -> None:
        """Notice a database that goes or comes back between comments. Only a write shows a full one."""
        try:
            with self.database.reading() as connection:
                connection.execute(select(1))
        except UnavailableError as error:
            self._unreachable = True
            self.recorder.note(self.recorder.problem or str(error))
        else:
            if self._unreachable:
                self.recorder.note(None)
            self._unreachable = False

    def _keep_up(self, _: threading.Event) -> None:
        if days := self._settings.retention_days:
            upkeep.expire(self.database, days)
        upkeep.raise_overdue_audits(self.database)

    def _watch(self, _: threading.Event) -> None:
        targets, new = [outbox.ALERTS] * (outbox.ALERTS in self._senders), False
        for subject in map(_subject, self.endpoints):
            for kind, message in concerns(self.database, subject):
                if raise_alert(self.database, subject.community, subject.version, kind, message, targets):
                    log.warning(message)
                    new = True
        if new and self._on_alert:
            status = subprocess.run(self._on_alert, stdin=subprocess.DEVNULL, check=False).returncode
            log.info("The command of --on-alert ended with the status %d.", status)

    def _deliver(self, target: str, sender: outbox.Sender, _: threading.Event) -> bool:
        return outbox.deliver_next(self.database, target, sender)

    def chores(self) -> list[Callable[[threading.Event], None]]:
        every = self._settings.check_seconds
        loops = [
            partial(_repeat, self._probe, _POLL_SECONDS * 4),
            partial(_repeat, self._explain_some, _POLL_SECONDS),
            partial(_repeat, self._keep_up, every),
            partial(_repeat, self._watch, every),
        ]
        # A thread for each, so that a receiver that is down holds up no other.
        for target, sender in self._senders.items():
            loops.append(partial(_repeat, partial(self._deliver, target, sender), _POLL_SECONDS))
        return [*loops]
