"""`modsift schedule`: a server, unless one is configured, and a process that runs the flow when it is due."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings
from pydantic import ValidationError

from flows.ending import exit_within
from flows.retrain import retrain

STOP_SECONDS = 20


class _Runner(Runner):
    def handle_sigterm(self, *args: Any, **kwargs: Any) -> None:
        exit_within(STOP_SECONDS, 0)
        print("Stopping.", file=sys.stderr, flush=True)
        super().handle_sigterm(*args, **kwargs)


@contextmanager
def _server(port: str) -> Iterator[None]:
    """The temporary server will not do: it has no scheduler."""
    url = os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
    command = [sys.executable, "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", port]
    with temporary_settings({PREFECT_API_URL: url}), get_client(sync_client=True) as client:
        if client.api_healthcheck() is None:
            sys.exit(
                f"error: a Prefect server has port {port}. "
                f"Set PREFECT_API_URL={url} to use it, or change --port."
            )
        # In a session of its own, it outlasts a Ctrl-C, and so can record how the last run ended.
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
        try:
            while client.api_healthcheck() is not None:
                if server.poll() is not None:
                    sys.exit(
                        f"error: the Prefect server did not start. If port {port} is in use, change --port."
                    )
                time.sleep(0.5)
            yield
        finally:
            server.terminate()
            try:
                server.wait(15)
            except subprocess.TimeoutExpired:
                server.kill()


def main(cron: str, timezone: str, port: str) -> None:
    try:
        schedule = CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        problem = error.errors()[0]
        sys.exit(f"error: --{problem['loc'][0]}: {problem['msg']}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        if not get_current_settings().api.url:
            stack.enter_context(_server(port))
        name = "local-" + "".join(filter(str.isalnum, Path.cwd().name))
        runner = _Runner(name=name, pause_on_shutdown=True, limit=None)
        limit = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
        runner.add_flow(retrain, name=name, schedules=[schedule], concurrency_limit=limit)
        signal.signal(signal.SIGINT, runner.handle_sigterm)
        print(f"Retraining at '{cron}' ({timezone}), on {get_current_settings().api.url}.")
        print(f"To retrain now: prefect deployment run retrain/{name}", flush=True)
        try:
            asyncio.run(runner.start())
        except Exception as error:
            if not runner.stopping:
                raise
            print(f"Warning: the schedule could not be paused ({type(error).__name__}).", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
