"""A community's rules on the moderation page: editing them, picking one, and why a comment is there."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from helpers import HOSTILE, trained
from modsift.queue.arrivals import Comment, arrivals
from modsift.queue.records import Learning
from modsift.queue.store.accounts import add_account
from modsift.queue.store.intake import Intake
from modsift.queue.store.items import get_item
from modsift.queue.store.rules import in_force, save_rules
from modsift.queue.store.schema import communities
from modsift.rules.book import Rules
from pages import LABELS, PHONE, click, lose, opened, outcomes, press, reviewing, search
from queues import bearer, judged, put, version
from services import serving, until

SPAM = {"name": "No spam", "text": "No referral links.", "words": ["coinblast"]}
CIVIL = {"name": "Be civil", "text": "Argue with ideas."}
STAFF = {"name": "Staff", "author": {"names": ["ed"]}, "action": "allow"}
UNTOUCHED = "[window.owned, document.images.length, document.scripts.length]"
WIDTH = "document.documentElement.scrollWidth"
ADVERT = "Visit my channel today for the best coin deals anywhere, with a free bonus for every new friend"


@pytest.fixture
def world(database, tmp_path):
    """With no audit sample, since its cards look different."""
    trained("linear").save(tmp_path / "m")
    with serving("m", tmp_path, f"--queue {database.url} --audit-rate 0") as server:
        yield SimpleNamespace(server=server, database=database)


def store(world, *rules, **options):
    save_rules(world.database, "", Rules.parse({"rules": list(rules)}, "The test"), "deputy", **options)


def stored(world):
    with world.database.reading() as connection:
        return in_force(connection, "")


def score(world, text, **fields):
    return world.server.post("/v1/score", {"texts": [text], **fields}).json()["results"][0]


def named(world, text, rule, harm=0.5, audit_rate=0):
    """Add a comment of which the model says that it breaks a rule."""
    new = arrivals(
        "", version(name="policy@1"), [Comment(text)], [judged(harm)._replace(rule=rule)], audit_rate
    )
    return Intake(world.database).add(new)[0].decision_id


def editing(browser, world, **options):
    tab = reviewing(browser, world, "boss", "admin", **options)
    tab.get_by_role("link", name="Rules").click()
    expect(tab.get_by_role("button", name="Add a rule")).to_be_enabled()
    return tab


def rule(tab, name):
    card = tab.locator(".rule", has=tab.locator("summary b", has_text=name))
    if card.get_attribute("open") is None:
        card.locator("summary").first.click()
    return card


def preview(tab):
    tab.get_by_role("button", name="Preview", exact=True).click()
    return tab.locator("#preview")


def test_an_admin_adds_a_rule_sees_what_it_would_do_and_restores_the_old_ones(browser, world):
    store(world, CIVIL)
    (allowed, _) = put(world.database, {"coinblast is a scam": 0.5, "buy coinblast": 0.4})
    key = bearer(add_account(world.database, "two"))
    world.server.post("/v1/review/decide", {"ids": [allowed], "action": "allow"}, headers=key)
    put(world.database, {"a photo": 0.1})
    tab = editing(browser, world)
    tab.get_by_role("button", name="Add a rule").click()
    for typed in ("No spam", "Do not advertise.", "coinblast\nmoon pills"):
        tab.keyboard.type(typed)
        tab.keyboard.press("Tab")
    tab.get_by_label("When a comment matches").select_option("remove")
    tab.get_by_role("button", name="Move up").click()
    for view in ("Queue", "Rules"):  # the draft outlives this
        tab.get_by_role("link", name=view).click()
    panel = preview(tab)
    expect(panel).to_contain_text("“No spam”: 2 stored comments newly removed")
    expect(panel).to_contain_text("Moderators allowed 1 of them")
    expect(panel).to_contain_text("nothing says what would have happened to them")
    expect(panel.locator(".examples .text")).to_have_text(["coinblast is a scam", "buy coinblast"])
    assert score(world, "moon pills", trial=True)["action"] != "remove"

    tab.get_by_label("What the author is told").fill("No adverts.")
    expect(panel).to_be_hidden()  # it is no longer that of these rules
    preview(tab).get_by_label("Why, for").fill("A wave.")
    lose(tab, "**/review/rules")
    click(tab, "Save the rules", "may not have been saved")
    click(tab, "Save the rules", "Saved. Version 2 is in force.")
    assert [each.text for each in stored(world).rules.rules] == ["No adverts.", "Argue with ideas."]
    expect(tab.locator("#versions > li").first).to_contain_text("A wave.Added 'No spam'.")

    trial = opened(browser, world.server.url)
    trial.get_by_label("Comment").fill("a photo of moon pills")
    trial.get_by_role("button").click()
    expect(trial.locator("#action")).to_contain_text("The rule “No spam” removes it.")

    tab.get_by_role("button", name="Preview version 1").click()
    expect(panel).to_contain_text("Deleted 'No spam'.")
    click(tab, "Restore version 1", "Version 3 is in force.")
    expect(tab.locator(".rule summary b")).to_have_text(["1. Be civil"])


def test_errors_and_a_colleagues_save_lose_nothing_that_was_typed(browser, world):
    words = [f"coin{n}blast" for n in range(10_000)]
    store(world, CIVIL, SPAM | {"words": words}, STAFF)
    tab = editing(browser, world, **PHONE)
    spam = rule(tab, "No spam")
    spam.get_by_label("Words").focus()
    tab.keyboard.press("Control+End")
    tab.keyboard.type("\ndark quest")  # with letters that are keys elsewhere
    expect(spam.locator("summary").first).to_contain_text("10,001 words")
    spam.get_by_label("Patterns").fill("(a")
    spam.get_by_label("Name", exact=True).fill("No ads")
    rule(tab, "Staff").get_by_role("button", name="Delete").tap()
    rule(tab, "No ads").locator("summary").first.tap()
    preview(tab)
    expect(tab.get_by_role("alert")).to_contain_text("rule 'No ads': patterns:")
    expect(tab.get_by_label("Patterns")).to_be_focused()
    tab.get_by_label("Patterns").fill("code \\d+")
    tab.get_by_role("button", name="Preview", exact=True).dblclick(delay=300)  # which must not save
    expect(tab.locator("#preview")).to_be_visible()
    assert tab.evaluate(WIDTH) <= 360

    theirs = [
        CIVIL | {"text": "Be kind."},
        SPAM | {"words": [*words[1:], "theirs"]},
        STAFF,
        {"name": "Topic"},
    ]
    store(world, *theirs)
    click(tab, "Save the rules", "Your changes are now on top of theirs")
    expect(tab.get_by_role("alert")).to_contain_text("deputy has changed the rules")
    click(tab, "Save the rules", "Saved.")
    civil, ads, topic = stored(world).rules.rules
    assert (civil.text, ads.name, ads.patterns, topic.name) == ("Be kind.", "No ads", ["code \\d+"], "Topic")
    assert ads.words == [*words[1:], "theirs", "dark quest"]
    assert stored(world).renames == {"No spam": "No ads"}


def test_a_moderator_only_reads_the_rules_and_they_stay_text(browser, world):
    hostile = " ".join(HOSTILE)
    store(world, {"name": HOSTILE[0], "text": hostile, "words": ["coinblast", HOSTILE[0]]}, note=hostile)
    id = until(lambda: (found := score(world, "a coinblast photo")).get("rule") and found)["decision_id"]
    tab = reviewing(browser, world, bypass_csp=True, **PHONE)
    expect(tab.locator("#why")).to_have_text(f"The rule “{HOSTILE[0]}” holds it.")
    expect(tab.locator("#opinion")).to_contain_text("would allow it")
    click(tab, "Remove", "Removed.")
    assert get_item(world.database, id).decided_rule == HOSTILE[0]
    tab.keyboard.press("l")
    expect(tab.locator(".told")).to_have_text(hostile)
    tab.locator(".rule summary").tap()
    expect(tab.locator(".rule .list")).to_contain_text("coinblast")
    expect(tab.locator("#versions")).to_contain_text(hostile)
    assert tab.locator("#rules :is(input, textarea, button):visible").count() == 0
    assert (tab.evaluate(UNTOUCHED), tab.evaluate(WIDTH) <= 360) == ([None, 0, 1], True)


def test_a_removal_names_the_rule_that_is_picked_among_fifty(browser, world):
    others = [{"name": f"Topic {n}"} for n in range(47)]
    store(world, {"name": "Rude"}, STAFF, SPAM, *others, {"name": "No spoilers"})
    store(world, CIVIL, STAFF, SPAM, *others, {"name": "No spoilers"}, renamed={"Rude": "Be civil"})
    texts = {"renamed": "Rude", "a policy's": "No pets", "far down": "Topic 40", "none": "No spam"}
    ids = [named(world, text, rule, 0.8 - k / 100) for k, (text, rule) in enumerate(texts.items())]
    ids += put(world.database, {"by key": 0.6, "found": 0.5, "allowed": 0.4, "last": 0.35}, LABELS)
    tab = reviewing(browser, world)
    expect(tab.locator("#rule p")).to_have_text("Argue with ideas.")
    press(tab, "r", "a policy's")
    press(tab, "r", "far down")
    expect(tab.get_by_role("radio", name="Topic 40")).to_be_checked()
    press(tab, "r", "none")
    tab.keyboard.press("0")
    press(tab, "r", "by key")
    expect(tab.locator("#labels")).to_be_hidden()
    tab.keyboard.press("2")
    press(tab, "r", "found")
    tab.keyboard.type("fspoilers\n")
    press(tab, "r", "allowed")
    tab.keyboard.press("1")
    press(tab, "a", "last")
    rules = [get_item(world.database, id).decided_rule for id in ids]
    assert rules == ["Be civil", "No pets", "Topic 40", None, "No spam", "No spoilers", None, None]
    assert outcomes(world, ids) == ["remove"] * 6 + ["allow", None]

    ids = put(world.database, {"cheap apples": 0.5, "cheap pears": 0.5}, LABELS)
    tab.keyboard.press("/")
    search(tab, "cheap")
    expect(tab.locator("#found li")).to_have_count(2)
    tab.get_by_label("Select all that are shown").check()
    tab.keyboard.press("r")
    expect(tab.get_by_role("dialog")).to_contain_text("Remove 2 comments?")
    tab.keyboard.press("2")
    click(tab, "Remove 2", "Removed 2 comments.")
    assert [get_item(world.database, id).decided_rule for id in ids] == ["No spam"] * 2


def test_the_built_in_models_attributes_are_no_labels_of_a_removal(browser, database, tmp_path):
    with serving("", tmp_path, f"--queue {database.url} --audit-rate 0") as server:
        world = SimpleNamespace(server=server, database=database)
        id = score(world, "You are a stupid idiot.")["decision_id"]
        tab = reviewing(browser, world)
        expect(tab.locator("#remove")).to_be_enabled()
        expect(tab.locator("#labels")).to_be_hidden()
        tab.keyboard.press("r")
        expect(tab.get_by_role("status")).to_have_text("Removed.")
    assert get_item(database, id).labels is None


def test_an_audit_card_hides_the_models_opinion_until_it_is_asked_for(browser, world):
    store(world, CIVIL)
    named(world, "you idiot fool", "Be civil", 0.8, audit_rate=1)
    tab = reviewing(browser, world)
    expect(tab.locator("#why")).to_contain_text("drawn at random")
    assert not any(words in tab.inner_text("#item") for words in ("Held", "0.800", "Underlined"))
    assert tab.locator("mark").count() == 0
    expect(tab.get_by_role("radio", name="No rule")).to_be_checked()
    tab.keyboard.press("w")
    expect(tab.locator("#scores")).to_be_visible()
    expect(tab.locator("#badges")).to_contain_text("Held for review")
    expect(tab.get_by_role("radio", name="Be civil")).to_be_checked()


def test_a_card_tells_of_reports_and_of_the_author(browser, world):
    store(world, CIVIL)
    put(world.database, {Comment("an old insult", author="ann"): 0.95})
    site = bearer(add_account(world.database, "forum", "site"))
    score(world, "a new photo", ids=["7"], authors=["ann"])
    for reporter, said in (("bob", {"reason": HOSTILE[0], "rule": "Be civil"}), ("cy", {})):
        body = {"id": "7", "reporter": reporter, "text": "a new photo", "author": "ann"} | said
        world.server.post("/v1/reports", body, headers=site).raise_for_status()
    tab = reviewing(browser, world, bypass_csp=True)
    expect(tab.locator("#why")).to_have_text(f"2 users have reported it.“Be civil”: {HOSTILE[0]}")
    expect(tab.locator("#author")).to_have_text("The author's other comments: 1 removed.")
    assert tab.evaluate(UNTOUCHED) == [None, 0, 1]


def test_a_wave_is_one_card_and_a_near_copy_leads_to_its_original(browser, world):
    store(world, SPAM)
    for n in range(12):
        score(world, f"{ADVERT} {n}", ids=[n], authors=[f"user{n}"])
    tab = reviewing(browser, world, **PHONE)
    expect(tab.locator("#why")).to_contain_text("Your decision covers them all.")
    expect(tab.locator("#why li").first).to_contain_text("Visit my channel")
    assert tab.evaluate(WIDTH) <= 360
    tab.get_by_role("radio", name="No spam").tap()
    click(tab, "Remove", "more comments of the wave")
    expect(tab.locator("#empty")).to_contain_text("Nothing is waiting")

    (id,) = put(
        world.database, {"Your mother never taught you any manners, and it shows in all you write": 0.5}
    )
    tab.goto(f"{world.server.url}/review#item/{id}")
    tab.get_by_role("radio", name="No spam").tap()
    click(tab, "Remove", "Removed.")
    copy = score(world, "Your mother never taught you any manners, and it shows in all you write here")
    tab.goto(f"{world.server.url}/review#item/{copy['decision_id']}")
    expect(tab.locator("#why")).to_contain_text("near-copy of a comment that a moderator removed")
    expect(tab.get_by_role("radio", name="No spam")).to_be_checked()
    tab.get_by_role("link", name="See that one").tap()
    expect(tab.locator("#badges")).to_contain_text("removed by one")


def test_the_page_follows_what_has_been_learned(browser, world):
    def learn(**fields):
        with world.database.writing() as connection:
            connection.execute(update(communities).values(learning=Learning(**fields).model_dump()))

    put(world.database, {"first": 0.5})
    tab = reviewing(browser, world)
    expect(tab.locator("#text")).to_have_text("first")
    expect(learning := tab.locator("#learning")).to_be_hidden()
    learn(live="The built-in model.", learned_from="Nothing of yours yet.", waiting_for="40 more decisions.")
    expect(learning.get_by_text("40 more decisions.")).to_be_visible()
    expect(learning.get_by_text("Nothing of yours yet.")).to_be_hidden()
    for key in "ad":
        tab.keyboard.press(key)
        expect(learning.get_by_text("Nothing of yours yet.")).to_be_visible()
    tab.get_by_role("button", name="Sign out").click()
    expect(learning).to_be_hidden()
