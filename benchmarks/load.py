"""Servers on loopback, and load from wrk."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

CONNECTIONS = 32
_SCRIPT = """
local requests, at = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, errors)
end
"""


class Load(NamedTuple):
    rate: float
    p99_ms: float
    errors: float


@contextmanager
def server(command: str, **variables: str) -> Iterator[str]:
    """Run a command that takes --port, and yield its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{(port := free.getsockname()[1])}"
    process = subprocess.Popen(
        [*command.split(), "--port", str(port)], stdout=sys.stderr, env=os.environ | variables
    )
    try:
        while process.poll() is None:
            with suppress(OSError), urllib.request.urlopen(f"{url}/openapi.json"):
                break
            time.sleep(0.2)
        else:
            sys.exit(f"`{command}` failed.")
        yield url
    finally:
        process.terminate()
        process.wait()


def load(url: str, bodies: Iterable[object], seconds: int) -> Load:
    with TemporaryDirectory() as scratch:
        (script := Path(scratch, "load.lua")).write_text(_SCRIPT)
        (file := Path(scratch, "bodies")).write_text("\n".join(map(json.dumps, bodies)))
        command = [
            "wrk",
            "-t1",
            f"-c{CONNECTIONS}",
            f"-d{seconds}s",
            "--timeout",
            "30s",
            "-s",
            script,
            url,
            "--",
            file,
        ]
        return Load(*map(float, subprocess.check_output(list(map(str, command))).splitlines()[-1].split()))
