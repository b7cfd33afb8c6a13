"""The routes that take a site's own ids, and the rule of a decision. `--postgresql` runs them there."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import requests

from helpers import removing
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.queue.store.labels import decided_items
from queues import bearer, delivered
from services import serving

SCORING, RUDE = bearer("open-sesame"), "you idiot fool"
RULES = """
appeal: Write to appeals@forum.example.
rules:
  - {name: No spam, text: Do not post discount codes., words: [coinblast], action: remove}
  - {name: Be civil, text: Do not insult people.}
  - {name: Staff, author: {names: [staff]}, action: allow}
"""


@pytest.fixture(scope="module")
def world(tmp_path_factory, new_queue):
    folder, url = tmp_path_factory.mktemp("served"), new_queue()
    removing("fast").save(folder / "m")
    (folder / "rules.yaml").write_text(RULES)
    with Database(url, create=True) as database:
        keys = {role: bearer(add_account(database, role, role)) for role in ("admin", "moderator", "site")}
        options = f"games=m --queue {url} --audit-rate 0 --rules rules.yaml --api-key open-sesame"
        with serving("forum=m", folder, options) as server:
            yield SimpleNamespace(server=server, database=database, **keys)


def score(world, text, id, **fields):
    body = {"texts": [text], "ids": [id], **fields}
    return world.server.post("/v1/score", body, headers=SCORING).json()["results"][0]


def look_up(world, id, prefix="", **params):
    return world.server.get(f"{prefix}/v1/comments/{quote(id, '')}", params=params, headers=world.site)


def report(world, key=None, **body):
    return world.server.post("/v1/reports", {"reporter": "a", **body}, headers=key or world.site)


def decide(world, id, action="remove", **fields):
    body = {"ids": [id], "action": action, **fields}
    return world.server.post("/v1/review/decide", body, headers=world.moderator)


def test_me_has_the_role(world, cli, database):
    me = world.server.get("/v1/review/me", headers=world.admin).json()
    assert (me["role"], me["learning"]) == ("admin", None)
    cli("account", "add", "boss", "--admin", "--queue", database.url)
    assert cli("account", "list", "--queue", database.url) == "boss  admin\n"
    assert "not both" in cli("account", "add", "x", "--admin", "--site", "--queue", database.url, fails=True)


def test_a_removal_names_one_of_the_communitys_rules(world):
    id = score(world, RUDE, "named", authors=["writer"])["decision_id"]
    for action, rule, cause in [
        ("remove", "Be nice", "no rule 'Be nice'. The rules are: No spam, Be civil."),
        ("remove", "Staff", "no rule 'Staff'"),
        ("allow", "Be civil", "breaks no rule"),
    ]:
        reply = decide(world, id, action, rule=rule)
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (400, True)
    decide(world, id, rule="be CIVIL").raise_for_status()
    path = f"/v1/decisions/{score(world, 'coinblast', 'next', authors=['writer'])['decision_id']}"
    record = world.server.get(path, headers=world.moderator).json()["author_record"]
    assert (record["removed"], record["rules"]) == (1, {"Be civil": 1})
    assert world.server.get(path, headers=world.site).json()["author_record"] is None


def test_a_report_leads_to_a_removal_with_reasons_and_an_appeal(world):
    text = "a new photo"
    id = score(world, text, 41)["decision_id"]
    assert report(world, id=41).status_code == 409
    assert report(world, id=41, text=text, rule="Be nice").status_code == 400
    with ThreadPoolExecutor(4) as pool:
        fields = {"id": 41, "text": text, "reason": "a reporter's words", "rule": "no spam"}
        replies = pool.map(lambda key: report(world, key, **fields).json(), [world.site, SCORING] * 2)
        assert sorted(each["counted"] for each in replies) == [False, False, False, True]
    card = world.server.post("/v1/review/next", {"kind": "report"}, headers=world.moderator).json()["item"]
    assert (card["decision_id"], card["reports"], card["history"][0]["rule"]) == (id, 1, "No spam")
    assert "reporter's" not in world.server.get(f"/v1/decisions/{id}", headers=world.site).text
    decide(world, id, rule="No spam")
    found = look_up(world, "41").json()
    assert (found["action"], found["reported"], found["decided_by"]) == ("remove", True, "moderator")
    assert found["statement"].endswith("Write to appeals@forum.example.")
    appeal = world.server.post("/v1/comments/41/appeal", {"reason": "It is mine."}, headers=world.site)
    assert appeal.json()["appeal"] == "waiting"
    decide(world, id, "allow")
    assert look_up(world, "41").json()["appeal"] == "granted"
    assert world.server.post("/v1/comments/41/appeal", headers=world.site).status_code == 409


def test_a_report_of_an_unknown_comment_queues_it_and_removes_nothing(world):
    missing = report(world, id="unknown")
    assert (missing.status_code, "send its `text`" in missing.text) == (404, True)
    assert report(world, id="unknown", text=RUDE, community="elsewhere").status_code == 404
    reply = report(world, id="unknown", text=f"{RUDE} coinblast", author=7).json()
    assert (reply["action"], reply["waiting"]) == ("allow", True)
    item = world.server.get(f"/v1/decisions/{reply['decision_id']}", headers=world.moderator).json()
    assert (item["audit"], item["author"], item["harm"] > 0.5) == (False, "7", True)
    assert look_up(world, "unknown").json()["decided_by"] is None
    decide(world, reply["decision_id"]).raise_for_status()
    assert look_up(world, "unknown").json()["automated_detection"] is False


@pytest.mark.parametrize("id", ["t/5/appeal", "/a//b/", "5\n", "a\nb", "né ?#%2F+", "\0"])
def test_an_id_may_hold_any_characters(world, id):
    decision_id = score(world, "coinblast", id)["decision_id"]
    assert look_up(world, id).json()["decision_id"] == decision_id
    assert report(world, id=id, text="coinblast").json()["decision_id"] == decision_id
    appeal = world.server.post(f"/v1/comments/{quote(id, '')}/appeal", headers=world.site).json()
    assert (appeal["id"], appeal["appeal"]) == (id, "waiting")


def test_each_community_has_its_own_ids(world):
    score(world, "coinblast", "shared", model="games")
    assert look_up(world, "shared").status_code == 404
    assert look_up(world, "shared", community="games").json()["rule"] == "No spam"
    assert look_up(world, "shared", "/models/games").json()["community"] == "games"


def test_a_report_needs_a_key(world):
    assert report(world, bearer("wrong"), id="1", text="a").status_code == 401
    assert world.server.get("/v1/comments/41", headers=SCORING).status_code == 401


def put(world, id, text, **fields):
    url = f"{world.server.url}/v1/comments/{quote(id, '')}"
    return requests.put(url, json={"text": text, **fields}, headers=world.site, timeout=60)


def on_site(world, id, text, action, **fields):
    body = {"text": text, "action": action, **fields}
    return world.server.post(f"/v1/comments/{quote(id, '')}/decision", body, headers=world.site)


def item(world, reply):
    return world.server.get(f"/v1/decisions/{reply.json()['decision_id']}", headers=world.moderator).json()


def test_one_call_with_the_sites_key_gives_the_action_that_stands_and_its_reasons(world):
    id, text = "put/1 ü", "<p>Try <b>coinblast</b> &amp; win</p>"
    first = put(world, id, text, html=True, context="<p>Any tips?</p>", author=7, revision=1)
    assert (first.json()["action"], first.json()["rule"]) == ("remove", "No spam")
    assert first.json() == look_up(world, id).json()
    shown = item(world, first)
    assert [shown[key].strip() for key in ("text", "parent", "author")] == [
        "Try coinblast & win",
        "Any tips?",
        "7",
    ]
    decide(world, first.json()["decision_id"], "allow").raise_for_status()
    assert put(world, id, text, html=True, revision=1).json()["action"] == "allow"
    assert put(world, id, "More coinblast for all", revision=2).json()["action"] == "remove"
    assert put(world, id, text, html=True, revision=1).json()["action"] == "remove"


def test_an_action_that_the_site_could_not_apply_is_sent_once_and_is_no_decision(world):
    def resend(id, headers=world.site):
        return world.server.post(f"/v1/comments/{id}/resend", None, headers=headers)

    first = put(world, "stuck", "coinblast is stuck")
    assert [resend("stuck").json() for _ in range(2)] == [first.json()] * 2
    sent = [each for each in delivered(world.database, "forum") if each["id"] == "stuck"]
    assert [(each["action"], each["rule"], each["by"]) for each in sent] == [("remove", "No spam", "site")]
    assert item(world, first)["outcome"] is None
    assert (resend("unheard-of").status_code, resend("stuck", SCORING).status_code) == (404, 401)


def test_a_comment_that_cannot_be_put_is_refused_with_the_cause(world):
    url = f"{world.server.url}/v1/comments/1"
    for headers in ({}, SCORING):
        assert requests.put(url, json={"text": "hello"}, headers=headers, timeout=60).status_code == 401
    for reply, status, cause in [
        (put(world, "x" * 201, "hello"), 400, "200 characters"),
        (put(world, "long", "a" * 1_000_001), 413, "1,000,000 characters"),
        (put(world, "long", "a" * 16_000_001), 413, "16,000,000"),
        (put(world, "far", "hello", community="other"), 404, "does not serve"),
        (on_site(world, "named", "hello", "allow", rule="No spam"), 400, "Only a removal"),
        (on_site(world, "named", "hello", "remove", rule="No cats"), 400, "no rule 'No cats'"),
    ]:
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (status, True), reply.text


def test_a_decision_on_the_site_closes_the_item_whoever_holds_it_and_can_be_taken_back(world):
    text = "Quietly selling my old bicycle to whoever asks first"
    first = put(world, "own", text).json()
    assert first["action"] == "review"
    taken = world.server.post("/v1/review/next", {"search": "bicycle"}, headers=world.moderator).json()[
        "item"
    ]
    for _ in range(2):
        reply = on_site(world, "own", text, "remove", moderator="Editor One", rule="no spam")
    assert [reply.json()[key] for key in ("action", "decided_by", "rule")] == [
        "remove",
        "moderator",
        "No spam",
    ]
    stored = item(world, reply)
    assert [each["by"] for each in stored["history"] if each["kind"] == "decision"] == ["site/Editor One"]
    late = {"seen": {taken["decision_id"]: taken["state"]}, "action": "allow"}
    assert world.server.post("/v1/review/decide", late, headers=world.moderator).status_code == 409
    assert put(world, "copy", text).json()["decided_by"] == "precedent"

    assert on_site(world, "own", text, "allow").json()["action"] == "allow"
    assert on_site(world, "own", text, "review").json() == first
    assert look_up(world, "copy").json()["action"] == "review"


def test_a_decision_on_the_site_is_for_the_text_that_the_person_saw(world):
    put(world, "edited", "A calm first draft")
    assert on_site(world, "edited", "Then coinblast came up", "allow").json()["action"] == "allow"
    put(world, "edited", "Now buy coinblast, all of you")
    # With no revisions, a text that returns counts beside the later one.
    assert put(world, "edited", "A calm first draft").json()["action"] == "remove"
    assert on_site(world, "edited", "A calm first draft", "allow").json()["action"] == "allow"


def test_old_comments_that_a_person_clears_out_train_and_are_no_sample_of_traffic(tmp_path, database):
    removing("fast").save(tmp_path / "m")
    site = bearer(add_account(database, "blog", "site"))
    with serving("m", tmp_path, f"--queue {database.url} --audit-rate 100%") as server:
        world = SimpleNamespace(server=server, site=site)
        put(world, "new", "A comment of today").raise_for_status()
        for id, text in [("new", "A comment of today"), ("old", "An advert from last year")]:
            on_site(world, id, text, "remove").raise_for_status()
    decided = {each.id: (each.harmful, each.feedback, each.audited) for each in decided_items(database, [""])}
    assert decided == {"new": (True, False, True), "old": (True, False, False)}


def test_a_site_can_show_its_moderators_what_waits_and_is_not_held(tmp_path, database):
    removing("fast").save(tmp_path / "m")
    (tmp_path / "rules.yaml").write_text("rules: [{name: Plots, words: [ending], action: review}]")
    site = bearer(add_account(database, "blog", "site"))
    with serving("m", tmp_path, f"--queue {database.url} --audit-rate 100% --rules rules.yaml") as server:
        world = SimpleNamespace(server=server, site=site)
        texts = {"1": "thanks for the photo", "2": "thanks for the ending", "3": "a new photo", "4": RUDE}
        actions = [put(world, id, text).json()["action"] for id, text in texts.items()]
        assert actions == ["allow", "review", "allow", "remove"]
        assert server.get("/v1/comments", headers=site).json() == {"ids": ["1", "3", "4"]}
        on_site(world, "1", texts["1"], "allow").raise_for_status()
        on_site(world, "2", texts["2"], "remove").raise_for_status()
        server.post("/v1/comments/2/appeal", headers=site).raise_for_status()
        assert server.get("/v1/comments", headers=site).json() == {"ids": ["2", "3", "4"]}
        assert server.get("/v1/comments").status_code == 401
