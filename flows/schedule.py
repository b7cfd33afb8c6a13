"""`modsift schedule`: a server, unless one is configured, and a process that runs the flow when it is due."""

import asyncio
import hashlib
import secrets
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from filelock import FileLock, Timeout
from httpx import HTTPError
from prefect import get_client
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.settings import get_current_settings
from pydantic import ValidationError

from flows.ending import end_dead_runs, exit_within
from flows.retrain import retrain
from flows.server import own_server
from modsift.core.files import atomic
from modsift.workspace.layout import SCRATCH
from modsift.workspace.runner.process import redact

STOP_SECONDS = 20
IDENTITY = SCRATCH / "identity"


class _Runner(Runner):
    def handle_sigterm(self, *args: Any, **kwargs: Any) -> None:
        exit_within(STOP_SECONDS, 0)
        print("Stopping.", file=sys.stderr, flush=True)
        super().handle_sigterm(*args, **kwargs)


def _say(warning: str) -> None:
    with suppress(OSError):  # the log may be on a full disk
        print(warning, file=sys.stderr, flush=True)


def _is_due(deployment: UUID) -> bool:
    with get_client(sync_client=True) as client:
        return bool(client.get_scheduled_flow_runs_for_deployments([deployment], datetime.now(UTC)))


def _serve(runner: Runner, deployment: UUID, revive: Callable[[], None]) -> None:
    """Prefect's own loop ends after three failed polls, and cannot tell a dead run from one that is going."""
    failing = False
    with asyncio.Runner() as loop:
        while not runner.stopping:
            try:
                revive()
                end_dead_runs(deployment)
                if _is_due(deployment):
                    loop.run(runner.start(run_once=True))
                if failing:
                    _say("The schedule is working again.")
                failing = False
            except ObjectNotFound:
                sys.exit("error: the Prefect server has lost the deployment. Run `modsift schedule` again.")
            except Exception as error:
                if not (failing or runner.stopping):
                    _say(f"Warning: the schedule is held up by {_cause(error)}. It keeps trying.")
                failing = True
            if not runner.stopping:
                time.sleep(runner.query_seconds)


def _cause(error: Exception) -> str:
    source = "the Prefect server" if isinstance(error, HTTPError) else "an error"
    return f"{source} ({type(error).__name__}: {redact(str(error))})"


def _pause(deployment: UUID) -> None:
    try:
        with get_client(sync_client=True) as client:
            client.pause_deployment(deployment)
    except (HTTPError, ObjectNotFound) as error:
        _say(f"Warning: the schedule could not be paused ({type(error).__name__}).")


def deployment_name() -> str:
    """Workspaces may share a server. Two machines may have one path, and a copy has the same files."""
    if not IDENTITY.is_file():
        with atomic(IDENTITY) as draft:
            draft.write_text(secrets.token_hex(16), encoding="ascii")
    digest = hashlib.sha256(IDENTITY.read_bytes() + bytes(Path.cwd())).hexdigest()
    return f"local-{''.join(filter(str.isalnum, Path.cwd().name))}-{digest[:8]}"


def main(cron: str, timezone: str, port: str) -> None:
    try:
        schedule = CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        problem = error.errors()[0]
        sys.exit(f"error: --{problem['loc'][0]}: {problem['msg']}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        SCRATCH.mkdir(exist_ok=True)
        try:  # a second one would take this one's runs for dead
            stack.enter_context(FileLock(SCRATCH / "schedule.lock", blocking=False))
        except Timeout:
            sys.exit("error: `modsift schedule` is running in this workspace already.")
        configured = get_current_settings().api.url
        revive = (lambda: None) if configured else stack.enter_context(own_server(port))
        name = deployment_name()
        runner = _Runner(name=name, pause_on_shutdown=False, limit=None)
        limit = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
        deployment: Any = runner.add_flow(retrain, name=name, schedules=[schedule], concurrency_limit=limit)
        stack.callback(_pause, deployment)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, runner.handle_sigterm)
        print(f"Retraining at '{cron}' ({timezone}), on {get_current_settings().api.url}.")
        print(f"To retrain now: prefect deployment run retrain/{name}", flush=True)
        _serve(runner, deployment, revive)


if __name__ == "__main__":
    main(*sys.argv[1:])
