"""Servers that share a queue. `--postgresql` runs the same tests there."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from modsift.queue.records import ConflictError
from modsift.queue.store import outbox
from modsift.queue.store.communities import Claim, inherited, join, of_dataset, renew
from modsift.queue.store.moderating import Moderation
from queues import age, put

FORUM = Claim("", "forum", "https://forum.example/hook", [outbox.SITE])
GAMES = Claim("", "games", "https://games.example/hook", [outbox.SITE])


def stop(database):
    age(database, "communities", "served_until", 60)


@contextmanager
def running(database, claim):
    name, done = join(database, claim), threading.Event()

    def keep():
        while not done.wait(0.05):
            renew(database, name, claim)

    (thread := threading.Thread(target=keep)).start()
    try:
        yield name
    finally:
        done.set()
        thread.join()


def test_a_second_site_gets_its_datasets_name_and_both_keep_theirs(database):
    for order in ([FORUM, GAMES], [GAMES, FORUM]):
        assert {claim.dataset: join(database, claim) for claim in order} == {"forum": "", "games": "games"}
        stop(database)
    assert [of_dataset(database, each, None) for each in ("forum", "games")] == [["forum", ""], ["games"]]


def test_sites_with_no_webhook_are_told_apart_while_both_run(database):
    with running(database, Claim("", "forum")):
        assert join(database, Claim("", "games")) == "games"


@pytest.mark.parametrize("name", ["", "forum"])
def test_a_server_that_would_take_a_running_sites_decisions_is_refused(database, name):
    with running(database, FORUM._replace(name=name)), pytest.raises(ConflictError, match="NAME=MODEL"):
        join(database, GAMES._replace(name=name, dataset="forum"))


def test_a_site_keeps_its_community_with_a_new_model_a_new_address_or_more_servers(database):
    with running(database, FORUM):
        assert [join(database, each) for each in (FORUM, Claim("", "forum"), Claim(""))] == [""] * 3
        assert join(database, FORUM._replace(dataset="fresh")) == ""
    stop(database)
    assert join(database, GAMES._replace(dataset="fresh")) == ""
    assert not renew(database, "", FORUM)


def test_workers_that_start_together_at_a_new_address_do_not_refuse_each_other(database):
    def start(delay):
        time.sleep(delay)
        return join(database, GAMES._replace(dataset="forum"))

    join(database, FORUM)
    age(database, "communities", "served_until", 29)  # its server was stopped a moment ago
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(start, [0, 0.05, 0.1, 0.15])) == [""] * 4


def test_a_site_that_names_its_model_inherits_what_it_left_unnamed(database):
    join(database, FORUM)
    assert inherited(database, [FORUM._replace(name="forum")]) == []
    stop(database)
    assert [inherited(database, [each._replace(name="named")]) for each in (FORUM, GAMES)] == [[""], []]


def test_only_messages_that_have_a_receiver_count_as_undelivered(database):
    for community in ("", "games"):
        Moderation(database).decide("a", put(database, {"text": 0.5}, community=community), "allow")
    join(database, FORUM)
    with database.reading() as connection:
        assert [outbox.undelivered(connection, each).messages for each in ("", "games")] == [1, 0]
