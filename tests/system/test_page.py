"""The server's two pages, in a real browser."""

import json
import re
import signal

import pytest
from playwright.sync_api import expect

from helpers import HOSTILE, trained
from modsift.queue.arrivals import Comment
from modsift.queue.store.accounts import reset_key
from modsift.queue.store.items import get_item
from pages import LABELS, PHONE, delayed, opened, press, reviewing, search
from queues import put
from services import kill

UNTOUCHED = "[window.owned, document.images.length, document.scripts.length]"


def trying(browser, world, **options):
    tab = opened(browser, world.server.url, **options)
    tab.get_by_label("API key").fill("open-sesame")
    return tab


def submit(tab, text):
    tab.get_by_label("Comment").fill(text)
    tab.get_by_role("button").click()


@pytest.mark.parametrize("bypass_csp", [False, True])
def test_the_try_page_scores_a_comment_explains_itself_and_stores_nothing(browser, world, bypass_csp):
    tab, text = trying(browser, world, bypass_csp=bypass_csp), f"😀 you fool idiot {' '.join(HOSTILE)}"
    submit(tab, text)
    expect(tab.locator("#verdict")).to_contain_text("flagged")
    expect(tab.locator("#scores")).to_contain_text(f"{trained('linear').predict_proba([text])[0, 1]:.3f}")
    expect(tab.locator("#thresholds")).to_contain_text(
        f"from {trained('linear').rule.thresholds['flagged']:.2f}"
    )
    expect(tab.locator("#action")).to_contain_text("means that")
    assert tab.inner_text("#explained") == text
    assert {"fool", "idiot"} <= set(tab.locator("mark.for").all_inner_texts())
    assert tab.evaluate(UNTOUCHED) == [None, 0, 1]
    assert 'modsift_actions_total{action="remove",community=""} 0.0' in world.server.metrics()

    tab.get_by_label("Comment").fill(" ")
    expect(tab.locator("#result")).to_be_hidden()
    tab.get_by_role("button").click()
    expect(tab.get_by_role("alert")).to_have_text("Write a comment first.")
    submit(tab, "a new photo.\n" * 300 + "you idiot fool.\n" + "a new photo.\n" * 300)
    expect(tab.locator("#explained mark.for", has_text="idiot")).to_be_in_viewport()


def proxy_page(tab, _):
    tab.route(
        "**/v1/**",
        lambda route: route.fulfill(status=502, content_type="text/html", body="<h1>Bad Gateway</h1>"),
    )


def stall(tab, server):
    tab.evaluate("window.haste = 20")
    server.process.send_signal(signal.SIGSTOP)


FAULTS = {
    "stopped": (lambda _, server: kill(server.process), "The server cannot be reached."),
    "stalled": (stall, "did not answer within 15 seconds"),
    "proxy": (proxy_page, "answered in its place (status 502)"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_both_pages_say_what_is_wrong_and_lose_nothing(browser, world, fault):
    (id,), (cause, message) = put(world.database, {"first": 0.5}), FAULTS[fault]
    trial, review = trying(browser, world), reviewing(browser, world)
    submit(trial, "you fool")
    expect(trial.locator("#verdict")).to_be_visible()
    review.get_by_label("Note").fill("my note")
    for tab in (trial, review):
        cause(tab, world.server)

    trial.get_by_role("button").click()
    review.get_by_role("button", name="Remove").click()
    for tab in (trial, review):
        expect(tab.get_by_role("alert")).to_contain_text(message)
    expect(trial.locator("#result")).to_be_hidden()
    expect(review.locator("#text")).to_have_text("first")
    expect(review.get_by_label("Note")).to_have_value("my note")
    if fault != "stopped":
        review.unroute("**/v1/**")
        review.evaluate("window.haste = 1")
        world.server.process.send_signal(signal.SIGCONT)
        review.get_by_role("button", name="Remove").click()
        expect(review.locator("#empty")).to_contain_text("Nothing is waiting")
        assert [(each.kind, each.note) for each in get_item(world.database, id).history] == [
            ("decision", "my note")
        ]


def test_a_late_reply_never_replaces_a_newer_one(browser, world):
    tab = trying(browser, world)
    arrive = delayed(tab, "**/v1/score", lambda: submit(tab, "you idiot fool"))
    submit(tab, "a new photo")
    expect(tab.locator("#verdict")).to_have_text("ok: allow")
    arrive()
    assert (tab.inner_text("#verdict"), tab.inner_text("#explained")) == ("ok: allow", "a new photo")

    first, second = put(world.database, {"apples": 0.6, "pears": 0.5})
    tab = reviewing(browser, world)
    expect(tab.locator("#text")).to_have_text("apples")
    arrive = delayed(tab, "**/decide", lambda: tab.keyboard.press("r"))
    tab.keyboard.press("a")  # an impatient second key must not fall on the next comment
    arrive()
    expect(tab.locator("#text")).to_have_text("pears")
    assert [get_item(world.database, id).outcome for id in (first, second)] == ["remove", None]

    tab.keyboard.press("/")
    tab.get_by_label("State").select_option("all")
    expect(tab.locator("#found li")).to_have_count(2)
    arrive = delayed(tab, "**/items?*", lambda: search(tab, "apples"))
    search(tab, "pears")
    expect(tab.locator("#found .text")).to_have_text(["pears"])
    arrive()
    assert tab.locator("#found .text").all_inner_texts() == ["pears"]


def test_a_refused_key_brings_its_field_back_on_both_pages(browser, world):
    tab = browser.new_page()
    health = json.dumps(world.server.health() | {"needs_key": False})  # as before a restart with a key
    tab.route("**/health", lambda route: route.fulfill(body=health))
    tab.goto(world.server.url)
    submit(tab, "you fool")
    expect(tab.get_by_role("alert")).to_contain_text("API key is missing")
    expect(tab.get_by_label("API key")).to_be_focused()

    put(world.database, {"private words": 0.5})
    tab = reviewing(browser, world)
    expect(tab.locator("#text")).to_have_text("private words")
    assert "key=" not in tab.url
    key = reset_key(world.database, "one")
    tab.keyboard.press("a")
    for wrong in ("open-sesame", "clé ✓", key):
        expect(tab.get_by_role("alert")).to_contain_text("Sign in again")
        assert "private words" not in tab.inner_text("body")
        tab.get_by_label("Your key").fill(wrong)
        tab.keyboard.press("Enter")
    expect(tab.locator("#text")).to_have_text("private words")


@pytest.mark.parametrize("bypass_csp", [False, True])
def test_a_moderator_works_by_keyboard_alone_and_comments_stay_text(browser, world, bypass_csp):
    hostile = " ".join(HOSTILE)
    comments = {
        Comment(hostile, hostile, hostile, author=hostile): 0.8,
        "second": 0.7,
        "third": 0.6,
        "fourth": 0.5,
    }
    ids = put(world.database, comments, LABELS)
    tab, events = reviewing(browser, world, bypass_csp=bypass_csp), []
    tab.on("pageerror", events.append)
    tab.on(
        "request",
        lambda request: events.extend([request.url] * (not request.url.startswith(world.server.url))),
    )
    expect(tab.locator("#text")).to_have_text(hostile)
    expect(tab.locator("#parent")).to_have_text(hostile)
    other = reviewing(browser, world, "two")
    expect(other.locator("#text")).to_have_text("second")

    tab.keyboard.press("n")
    tab.keyboard.type(f"a rare {HOSTILE[0]}\n")
    expect(tab.locator("#history")).to_contain_text(f"a rare {HOSTILE[0]}")
    press(tab, "r", "third")
    press(tab, "u", hostile)
    tab.keyboard.press("1")
    press(tab, "r", "third")
    press(tab, "s", "fourth")
    tab.keyboard.press("b")
    expect(tab.locator("#text")).to_have_css("filter", re.compile("blur"))
    tab.keyboard.press("v")
    expect(tab.locator("#text")).to_have_css("filter", "none")
    tab.keyboard.press("a")
    expect(tab.locator("#empty")).to_contain_text("with other moderators, or you have skipped it")
    found = [get_item(world.database, id) for id in ids]
    assert [each.labels for each in found] == [["rude"], None, None, ["ok"]]
    assert [each.labels for each in found[0].history] == [None, ["spam"], None, ["rude"]]

    tab.keyboard.press("/")
    expect(tab.locator("#found li")).to_have_count(2)
    for key in ["Escape", *"jxjxa"]:
        tab.keyboard.press(key)
    expect(tab.get_by_role("dialog")).to_contain_text("Allow 2 comments?")
    for key in ["Shift+Tab", "Enter"]:
        tab.keyboard.press(key)
    expect(tab.get_by_role("status")).to_have_text("Allowed 1 comment. two is reviewing this comment.")
    tab.get_by_label("State").select_option("decided")
    expect(tab.locator("#found li")).to_have_count(3)
    expect(tab.locator("#found .text").last).to_have_css("filter", re.compile("blur"))
    assert (tab.evaluate(UNTOUCHED), events) == ([None, 0, 1], [])


def test_every_view_fits_a_phone_and_many_are_decided_and_undone_at_once(browser, world):
    ids = put(world.database, {f"{'long' * 60} {n}": 0.5 for n in range(60)}, LABELS)
    tab = reviewing(browser, world, color_scheme="dark", **PHONE)
    for view, shown in {"Queue": "#text", "Dashboard": ".tiles", "Search": "#found li"}.items():
        tab.get_by_role("link", name=view, exact=True).tap()
        expect(tab.locator(shown).first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.get_by_role("button", name="Show more").tap()
    expect(tab.locator("#found li")).to_have_count(60)
    tab.get_by_label("Select all that are shown").tap()
    tab.get_by_role("button", name="Remove").tap()
    tab.get_by_role("radio", name="spam").tap()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.get_by_role("button", name="Remove 60").tap()
    expect(tab.get_by_role("status")).to_have_text("Removed 60 comments.")
    assert {get_item(world.database, id).outcome for id in ids} == {"remove"}
    tab.get_by_role("button", name="Undo").tap()
    expect(tab.locator("#found li")).to_have_count(50)
