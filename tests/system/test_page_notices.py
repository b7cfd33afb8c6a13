"""Decisions that did not take effect, on the moderation page in a real browser."""

from playwright.sync_api import expect

from modsift.core.errors import ModsiftError
from modsift.queue.arrivals import Comment
from modsift.queue.records import NoEffectError
from modsift.queue.store import outbox
from modsift.queue.store.accounts import add_account
from modsift.queue.store.moderating import Moderation
from pages import PHONE, reviewing
from queues import age, bearer, delivered, put

MARKUP = "<img src=x> A deleted message <b>cannot</b> come back."


def fail(database, error):
    def send(_):
        raise error

    assert outbox.deliver_next(database, outbox.SITE, [""], send)


def test_a_notice_comes_by_itself_and_goes_when_it_is_dealt_with_or_delivered(browser, world):
    database, moderation = world.database, Moderation(world.database)
    gone, stuck, _ = put(
        database, {Comment("a fair point", "7"): 0.5, Comment("x" * 500, "8"): 0.5, "the next one": 0.4}
    )
    moderation.decide("two", [gone], "allow")
    moderation.decide("two", [stuck], "remove")
    tab = reviewing(browser, world, **PHONE)
    expect(tab.locator("#text")).to_have_text("the next one")
    notices = tab.locator("#notices")
    expect(notices).to_be_hidden()

    fail(database, NoEffectError(MARKUP))
    fail(database, ModsiftError("No reply."))
    expect(notices).to_contain_text("2 decisions have not taken effect")
    expect(notices.locator("summary")).to_be_in_viewport()
    expect(notices).to_contain_text(f"Not published: a fair point{MARKUP}")
    expect(notices).to_contain_text("Not removed yet: xxx")
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")

    notices.get_by_role("link", name="a fair point").click()
    expect(tab.locator("#history .failed")).to_contain_text(MARKUP)
    notices.get_by_role("button", name="Dealt with", exact=True).first.click()
    expect(notices).to_contain_text("1 decision has not")
    tab.reload()
    expect(tab.locator("#history")).to_contain_text("one marked the failed delivery as dealt with")
    expect(notices).to_contain_text("No reply.")
    age(database, "outbox", "due", 60)
    assert len(delivered(database)) == 1
    expect(notices).to_be_hidden()

    site = bearer(add_account(database, "forum", "site"))
    assert world.server.get("/v1/review/notices", headers=site).status_code == 403
    assert (
        world.server.post("/v1/review/notices/dismiss", {"ids": ["msg_1"]}, headers=site).status_code == 403
    )
