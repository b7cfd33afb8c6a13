"""The review page's search: a moderator decides exactly the comments that they meant."""

import pytest
from playwright.sync_api import expect

from modsift.queue.arrivals import Comment
from modsift.queue.store.items import get_item
from pages import LABELS, click, lose, outcomes, reviewing, search
from queues import put, version


def searching(browser, world, words, name="one", state="waiting"):
    tab = reviewing(browser, world, name)
    tab.get_by_role("link", name="Search").click()
    tab.get_by_label("State").select_option(state)
    search(tab, words)
    expect(tab.locator("#count")).to_contain_text("found")
    return tab


def wave(world, count, model=None):
    return put(world.database, {f"cheap coins number {n}": 0.5 for n in range(count)}, model)


def test_typed_words_never_stand_over_the_old_list(browser, world):
    others, (meant,) = wave(world, 60), put(world.database, {"pears and apples": 0.4})
    tab = searching(browser, world, "")
    expect(tab.locator("#count")).to_have_text("61 found, 50 shown")
    tab.get_by_label("Select all 61 matches").check()
    tab.route("**/items?*", lambda _: None, times=1)  # the new list is slow to come
    with tab.expect_request("**/items?*"):
        tab.get_by_role("searchbox").fill("apples")
    assert (tab.locator("#found li").count(), tab.is_enabled("#remove")) == (0, False)

    tab.keyboard.type(" pears")
    expect(tab.locator("#found .text")).to_have_text(["pears and apples"])
    expect(tab.locator("#remove")).to_be_disabled()
    tab.get_by_label("Select all that are shown").check()
    click(tab, "Remove", "Removed.")
    assert outcomes(world, [meant, *others]) == ["remove"] + [None] * 60


def test_an_id_is_found_in_any_state(browser, world):
    removed, _ = put(world.database, {Comment("you fool", "c77"): 0.95, Comment("a photo", "c78"): 0.1})
    tab = searching(browser, world, "c77")
    expect(tab.locator("#found .text")).to_have_text(["you fool"])
    search(tab, "c78")
    expect(tab.locator("#found .text")).to_have_text(["(The text was not kept.)"])
    search(tab, removed)
    expect(tab.locator("#found .text")).to_have_text(["you fool"])


def test_a_wave_is_removed_with_its_count_a_confirmation_and_a_label(browser, world):
    (spared, *ids), others = wave(world, 331, LABELS), put(world.database, {"cheap flights": 0.5}, LABELS)
    tab = searching(browser, world, "coins cheap")
    tab.get_by_label("Select all 331 matches").check()
    tab.get_by_label("cheap coins number 0").uncheck()
    tab.get_by_role("button", name="Show more").click()
    expect(tab.locator("#count")).to_have_text("331 found, 100 shown")
    expect(tab.locator("#selected")).to_have_text("330 selected")
    tab.get_by_role("button", name="Remove").dblclick()
    expect(tab.get_by_role("dialog")).to_contain_text("Remove 330 comments?")
    expect(tab.get_by_role("dialog")).to_contain_text("for “coins cheap” (Waiting), without the 1 that you")
    expect(tab.get_by_role("dialog")).to_contain_text("does not show 231 of them")
    tab.keyboard.press("Enter")  # cancels

    tab.locator("#remove").click()
    tab.get_by_role("button", name="Remove 330").click()  # no label is chosen yet
    (late,) = put(world.database, {"cheap coins, after the count": 0.5}, LABELS)
    assert set(outcomes(world, ids)) == {None}
    tab.get_by_role("radio", name="spam").check()
    click(tab, "Remove 330", "Removed 330 comments.")
    assert {tuple(get_item(world.database, id).labels) for id in ids} == {("spam",)}
    assert outcomes(world, [spared, late, *others]) == [None] * 3
    click(tab, "Undo", "Undone 330 comments.")
    assert set(outcomes(world, ids)) == {None}


def test_selected_rows_get_several_labels_if_their_model_has_them(browser, world):
    ids = wave(world, 2, version("multilabel", ["rude", "spam", "threat"]))
    tab = searching(browser, world, "coins")
    tab.get_by_label("Select all that are shown").check()
    tab.get_by_role("button", name="Remove").click()
    for label in ("rude", "spam"):
        tab.get_by_role("dialog").get_by_label(label).check()
    click(tab, "Remove 2", "Removed 2 comments.")
    assert [get_item(world.database, id).labels for id in ids] == [["rude", "spam"]] * 2


@pytest.mark.parametrize("arrives", [True, False])
@pytest.mark.parametrize("finish", [True, False])
def test_one_undo_takes_back_a_removal_that_failed_midway(browser, world, arrives, finish):
    ids = wave(world, 410)
    tab = searching(browser, world, "coins")
    tab.get_by_label("Select all 410 matches").check()
    tab.get_by_role("button", name="Remove").click()
    lose(tab, "**/decide", after=1, arrives=arrives)
    click(tab, "Remove 410", "Removed 200 of 410 comments, and perhaps more.")
    assert outcomes(world, ids).count("remove") == (400 if arrives else 200)
    if finish:
        click(tab, "Try again", "Removed 410 comments.")
    lose(tab, "**/undo", after=1)
    click(tab, "Undo", "It is safe to do it again.")
    click(tab, "Undo", f"Undone {410 if finish else 400} comments.")
    expect(tab.locator("#count")).to_have_text("410 found, 50 shown")
    assert set(outcomes(world, ids)) == {None}
    assert max(len(get_item(world.database, id).history) for id in ids) == 2


def test_undo_leaves_the_removals_that_were_there_before(browser, world):
    ids = wave(world, 50)
    tab = searching(browser, world, "coins", state="all")
    tab.get_by_label("Select all that are shown").check()
    for n in range(47, 50):
        tab.get_by_label(f"cheap coins number {n}").uncheck()
    tab.get_by_role("button", name="Remove").click()
    click(tab, "Remove 47", "Removed 47 comments.")
    expect(tab.get_by_text("removed by one")).to_have_count(47)
    tab.get_by_label("Select all that are shown").check()
    tab.get_by_role("button", name="Remove").click()
    click(tab, "Remove 50", "Removed 3 comments. 47 comments stood so already.")
    click(tab, "Undo", "Undone 3 comments.")
    assert outcomes(world, ids) == ["remove"] * 47 + [None] * 3


@pytest.mark.parametrize("selection", ["Select all that are shown", "Select all 51 matches"])
def test_a_stale_row_does_not_overwrite_a_colleagues_decision(browser, world, selection):
    *_, newest = wave(world, 51)
    tab = searching(browser, world, "coins", state="all")
    colleague = searching(browser, world, newest, "two")
    colleague.get_by_label("Select all that are shown").check()
    click(colleague, "Allow", "Allowed.")

    tab.get_by_label(selection).check()
    tab.get_by_role("button", name="Remove").click()
    tab.locator("#agree").click()
    expect(tab.locator("#found li").first).to_contain_text("allowed by two")
    expect(tab.get_by_role("status")).to_contain_text("two has decided")
    assert outcomes(world, [newest]) == ["allow"]
    tab.get_by_label("cheap coins number 50").check()  # now it has been seen
    click(tab, "Remove", "Removed.")
    assert outcomes(world, [newest]) == ["remove"]
