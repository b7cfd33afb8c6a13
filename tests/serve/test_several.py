"""Several models in one server, and the platforms that call it. `--postgresql` runs the same tests there.

Coral and Discourse themselves are not run. Coral's requests are replays, and Discourse has a stand-in.
"""

import hmac
import json
from types import SimpleNamespace

import openai
import pytest

from discourse_forum import FOR_ALL, FOR_BOT, SECRET, Forum
from helpers import removing, trained
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from queues import bearer
from services import perspective, serving, until

RUDE, SPAM, FINE, UNREADABLE = "the idiot fool", "a discount coupon, subscribe", "a new photo", "谢谢你的照片"
KEY, MODELS = bearer("open-sesame"), {"news": ("fast", "binary"), "games": ("linear", "multilabel")}
SECRETS = {
    "MODSIFT_CORAL_SECRET": "coral",
    "MODSIFT_DISCOURSE_SECRET": SECRET,
    "MODSIFT_DISCOURSE_API_KEY": FOR_BOT,
}


def scores(name, text):
    model = trained(*MODELS[name])
    return pytest.approx(dict(zip(model.labels, model.predict_proba([text])[0].tolist(), strict=True)))


@pytest.fixture(scope="module")
def world(tmp_path_factory, new_queue):
    folder, url = tmp_path_factory.mktemp("served"), new_queue()
    for name, model in MODELS.items():
        removing(*model).save(folder / name)
    with Database(url, create=True) as database, Forum() as forum:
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


def test_discourse_hides_what_the_model_or_a_moderator_removes(world):
    server, forum = world.server, world.forum

    def step(name, reply, **fields):
        body = {"ids": [reply["decision_id"]], **fields}
        assert server.post(f"/v1/review/{name}", body, headers=world.one).ok

    spam, held = forum.write(SPAM), forum.write(UNREADABLE)
    assert forum.tell(server, spam, secret="wrong").status_code == 401
    assert forum.tell(server, None, event="ping").ok
    for ignored in ({"event": "post_destroyed"}, {"topic_archetype": "private_message"}, {"post_type": 4}):
        assert forum.tell(server, spam, "/models/games", **ignored).json() == {"action": None}

    forum.status = 503
    removal = forum.tell(server, spam, "/models/games").json()
    until(lambda: forum.requests, 60)
    forum.status = None
    until(lambda: not spam.is_shown, 60)
    review = forum.tell(server, held).json()
    assert (removal["action"], review["action"], spam.flags) == ("remove", "review", {"bot": 8})
    assert stored(world, f"discourse:{held.id}")[0]["url"] == f"{forum.url}/p/{held.id}"
    step("decide", removal, action="allow")
    until(lambda: spam.is_shown, 60)
    # A second delivery must not hide the post that a moderator has allowed.
    assert forum.tell(server, spam, "/models/games").json()["action"] == "allow"
    for _ in range(2):
        step("decide", review, action="remove")
        until(lambda: not held.is_shown, 60)
        step("undo", review)
        until(lambda: held.is_shown, 60)
    assert (spam.is_shown, held.flags) == (True, {"bot": 4})


def test_with_no_queue_discourses_own_gets_what_needs_review(tmp_path):
    removing("linear", "multilabel").save(tmp_path / "m")
    variables = SECRETS | {"MODSIFT_CORAL_SECRET": "", "MODSIFT_DISCOURSE_API_KEY": FOR_ALL}
    with Forum() as forum:
        options = f"--discourse {forum.url} --discourse-user Bot"
        with serving("m", tmp_path, options, **variables) as server:
            posts = fine, held, spam = [forum.write(each) for each in (FINE, UNREADABLE, SPAM)]
            for _ in range(2):
                actions = [forum.tell(server, each).json()["action"] for each in posts]
                assert actions == ["allow", "review", "remove"]
            assert [(each.is_shown, list(each.flags)) for each in posts] == [
                (True, []),
                (True, ["bot"]),
                (False, ["bot"]),
            ]
            # The flag that waits for a moderator rules out a second one.
            forum.edit(held, SPAM)
            assert (forum.tell(server, held, event="post_edited").ok, held.is_shown) == (True, False)
            forum.unhide(spam)
            reply = forum.tell(server, spam, event="post_edited")
            assert (reply.status_code, "may have restored it" in reply.text, spam.is_shown) == (
                502,
                True,
                True,
            )
            forum.status = 500
            forum.edit(fine, UNREADABLE)
            assert forum.tell(server, fine).status_code == 502
            assert coral(server, FINE, secrets=[""]).status_code == 404
