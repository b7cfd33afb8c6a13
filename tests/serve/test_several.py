"""Several models in one server, and the platforms that call it. `--postgresql` runs the same tests there.

Coral and Discourse themselves are not run. The requests are replays of those that they document.
"""

import hmac
import json
from types import SimpleNamespace
from urllib.parse import parse_qsl

import openai
import pytest

from helpers import removing, trained
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from queues import bearer
from services import Receiver, perspective, serving, until

RUDE, SPAM, FINE, UNREADABLE = "the idiot fool", "a discount coupon, subscribe", "a new photo", "谢谢你的照片"
KEY, MODELS = bearer("open-sesame"), {"news": ("fast", "binary"), "games": ("linear", "multilabel")}
SECRETS = {
    "MODSIFT_CORAL_SECRET": "coral",
    "MODSIFT_DISCOURSE_SECRET": "discourse",
    "MODSIFT_DISCOURSE_API_KEY": "forum-key",
}


def scores(name, text):
    model = trained(*MODELS[name])
    return pytest.approx(dict(zip(model.labels, model.predict_proba([text])[0].tolist(), strict=True)))


@pytest.fixture(scope="module")
def world(tmp_path_factory, new_queue):
    folder, url = tmp_path_factory.mktemp("served"), new_queue()
    for name, model in MODELS.items():
        removing(*model).save(folder / name)
    with Database(url, create=True) as database, Receiver() as forum:
        options = f"games=games --general games --attribute INSULT=rude --queue {url} --audit-rate 0"
        options += f" --api-key open-sesame --discourse {forum.url}/"
        with serving("news=news", folder, options, **SECRETS) as server:
            yield SimpleNamespace(server=server, forum=forum, one=bearer(add_account(database, "one")))


def stored(world, search, community="news"):
    query = {"state": "all", "search": search, "community": community}
    return world.server.get("/v1/review/items", params=query, headers=world.one).json()["items"]


def test_a_name_in_the_body_or_the_path_chooses_the_model(world):
    def score(prefix="", **fields):
        return world.server.post(f"{prefix}/v1/score", {"texts": [RUDE], **fields}, headers=KEY)

    for name, reply in [
        ("news", score()),
        ("games", score(model="games")),
        ("games", score("/models/games")),
    ]:
        assert reply.json()["results"][0]["scores"] == scores(name, RUDE)
    both = score(models=["games", "news"], ids=["both"], context=["a parent"]).json()["models"]
    assert {name: each["results"][0]["scores"] for name, each in both.items()} == {
        k: scores(k, RUDE) for k in MODELS
    }
    assert [stored(world, "both", name)[0]["scores"] for name in MODELS] == [scores(k, RUDE) for k in MODELS]
    for reply in (score(model="ads"), score(models=["news", "ads"]), score("/models/ads")):
        assert (reply.status_code, "has news, games" in reply.text) == (404, True)
    assert world.server.health("/models/games")["labels"] == ["rude", "spam"]
    assert world.server.health()["models"].keys() == MODELS.keys()


def test_the_real_clients_choose_a_model(world):
    url, body = world.server.url, {"comment": {"text": SPAM}, "requestedAttributes": {"SPAM": {}}}
    for prefix, fields, community in [
        ("", {"communityId": "games"}, "games"),
        ("/models/games", {}, "games"),
    ]:
        with perspective(url + prefix, "open-sesame") as client:
            id = client.comments().analyze(body=body | fields).execute()["modsift"]["decision_id"]
        assert world.server.get(f"/v1/decisions/{id}", headers=world.one).json()["community"] == community
    for prefix, model in [("", "games"), ("/models/games", "omni-moderation-latest")]:
        with openai.OpenAI(base_url=f"{url}{prefix}/v1", api_key="open-sesame") as client:
            assert client.moderations.create(input=SPAM, model=model).results[0].categories.spam
    with (
        openai.OpenAI(base_url=f"{url}/v1", api_key="open-sesame") as client,
        pytest.raises(openai.NotFoundError),
    ):
        client.moderations.create(input=SPAM, model="ads")


def test_the_general_model_answers_only_what_the_communitys_own_lacks(world):
    body = {"comment": {"text": SPAM}, "requestedAttributes": {"TOXICITY": {}, "SPAM": {}}}
    reply = world.server.post("/v1alpha1/comments:analyze", body, headers=KEY).json()
    assert {name: each["summaryScore"]["value"] for name, each in reply["attributeScores"].items()} == {
        "TOXICITY": pytest.approx(scores("news", SPAM).expected["flagged"]),
        "SPAM": pytest.approx(scores("games", SPAM).expected["spam"]),
    }
    assert (reply["modsift"]["general"]["attributes"], reply["modsift"]["action"]) == (["SPAM"], "allow")


@pytest.mark.parametrize(
    ("name", "value", "outcome"),
    [("APPROVED", 1, "allow"), ("DELETED", 1, "remove"), ("TOXICITY", 0, "allow")],
)
def test_corals_feedback_becomes_a_label(world, name, value, outcome):
    body = {
        "comment": {"text": FINE},
        "context": {"entries": [{"text": "{}"}]},
        "attributeScores": {name: {"summaryScore": {"value": value}}},
        "languages": ["en"],
        "communityId": "Coral:https://news.example",
        "clientToken": f"comment:{name}",
    }
    assert world.server.post("/models/news/v1alpha1/comments:suggestscore?key=open-sesame", body).ok
    assert [each["outcome"] for each in stored(world, f"comment:{name}")] == [outcome]


def signature(secret, body):
    return f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"


def coral(server, html, prefix="", secrets=("old", "coral")):
    request = {
        "action": "NEW",
        "comment": {"body": html, "parentID": None},
        "author": {"id": "author-1", "role": "COMMENTER"},
        "story": {"id": "story-1", "url": "https://news.example/story"},
        "site": {"id": "site-1"},
        "tenantID": "tenant-1",
        "tenantDomain": "news.example",
    }
    body = json.dumps(request, indent=2, ensure_ascii=False).encode()
    headers = {"X-Coral-Signature": ",".join(signature(each, body) for each in secrets)}
    return server.post(f"{prefix}/v1/coral", data=body, headers=headers)


def test_corals_phase_withholds_rejects_or_has_no_opinion(world):
    def verdict(status, reason):
        return {"status": status, "actions": [{"actionType": "FLAG", "reason": f"COMMENT_DETECTED_{reason}"}]}

    reply = coral(world.server, f"<div>{FINE}<br></div>")
    assert (reply.status_code, reply.content) == (204, b"")
    assert coral(world.server, f"<div>{SPAM}</div>", "/models/games").json() == verdict("REJECTED", "SPAM")
    assert coral(world.server, f"<div>{UNREADABLE} &amp;</div>").json() == verdict("SYSTEM_WITHHELD", "TOXIC")
    (item,) = until(lambda: stored(world, "author-1"))
    assert (item["text"], item["url"], item["waiting"]) == (
        f"{UNREADABLE} &",
        "https://news.example/story",
        True,
    )
    assert [coral(world.server, RUDE, secrets=each).status_code for each in ([], ["old"])] == [401, 401]


def discourse(server, id, raw, prefix="", event="post_created", secret="discourse", **fields):
    post = {
        "id": id,
        "raw": raw,
        "username": "member",
        "user_id": 5,
        "post_type": 1,
        "post_number": 2,
    } | fields
    body = json.dumps({"post": post} if id else {"ping": "OK"}).encode()
    headers = {"X-Discourse-Event": event, "X-Discourse-Event-Signature": signature(secret, body)}
    return server.post(f"{prefix}/v1/discourse", data=body, headers=headers)


def calls(forum, *statuses):
    assert {(each.headers["Api-Key"], each.headers["Api-Username"]) for each in forum.requests} <= {
        ("forum-key", "system")
    }
    return [
        (each.path, dict(parse_qsl(each.body.decode()))) for each in forum.requests if each.status in statuses
    ]


def flag(id, kind, **fields):
    return "/post_actions.json", {"id": str(id), "post_action_type_id": str(kind), **fields}


def test_discourse_hides_what_the_model_or_a_moderator_removes(world):
    server, forum = world.server, world.forum

    def decide(reply, action):
        assert server.post(
            "/v1/review/decide", {"ids": [reply["decision_id"]], "action": action}, headers=world.one
        ).ok

    assert discourse(server, 1, RUDE, secret="wrong").status_code == 401
    assert discourse(server, None, "", event="ping").ok
    for ignored in ({"event": "post_destroyed"}, {"topic_archetype": "private_message"}, {"post_type": 4}):
        assert discourse(server, 1, SPAM, "/models/games", **ignored).json() == {"action": None}

    forum.status, forum.reply = 403, b'{"errors": ["Not permitted."], "error_type": "invalid_access"}'
    spam = discourse(server, 2, SPAM, "/models/games").json()
    until(lambda: calls(forum, 403), 60)
    forum.status = 200
    until(lambda: calls(forum, 200), 60)
    held = discourse(server, 3, UNREADABLE).json()
    assert (spam["action"], held["action"]) == ("remove", "review")
    assert stored(world, "discourse:3")[0]["url"] == f"{forum.url}/p/3"
    decide(held, "remove")
    decide(spam, "allow")
    until(lambda: calls(forum, 200)[2:], 60)
    # A second delivery must not hide the post that a moderator has allowed.
    assert discourse(server, 2, SPAM, "/models/games").json()["action"] == "allow"
    hidden = {"take_action": "true"}
    assert calls(forum, 200) == [flag(2, 8, **hidden), flag(3, 4, **hidden), ("/posts/2/unhide.json", {})]


def test_with_no_queue_discourses_own_gets_what_needs_review(tmp_path):
    trained("fast").save(tmp_path / "m")
    variables = SECRETS | {"MODSIFT_CORAL_SECRET": ""}
    with Receiver() as forum, serving("m", tmp_path, f"--discourse {forum.url}", **variables) as server:
        assert [discourse(server, 1, each).json()["action"] for each in (FINE, UNREADABLE)] == [
            "allow",
            "review",
        ]
        assert calls(forum, 204) == [flag(1, 4)]
        forum.status, forum.reply = 403, b'{"errors": ["You have flagged it already."]}'
        assert discourse(server, 1, UNREADABLE).ok
        forum.status = 500
        assert discourse(server, 1, UNREADABLE).status_code == 502
        assert coral(server, FINE, secrets=[""]).status_code == 404
