"""The time to a moderator's next item, in a queue of a million: `backlog.py MODEL [EMPTY_QUEUE_URL]`."""

import sys
import time
from itertools import cycle, islice
from tempfile import TemporaryDirectory

import numpy as np
import requests

from load import server
from modsift.queue.arrivals import Comment, arrivals, judge
from modsift.queue.records import Version
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.registry.models import locate
from serve import traffic

SIZES, DECISIONS, CHUNK = (1000, 1_000_000), 300, 1000


def measure(model: str, queue: str) -> None:
    name, digest, load = locate(model)
    texts, version = traffic(), Version.of(bundle := load(), name, digest)
    # Every item waits, which is the worst case.
    scored = cycle(zip(texts, (each._replace(action="review") for each in judge(bundle, texts)), strict=True))
    with Database(queue, create=True) as database, requests.Session() as session:
        session.headers["Authorization"], stored = f"Bearer {add_account(database, 'moderator')}", 0
        for size in SIZES:
            while stored < size:
                some, judged = zip(*islice(scored, CHUNK), strict=True)
                stored += len(
                    Intake(database).add(arrivals("", version, list(map(Comment, some)), judged, 0.02))
                )
            with server(f"modsift serve {model} --queue {queue}") as url:
                seconds = []
                for _ in range(DECISIONS):
                    start = time.perf_counter()
                    item = session.post(f"{url}/v1/review/next").json()["item"]
                    seconds.append(time.perf_counter() - start)
                    body = {"ids": [item["decision_id"]], "action": "allow"}
                    session.post(f"{url}/v1/review/decide", json=body).raise_for_status()
                board = session.get(f"{url}/v1/review/dashboard").elapsed.total_seconds()
            typical, slow = 1000 * np.quantile(seconds, [0.5, 0.99])
            kind = queue.partition(":")[0]
            print(
                f"| {kind} | {size:,} | {typical:.1f} ms | {slow:.1f} ms | {board:.2f} s |",
                flush=True,
            )


def main(model: str, queue: str | None = None) -> None:
    print("| Database | Waiting items | Next item, median | p99 | Dashboard |\n|---|--:|--:|--:|--:|")
    with TemporaryDirectory(dir=".") as scratch:  # /tmp may be in memory
        measure(model, queue or f"sqlite:///{scratch}/queue.db")


if __name__ == "__main__":
    main(*sys.argv[1:])
