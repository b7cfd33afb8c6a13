"""Watching a server's live models: their dashboards, also in Prometheus's format, and their alerts."""

import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from modsift.core.errors import ModsiftError
from modsift.queue.dashboard import Dashboard, Subject, concerns, dashboard
from modsift.queue.drift import BINS
from modsift.queue.records import UnavailableError
from modsift.queue.store.database import Database
from modsift.queue.store.outbox import raise_alert
from modsift.serve.endpoint import Endpoint
from modsift.serve.live import log
from modsift.serve.review.recorder import Recorder
from modsift.serve.settings import ServeSettings

_MEANINGS = {
    "queue_waiting": "Items that wait for a moderator.",
    "queue_oldest_seconds": "The longest of their waits.",
    "removals_decided": "The model's removals that people have decided, in the latest 30 days.",
    "removals_overturned": "Those of them that people allowed.",
    "disputed": "Items on which moderators disagree, in the latest 30 days.",
    "score_share": "The share of comments in each bin of the score, live and for reference.",
    "score_stability_index": "How far the two differ. Over 0.2 is a notable shift.",
    "audit_decided": "Decided comments of the audit sample.",
    "live_precision": "From the audit sample, with the bounds of its 95% interval.",
    "live_recall": "From the audit sample, with the bounds of its 95% interval.",
    "live_removal_precision": "From the audit sample, with the bounds of its 95% interval.",
    "live_caught": "The share of harmful comments that is removed or reviewed, with its bounds.",
    "alerts": "Alerts of the live version that still hold.",
    "webhooks_undelivered": "Messages in the outbox.",
}
_REST = 20
"""A scrape reuses the counts for this many times as long as they took, so it cannot keep a database busy."""


def _command(line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise ModsiftError(f"--on-alert: {error}.") from error
    if not words or not shutil.which(words[0]):
        raise ModsiftError(f"--on-alert: there is no program '{(words or [''])[0]}' on PATH.")
    return words


class Monitor:
    def __init__(
        self,
        database: Database,
        endpoints: list[Endpoint],
        settings: ServeSettings,
        recorder: Recorder,
        sends_alerts: bool,
    ) -> None:
        self._database, self._endpoints, self._recorder = database, endpoints, recorder
        self._retention_days = settings.retention_days
        self._sends_alerts = sends_alerts
        self._on_alert = _command(settings.on_alert) if settings.on_alert is not None else None

    def _subjects(self) -> Iterator[Subject]:
        if not self._recorder.is_open:  # its name alone may be another site's community
            raise UnavailableError(self._recorder.problem or "The queue is opening. Try again.")
        for endpoint in self._endpoints:
            served, shadow = endpoint.live.current, endpoint.shadow
            budget = endpoint.budget(served)
            yield Subject(
                endpoint.community,
                served.model,
                served.version,
                shadow.live.current.name if shadow else None,
                budget.spending if budget else None,
                self._retention_days,
                self._recorder.problem,
            )

    def dashboards(self) -> list[Dashboard]:
        return [dashboard(self._database, each) for each in self._subjects()]

    def watch(self, _: threading.Event) -> None:
        database, new = self._database, False
        for subject in self._subjects():
            for kind, message in concerns(database, subject).items():
                if raise_alert(
                    database, subject.community, subject.version, kind, message, self._sends_alerts
                ):
                    log.warning(message)
                    new = True
        if new and self._on_alert:
            status = subprocess.run(self._on_alert, stdin=subprocess.DEVNULL, check=False).returncode
            log.info("The command of --on-alert ended with the status %d.", status)


def _samples(board: Dashboard) -> Iterator[tuple[str, dict[str, str], float | None]]:
    yield "queue_waiting", {}, board.backlog.waiting
    yield "queue_oldest_seconds", {}, board.backlog.oldest_seconds
    yield "removals_decided", {}, board.decisions.removals
    yield "removals_overturned", {}, board.decisions.overturned
    yield "disputed", {}, board.decisions.disputed
    for of, shares in (("live", board.scores.live), ("reference", board.scores.reference or [])):
        for k, share in enumerate(shares):
            yield "score_share", {"of": of, "from": f"{k / BINS:g}"}, share
    yield "score_stability_index", {}, board.scores.stability_index
    yield "audit_decided", {}, board.audit.decided
    for name in ("precision", "recall", "removal_precision", "caught"):
        for bound, value in getattr(board.audit, name) or ():
            yield f"live_{name}", {"bound": bound}, value
    yield "alerts", {}, sum(each.holds for each in board.alerts)
    yield "webhooks_undelivered", {}, board.undelivered.messages


class Gauges(Collector):
    def __init__(self, dashboards: Callable[[], list[Dashboard]], failing: Callable[[], bool]) -> None:
        self._dashboards, self._failing = dashboards, failing
        self._boards, self._fresh_until = list[Dashboard](), 0.0

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("modsift_queue_failing", "1 while nothing can be queued.", self._failing())
        start = time.monotonic()
        if start >= self._fresh_until:
            self._boards = []
            with suppress(ModsiftError):
                self._boards = [] if self._failing() else self._dashboards()
                self._fresh_until = start + _REST * (time.monotonic() - start)
        families = {
            name: GaugeMetricFamily(f"modsift_{name}", meaning) for name, meaning in _MEANINGS.items()
        }
        for board in self._boards:
            for name, labels, value in _samples(board):
                if value is not None:
                    families[name].add_sample(
                        f"modsift_{name}", {"community": board.community, **labels}, value
                    )
        yield from families.values()
