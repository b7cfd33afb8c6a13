"""The dashboard, in a real browser."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from helpers import removing, trained
from modsift.queue.records import Version
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.queue.store.moderating import Moderation
from modsift.queue.store.outbox import raise_alert
from modsift.registry.models import locate
from queues import put
from services import kill, serving

expect.set_options(timeout=30_000)


@pytest.fixture
def world(browser, tmp_path):
    trained("linear").save(tmp_path / "m")
    removing("fast").save(tmp_path / "shadow")
    name, digest, load = locate(str(tmp_path / "m"))
    with Database(f"sqlite:///{tmp_path}/queue.db", create=True) as database:
        key = add_account(database, "one")
        with serving("m", tmp_path, f"--queue {database.url} --shadow shadow --audit-rate 0") as server:
            tab = browser.new_page(viewport={"width": 360, "height": 740})
            tab.clock.install()
            tab.goto(f"{server.url}/review#key={key}")
            tab.get_by_role("link", name="Dashboard").click()
            expect(board := tab.locator("#dashboard")).to_contain_text(
                "stored no comment in the last 30 days"
            )
            model = Version.of(load(), name, digest)
            yield SimpleNamespace(server=server, database=database, tab=tab, board=board, model=model)


def shown(world, words):
    """Let the page's clock run until the dashboard has the words."""
    for _ in range(300):
        if words in world.board.inner_text():
            return True
        world.tab.clock.fast_forward(30_000)
        world.tab.wait_for_timeout(200)
    return False


def test_it_refreshes_and_keeps_its_figures_when_the_server_goes(world):
    world.server.post("/v1/score", {"texts": ["you fool idiot"] * 12})
    assert shown(world, "review → remove")
    expect(world.board).to_contain_text("cannot tell yet which model is better")
    assert world.tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    kill(world.server.process)
    world.tab.clock.fast_forward(30_000)
    expect(world.tab.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(world.board).to_contain_text("review 12 (100%)")


def test_a_locked_database_is_named(world, tmp_path):
    with closing(sqlite3.connect(tmp_path / "queue.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert world.server.post("/v1/score", {"texts": ["you fool"]}).json()["queued"] is False
        assert shown(world, "Comments are being scored but not stored")


def test_an_alert_has_its_date_and_says_whether_it_holds(world):
    ids, moderation = (
        put(world.database, [("text", 0.95)] * 20, world.model, audit_rate=1),
        Moderation(world.database),
    )
    moderation.decide("one", ids[10:], "allow")
    assert shown(world, "Too much is undecided for one figure")
    moderation.decide("one", ids[:10], "allow")
    raise_alert(world.database, "", world.model, "removals", "Few are right.")
    assert shown(world, "This still holds. The alert of ")
    moderation.decide("one", ids, "remove")
    assert shown(world, "Today's figures no longer show this. The alert of ")
    expect(world.board.locator(".alert")).to_have_count(0)
