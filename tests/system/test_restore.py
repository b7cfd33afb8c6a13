"""A backup that was taken under load restores to a server that goes on."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import inspect, select

from helpers import ROOT, STORED_REGISTRY
from modsift.core.errors import ModsiftError
from modsift.core.urls import PASSWORD
from modsift.queue.arrivals import Comment
from modsift.queue.store import schema
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.queue.store.moderating import Moderation
from modsift.registry.models import ModelRegistry
from modsift.workspace import backup_restore
from queues import bearer, delivered, put
from services import Server, background, environment, serving, until

STORED = ROOT / "tests/workspace/stored/backup-format-1.zip"
PARAMS = "version: 2\ndatasets:\n  d:\n    ingest:\n      queue: {}\n"


@pytest.fixture(autouse=True)
def _password(postgresql, monkeypatch):
    monkeypatch.setenv(PASSWORD, postgresql.PASSWORD)


def rows(url):
    with Database(url) as database, database.reading() as connection:
        tables = schema.metadata.sorted_tables
        return {
            each.name: connection.execute(select(each).order_by(*each.primary_key)).all() for each in tables
        }


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_all_that_was_acknowledged_before_it_began_is_restored(kind, postgresql, workspace, cli, tmp_path):
    url = postgresql.new_database() if kind == "postgresql" else "sqlite:///queue.db"
    shutil.copytree(STORED_REGISTRY, "registry")
    Path("params.yaml").write_text(PARAMS.format(url))
    with Database(url, create=True) as database:
        site, admin = (bearer(add_account(database, role, role)) for role in ("site", "admin"))
    decided, numbers, stop = {}, count(), threading.Event()

    def moderate():
        while not stop.is_set():
            id = next(numbers)
            body = {"text": f"comment {id}", "action": ["allow", "remove"][id % 2]}
            server.post(f"/v1/comments/{id}/decision", body, headers=site).raise_for_status()
            decided[id] = body["action"]

    def promote():
        registry = ModelRegistry("d")
        while not stop.wait(0.1):
            registry.promote(str(3 - registry.index().live), "by turns")

    with serving("d@live", workspace, f"--queue {url}") as server, ThreadPoolExecutor(4) as pool:
        load = [pool.submit(each) for each in (moderate, moderate, moderate, promote)]
        try:
            until(lambda: len(decided) >= 64 or any(each.done() for each in load))
            before = dict(decided)
            cli("backup", "-o", "../backup.zip")
        finally:
            stop.set()
        assert [each.result() for each in load] == [None] * 4
    assert len(decided) > len(before) >= 64
    original = rows(url)

    new, option = tmp_path / "new", ["--queue", postgresql.new_database()] * (kind == "postgresql")
    if option:
        assert "Give --queue" in cli("restore", "../backup.zip", new, fails=True)
        assert "holds a queue already" in cli("restore", "../backup.zip", new, "--queue", url, fails=True)
    cli("restore", "../backup.zip", new, *option)
    copy = rows(option[1] if option else f"sqlite:///{new}/queue.db")
    # An item's outcome and its event are written together, so a copy of one moment has both or neither.
    decisions = {each.item for each in copy["modsift_events"] if each.kind == "decision"}
    assert {each.seq for each in copy["modsift_items"] if each.outcome} == decisions

    with background(f"modsift start {new} --port 0", tmp_path, environment(tmp_path), tmp_path / "new.log"):
        restored = Server(tmp_path / "new.log")
        assert restored.health()["model"] == f"d@{ModelRegistry('d', new / 'registry').index().live}"
        assert {
            id: restored.get(f"/v1/comments/{id}", headers=site).json()["action"] for id in before
        } == before
        assert restored.get("/v1/review/me", headers=admin).ok
        later = restored.post(
            "/v1/comments/later/decision", {"text": "new", "action": "remove"}, headers=site
        )
        assert later.json()["action"] == "remove"
    assert rows(url) == original


def test_every_value_survives_the_way_to_postgresql_and_back(postgresql, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, there = "sqlite:///first/queue.db", postgresql.new_database()
    cli("restore", STORED, "first")
    text = "a long enough\ttext, with \\N, \\. and 'quotes'\r\non two lines: 谢谢 🙂"
    with Database(first) as database:
        comment = Comment(text, "7/é", "", author="null", features={"a": None, "b\0": 0.1 + 0.2})
        Moderation(database).decide("one", put(database, [(comment, 1 / 3)]), "remove")
    cli("backup", "--queue", first, "-o", "1.zip")
    cli("restore", "1.zip", "second", "--queue", there)
    cli("backup", "--queue", there, "-o", "2.zip")
    cli("restore", "2.zip", "third", "--queue", "sqlite:///back.db")
    assert rows(first) == rows(there) == rows("sqlite:///third/back.db")
    with Database(there) as database:
        Moderation(database).decide("one", put(database, {"a new one": 0.5}), "allow")
        numbers = [each["seq"] for each in delivered(database)]
    assert numbers[2] > numbers[1] + 1 > 10**12


def test_a_restore_that_fails_leaves_the_database_empty(postgresql, cli, tmp_path, monkeypatch):
    def revive(_):
        raise ModsiftError("The last step failed.")

    monkeypatch.setattr(backup_restore, "revive", revive)
    url = postgresql.new_database()
    assert "last step" in cli("restore", STORED, tmp_path / "new", "--queue", url, fails=True)
    with Database(url) as database, database.connected() as connection:
        assert inspect(connection).get_table_names() == []
    assert not (tmp_path / "new").exists()


def test_a_registry_on_s3_comes_into_the_new_folder(s3, workspace, cli, tmp_path):
    for path in filter(Path.is_file, STORED_REGISTRY.rglob("*")):
        s3.put(f"backed-up/{path.relative_to(STORED_REGISTRY)}", path.read_bytes())
    Path("params.yaml").write_text(
        PARAMS.format("sqlite:///q.db") + "registry: {location: 's3://team/backed-up'}\n"
    )
    with Database("sqlite:///q.db", create=True) as database:
        database.migrate()
    cli("backup", "-o", "b.zip")
    assert "Live: d@2" in cli("restore", "b.zip", tmp_path / "new")
    assert "s3:" not in (tmp_path / "new/params.yaml").read_text()
