"""A retraining in which nothing has changed, on a running Prefect server, beside `dvc repro`."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import requests

from workspace import run, workspace

REPEATS = 3


@contextmanager
def server() -> Iterator[None]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/api"
    os.environ.update(PREFECT_API_URL=url, PREFECT_HOME=str(Path(".prefect").resolve()))
    process = subprocess.Popen(["prefect", "server", "start", "--port", str(port)], stdout=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with suppress(requests.ConnectionError):
                if requests.get(f"{url}/health", timeout=30).ok:
                    break
            time.sleep(0.5)
        yield
    finally:
        process.kill()


def main() -> None:
    with workspace(), server():
        first = run("modsift retrain")[0]
        pairs = [(run("modsift retrain")[0], run("dvc repro")[0]) for _ in range(REPEATS)]
    flow, bare = map(median, zip(*pairs, strict=True))
    print(f"First run: {first / 60:.1f} min")
    print(f"No change: {flow:.1f} s, {flow / bare:.1f}× the {bare:.1f} s of dvc repro")


if __name__ == "__main__":
    main()
