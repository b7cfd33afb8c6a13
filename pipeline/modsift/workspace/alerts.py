"""Telling the alerts' webhook that a retraining has failed, or has held a version."""

import os
import re
from pathlib import Path

from modsift.core.errors import ModsiftError, NetworkError, needs_extra
from modsift.core.files import atomic
from modsift.registry.index import Decision
from modsift.serve.settings import ALERT_WEBHOOK, SECRETS, WEB_URL
from modsift.workspace.layout import SCRATCH
from modsift.workspace.runner.process import redact


class Alerts:
    """It sends nothing unless the environment names a webhook."""

    def __init__(self) -> None:
        self._sender = None
        if url := os.environ.get(ALERT_WEBHOOK, "").strip():
            if not re.match(WEB_URL, url):
                raise ModsiftError(f"{ALERT_WEBHOOK} must be a URL that starts with http:// or https://.")
            with needs_extra("flows", "Sending alerts"):
                from modsift.queue.webhook import WebhookSender
            self._sender = WebhookSender(url, os.environ.get(SECRETS["webhook_secret"]))

    def _send(self, kind: str, model: str, message: str) -> None:
        if not self._sender:
            return
        from modsift.queue.webhook import Message

        data = {"community": "", "model": model, "message": redact(message), "workspace": Path.cwd().name}
        try:
            self._sender(Message.new(f"alert.{kind}", data))
        except ModsiftError as error:
            raise NetworkError(f"The alert did not reach {ALERT_WEBHOOK}. {error}") from error

    def failed(self, message: str) -> None:
        self._send("retraining_failed", "", message)

    def decided(self, dataset: str, decision: Decision) -> None:
        """Announce a held version, unless it is the one that was announced last."""
        if not self._sender or decision.outcome != "held":
            return
        model, last = f"{dataset}@{decision.version}", SCRATCH / "announced" / dataset
        if not last.is_file() or last.read_text(encoding="utf-8") != model:
            self._send("retraining_held", model, decision.describe(dataset))
            with atomic(last) as draft:
                draft.write_text(model, encoding="utf-8")
