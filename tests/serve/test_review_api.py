"""`modsift serve --queue` as a process. `--postgresql` runs the same tests there."""

import shlex
import sys
from functools import partial
from types import SimpleNamespace

import openai
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families
from standardwebhooks import Webhook

from helpers import STORED_REGISTRY, removing, trained
from modsift.core.text import well_formed
from modsift.queue.store.accounts import add_account, remove_account
from modsift.queue.store.database import Database
from queues import SECRET, bearer
from services import Receiver, perspective, serving, until

SCORING, RUDE, FINE = bearer("open-sesame"), "you idiot fool", "a new photo"
UNREADABLE = "谢谢你的照片"


@pytest.fixture(scope="module")
def world(tmp_path_factory, new_queue):
    folder, url = tmp_path_factory.mktemp("served"), new_queue()
    removing("fast").save(folder / "m")
    removing("linear", "multilabel").save(folder / "shadow")
    touch = shlex.join([sys.executable, "-c", "open('alerted', 'a').write('x')"])
    with Database(url, create=True) as database, Receiver() as site:
        keys = {
            name: bearer(add_account(database, name, role))
            for name, role in [("one", "moderator"), ("forum", "site")]
        }
        options = (
            f"--queue {url} --audit-rate 0 --webhook {site.url}/hook --shadow shadow --check-seconds 0.3"
        )
        options += f" --api-key open-sesame --on-alert {shlex.quote(touch)}"
        with serving("m", folder, options, MODSIFT_WEBHOOK_SECRET=SECRET) as server:
            yield SimpleNamespace(server=server, site=site, database=database, folder=folder, **keys)


def score(world, text, **fields):
    reply = world.server.post("/v1/score", {"texts": [text], **fields}, headers=SCORING)
    assert reply.headers["Modsift-Model"] == reply.json()["model"]
    return reply.json()["results"][0]


def read(world, id):
    return world.server.get(f"/v1/decisions/{id}", headers=world.forum).json()


def told(world, kind):
    bodies = [
        Webhook(SECRET).verify(each.body, each.headers) for each in world.site.requests if each.status == 204
    ]
    return [each["data"] for each in bodies if each["type"] == kind]


def test_only_an_account_reads_the_queue_and_only_a_moderator_decides(world):
    server, id = world.server, score(world, RUDE)["decision_id"]
    gone = bearer(add_account(world.database, "gone"))
    remove_account(world.database, "gone")
    routes = server.get("/openapi.json").json()["paths"]
    calls = [
        (method, path)
        for path, methods in routes.items()
        for method in methods
        if {"review", "sites"} & set(methods[method]["tags"])
    ]
    assert len(calls) == 21
    for method, path in calls:
        call = partial(requests.request, method, server.url + path.replace("{decision_id}", id), timeout=60)
        strangers = ({}, gone) if path == "/v1/reports" else ({}, SCORING, gone)
        assert {call(headers=each).status_code for each in strangers} == {401}, path
        assert (call(headers=world.forum).status_code == 403) == path.startswith("/v1/review"), path
    assert server.post("/v1/score", {"texts": ["a"]}, headers=world.one).status_code == 401
    server.post("/v1/review/decide", {"ids": [id], "action": "remove"}, headers=world.one)


def test_an_appeal_is_answered_reopened_and_its_decision_reaches_the_site(world):
    server, text = world.server, "fool, you idiot"  # its own, since an allowance holds for its copies too
    result = score(world, text, ids=[41], context=["What do you think?"], authors=["a1"])
    item = read(world, id := result["decision_id"])
    assert (item["id"], item["parent"], item["scores"]) == ("41", "What do you think?", result["scores"])
    assert (item["model"]["name"], item["action"]) == (server.health()["model"], "remove")
    assert item["model"]["band"] == removing("fast").rule.band.model_dump()
    assert {word["text"] for word in item["explanation"]["words"] if word["effect"] > 0} >= {"idiot", "fool"}

    server.post(f"/v1/decisions/{id}/appeal", {"reason": "We are friends."}, headers=world.forum)
    assert server.post("/v1/review/next", headers=world.one).json()["item"]["decision_id"] == id
    world.site.status = 503
    assert server.post("/v1/review/decide", {"ids": [id], "action": "allow"}, headers=world.one).json()[
        "done"
    ] == [id]
    until(lambda: any(each.status == 503 and id.encode() in each.body for each in world.site.requests), 60)
    world.site.status = 204
    (data,) = until(lambda: [each for each in told(world, "decision.made") if each["decision_id"] == id], 60)
    assert (data["id"], data["action"], data["model_action"], data["by"]) == ("41", "allow", "remove", "one")
    assert server.get(f"/v1/decisions/{id}", headers=world.one).json()["decided_by"] == "one"
    assert score(world, text, ids=["41"]) == result | {"action": "allow", "repeat": True}
    metrics = {
        each.name: each.value
        for one in text_string_to_metric_families(server.metrics())
        for each in one.samples
    }
    assert (metrics["modsift_removals_overturned"], metrics["modsift_queue_failing"]) == (1, 0)
    assert id not in server.metrics()


def test_a_site_sees_no_moderators_name_or_note(world):
    server, id = world.server, score(world, RUDE)["decision_id"]
    server.post("/v1/review/note", {"id": id, "note": "A secret note."}, headers=world.one)
    server.post(
        "/v1/review/decide", {"seen": {id: 0}, "action": "remove", "note": "Secret."}, headers=world.one
    )
    appealed = server.post(f"/v1/decisions/{id}/appeal", {"reason": "A quote."}, headers=world.forum).json()
    assert server.post("/v1/review/next", headers=world.one).json()["item"]["held_by"] == "one"
    for item in (appealed, read(world, id)):
        assert (item["outcome"], item["decided_by"], item["held_by"]) == ("remove", "(moderator)", None)
        assert [(each["by"], each["note"]) for each in item["history"]] == [
            ("(moderator)", None),
            ("forum", "A quote."),
        ]
    server.post("/v1/review/decide", {"ids": [id], "action": "remove"}, headers=world.one)


def test_every_protocol_queues_and_keeps_no_text_when_told_so(world):
    assert read(world, score(world, RUDE, doNotStore=True)["decision_id"])["text"] is None
    assert "decision_id" not in score(world, RUDE, trial=True)
    with openai.OpenAI(base_url=f"{world.server.url}/v1", api_key="open-sesame") as client:
        assert read(world, client.moderations.create(input=RUDE).results[0].decision_id)["text"] == RUDE


def test_a_comment_that_is_cut_in_the_middle_of_an_emoji_is_scored_and_queued(world):
    cut, server = f"{RUDE} \ud83d", world.server
    request = {"comment": {"text": cut}, "requestedAttributes": {"TOXICITY": {}}, "spanAnnotations": True}
    unstored = score(world, RUDE, do_not_store=True)["decision_id"]
    server.post(f"/v1/decisions/{unstored}/appeal", {"text": cut}, headers=world.forum)
    results = [
        score(world, cut, ids=[cut], authors=[cut], context=[cut]),
        server.post("/v1/moderations", {"input": cut}, headers=SCORING).json()["results"][0],
        server.post("/v1alpha1/comments:analyze", request, headers=SCORING).json()["modsift"],
    ]
    for id in (unstored, *(each["decision_id"] for each in results)):
        assert read(world, id)["text"] == well_formed(cut) != cut
    server.post("/v1/review/decide", {"ids": [unstored], "action": "remove"}, headers=world.one)


def test_googles_client_suggests_a_score_for_a_comment_that_was_not_stored(world):
    with perspective(world.server.url, "open-sesame") as client:
        body = {"comment": {"text": FINE}, "clientToken": "comment:9"}
        analysis = body | {"requestedAttributes": {"TOXICITY": {}}, "doNotStore": True}
        id = client.comments().analyze(body=analysis).execute()["modsift"]["decision_id"]
        assert read(world, id)["text"] is None
        suggestion = body | {"attributeScores": {"TOXICITY": {"summaryScore": {"value": 1}}}}
        assert client.comments().suggestscore(body=suggestion).execute() == {"clientToken": "comment:9"}
    item = read(world, id)
    assert (item["text"], item["labels"], item["decided_by"]) == (FINE, ["flagged"], "(suggestscore)")
    for wrong in ({}, {"THREAT": {"summaryScore": {}}}, {"TOXICITY": {"summaryScore": {"value": 2}}}):
        reply = world.server.post(
            "/v1alpha1/comments:suggestscore", body | {"attributeScores": wrong}, headers=SCORING
        )
        assert reply.json()["error"]["status"] == "INVALID_ARGUMENT"


def test_the_shadow_changes_no_reply_and_its_differences_are_shown(world):
    text = "a discount coupon, subscribe"
    result = score(world, text)
    assert result["scores"]["flagged"] == pytest.approx(trained("fast").predict_proba([text])[0, 1])
    shadow = until(lambda: read(world, result["decision_id"])["shadow"], 60)
    assert (shadow["action"], result["action"]) == ("remove", "allow")
    (board,) = world.server.get("/v1/review/dashboard", headers=world.one).json()["dashboards"]
    pair = {"live": "allow", "shadow": "remove", "comments": 1, "removed": 0, "allowed": 0}
    assert pair | {"harmful": {"value": None, "low": 0, "high": 1}} in board["shadow_pairs"]


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/v1/review/decide", {"ids": ["absent"], "action": "allow"}, 404, "no decision 'absent'"),
        ("/v1/review/decide", {"ids": ["a"] * 201, "action": "allow"}, 400, "at most 200"),
        ("/v1/review/decide", {"ids": ["a"], "action": "ban"}, 400, "'allow' or 'remove'"),
        ("/v1/review/decide", {"seen": {"absent": 0}, "action": "allow"}, 409, "no decision 'absent'"),
        ("/v1/review/undo", {}, 400, "either 'seen' or 'ids'"),
        ("/v1/decisions/a/appeal", {"text": "a" * 1_000_001}, 413, "at most 1,000,000 characters"),
        ("/v1/score", {"texts": ["a"], "context": ["a" * 1_000_001]}, 413, "at most 1,000,000 characters"),
        ("/v1/score", {"texts": ["a"], "revisions": [1]}, 400, "needs 'ids'"),
        ("/v1/review/next", {"knid": "audit"}, 400, "knid"),
        ("/v1/score", {"texts": ["a"], "ids": ["1", "2"]}, 400, "1 texts, and 2 values of 'ids'"),
        ("/v1/score", {"texts": ["a"], "urls": ["javascript:alert(1)"]}, 400, "urls.0"),
    ],
)
def test_a_bad_request_is_told_why(world, path, body, status, message):
    reply = world.server.post(path, body, headers=SCORING if path == "/v1/score" else world.one)
    assert (reply.status_code, message in reply.json()["error"]["message"]) == (status, True), reply.text


def test_drift_calls_the_webhook_and_the_command_once(world):
    assert told(world, "alert.drift") == []
    world.server.post("/v1/score", {"texts": [RUDE] * 400}, headers=SCORING)
    (alert,) = until(lambda: told(world, "alert.drift"), 60)
    assert "differ from those on validation data" in alert["message"]
    until(lambda: "status 0" in world.server.log.read_text(), 60)
    assert (world.folder / "alerted").read_text() == "x"
    assert "idiot" not in world.server.log.read_text()


def test_accounts_from_the_command_line(cli, new_queue):
    queue = ("--queue", new_queue())
    first = cli("account", "add", "One", *queue)
    cli("account", "add", "forum", "--site", *queue)
    assert cli("account", "list", *queue) == "forum  site\none  moderator\n"
    assert "exists already" in cli("account", "add", "one", *queue, fails=True)
    assert "is not a name" in cli("account", "add", "(suggestscore)", *queue, fails=True)
    assert cli("account", "reset", "one", *queue) != first
    cli("account", "remove", "one", *queue)
    assert "no account one" in cli("account", "reset", "one", *queue, fails=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--webhook http://127.0.0.1:1/", "--webhook needs --queue"),
        ("--queue sqlite:///q.db --webhook http://127.0.0.1:1/", "Set MODSIFT_WEBHOOK_SECRET"),
        ("--queue sqlite:///q.db --on-alert no-such-program", "no program"),
        ("--queue sqlite:///comments.csv", "not a database"),
        ("--queue sqlite:///absent/q.db", "No such file"),
        ("--review-budget 5", "ambiguous"),
    ],
)
def test_a_bad_option_stops_the_start(cli, workspace, options, message):
    assert message in cli("serve", STORED_REGISTRY.with_name("linear"), *options.split(), fails=True)
