"""Retraining beside a server whenever enough new decisions have come, and saying where that stands."""

import hashlib
import logging
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime

from modsift.bundle.manifest import digest_of
from modsift.core.builtin import BUILTIN, bundle_path
from modsift.core.cores import THREADS
from modsift.core.errors import ModsiftError, message_of
from modsift.data.decided import MIN_EXAMPLES
from modsift.data.space import FLAGGED, OK
from modsift.queue.records import Learning
from modsift.queue.store.communities import learning_of, store_learning
from modsift.queue.store.database import Database
from modsift.queue.store.labels import Tally, tally
from modsift.registry.index import OUTSIDE, Decision, Index
from modsift.registry.models import ModelRegistry
from modsift.workspace.layout import SCRATCH
from modsift.workspace.params import Dataset, load_params
from modsift.workspace.runner.process import environment
from modsift.workspace.runner.watchdog import start_watchdog
from modsift.workspace.start import Community

LOG = SCRATCH / "retrain.log"
FIRST, _STEP, _GROWTH = 50, 100, 1.2
_POLL_SECONDS, _BUSY_SECONDS, _RETRY_SECONDS, _MOST_SECONDS = 2, 60, 300, 6 * 3600
_REST = 50
log = logging.getLogger("modsift")


def next_milestone(decisions: int) -> int:
    """Return the next number of decisions at which to retrain: 50, 100, 200 and so on, later a fifth more."""
    milestone = FIRST
    while milestone <= decisions:
        milestone = max(milestone // _STEP * _STEP + _STEP, round(milestone * _GROWTH))
    return milestone


class Progress(Learning):
    """What the page shows, and what the latest retraining had."""

    event: int = 0
    settings: str = ""
    """A hash of the dataset's. An export that joins changes it."""


def _hashed(dataset: Dataset) -> str:
    return hashlib.sha256(dataset.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def _day(time: str) -> str:
    return datetime.fromisoformat(time).astimezone(UTC).strftime("%d %B %Y").lstrip("0")


def _outcome(name: str, decision: Decision) -> str:
    title = f"{name}@{decision.version}"
    if decision.action == "promoted":
        return f"{title} went live on {_day(decision.time)}: {decision.reason}."
    return f"{title} did not replace the live model on {_day(decision.time)}: {decision.reason}."


class Learner:
    """Its state is in the queue, so it goes on after a restart, and any worker can show it."""

    def __init__(self, community: Community) -> None:
        self._community, self._database = community, Database(community.queue)
        self._registry = ModelRegistry(community.dataset)
        self._progress: Progress | None = None
        self._described: tuple[str, str, int] = "", "", 0
        self._counted, self._due_since = 0, 0.0
        self._failures, self._retry_at = 0, 0.0
        self._pause: float = _POLL_SECONDS

    def _live(self, index: Index) -> tuple[str, str, int]:
        """Return what is live, what it has learned from, and its number."""
        number = index.resolve(self._community.dataset, "live")
        if number == self._described[2]:
            return self._described
        title, version = f"{self._community.dataset}@{number}", index.versions[number - 1]
        if version.digest == digest_of(bundle_path(BUILTIN)):
            live = f"The built-in model is live, as {title}. It holds comments for you, and removes none."
            return live, "It has learned from public comments, and not yet from your decisions.", number
        if version.model == OUTSIDE:
            live = f"A model from elsewhere is live, as {title}."
            return live, "It has not yet learned from your decisions.", number
        model = self._registry.load(version)
        rules = [label for label in model.labels if label not in (OK, FLAGGED)]
        learned = f"It has learned from {model.labels_read:,} decisions of yours."
        if rules:
            learned += f" It tells these rules from other harm: {', '.join(rules)}."
        if share := model.rule.audited_share:
            learned += f" About {100 * share:.2g}% of your comments are harmful."
        aim = 100 * model.rule.settings.band.precision
        acts = f"It removes the surest by itself, as your decisions prove {aim:g}% of those right."
        if not (model.rule.band and model.rule.band.removes):
            acts = "It removes none by itself, until your decisions prove that it would be right."
        return f"Your own model is live, as {title}. It holds comments for you. {acts}", learned, number

    def _save(self, progress: Progress, **changes: object) -> Progress:
        self._described = live, learned_from, version = self._live(self._registry.index())
        changed = progress.model_copy(
            update={"live": live, "learned_from": learned_from, "version": version} | changes
        )
        if changed != self._progress:
            store_learning(self._database, self._community.name, changed.model_dump())
            self._progress = changed
        return changed

    def _lack(self, progress: Progress, counts: Tally, dataset: Dataset) -> str | None:
        """Say what the next retraining waits for, if anything."""
        if time.monotonic() < self._retry_at:
            return "The last retraining failed, and will be tried again."
        is_changed = progress.settings != _hashed(dataset)
        if dataset.ingest.source and is_changed:
            return None
        made = progress.decisions + counts.new
        more = next_milestone(progress.decisions) - made
        if more > 0 and not (is_changed and progress.decisions):
            return f"It retrains after {more:,} more {'decisions' if more > 1 else 'decision'}."
        for count, kind in ((counts.removed, "removed"), (counts.allowed, "allowed")):
            if count < MIN_EXAMPLES and not dataset.ingest.source:
                return f"It retrains once you have {kind} {MIN_EXAMPLES} comments. You have {kind} {count}."
        return None

    def _has_settled(self, counts: Tally) -> bool:
        """A moderator who is deciding quickly will soon have more to learn from."""
        is_quiet, self._counted = counts.event == self._counted, counts.event
        self._due_since = self._due_since or time.monotonic()
        return is_quiet or time.monotonic() > self._due_since + _BUSY_SECONDS

    def _run_flow(self) -> bool:
        """Run `modsift retrain` on one thread, and only while the server needs no processor."""
        command = ["nice", "-n", "19", sys.executable, "-m", "modsift", "retrain"]
        variables = environment() | {THREADS: "1"}
        watchdog = start_watchdog(variables)
        with LOG.open("wb") as file:
            ended = subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
        watchdog.kill()
        watchdog.wait()
        return not ended.returncode

    def _retrain(self, progress: Progress, counts: Tally, dataset: Dataset) -> None:
        name, decisions = self._community.dataset, progress.decisions + counts.new
        log.info("Retraining on %s decisions. Its log is %s.", f"{decisions:,}", LOG.absolute())
        waiting_for = f"It is retraining on {counts.removed + counts.allowed:,} decisions now."
        progress, before = (
            self._save(progress, training=True, waiting_for=waiting_for),
            self._registry.index(),
        )
        succeeded, index = self._run_flow(), self._registry.index()
        decided, self._due_since = index.decisions[len(before.decisions) :], 0
        # Another dataset of the workspace may have failed, or a step after the gate.
        if succeeded or decided:
            self._failures = 0
            outcome = _outcome(name, decided[-1]) if decided else progress.last_attempt
            changes = {"decisions": decisions, "event": counts.event, "settings": _hashed(dataset)}
            progress = progress.model_copy(update=changes)
        else:
            self._retry_at = time.monotonic() + min(_RETRY_SECONDS * 2**self._failures, _MOST_SECONDS)
            self._failures += 1
            outcome = f"A retraining failed, so the live model stays. The server's {LOG} says why."
        log.info("%s", outcome)
        progress = progress.model_copy(update={"last_attempt": outcome})
        self._save(
            progress, training=False, waiting_for=self._lack(progress, self._count(progress), dataset) or ""
        )

    def _count(self, progress: Progress) -> Tally:
        start = time.thread_time()
        counts = tally(self._database, [self._community.name, self._community.dataset], progress.event)
        # Counting a large queue must not take the server's time.
        self._pause = min(_POLL_SECONDS + _REST * (time.thread_time() - start), _BUSY_SECONDS)
        return counts

    def check(self) -> None:
        """Say where learning stands, and retrain if it is time."""
        dataset = load_params().dataset(self._community.dataset)
        progress = self._progress
        if not progress:
            stored = learning_of(self._database, self._community.name)
            progress = Progress.model_validate(stored or {"live": "", "learned_from": "", "waiting_for": ""})
        counts = self._count(progress)
        lack = self._lack(progress, counts, dataset)
        progress = self._save(progress, training=False, waiting_for=lack or "It is about to retrain.")
        if not lack and self._has_settled(counts):
            self._retrain(progress, counts, dataset)

    def _follow(self) -> None:
        problem = None
        while True:
            try:
                self.check()
                problem = None
            except Exception as error:  # whatever it is, learning must go on once it is mended
                cause = (
                    message_of(error) if isinstance(error, ModsiftError | OSError) else type(error).__name__
                )
                if cause != problem:
                    log.warning("Retraining waits: %s", cause)
                problem = cause
            time.sleep(self._pause)

    def start(self) -> None:
        threading.Thread(target=self._follow, daemon=True).start()
