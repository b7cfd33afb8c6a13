"""Watching a server's live models: their dashboards and their alerts."""

import shlex
import shutil
import subprocess
import threading
from collections.abc import Iterator

from modsift.core.errors import ModsiftError
from modsift.queue.dashboard import Dashboard, Subject, concerns, dashboard
from modsift.queue.errors import UnavailableError
from modsift.queue.store import outbox
from modsift.queue.store.alerts import raise_alert
from modsift.queue.store.database import Database
from modsift.serve.endpoint import Endpoint
from modsift.serve.live import log
from modsift.serve.review.recorder import Recorder
from modsift.serve.settings import ServeSettings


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
        self, database: Database, endpoints: list[Endpoint], settings: ServeSettings, recorder: Recorder
    ) -> None:
        self._database, self._endpoints, self._recorder = database, endpoints, recorder
        self._retention_days = settings.retention_days
        self._targets = [outbox.ALERTS] if settings.alert_webhook or settings.webhook else []
        self._on_alert = _command(settings.on_alert) if settings.on_alert is not None else None

    def _subjects(self) -> Iterator[Subject]:
        if not self._recorder.is_open:  # its name alone may be another site's community
            raise UnavailableError(self._recorder.problem or "The queue is opening. Try again.")
        for endpoint in self._endpoints:
            budget, shadow = endpoint.budget(served := endpoint.live.current), endpoint.shadow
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
                if raise_alert(database, subject.community, subject.version, kind, message, self._targets):
                    log.warning(message)
                    new = True
        if new and self._on_alert:
            status = subprocess.run(self._on_alert, stdin=subprocess.DEVNULL, check=False).returncode
            log.info("The command of --on-alert ended with the status %d.", status)
