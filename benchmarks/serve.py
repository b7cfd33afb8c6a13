"""`modsift serve` under load, beside a FastAPI route that scores nothing. It needs `wrk` on PATH."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import FastAPI

from modsift.serve.own import ScoreRequest
from workspace import labelled, trained

SECONDS, CONNECTIONS = 60, 32
BODIES = {
    "/v1/score": lambda text: {"texts": [text]},
    "/v1alpha1/comments:analyze": lambda text: {
        "comment": {"text": text},
        "requestedAttributes": {"TOXICITY": {}},
    },
    "/v1/moderations": lambda text: {"input": text},
}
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

idle = FastAPI()


@idle.post("/v1/score")
async def nothing(request: ScoreRequest) -> dict[str, int]:
    return {"texts": len(request.texts)}


@contextmanager
def server(*command: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen([*command, "--port", str(port)], stdout=sys.stderr)
    try:
        time.sleep(5)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def load(url: str, route: str, texts: list[str]) -> list[float]:
    """Return the requests a second, the 99th percentile in milliseconds, and the errors."""
    with TemporaryDirectory() as scratch:
        (script := Path(scratch, "load.lua")).write_text(_SCRIPT)
        (bodies := Path(scratch, "bodies")).write_text("\n".join(json.dumps(BODIES[route](t)) for t in texts))
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "-s", script, url + route, "--", bodies]
        return list(map(float, subprocess.check_output(list(map(str, command))).splitlines()[-1].split()))


def main() -> None:
    here = str(Path(__file__).resolve().parent)
    with trained() as split:
        texts = labelled("davidson", split).frame["text"].tolist()
        with server("uvicorn", "serve:idle", "--app-dir", here, "--no-access-log") as url:
            results = {"FastAPI, scoring nothing": (peer := load(url, "/v1/score", texts))}
        with server("modsift", "serve", "models/davidson/fast") as url:
            results |= {f"`{route}`": load(url, route, texts) for route in BODIES}
    print("| Route | Requests/s | × FastAPI alone | p99 | Errors |\n|---|--:|--:|--:|--:|")
    for name, (rate, slow, errors) in results.items():
        print(f"| {name} | {rate:,.0f} | {rate / peer[0]:.2f} | {slow:.1f} ms | {errors:.0f} |")


if __name__ == "__main__":
    main()
