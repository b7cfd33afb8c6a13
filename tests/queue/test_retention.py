"""What the retention period deletes, and what it must not. `--postgresql` runs the same tests there."""

import time
from types import SimpleNamespace

import pytest

from modsift.queue.arrivals import Comment
from modsift.queue.store import outbox, upkeep
from modsift.queue.store.communities import Claim, join
from modsift.queue.store.items import Filter, find_items
from modsift.queue.store.moderating import Moderation
from modsift.queue.store.upkeep import DAY
from queues import age, delivered, on_disk, put


def expire(database):
    """Return the texts that are left."""
    upkeep.expire(database, [""], time.time() - 30 * DAY)
    return sorted(each.text for each in find_items(database, "all", Filter(), 200))


def wait_a_month(database):
    for table, column in (("items", "time"), ("events", "time"), ("outbox", "due")):
        age(database, table, column, 31 * DAY)


def test_it_takes_a_finished_comment_with_its_history_and_the_messages_that_nobody_wanted(database):
    Moderation(database).decide("a", put(database, {"zebra": 0.5}), "allow", note="zebra")
    wait_a_month(database)
    put(database, {"young": 0.95})
    assert (expire(database), delivered(database)) == (["young"], [])
    assert b"zebra" not in on_disk(database)


def test_it_leaves_open_work_fresh_decisions_and_other_communities(database):
    moderation = Moderation(database)
    _, appealed, decided, _ = put(database, {"held": 0.5, "appealed": 0.95, "decided": 0.5, "removed": 0.95})
    put(database, {"audit": 0.1}, audit_rate=1)
    put(database, {"another site's": 0.95}, community="games")
    put(database, {Comment("edited", "7"): 0.5, Comment("its edit", "7"): 0.5})
    wait_a_month(database)
    moderation.appeal("site", appealed, None, None)
    moderation.decide("a", [decided], "allow")
    kept = ["another site's", "appealed", "audit", "decided", "edited", "held", "its edit"]
    assert expire(database) == kept
    wait_a_month(database)
    assert expire(database) == [each for each in kept if each != "decided"]


def test_a_comment_stays_until_its_site_has_heard_the_decision(database):
    join(database, Claim("", url="https://forum.example", targets=[outbox.SITE]))
    Moderation(database).decide("a", put(database, {Comment("held", "7"): 0.5}), "allow")
    wait_a_month(database)
    assert (expire(database), len(delivered(database)), expire(database)) == (["held"], 1, [])


def test_a_long_backlog_does_not_hide_what_has_expired(database):
    put(database, {f"held {n}": 0.5 for n in range(4500)} | {f"fine {n}": 0.1 for n in range(4500)})
    wait_a_month(database)
    assert upkeep.expire(database, [""], time.time() - 30 * DAY) == 4500


@pytest.mark.parametrize("wrong_from_the_start", [False, True])
def test_a_jump_of_the_clock_is_believed_only_once_it_has_lasted(monkeypatch, wrong_from_the_start):
    now = SimpleNamespace(ticks=0, error=365 * DAY * wrong_from_the_start)
    fake = SimpleNamespace(monotonic=lambda: now.ticks, time=lambda: 1e9 + now.ticks + now.error)
    monkeypatch.setattr(upkeep, "time", fake)
    steady = upkeep.SteadyClock(1e9)

    def error_after(minutes, error):
        now.error = error
        for _ in range(minutes):
            now.ticks += 60
            reading = steady.now()
        return reading - 1e9 - now.ticks

    assert error_after(50, 365 * DAY) == 3600
    assert error_after(100, 0) == 0
    assert error_after(1, 365 * DAY) == 3600
    assert error_after(61, 365 * DAY) == 365 * DAY
