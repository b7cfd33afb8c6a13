"""The Prefect server that `modsift schedule` starts if none is configured."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prefect import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings


@contextmanager
def own_server(port: str) -> Iterator[Callable[[], None]]:
    """Yield a function that starts it again if it has died. The temporary server has no scheduler."""
    url = os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
    command = [sys.executable, "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", port]

    server: subprocess.Popen[bytes]

    def start() -> subprocess.Popen[bytes]:
        # In a session of its own, it outlasts a Ctrl-C, and so can record how the last run ended.
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)

    def revive() -> None:
        nonlocal server
        if server.poll() is not None:
            print("Warning: the Prefect server has ended. Starting it again.", file=sys.stderr, flush=True)
            server = start()

    with temporary_settings({PREFECT_API_URL: url}), get_client(sync_client=True) as client:
        if client.api_healthcheck() is None:
            sys.exit(
                f"error: a Prefect server has port {port}. "
                f"Set PREFECT_API_URL={url} to use it, or change --port."
            )
        server = start()
        try:
            while client.api_healthcheck() is not None:
                if server.poll() is not None:
                    sys.exit(
                        f"error: the Prefect server did not start. If port {port} is in use, change --port."
                    )
                time.sleep(0.5)
            yield revive
        finally:
            server.terminate()
            try:
                server.wait(15)
            except subprocess.TimeoutExpired:
                server.kill()
