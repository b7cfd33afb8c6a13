"""Who may change a server's queue, and what strangers see of a server that has a key."""

import json
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from helpers import STORED_REGISTRY, trained
from modsift.core.errors import ModsiftError
from modsift.queue.store.database import Database
from modsift.queue.store.schema import items
from modsift.serve.access import listening_address
from modsift.serve.settings import ServeSettings
from queues import bearer
from services import serving

ANALYZE, SUGGEST = "/v1alpha1/comments:analyze", "/v1alpha1/comments:suggestscore"
FEEDBACK = {"comment": {"text": "you fool"}, "attributeScores": {"TOXICITY": {"summaryScore": {}}}}
ANALYSIS = {"comment": {"text": "you fool"}, "requestedAttributes": {"TOXICITY": {}}}
STORING = {
    "/v1/score": {"texts": ["an edit"], "ids": ["1"]},
    "/models/news/v1/score": {"texts": ["you fool"]},
    "/v1/moderations": {"input": "you fool"},
    ANALYZE: ANALYSIS,
}
FOREIGN = [
    {"Origin": "https://other.example"},
    {"Origin": "https://other.example", "Sec-Fetch-Site": "cross-site"},
    {"Origin": "null"},
    {"Origin": "http://localhost:3000", "Host": "localhost:8000"},
    {"Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-site"},
    {"Origin": "https://forum.example.other.example"},
    # The page's own name now points at this machine.
    {"Origin": "http://other.example:8000", "Host": "other.example:8000"},
    {"Origin": "http://other.example", "Host": "other.example", "Sec-Fetch-Site": "same-origin"},
    {"Origin": "http://127.0.0.1.other.example", "Host": "127.0.0.1.other.example"},
]
WELCOME = [
    {"Content-Type": "application/x-www-form-urlencoded"},  # curl -d
    {"Host": "modsift.internal"},
    {"Origin": "https://forum.example", "Sec-Fetch-Site": "cross-site"},
    {"Origin": "http://localhost:8000", "Host": "localhost:8000"},
    {"Origin": "http://[::1]:8000", "Host": "[::1]:8000"},
    {"Origin": "https://proxy.example", "Host": "proxy.example"},
    {"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"},
]


def running(folder, url, options):
    trained("linear").save(folder / "m")
    options = f"--queue {url} {options}"
    with Database(url, create=True) as database, serving("news=m", folder, options) as server:
        yield SimpleNamespace(server=server, database=database)


@pytest.fixture(scope="module")
def keyless(tmp_path_factory, new_queue):
    yield from running(tmp_path_factory.mktemp("open"), new_queue(), "--cors-origin https://forum.example")


@pytest.fixture(scope="module")
def keyed(tmp_path_factory, new_queue):
    yield from running(tmp_path_factory.mktemp("keyed"), new_queue(), "--api-key open-sesame")


def stored(world):
    """Return the items, without the explanations that the server adds in its own time."""
    columns = [each for each in items.c if each.name != "explanation"]
    with world.database.reading() as connection:
        return connection.execute(select(*columns).order_by(items.c.seq)).all()


def batch(world, path, body, headers=None, inner=""):
    part = f"--b\nContent-Type: application/http\n\nPOST {path} HTTP/1.1\n{inner}\n{json.dumps(body)}\n--b--"
    kind = {"Content-Type": "multipart/mixed; boundary=b"}
    return world.server.post("/batch", data=part, headers=kind | (headers or {}))


@pytest.mark.parametrize("path", [SUGGEST, f"/models/news{SUGGEST}", f"{SUGGEST}?key=any"])
def test_feedback_is_refused_until_the_server_has_a_key(keyless, path):
    before, error = stored(keyless), keyless.server.post(path, FEEDBACK).json()["error"]
    assert (error["code"], error["status"]) == (403, "PERMISSION_DENIED")
    assert "MODSIFT_API_KEY" in error["message"]
    assert "403 Forbidden" in batch(keyless, path, FEEDBACK).text
    assert stored(keyless) == before


def test_feedback_needs_the_key_that_the_server_has(keyed):
    assert keyed.server.post(SUGGEST, FEEDBACK).status_code == 401
    assert "401 Unauthorized" in batch(keyed, SUGGEST, FEEDBACK).text
    assert stored(keyed) == []
    assert "200 OK" in batch(keyed, SUGGEST, FEEDBACK, bearer("open-sesame") | FOREIGN[0]).text
    assert [each.outcome for each in stored(keyed)] == ["allow"]


@pytest.mark.parametrize("headers", FOREIGN, ids=str)
def test_another_sites_page_changes_nothing(keyless, headers):
    assert keyless.server.post("/v1/score", {"texts": ["you idiot"], "ids": ["1"]}).json()["queued"]
    before = stored(keyless)
    for path, body in STORING.items():
        reply = keyless.server.post(path, body, headers=headers | {"Content-Type": "text/plain"})
        assert (reply.status_code, "--cors-origin" in reply.text) == (403, True), path
    assert batch(keyless, ANALYZE, ANALYSIS, headers, "Origin: https://forum.example\n").status_code == 403
    assert keyless.server.post("/v1/score", {"texts": ["a"], "trial": True}, headers=headers).ok
    assert stored(keyless) == before


@pytest.mark.parametrize("headers", WELCOME, ids=str)
def test_programs_the_servers_own_pages_and_allowed_ones_need_no_key(keyless, headers):
    before = len(stored(keyless))
    assert keyless.server.post("/v1/score", {"texts": ["you fool"]}, headers=headers).json()["queued"]
    assert len(stored(keyless)) == before + 1


@pytest.mark.parametrize("prefix", ["", "/models/news"])
@pytest.mark.parametrize("headers", [{}, bearer("wrong")])
def test_a_stranger_sees_only_that_the_server_is_up(keyed, prefix, headers):
    server = keyed.server
    assert server.get(f"{prefix}/health", headers=headers).json() == {"status": "ok"}
    assert server.get(f"{prefix}/metrics", headers=headers).status_code == 401
    assert "modsift_" not in server.get(f"{prefix}/metrics%0A", headers=headers).text
    assert "news" not in server.get("/models/absent/health", headers=headers).text


def test_the_key_shows_the_rest_and_a_server_with_none_shows_all(keyed, keyless):
    for server, headers in ((keyed.server, bearer("open-sesame")), (keyless.server, {})):
        assert server.get("/health", headers=headers).json()["family"] == "linear"
        assert "modsift_texts_total" in server.get("/metrics", headers=headers).text
        assert "has news" in server.get("/models/absent/health", headers=headers).text


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0"])
def test_a_queue_is_not_opened_to_the_network_without_a_key(cli, tmp_path, monkeypatch, host, workers):
    monkeypatch.delenv("MODSIFT_API_KEY", raising=False)
    options = ["--queue", f"sqlite:///{tmp_path}/q.db", "--host", host, "--workers", workers, "--port", 0]
    assert "MODSIFT_API_KEY" in cli("serve", STORED_REGISTRY.with_name("linear"), *options, fails=True)
    assert list(tmp_path.iterdir()) == []


def test_every_other_server_may_listen():
    queue = {"queue": "sqlite:///q.db"}
    assert listening_address("localhost", ServeSettings(**queue)) == "127.0.0.1"
    assert listening_address("::1", ServeSettings(**queue)) == "::1"
    assert listening_address("0.0.0.0", ServeSettings(**queue, api_key="k")) == "0.0.0.0"
    assert listening_address("0.0.0.0", ServeSettings()) == "0.0.0.0"
    with pytest.raises(ModsiftError, match="no known address"):
        listening_address("a" * 64, ServeSettings())
