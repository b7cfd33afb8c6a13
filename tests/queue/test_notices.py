"""Messages that do not take effect. `--postgresql` runs the same tests there."""

import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modsift.queue.arrivals import Comment
from modsift.queue.erasure import erase_comments
from modsift.queue.store import outbox, upkeep
from modsift.queue.store.communities import Claim, join
from modsift.queue.store.items import get_item
from modsift.queue.store.moderating import Moderation
from modsift.queue.webhook import MAX_PROBLEM, WebhookSender, one_line
from queues import SECRET, age, put, version
from stored_words import everything

GONE = "A deleted message cannot come back."


@pytest.fixture
def site(database):
    """`site.answer` delivers all that is due, with one reply, and returns how many messages were sent."""
    reply = SimpleNamespace()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            reply.count += 1
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    def answer(status, problem=None, after=outbox.MAX_PAUSE_SECONDS, target=outbox.SITE, **headers):
        reply.status, reply.count = status, 0
        reply.headers = headers | ({} if problem is None else {"Modsift-Problem": problem})
        age(database, "outbox", "due", after)
        while outbox.deliver_next(database, target, [""], send):
            pass
        return reply.count

    join(database, Claim("", url="https://forum.example", targets=[outbox.SITE]))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        send = WebhookSender(f"http://127.0.0.1:{server.server_port}", SECRET)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(answer=answer)
        server.shutdown()


def decided(database, id="7", action="allow"):
    ids = put(database, {Comment(f"the zebra {id}", id): 0.5})
    Moderation(database).decide("one", ids, action)
    return ids[0]


def shown(database):
    return [(each.comment_id, each.problem, each.retried) for each in outbox.notices(database).notices]


def deliveries(database, id):
    return [(each.by, each.kind, each.note) for each in get_item(database, id).history[1:]]


def test_one_that_cannot_take_effect_is_not_retried_and_shows_until_a_later_one_does(database, site):
    id = decided(database)
    assert (site.answer(200, GONE), site.answer(204)) == (1, 0)
    (notice,) = outbox.notices(database).notices
    assert (notice.decision_id, notice.text, notice.action) == (id, "the zebra 7", "allow")
    decided(database, "8")
    assert (site.answer(204, " "), shown(database)) == (1, [("7", GONE, False)])
    with database.reading() as connection:
        assert outbox.undelivered(connection, "").messages == 0
    Moderation(database).decide("one", [id], "remove")
    assert (site.answer(204), shown(database)) == (1, [])
    assert deliveries(database, id)[::2] == [("(site)", "failed", GONE), ("(site)", "delivered", None)]
    assert {each.kind for each in get_item(database, id).for_site("site").history} == {"decision"}


def test_one_that_is_retried_shows_once_and_is_not_lost_by_a_dismissal(database, site):
    id, problem = decided(database), "The reply had the status 503. The bot lacks a permission."
    assert [site.answer(503, "The bot lacks a permission.") for _ in range(3)] == [1, 1, 1]
    assert shown(database) == [("7", problem, True)]
    ids = [each.id for each in outbox.notices(database).notices]
    for moderator in ("one", "two"):
        outbox.dismiss(database, moderator, ids)
    assert (site.answer(503, "The bot lacks a permission."), shown(database)) == (1, [])
    assert (site.answer(500), shown(database)) == (1, [("7", "The reply had the status 500.", True)])
    assert (site.answer(204), shown(database)) == (1, [])
    assert deliveries(database, id) == [
        ("(site)", "delayed", problem),
        ("one", "dismissed", None),
        ("(site)", "delayed", "The reply had the status 500."),
        ("(site)", "delivered", None),
    ]


def test_those_given_up_come_first_and_an_alert_has_one_too(database, site):
    decided(database)
    site.answer(200, GONE)
    outbox.raise_alert(database, "", version(), "drift", "The scores have changed.", send=True)
    site.answer(502, target=outbox.ALERTS)
    assert shown(database) == [("7", GONE, False), (None, "The reply had the status 502.", True)]


def test_a_rate_limit_makes_every_message_wait_as_long_as_it_asks(database, site):
    for id in "123":
        decided(database, id)
    assert site.answer(429, **{"Retry-After": "600"}) == 1
    assert (site.answer(204, after=500), site.answer(204, after=101), shown(database)) == (0, 3, [])


def test_a_notice_does_not_outlive_the_retention_period(database, site):
    decided(database)
    site.answer(200, "The zebra is gone.")
    for table, column in (("items", "time"), ("events", "time"), ("outbox", "due")):
        age(database, table, column, 31 * upkeep.DAY)
    assert upkeep.expire(database, [""], time.time() - 30 * upkeep.DAY) == 1
    assert shown(database) == []
    assert "zebra" not in everything(database)


@pytest.mark.parametrize("status", [200, 500])
def test_an_erasure_takes_what_the_site_said_and_leaves_the_notice(database, site, status):
    decided(database, action="remove")
    site.answer(status, "The zebra stays.")
    list(erase_comments(database.url, ["7"], (), (), len))
    site.answer(status, "The zebra stays.")
    assert "zebra" not in everything(database)
    ((_, problem, _),) = shown(database)
    assert "erased" in problem


def test_a_sentence_in_utf_8_is_read_as_such(database, site):
    decided(database)
    site.answer(200, "Gelöscht.".encode().decode("latin-1"))
    assert shown(database) == [("7", "Gelöscht.", False)]


@given(st.text(), st.integers(1, 500))
def test_any_words_become_one_short_line(words, times):
    line = one_line(words * times)
    assert line.isprintable()
    assert len(line) <= MAX_PROBLEM
    assert one_line(line) == line
