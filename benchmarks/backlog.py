"""The next item and the dashboard, in a queue of a million: `backlog.py MODEL [EMPTY_QUEUE_URL]`."""

import random
import sys
from itertools import cycle, islice
from tempfile import TemporaryDirectory

import numpy as np
import requests

from load import server
from modsift.bundle.rule import ACTIONS
from modsift.queue.arrivals import Arrival, Comment, arrivals, judge
from modsift.queue.records import Version
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.queue.store.upkeep import DAY
from modsift.registry.models import locate
from serve import traffic

SIZES, DECISIONS, LOOKS, CHUNK = (1000, 1_000_000), 300, 5, 1000
DECIDED = 0.1


def lived(new: list[Arrival], progress: float, shadow: str) -> list[Arrival]:
    """Spread the items over 29 days, give each a shadow's score, and decide the oldest."""
    for _, _, row, *_ in new:
        row["time"] -= 29 * DAY * (1 - progress)
        row |= {"shadow_model": shadow, "shadow_harm": row["harm"], "shadow_action": random.choice(ACTIONS)}
        if 0 < progress <= DECIDED:
            outcome = "remove" if random.random() < row["harm"] else "allow"
            row |= {"waiting": False, "outcome": outcome, "decided_by": "moderator"}
    return new


def time_next(session: requests.Session, url: str) -> float:
    reply = session.post(f"{url}/v1/review/next")
    body = {"ids": [reply.json()["item"]["decision_id"]], "action": "allow"}
    session.post(f"{url}/v1/review/decide", json=body).raise_for_status()
    return reply.elapsed.total_seconds()


def time_dashboard(session: requests.Session, url: str, stored: int) -> float:
    reply = session.get(f"{url}/v1/review/dashboard")
    (board,) = reply.json()["dashboards"]
    assert sum(day["review"] for day in board["traffic"]) == stored
    assert sum(pair["comments"] for pair in board["shadow_pairs"]) == stored
    return reply.elapsed.total_seconds()


def measure(model: str, queue: str) -> None:
    name, digest, load = locate(model)
    texts, version = traffic(), Version.of(bundle := load(), name, digest)
    # Every item is held, which is the worst case.
    scored = cycle(zip(texts, (each._replace(action="review") for each in judge(bundle, texts)), strict=True))
    with Database(queue, create=True) as database, requests.Session() as session:
        session.headers["Authorization"], stored = f"Bearer {add_account(database, 'moderator')}", 0
        for size in SIZES:
            while stored < size:
                some, judged = zip(*islice(scored, CHUNK), strict=True)
                new = arrivals("", version, list(map(Comment, some)), judged, 0.02)
                stored += len(Intake(database).add(lived(new, stored / SIZES[-1], name)))
            with server(f"modsift serve {model} --queue {queue} --shadow {model}") as url:
                typical, slow = np.quantile([time_next(session, url) for _ in range(DECISIONS)], [0.5, 0.99])
                boards = [time_dashboard(session, url, stored) for _ in range(LOOKS)]
            print(
                f"| {queue.partition(':')[0]} | {size:,} | {1000 * typical:.1f} ms | {1000 * slow:.1f} ms "
                f"| {np.median(boards):.2f} s | {max(boards):.2f} s |",
                flush=True,
            )


def main(model: str, queue: str | None = None) -> None:
    print("| Database | Items | Next item, median | p99 | Dashboard, median | Slowest |")
    print("|---|--:|--:|--:|--:|--:|")
    with TemporaryDirectory(dir=".") as scratch:  # /tmp may be in memory
        measure(model, queue or f"sqlite:///{scratch}/queue.db")


if __name__ == "__main__":
    main(*sys.argv[1:])
