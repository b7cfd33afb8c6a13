"""A decision on the review page falls on the comment that was seen, once, under its moderator's name."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete, select

from modsift.queue.arrivals import Comment
from modsift.queue.store.accounts import add_account, reset_key
from modsift.queue.store.items import get_item
from modsift.queue.store.moderating import withdraw
from modsift.queue.store.schema import items
from pages import PHONE, appealing, click, delayed, lose, opened, outcomes, press, reviewing, search
from queues import put

THREE = {"first": 0.7, "second": 0.6, "third": 0.5}


def events(world, id):
    return [(each.by, each.action or each.kind, each.note) for each in get_item(world.database, id).history]


def showing(tab, text):
    expect(tab.locator("#text")).to_have_text(text)
    expect(tab.locator("#text")).to_be_visible()
    return tab


def signed_in(context, world, key, stay):
    tab = opened(context, f"{world.server.url}/review")
    tab.get_by_label("Your key").fill(key)
    tab.get_by_label("Stay signed in").set_checked(stay)
    tab.get_by_role("button", name="Sign in").click()
    return tab


def test_a_second_tap_or_key_does_not_fall_on_the_next_comment(browser, world):
    ids = put(world.database, THREE)
    tab = showing(reviewing(browser, world, **PHONE), "first")
    tab.clock.install(time=0)
    tab.clock.pause_at(1000)
    place = tab.locator("#remove").bounding_box()
    tab.touchscreen.tap(place["x"] + 9, place["y"] + 9)
    showing(tab, "second").clock.run_for(400)
    tab.touchscreen.tap(place["x"] + 9, place["y"] + 9)
    tab.keyboard.press("r")
    tab.clock.resume()
    expect(tab.locator("#remove")).to_be_enabled()
    assert outcomes(world, ids) == ["remove", None, None]


def test_a_slow_double_click_decides_and_undoes_one_comment(browser, world):
    ids = put(world.database, THREE)
    tab = reviewing(browser, world)
    for button, then in [("#allow", "second"), ("#remove", "third"), ("#undo", "second")]:
        tab.click(button)
        expect(showing(tab, then).locator(button)).to_be_enabled()
        tab.mouse.down(click_count=2)
        tab.mouse.up(click_count=2)
        assert tab.is_enabled(button)
    assert outcomes(world, ids) == ["allow", None, None]


def test_undo_after_a_lost_reply_takes_back_one_decision(browser, world):
    (id,) = put(world.database, {"first": 0.5})
    tab = reviewing(browser, world)
    showing(tab, "first").goto(f"{world.server.url}/review#item/{id}")
    expect(tab.locator("#skip")).to_be_hidden()
    click(tab, "Allow", "Allowed.")
    click(tab, "Remove", "Removed.")
    lose(tab, "**/undo")
    click(tab, "Undo", "It is safe to do it again.")
    click(tab, "Undo", "Undone.")
    expect(tab.locator("#badges")).to_contain_text("allowed by one")
    assert outcomes(world, [id]) == ["allow"]
    tab.get_by_role("button", name="Undo").click()
    expect(tab.locator("#history li")).to_have_count(4)
    assert outcomes(world, [id]) == [None]


@pytest.mark.parametrize("again", [False, True])
def test_undo_after_a_decisions_lost_reply_takes_back_that_decision(browser, world, again):
    ids = put(world.database, THREE)
    tab = showing(reviewing(browser, world), "first")
    press(tab, "a", "second")
    lose(tab, "**/decide")
    click(tab, "Remove", "may not have been saved")
    if again:
        press(tab, "r", "third")
    click(tab, "Undo", "Undone.")
    assert outcomes(world, ids) == ["allow", None, None]
    expect(tab.locator("#undo")).to_be_enabled()
    press(tab, "u", "first")
    assert outcomes(world, ids) == [None] * 3
    assert not tab.is_enabled("#undo")


def test_a_comment_that_was_edited_meanwhile_is_not_called_removed(browser, world):
    (old,) = put(world.database, {Comment("you fool", "c7"): 0.5})
    tab = showing(reviewing(browser, world), "you fool")
    tab.get_by_label("Note").fill("my note")
    (new,) = put(world.database, {Comment("you utter fool", "c7"): 0.6})
    click(tab, "Remove", "Nothing was changed.")
    expect(tab.get_by_role("status")).to_contain_text("edited")
    expect(tab.locator("#badges")).to_contain_text("Edited since")
    expect(tab.get_by_role("button", name="Next")).to_be_enabled()
    assert (tab.is_enabled("#remove"), tab.input_value("[name=note]")) == (False, "my note")
    press(tab, "s", "you utter fool")
    assert (events(world, old), events(world, new)) == ([("one", "note", "my note")], [])


@pytest.mark.parametrize("fate", ["erased", "retention"])
def test_a_comment_that_is_gone_is_not_called_removed(browser, world, fate):
    put(world.database, THREE)
    tab = showing(reviewing(browser, world), "first")
    with world.database.writing() as connection:
        seq = connection.scalar(select(items.c.seq).where(items.c.text == "first"))
        if fate == "erased":
            withdraw(connection, [seq])
        else:
            connection.execute(delete(items).where(items.c.seq == seq))
    click(tab, "Remove", "Nothing was changed.")
    expect(tab.get_by_role("status")).to_contain_text(fate)
    expect(tab.get_by_role("button", name="Next")).to_be_enabled()
    assert not tab.is_enabled("#remove")
    press(tab, "s", "second")


def test_a_second_tab_gets_another_comment_and_leaves_the_firsts_hold(browser, world):
    first, *_ = put(world.database, THREE)
    link = f"{world.server.url}/review#key={add_account(world.database, 'one')}"
    shared = browser.new_context()
    tab = showing(opened(shared, link), "first")
    tab.get_by_label("Note").fill("my note")
    other = showing(opened(shared, link), "second")
    with other.expect_response("**/release"):
        other.keyboard.press("d")
    showing(reviewing(browser, world, "two"), "second")
    click(tab, "Remove", "Removed.")
    assert events(world, first) == [("one", "remove", "my note")]


def test_a_typed_note_outlives_a_change_of_view_and_a_refusal(browser, world):
    (id,) = put(world.database, {"first": 0.5})
    link = f"{world.server.url}/review#key={add_account(world.database, 'one')}"
    tab = showing(opened(browser, link), "first")
    tab.get_by_label("Note").fill("my note")
    for view in ("Search", "Queue"):
        tab.get_by_role("link", name=view).click()
    expect(showing(tab, "first").get_by_label("Note")).to_have_value("my note")

    click(showing(opened(browser, link), "first"), "Allow", "Allowed.")
    click(tab, "Remove", "Nothing was changed.")
    expect(tab.locator("#badges")).to_contain_text("allowed by one")
    assert (outcomes(world, [id]), tab.input_value("[name=note]")) == (["allow"], "my note")
    click(tab, "Remove", "Removed.")
    assert events(world, id) == [("one", "allow", None), ("one", "remove", "my note")]


def test_a_second_appeals_reason_is_shown_before_the_decision_counts(browser, world):
    (id,) = put(world.database, {"you fool": 0.95})
    appeal = appealing(world, id)
    appeal("It was a joke.")
    tab = showing(reviewing(browser, world), "you fool")
    appeal("She is my <b>sister</b>.")
    click(tab, "Remove", "Nothing was changed.")
    reasons = ["The appeal says: It was a joke.", "A later appeal says: She is my <b>sister</b>."]
    expect(tab.locator("#appeal p")).to_have_text(reasons)
    click(tab, "Remove", "Removed.")
    appeal("Please look again.")
    tab.reload()
    expect(tab.locator("#appeal p")).to_have_text(["The appeal says: Please look again."])


@pytest.mark.parametrize("stay", [False, True])
def test_a_tab_keeps_its_name_when_a_colleague_signs_in(browser, world, stay):
    ids = put(world.database, THREE)
    shared = browser.new_context()
    other = opened(shared, f"{world.server.url}/review")
    expect(other.get_by_label("Your key")).to_be_visible()
    tab = showing(signed_in(shared, world, add_account(world.database, "one"), stay), "first")
    other.get_by_label("Your key").fill(add_account(world.database, "two"))
    other.get_by_label("Stay signed in").check()
    other.keyboard.press("Enter")
    showing(other, "second")
    press(tab, "r", "third")
    with tab.expect_response("**/next"):
        tab.reload()
    expect(tab.locator("#name")).to_have_text("one")
    assert events(world, ids[0]) == [("one", "remove", None)]

    reset_key(world.database, "one")  # which ends only that moderator's tab
    tab.keyboard.press("d")
    expect(tab.get_by_label("Your key")).to_be_visible()
    click(other, "Allow", "Allowed.")
    expect(opened(shared, f"{world.server.url}/review").locator("#name")).to_have_text("two")


@pytest.mark.parametrize("stay", [False, True])
def test_signing_out_ends_every_tab_of_the_browser(browser, world, stay):
    ids = put(world.database, THREE)
    shared, key = browser.new_context(), add_account(world.database, "one")
    tabs = [
        showing(opened(shared, f"{world.server.url}/review#key={key}"), text) for text in ("first", "second")
    ]
    last = showing(signed_in(shared, world, key, stay), "third")
    tabs[1].goto(f"{world.server.url}/health")  # so it hears nothing of the sign-out
    last.get_by_role("button", name="Sign out").click()
    tabs[1].go_back()
    for tab in [*tabs, last, opened(shared, f"{world.server.url}/review")]:
        expect(tab.get_by_label("Your key")).to_be_visible()
        assert not any(text in tab.inner_text("body") for text in THREE)
        tab.reload()
        expect(tab.get_by_label("Your key")).to_be_visible()
        assert key not in tab.evaluate("JSON.stringify([sessionStorage, localStorage])")
    assert get_item(world.database, ids[0]).held_by is None


def test_a_colleagues_link_in_the_same_tab_takes_over_none_of_its_work(browser, world):
    ids = put(world.database, {f"cheap coins {n}": 0.5 for n in range(201)})
    tab = reviewing(browser, world)
    tab.get_by_role("link", name="Search").click()
    search(tab, "coins")
    tab.get_by_label("Select all 201 matches").check()
    tab.get_by_role("button", name="Remove").click()
    arrive = delayed(tab, "**/decide", tab.get_by_role("button", name="Remove 201").click)
    expect(tab.get_by_role("status")).to_have_text("Removing… 0 of 201")
    tab.goto(f"{world.server.url}/review#key={add_account(world.database, 'two')}")
    expect(tab.locator("#name")).to_have_text("two")
    arrive()
    expect(tab.locator("#remove")).to_be_enabled()
    assert (tab.is_enabled("#undo"), tab.inner_text("#status")) == (False, "")
    assert {get_item(world.database, id).decided_by for id in ids} == {"one", None}
