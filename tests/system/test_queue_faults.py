"""The queue when the server is killed, and when its database is down, stalled or full."""

import resource
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count

import pytest
import requests
from sqlalchemy import select

from helpers import trained
from modsift.core.urls import PASSWORD
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.queue.store.schema import items
from queues import SECRET, bearer, put, take
from services import Receiver, kill, serving, until


@pytest.fixture
def urls(postgresql, tmp_path, monkeypatch):
    trained("fast").save(tmp_path / "m")
    monkeypatch.setenv(PASSWORD, postgresql.PASSWORD)
    monkeypatch.setenv("MODSIFT_WEBHOOK_SECRET", SECRET)
    return {"sqlite": f"sqlite:///{tmp_path}/queue.db", "postgresql": postgresql.new_database()}


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_all_that_was_acknowledged_outlives_a_kill_under_load(urls, kind, tmp_path):
    stored, decided, numbers = set(), set(), count()

    def post(server):
        while True:
            body = {"texts": ["a photo", "you fool"], "ids": [next(numbers), None]}
            if (reply := server.post("/v1/score", body).json())["queued"]:
                stored.update(each["decision_id"] for each in reply["results"])

    def moderate(server, key):
        while True:
            if item := server.post("/v1/review/next", headers=key).json()["item"]:
                body = {"ids": [item["decision_id"]], "action": "remove"}
                decided.update(server.post("/v1/review/decide", body, headers=key).json()["done"])

    with Database(urls[kind], create=True) as database, Receiver() as site:
        keys, site.status = [bearer(add_account(database, name)) for name in "ab"], 503
        options = f"--queue {urls[kind]} --audit-rate 100% --webhook {site.url}"
        for enough in (20, 40, 60):
            with ThreadPoolExecutor(8) as pool, serving("m", tmp_path, options) as server:
                clients = [pool.submit(post, server) for _ in range(6)]
                clients += [pool.submit(moderate, server, key) for key in keys]
                until(lambda enough=enough: len(decided) >= enough)
                kill(server.process)
            assert all(isinstance(each.exception(), requests.RequestException) for each in clients)
        with database.reading() as connection:
            outcomes = dict(connection.execute(select(items.c.id, items.c.outcome)).all())
        assert len(stored) > 200
        assert stored <= outcomes.keys()
        assert {outcomes[id] for id in decided} == {"remove"}

        site.status = 204
        with serving("m", tmp_path, options):
            until(
                lambda: all(
                    any(id.encode() in each.body and each.status == 204 for each in site.requests)
                    for id in decided
                )
            )


@contextmanager
def down(postgresql, _):
    postgresql.kill()
    try:
        yield
    finally:
        postgresql.start()


@contextmanager
def stalled(postgresql, _):
    processes = postgresql.processes()
    for each in processes:
        each.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for each in processes:
            with suppress(Exception):
                each.send_signal(signal.SIGCONT)


@contextmanager
def full(_, server):
    """No file of the server's may grow past a size that its database has reached already."""
    before = server.process.rlimit(resource.RLIMIT_FSIZE)
    server.process.rlimit(resource.RLIMIT_FSIZE, (20_000, before[1]))
    yield
    server.process.rlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def locked(_, server):
    with closing(sqlite3.connect(server.log.with_name("queue.db"), isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def moved_away(_, server):
    away = server.log.with_name("queue.db").rename(server.log.with_name("away.db"))
    yield
    away.rename(server.log.with_name("queue.db"))


FAULTS = [
    ("postgresql", down),
    ("postgresql", stalled),
    *(("sqlite", each) for each in (full, locked, moved_away)),
]


@pytest.mark.parametrize(("kind", "fault"), FAULTS)
def test_scoring_goes_on_and_says_that_nothing_was_queued(urls, postgresql, kind, fault, tmp_path):
    def score():
        return server.post("/v1/score", {"texts": ["you fool"]}).json()

    with serving("m", tmp_path, f"--queue {urls[kind]}") as server:
        (before,) = score()["results"]
        with fault(postgresql, server):
            for _ in range(3):
                assert (reply := score())["results"] == [before | {"decision_id": None}]
                assert (reply["queued"], "Nothing was queued" in reply["queue_problem"]) == (False, True)
            body = {"comment": {"text": "you fool"}, "requestedAttributes": {"TOXICITY": {}}}
            assert server.post("/v1alpha1/comments:analyze", body).json()["modsift"]["queued"] is False
            assert server.post("/v1/moderations", {"input": "you fool"}).json()["queued"] is False
            assert (server.health()["status"], server.health()["queue"]) == ("ok", "failing")
            assert "modsift_queue_failing 1.0" in server.get("/metrics").text
        until(lambda: score()["queued"])
        assert server.health()["queue"] == "ok"
    with Database(urls[kind]) as database, database.reading() as connection:
        assert len(connection.execute(select(items)).all()) == 2, "only what was acknowledged is stored"
    assert all(word not in server.log.read_text() for word in ("sesame", "fool", "Traceback"))


def test_every_write_that_is_acknowledged_is_flushed_to_the_disk(urls):
    with Database(urls["sqlite"], create=True) as database:
        put(database, {"text": 0.5})
        take(database, "one")  # a hold may be lost, and must not leave the connection so
        put(database, {"more": 0.5})
        with database.reading() as connection:
            assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2  # FULL


def test_a_server_starts_while_its_database_is_down(urls, postgresql, tmp_path):
    postgresql.kill()
    with serving("m", tmp_path, f"--queue {urls['postgresql']}") as server:
        try:
            assert server.health()["queue"] == "failing"
            assert server.post("/v1/review/next", headers=bearer("any")).status_code == 503
        finally:
            postgresql.start()
        until(lambda: server.health()["queue"] == "ok")
        assert server.post("/v1/score", {"texts": ["you fool"]}).json()["queued"]
