"""`modsift serve` under load: `serve.py FAST HEAVY [POSTGRESQL_URL]`. It needs `wrk` on PATH.

FAST is a `fast` model of Davidson, and HEAVY a model that fills a core.
"""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from fastapi import FastAPI
from pydantic import BaseModel

from load import Load, load, server
from modsift.data.catalog import corpora as catalog

ROUNDS, SECONDS, SLOW_ROUNDS, SLOW_SECONDS = 5, 4, 3, 15
SCORE = "/v1/score"
BODIES: dict[str, Callable[[str], object]] = {
    SCORE: lambda text: {"texts": [text]},
    "/v1alpha1/comments:analyze": lambda text: {
        "comment": {"text": text},
        "requestedAttributes": {"TOXICITY": {}},
    },
    "/v1/moderations": lambda text: {"input": text},
}

idle = FastAPI()


class Texts(BaseModel):
    texts: list[str]


@idle.post(SCORE)
async def nothing(request: Texts) -> dict[str, int]:
    return {"texts": len(request.texts)}


def traffic() -> list[str]:
    """Return Davidson's harmless comments, and enough of the others to make a tenth."""
    rows = list(catalog.corpus("davidson").rows())
    harmless = [k for k, row in enumerate(rows) if row.labels == ["ok"]]
    others = sorted(set(range(len(rows))).difference(harmless))
    return [rows[k].text for k in sorted(harmless + others[:: 9 * len(others) // len(harmless)])]


def compare(peer: str, cases: Iterable[tuple[str, str, str]], texts: list[str], slow: bool = False) -> None:
    """Print each case's name, and its load on a server's route beside that of the first. Rounds alternate."""
    cases, found = list(cases), dict[str, list[Load]]()
    for _ in range(SLOW_ROUNDS if slow else ROUNDS):
        for name, url, route in cases:
            found.setdefault(name, []).append(
                load(url + route, map(BODIES[route], texts), SLOW_SECONDS if slow else SECONDS)
            )
            time.sleep(3 * slow)  # the server still scores the requests that wrk has left
    print(f"\n| | Requests/s | × {peer} | p99 | Errors |\n|---|--:|--:|--:|--:|")
    for name, loads in found.items():
        ratio = median(
            ours.rate / theirs.rate for ours, theirs in zip(loads, found[cases[0][0]], strict=True)
        )
        rates, tails, errors = zip(*loads, strict=True)
        print(
            f"| {name} | {median(rates):,.0f} | {ratio:.2f} | {median(tails):,.1f} ms | {sum(errors):.0f} |",
            flush=True,
        )


def compare_workers(heavy: str, texts: list[str]) -> None:
    with ExitStack() as stack:
        urls = [
            stack.enter_context(server(f"modsift serve {heavy} --workers {n}", OMP_NUM_THREADS="1"))
            for n in (1, 2)
        ]
        cases = [("One worker", urls[0], SCORE), ("Two workers", urls[1], SCORE)]
        # Both must go round the same texts, or the quicker would reach others, of another length.
        compare("one worker", cases, texts[::100], slow=True)


def main(fast: str, heavy: str, postgresql: str | None = None) -> None:
    texts, here = traffic(), Path(__file__).resolve().parent
    with (
        server(f"uvicorn serve:idle --app-dir {here} --no-access-log") as peer,
        server(f"modsift serve {fast}") as url,
    ):
        routes = [(f"`{route}`", url, route) for route in BODIES]
        compare("FastAPI alone", [("FastAPI, scoring nothing", peer, SCORE), *routes], texts)
        with TemporaryDirectory(dir=".") as scratch:  # /tmp may be in memory
            for name, queue in {"SQLite": f"sqlite:///{scratch}/queue.db", "PostgreSQL": postgresql}.items():
                if queue:
                    with server(f"modsift serve {fast} --queue {queue}") as queued:
                        compare("no queue", [("No queue", url, SCORE), (name, queued, SCORE)], texts)
    compare_workers(heavy, texts)


if __name__ == "__main__":
    main(*sys.argv[1:])
