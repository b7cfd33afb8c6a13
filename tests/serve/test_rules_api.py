"""A community's rules in the queue, and on a server's routes. `--postgresql` runs the same tests there."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import delete

from helpers import HOSTILE, removing, trained
from helpers import RULES as POLICIES
from modsift.bundle.model import Model
from modsift.bundle.policies import policy_model
from modsift.core.settings import write_yaml
from modsift.features.settings import EncoderSettings
from modsift.models.policy.adapting import LoadedStart, adapt
from modsift.models.policy.settings import Policy
from modsift.queue.arrivals import Comment
from modsift.queue.records import ConflictError, UnavailableError
from modsift.queue.store import schema
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.queue.store.rules import (
    Edition,
    adopt_file,
    changes_between,
    renames,
    rulebook_history,
    rules_at,
    save_rules,
    successor,
)
from modsift.registry.models import ModelRegistry
from modsift.registry.promotion import submit_ungated
from modsift.rules.book import Author, Rule, RuleBook, Rules
from modsift.serve.review import rules as rule_routes
from modsift.serve.review.queue import StoredRules, ready
from queues import bearer, judged, put
from services import serving, until

RULES, FINE, RUDE = "/v1/review/rules", "a new photo", "you idiot fool"
SPAM = {"name": "No spam", "text": "No referral links.", "words": ["coinblast"], "action": "remove"}
CIVIL = {"name": "Be civil", "labels": ["flagged"]}
_ids = count()


def book(*rules):
    return Rules.parse({"rules": list(rules)}, "The test")


def history(database, community=""):
    with database.reading() as connection:
        return rulebook_history(connection, community)


def former(database):
    with database.reading() as connection:
        return renames(connection, "")


@pytest.fixture(scope="module")
def served(tmp_path_factory, new_queue):
    folder, url = tmp_path_factory.mktemp("served"), new_queue()
    removing("linear").save(folder / "m")
    with Database(url, create=True) as database:
        roles = {"boss": "admin", "deputy": "admin", "one": "moderator", "forum": "site"}
        keys = {name: bearer(add_account(database, name, role)) for name, role in roles.items()}
        options = f"--queue {url} --audit-rate 0"
        with serving("m", folder, options, MODSIFT_REGISTRY=str(folder / "registry")) as server:
            yield SimpleNamespace(server=server, database=database, folder=folder, **keys)


@pytest.fixture
def world(served):
    with served.database.writing() as connection:
        connection.execute(delete(schema.items))
    save(served).raise_for_status()
    return served


def read(world, path="", **query):
    return world.server.get(RULES + path, params=query, headers=world.one).json()


def save(world, *rules, by="boss", **fields):
    body = {"rules": list(rules), "seen": read(world)["version"]} | fields
    return world.server.post(RULES, body, headers=getattr(world, by))


def preview(world, *rules, **fields):
    reply = world.server.post(f"{RULES}/preview", {"rules": list(rules)} | fields, headers=world.boss)
    assert reply.ok, reply.text
    return reply.json()


def score(server, text, **fields):
    return server.post("/v1/score", {"texts": [text], "ids": [next(_ids)], **fields}).json()["results"][0]


def effects(found):
    return [(each["rule"], each["action"], each["comments"]) for each in found["effects"]]


def test_moderators_read_and_only_admins_change(world):
    body = {"rules": [SPAM], "seen": read(world)["version"]}
    for key, reads in [({}, 401), (world.forum, 403), (world.one, 200)]:
        for path in ("", "/history", "/choices"):
            assert world.server.get(RULES + path, headers=key).status_code == reads
        for path, sent in (("", body), ("/preview", {"rules": [SPAM]})):
            assert world.server.post(RULES + path, sent, headers=key).status_code == (403 if key else 401)
    assert read(world)["rules"] == []
    assert read(world, community="other")["error"]["code"] == 404


def test_a_saved_rule_acts_on_the_next_comment_and_has_a_history(world):
    first = save(
        world, SPAM, {"name": "Staff", "author": {"names": ["ed"]}, "action": "allow"}, note="A wave."
    )
    result = score(world.server, f"{FINE} coinblast")
    assert (result["action"], result["reason"], result["rule"]) == ("remove", "rule", "No spam")
    assert read(world, "/choices")["communities"][""]["rules"] == [["No spam", "No referral links."]]

    edited = SPAM | {"name": "No ads", "words": ["moonpills"], "action": "review"}
    save(world, CIVIL, edited, by="deputy", renamed={"No spam": "No ads"}, appeal="Write to us.")
    assert score(world.server, f"{FINE} coinblast")["action"] == "allow"
    latest, earlier, *_ = read(world, "/history")["versions"]
    assert (earlier["by"], earlier["note"], latest["by"]) == ("boss", "A wave.", "deputy")
    assert latest["changes"] == [
        "Added 'Be civil'.",
        "'No ads': renamed it from 'No spam'; added to its words 'moonpills'; "
        "took from its words 'coinblast'; changed its action from remove to review.",
        "Deleted 'Staff'.",
        "Changed how to appeal.",
    ]
    assert former(world.database) == {"No spam": "No ads"}

    restored = save(world, rules=None, restore=first.json()["version"]).json()
    assert (restored["rules"], restored["appeal"]) == (first.json()["rules"], None)
    assert former(world.database) == {"No ads": "No spam"}
    assert score(world.server, f"{FINE} coinblast")["action"] == "remove"
    assert read(world, version=latest["version"])["appeal"] == "Write to us."
    assert save(world, rules=None, restore=10**6).status_code == 404


def test_two_admins_do_not_overwrite_each_other_and_a_save_is_safe_to_repeat(world):
    seen = read(world)["version"]
    first, again = (save(world, SPAM, seen=seen).json()["version"] for _ in range(2))
    late = save(world, CIVIL, seen=seen, by="deputy")
    assert (first, late.status_code) == (again, 409)
    assert "boss has changed the rules" in late.text
    assert [each["name"] for each in read(world)["rules"]] == ["No spam"]


def test_of_saves_at_the_same_moment_one_counts(database):
    def attempt(k):
        try:
            return save_rules(database, "", book({"name": f"Rule {k}"}), "boss", seen=0).version
        except ConflictError:
            return None

    with ThreadPoolExecutor(6) as pool:
        assert len(list(filter(None, pool.map(attempt, range(6))))) == len(history(database)) == 1


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"name": "Links", "patterns": ["(a"]}, "rule 'Links': patterns: "),
        ({"name": "Links", "word": ["a"]}, "did you mean 'words'?"),
        ({"name": "New", "author": {"trust_below": "few"}}, "rule 'New': author.trust_below: "),
        ({"name": ""}, "rule 2: name: "),
        ({"name": "no SPAM"}, "two rules are named"),
        ({"name": "Ads", "policy": "m"}, "rule 'Ads': policy: name one from the registry"),
        ({"name": "Ads", "policy": "./m@live"}, "policy: name one from the registry"),
        ({"name": "Ads", "policy": "builtin"}, "policy: name one from the registry"),
        ({"name": "Ads", "policy": "file:///nowhere@1"}, "policy: name one from the registry"),
        ({"name": "Ads", "policy": "ads@live"}, "rule 'Ads': policy: "),
    ],
)
def test_a_bad_rule_is_refused_by_name(world, rule, message):
    reply = save(world, SPAM, rule)
    assert (reply.status_code, read(world)["rules"]) == (400, [])
    assert message in reply.json()["error"]["message"]


def test_any_text_and_ten_thousand_words_come_back_as_they_were(world):
    words, text = [f"coin{n}blast" for n in range(10_000)], " ".join(HOSTILE) + " 😀 \\u0000"
    save(world, SPAM | {"text": text, "words": "\n".join(words) + "\n\n"}, note=text).raise_for_status()
    (rule,), latest = read(world)["rules"], read(world, "/history")["versions"][0]
    assert (rule["words"], rule["text"], latest["note"]) == (words, text, text)


def test_the_history_comes_in_pages(world):
    for n in range(25):
        save_rules(world.database, "", book({"name": f"Rule {n}"}), "boss")
    first = read(world, "/history")
    rest = read(world, "/history", before=first["versions"][-1]["version"])
    assert first["more"]
    assert [each["changes"][0] for each in first["versions"] + rest["versions"]][:25] == [
        f"Added 'Rule {n}'." for n in reversed(range(25))
    ]


def test_a_preview_counts_what_would_change_and_saves_nothing(world):
    save(world, SPAM, {"name": "Pills", "words": ["moonpills"]})
    texts = [f"{FINE} coinblast", f"{RUDE} coinblast", f"{FINE} moonpills", f"moonpills and {FINE} of a cat"]
    ids = [score(world.server, text)["decision_id"] for text in texts]
    world.server.post("/v1/review/decide", {"ids": [ids[2]], "action": "allow"}, headers=world.one)
    version = read(world)["version"]

    found = preview(world, {"name": "Drugs", "words": ["moonpills"], "action": "remove"})
    # The model removes the rude one, with or without the rule.
    assert effects(found) == [("Drugs", "remove", 2), ("No spam", "allow", 1)]
    removed = found["effects"][0]
    assert (removed["allowed"], removed["removed"], removed["in_all_traffic"]["high"]) == (1, 0, 2)
    assert [(each["text"], each["was"]) for each in removed["examples"]] == [(t, "review") for t in texts[2:]]
    assert (found["comments"], found["complete"], read(world)["version"]) == (4, True, version)


def test_a_preview_tries_conditions_on_authors_or_says_that_it_cannot(world):
    new = {"name": "New accounts", "words": ["photo"], "author": {"age_days_below": 2}}
    put(world.database, {FINE: 0.1}, audit_rate=1)
    assert preview(world, new)["untried"] == ["New accounts"]
    put(world.database, {Comment(f"photo {age}", age_days=age): 0.1 for age in (1, 5)}, audit_rate=1)
    found = preview(world, new)
    assert (effects(found), found["untried"]) == ([("New accounts", "review", 1)], [])


def test_a_preview_estimates_the_comments_whose_text_is_not_kept(world):
    def traffic(size, every):
        return [(f"{'coinblast' if n % every == 0 else FINE} {n}", 0.1) for n in range(size)]

    put(world.database, [*traffic(100, 10), ("coinblast, held", 0.5)])
    (unsampled,) = preview(world, SPAM)["effects"]
    assert (unsampled["comments"], unsampled["in_all_traffic"]) == (1, None)

    random.seed(0)
    put(world.database, traffic(400, 2), audit_rate=0.5)
    put(world.database, traffic(3000, 20), audit_rate=0.1)
    put(world.database, traffic(50, 1), community="other", audit_rate=1)
    found = preview(world, SPAM)
    estimate, truth = found["effects"][0]["in_all_traffic"], 11 + 200 + 150
    assert estimate["low"] < truth < estimate["high"] < 1.5 * truth
    assert found["read"] + found["unread"] == found["comments"] == 3501
    assert 0 < found["unnoticed"] < 50


def test_a_preview_stops_at_its_limit_and_says_so(database, monkeypatch):
    put(database, [(f"coinblast {n}", 0.1) for n in range(1500)], audit_rate=1)
    monkeypatch.setattr(rule_routes, "PREVIEW_SECONDS", 0)
    replay = rule_routes.Replay(database, removing("linear"), RuleBook(), RuleBook(book(SPAM)))
    found = replay.preview("", Edition(), Edition(rules=book(SPAM)))
    assert not found.complete
    assert 0 < found.comments == found.effects[0].comments < 1500
    assert found.effects[0].examples[0].text == "coinblast 1499"


def test_rules_are_those_of_their_community_and_time(database):
    first = save_rules(database, "", book(SPAM), "boss")
    save_rules(database, "", book(CIVIL), "boss")
    save_rules(database, "games", book(SPAM, CIVIL), "boss")
    with database.reading() as connection:
        found = [rules_at(connection, "", time) for time in (first.time - 1, first.time, None)]
    assert found == [book(), book(SPAM), book(CIVIL)]


def test_a_file_counts_only_when_it_has_changed(database):
    adopt_file(database, "", book(SPAM))
    save_rules(database, "", book(SPAM, CIVIL), "boss")
    adopt_file(database, "", book(SPAM))
    assert [each.by for each in history(database)] == ["boss", "(file)"]
    adopt_file(database, "", book(SPAM | {"name": "No ads"}))
    assert [each.by for each in history(database)] == ["(file)", "boss", "(file)"]
    assert former(database) == {"No spam": "No ads"}


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("abcdef")), max_size=12))
def test_each_former_name_leads_to_the_rule_that_had_it_last(steps):
    names, holder = list("abc"), {name: k for k, name in enumerate("abc")}
    edition = Edition(rules=Rules(rules=[Rule(name=name) for name in names]))
    for k, name in steps:
        if name not in names:
            renamed, names[k], holder[name] = {names[k]: name}, name, k
            new = successor(edition, Rules(rules=[Rule(name=each) for each in names]), renamed)
            assert changes_between(edition, new) == [f"'{name}': renamed it from '{next(iter(renamed))}'."]
            edition = new
    assert edition.renames == {was: names[k] for was, k in holder.items() if was not in names}


def test_a_model_that_learned_a_rule_still_names_it_after_a_rename(world):
    save_rules(world.database, "", book({"name": "rude"}), "boss")
    saved = save_rules(world.database, "", book({"name": "Be civil"}), "boss", renamed={"rude": "Be civil"})
    model = trained("linear", "multilabel")
    (verdict,) = ready(saved)[0].apply(model, [RUDE], list(model.judge([RUDE])))
    assert (verdict.prediction, verdict.rule) == ("rude", "Be civil")


def test_a_renamed_rule_about_authors_still_catches_them():
    old, new = (book({"name": name, "author": {"names": ["ed"]}}) for name in ("Watched", "On probation"))
    renamed = successor(Edition(rules=old), new)
    assert renamed.renames == {"Watched": "On probation"}
    assert ready(renamed)[0].matching([FINE], [Author("ed")]) == new.rules


def test_a_policy_that_fails_later_takes_no_other_rule_down(world):
    gone = {"name": "Ads", "policy": "gone@live", "author": {"names": ["ed"]}, "action": "review"}
    saved = save_rules(world.database, "", book(gone, SPAM), "boss")
    assert ready(saved)[0].matching([FINE], [Author("ed")]) == [None]
    until(lambda: list(read(world)["problems"]) == ["Ads"], 30)
    assert score(world.server, "coinblast")["rule"] == "No spam"
    save(world, gone, SPAM | {"words": ["moonpills"]}).raise_for_status()
    assert score(world.server, "moonpills")["action"] == "remove"


def test_a_policy_from_the_registry_is_previewed_acts_and_follows_a_promotion(world, encoder, monkeypatch):
    registry = ModelRegistry("words", world.folder / "registry")
    start = LoadedStart.untrained(EncoderSettings(name=str(encoder)))
    for name in ("pets", "offers"):
        policy_model(adapt(name, POLICIES[name][0], {}, start, Policy(policy=""))).save(world.folder / name)
        submit_ungated(registry, world.folder / name, None)
    pets, offers = "my cat, dog or hamster", "discount or coupon offers"
    rule = {"name": "Topics", "policy": "words@live"}
    put(world.database, {pets: 0.1, offers: 0.1}, audit_rate=1)
    (effect,) = preview(world, rule)["effects"]
    assert (effect["rule"], [each["text"] for each in effect["examples"]]) == ("Topics", [pets])
    save(world, rule).raise_for_status()
    assert [score(world.server, each, trial=True).get("rule") for each in (pets, offers)] == ["Topics", None]
    registry.promote("2", "A test.")
    until(lambda: score(world.server, offers, trial=True).get("rule") == "Topics", 60)

    failing, _ = ready(Edition(rules=book(rule | {"policy": str(world.folder / "pets")}, SPAM)))
    monkeypatch.setattr(Model, "actions", lambda *_: 1 / 0)
    found = failing.apply(removing("linear"), [pets, "coinblast"], [judged(0.1)] * 2)
    assert [each.action for each in found] == ["allow", "remove"]


def test_the_last_rules_stay_while_the_database_is_down(tmp_path):
    with Database(f"sqlite:///{tmp_path}/queue.db", create=True) as database:
        save_rules(database, "", book(SPAM), "boss")
        stored = StoredRules(database, SimpleNamespace(community="", rules=RuleBook()), has_file=False)
        stored.follow()
        (tmp_path / "queue.db").unlink()
        with pytest.raises(UnavailableError):
            stored.follow()
        stored.follow_policies(threading.Event())
    assert stored.endpoint.rules.rules == book(SPAM)


def test_two_workers_add_a_file_once_and_follow_an_admin(database, tmp_path):
    removing("linear").save(tmp_path / "m")
    write_yaml(tmp_path / "rules.yaml", {"rules": [SPAM]})
    admin, options = (
        bearer(add_account(database, "boss", "admin")),
        f"--queue {database.url} --rules rules.yaml",
    )

    def actions(server, text):
        """Each request is a new connection, and the workers take those in turn."""
        return {score(server, text, trial=True)["action"] for _ in range(8)}

    with serving("m", tmp_path, f"{options} --workers 2") as server:
        until(lambda: len({server.health()["worker"] for _ in range(8)}) == 2, 60)
        assert actions(server, "coinblast") == {"remove"}
        (filed,) = history(database)
        body = {"rules": [SPAM | {"words": ["moonpills"]}], "seen": filed.version}
        server.post(RULES, body, headers=admin).raise_for_status()
        until(lambda: actions(server, "moonpills") == {"remove"}, 30)
    with serving("m", tmp_path, options) as server:
        assert score(server, "moonpills")["action"] == "remove"
    assert [each.by for each in history(database)] == ["boss", "(file)"]
