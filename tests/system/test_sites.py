"""Two sites, each with its own server, on one queue."""

import json
import shutil

import pytest

from helpers import STORED_REGISTRY
from modsift.core.urls import PASSWORD
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from queues import SECRET, bearer
from services import Receiver, serving, until


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, postgresql, tmp_path, monkeypatch):
    monkeypatch.setenv(PASSWORD, postgresql.PASSWORD)
    monkeypatch.setenv("MODSIFT_WEBHOOK_SECRET", SECRET)
    return postgresql.new_database() if request.param == "postgresql" else f"sqlite:///{tmp_path}/queue.db"


def server_of(folder, dataset, options):
    shutil.copytree(STORED_REGISTRY / "d", folder / "registry" / dataset)
    return serving(f"{dataset}@live", folder, f"--audit-rate 100% {options}", MODSIFT_REGISTRY="registry")


def told(site):
    return {json.loads(each.body)["data"]["decision_id"] for each in site.requests}


def test_each_decision_reaches_its_own_site_whichever_server_it_was_made_on(url, tmp_path):
    body = {"texts": [f"comment {n}" for n in range(20)], "ids": list(range(20))}
    with (
        Database(url, create=True) as database,
        Receiver() as forum,
        Receiver() as games,
        server_of(tmp_path / "a", "forum", f"--queue {url} --webhook {forum.url}") as first,
        server_of(tmp_path / "b", "games", f"--queue {url} --webhook {games.url}") as second,
        server_of(tmp_path / "c", "forum", f"--queue {url}") as for_moderators,
    ):
        key, replies = (
            bearer(add_account(database, "one")),
            [each.post("/v1/score", body) for each in (first, second)],
        )
        ids = [[each["decision_id"] for each in reply.json()["results"]] for reply in replies]
        assert len({*ids[0], *ids[1]}) == 40
        for k, server in enumerate([first, second, for_moderators]):
            decision = {"ids": ids[0][k::3] + ids[1][k::3], "action": "remove"}
            assert not server.post("/v1/review/decide", decision, headers=key).json()["refused"]
        until(lambda: len(forum.requests + games.requests) >= 40)
        assert [told(forum), told(games)] == list(map(set, ids))
        assert "This one's community is games" in second.log.read_text()
