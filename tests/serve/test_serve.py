"""`modsift serve` as a process: its own routes, its guards, and changes of model."""

import asyncio
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from helpers import FIRST, PROBE, SECOND, STORED_REGISTRY, trained
from modsift.registry.models import ModelRegistry
from modsift.serve.batcher import MicroBatcher
from modsift.serve.protocol import Refusal
from services import serving, until

SCORE, KEY = "/v1/score", {"Authorization": "Bearer open-sesame"}
ROUTES = {
    SCORE: lambda text: {"texts": [text]},
    "/v1/moderations": lambda text: {"input": text},
    "/v1alpha1/comments:analyze": lambda text: {
        "comment": {"text": text},
        "requestedAttributes": {"TOXICITY": {}},
    },
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    trained("fast").save((folder := tmp_path_factory.mktemp("served")) / "m")
    with serving("m", folder, "--max-batch 40 --max-body 50000", MODSIFT_API_KEY="open-sesame") as running:
        yield running


@pytest.mark.parametrize(
    "texts",
    [
        [],
        [""],
        ["you f00l", " ", "a\nb", "😀", "qzx", "\ud83d", "\0"],
        ["a new photo. " * 2000 + "idiot fool"],
    ],
    ids=range(4),
)
def test_scores_are_the_librarys(server, texts):
    model, results = trained("fast"), server.post(SCORE, {"texts": texts}, headers=KEY).json()["results"]
    assert [each["prediction"] for each in results] == model.predict(texts)
    assert [each["action"] for each in results] == model.actions(texts)
    assert [each["scores"]["flagged"] for each in results] == pytest.approx(model.predict_proba(texts)[:, 1])


def test_another_script_goes_to_people_with_its_reason(server):
    foreign, plain = server.post(SCORE, {"texts": ["谢谢你的照片", "a photo"]}, headers=KEY).json()["results"]
    assert (foreign["action"], foreign["reason"], "reason" in plain) == ("review", "unreadable", False)


def test_requests_that_are_scored_together_get_their_own_results(server):
    batches = [[f"{'fool ' * (n % 3)}photo{' the' * n}"] * (n % 4) for n in range(60)]
    with ThreadPoolExecutor(20) as pool:
        replies = pool.map(lambda texts: server.post(SCORE, {"texts": texts}, headers=KEY).json(), batches)
    for texts, reply in zip(batches, replies, strict=True):
        scores = [each["scores"]["ok"] for each in reply["results"]]
        assert scores == pytest.approx(trained("fast").predict_proba(texts)[:, 0])


def test_an_explanation_points_at_the_words(server):
    text = "😀 a new f00l today"
    (result,) = server.post(SCORE, {"texts": [text], "explain": True}, headers=KEY).json()["results"]
    strongest = max(result["explanation"]["words"], key=lambda word: word["effect"])
    assert (result["explanation"]["label"], text[strongest["start"] : strongest["end"]]) == (
        "flagged",
        "f00l",
    )


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("{", 400, "not JSON"),
        ("", 400, "The body"),
        ("[]", 400, "The body"),
        (b'{"texts": ["\xff"]}', 400, "body"),
        ("[" * 2000, 400, "body"),
        ('{"texts": "one"}', 400, "texts: Input should be a valid list"),
        ('{"texts": ["a", null]}', 400, "texts.1"),
        ('{"texts": [], "explian": true}', 400, "explian"),
        (json.dumps({"texts": ["a"] * 41}), 413, "at most 40 texts"),
        (json.dumps({"texts": ["a"] * 33, "explain": True}), 413, "at most 32"),
        (json.dumps({"texts": ["a" * 50_000]}), 413, "50,000 bytes"),
        (iter([b" " * 30_000] * 2), 413, "50,000 bytes"),
    ],
    ids=range(12),
)
def test_a_bad_request_is_told_why(server, body, status, message):
    reply = server.post(SCORE, data=body, headers=KEY)
    assert reply.status_code == status
    assert message in reply.json()["error"]["message"]


@pytest.mark.parametrize("route", ROUTES)
def test_each_scoring_route_needs_the_key_and_logs_no_text(server, route):
    body = ROUTES[route]("zebra")
    for options in ({}, {"params": {"key": "wröng"}}, {"headers": {"Authorization": "Bearer "}}):
        assert server.post(route, body, **options).status_code == 401
    assert server.post(route, body, params={"key": "open-sesame"}).ok
    assert server.post(route, dict.fromkeys(body, 1) | {"zebra": 1}, headers=KEY).status_code == 400
    assert server.get("/zebra").status_code == 404
    for shown in (server.log.read_text(), server.metrics()):
        assert "zebra" not in shown
        assert "sesame" not in shown


def test_metrics_and_openapi(server):
    def counts():
        families = text_string_to_metric_families(server.metrics())
        found = {(each.name, *each.labels.values()): each.value for one in families for each in one.samples}
        return np.array(
            [found["modsift_texts_total",], found.get(("modsift_requests_total", SCORE, "200"), 0)]
        )

    before = counts()
    server.post(SCORE, {"texts": ["a", "b", "c"]}, headers=KEY)
    assert (counts() - before).tolist() == [3, 1]
    assert server.get("/openapi.json").json()["paths"].keys() >= {*ROUTES, "/health", "/metrics"}


@pytest.mark.parametrize(("texts", "admitted"), [(["short"], 40), (["long" * 1000], 2)])
def test_requests_past_the_bound_are_refused_at_once_and_the_others_answered(texts, admitted):
    go = threading.Event()
    model = SimpleNamespace(is_light=False, judge=lambda texts: go.wait(60) and np.zeros((len(texts), 2)))

    async def crowd():
        batcher = MicroBatcher(40)
        waiting = [asyncio.create_task(batcher.score(model, texts)) for _ in range(admitted)]
        await asyncio.sleep(0)
        with pytest.raises(Refusal) as refused:
            await batcher.score(model, texts)
        go.set()
        return refused.value.reply(SCORE), [
            *await asyncio.gather(*waiting),
            await batcher.score(model, texts),
        ]

    reply, results = asyncio.run(crowd())
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
    assert np.shape(results) == (admitted + 1, 1, 2)


@contextmanager
def traffic(server):
    """Keep asking. Yield the set of answers so far, each with the model that gave it."""
    answers, stop = set(), threading.Event()

    def ask():
        while not stop.is_set():
            reply = server.post(SCORE, {"texts": PROBE}).json()
            answers.add((reply["model"], *(each["prediction"] for each in reply["results"])))

    with ThreadPoolExecutor(3) as pool:
        clients = [pool.submit(ask) for _ in range(3)]
        try:
            yield answers
        finally:
            stop.set()
    for client in clients:
        client.result()


def test_a_promotion_drops_no_request_and_a_damaged_one_is_passed_over(tmp_path, cli, monkeypatch):
    registry = shutil.copytree(STORED_REGISTRY, tmp_path / "registry")
    monkeypatch.setenv("MODSIFT_REGISTRY", str(registry))
    assert ModelRegistry("d", str(registry)).index().resolve("d", "live") == 2
    with serving("d@live", tmp_path, MODSIFT_REGISTRY=str(registry)) as server, traffic(server) as answers:
        until(lambda: answers, 60)
        cli("registry", "promote", "d@1")
        until(lambda: len(answers) == 2, 60)

        weights = {path: path.read_bytes() for path in registry.rglob("*.npz")}
        for path in weights:
            path.write_bytes(b"damaged")
        shutil.copy(STORED_REGISTRY / "d/index.json", registry / "d/copy")
        (registry / "d/copy").replace(registry / "d/index.json")
        until(lambda: server.health()["reload_failing"], 60)
        assert server.health()["model"] == "d@1"
        assert "Still serving d@1" in server.log.read_text()

        for path, content in weights.items():
            path.write_bytes(content)
        until(lambda: server.health()["model"] == "d@2", 60)
    assert answers == {("d@1", *FIRST), ("d@2", *SECOND)}


def test_a_retrained_folder_is_picked_up(tmp_path):
    trained("fast").save(tmp_path / "m")
    with serving("m", tmp_path) as server, traffic(server):
        shutil.rmtree(tmp_path / "m")  # as DVC does before a stage
        until(lambda: server.health()["reload_failing"], 60)
        trained("linear").save(tmp_path / "m")
        until(lambda: server.health()["family"] == "linear", 60)
        assert not server.health()["reload_failing"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--attribute", "INSULT=rude"], "labels are ok, flagged"),
        (["--category", "hate"], "NAME=LABEL"),
        (["--api-key", " "], "is empty"),
        (["--reload-seconds", "0"], "greater than 0"),
        (["b=other"], "needs a name"),
        (["--shadow", "b=other"], "no model is named b"),
        (["--cors-origin", "forum.example"], "cors_origins"),
        (["--discourse", "http://127.0.0.1:1"], "needs MODSIFT_DISCOURSE_SECRET"),
    ],
)
def test_a_bad_option_stops_the_start(cli, options, message):
    assert message in cli("serve", STORED_REGISTRY.with_name("linear"), *options, fails=True)
