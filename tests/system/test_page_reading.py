"""No comment hides its words from a moderator, or stalls the browser."""

import pytest
from playwright.sync_api import expect

from modsift.queue.arrivals import Comment
from pages import PHONE, appealing, press, reviewing
from queues import put

WORD = "AV" * 15_000  # kerned pairs are the slowest to wrap
LONGEST_RUN = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const runs = [];
  while (texts.nextNode()) runs.push(...texts.currentNode.data.split(" "));
  return Math.max(...runs.map((run) => run.length));
}"""
SHOWS_ITS_END = """(box) => {
  const end = new Range();
  end.selectNodeContents(box);
  const last = [...end.getClientRects()].findLast((each) => each.width);
  return box.scrollHeight <= box.clientHeight + 1 && last.bottom < document.querySelector("footer").offsetTop;
}"""


def test_blanks_push_no_words_off_a_phone(browser, world):
    fillers = {
        "\n" * 60: "59 empty lines",
        " \r\n" * 60: "59 empty lines",
        "\n\u2800\u200b" * 60: "59 empty lines",
        "\u3164" * 2000: "2,000 blanks",
    }
    put(world.database, [(Comment(f"Nice{each}you fool", parent=f"A{each}photo"), 0.5) for each in fillers])
    tab = reviewing(browser, world, **PHONE)
    for gap in fillers.values():
        expect(tab.locator("#allow")).to_be_enabled()
        expect(tab.locator("#text")).to_have_text(f"Nice{gap}you fool")
        assert [tab.locator(box).evaluate(SHOWS_ITS_END) for box in ("#parent", "#text")] == [True, True]
        expect(tab.get_by_role("button", name="Show it all")).to_be_hidden()
        tab.get_by_role("button", name="Skip").tap()


@pytest.mark.parametrize("box", ["text", "parent"])
def test_a_box_that_holds_more_than_it_shows_says_so(browser, world, box):
    long = Comment(**{"text": "a photo", "parent": "a\nlong\nparent", box: "Nice" + "\n." * 60 + " photo"})
    put(world.database, {long: 0.6, "two\n\nparagraphs": 0.5})
    tab = reviewing(browser, world, **PHONE)
    more = tab.get_by_role("button", name="Show it all")
    expect(more).to_be_visible()
    assert more.bounding_box()["y"] + 40 < tab.locator("footer").bounding_box()["y"]
    more.tap()
    assert tab.locator(f"#{box}").evaluate("(box) => box.scrollHeight - box.clientHeight") == 0
    expect(more).to_be_hidden()
    press(tab, "a", "two paragraphs")
    assert tab.inner_text("#text") == "two\n\nparagraphs"
    expect(more).to_be_hidden()


def test_a_huge_word_is_wrapped_in_pieces_and_can_be_read_whole(browser, world):
    (id,) = put(world.database, [(Comment(WORD, parent=WORD, features={"board": WORD}), 0.5)])
    appealing(world, id)(WORD[:5000])
    tab = reviewing(browser, world, **PHONE)
    expect(tab.locator("#appeal")).to_contain_text(WORD[:5000])
    for left in ("20,000", "10,000"):
        tab.locator("#text").get_by_role("button", name=f"{left} more characters").tap()
    assert tab.text_content("#text") == WORD
    assert tab.evaluate(LONGEST_RUN) <= 200
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360

    tab.get_by_role("link", name="Search").tap()
    expect(tab.locator("#found .text")).to_have_text(f"{WORD[:300]}29,700 more characters")
    assert tab.evaluate(LONGEST_RUN) <= 200


def test_a_long_comment_opens_at_the_words_that_count_against_it(browser, world):
    put(world.database, {"a new photo. " * 1000 + "you idiot fool. " + "a new photo. " * 1000: 0.5})
    tab = reviewing(browser, world, **PHONE)
    expect(tab.locator("#text mark.for", has_text="idiot")).to_be_in_viewport()
