"""Several texts under one id. `--postgresql` runs the same tests there."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from modsift.core.errors import ModsiftError
from modsift.queue.arrivals import Comment, arrivals
from modsift.queue.records import TO_LABEL
from modsift.queue.store import outbox
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.queue.store.items import get_item
from modsift.queue.store.moderating import Moderation
from queues import age, delivered, judged, put, send, version, waiting

FIRST, EDIT = Comment("first", "7"), Comment("edit", "7")


def reply(database, comment, score):
    return send(database, {comment: score})[0].action


def told(database):
    age(database, "outbox", "due", 60)
    return [each["action"] for each in delivered(database)]


def test_a_repeat_adds_nothing_and_an_edit_takes_the_place_of_its_first_text(database):
    (id, again), (later,) = put(database, [(FIRST, 0.5)] * 2), put(database, {FIRST: 0.1})
    assert (id, again, waiting(database)) == (later, later, ["first"])
    put(database, {EDIT: 0.4})
    put(database, [(Comment(each, "token", editable=False), 0.5) for each in "ab"])
    put(database, {Comment("another site's", "7"): 0.35}, community="other")
    assert waiting(database) == ["a", "b", "edit", "another site's"]


@pytest.mark.parametrize("in_one_request", [False, True])
def test_a_late_repeat_of_a_harmless_text_leaves_its_rude_edit_waiting(database, in_one_request):
    requests = [(FIRST, 0.1), (EDIT, 0.5), (FIRST, 0.1)]
    receipts = (
        send(database, requests) if in_one_request else [send(database, [each])[0] for each in requests]
    )
    assert [each.action for each in receipts] == ["allow", "review", "review"]
    assert waiting(database) == ["edit"]
    Moderation(database).decide("a", [receipts[1].decision_id], "remove")
    assert told(database) == ["remove"]


def test_an_author_who_changes_back_does_not_get_a_held_text_published(database):
    moderation, (first, edit) = Moderation(database), put(database, {FIRST: 0.8, EDIT: 0.4})
    assert (reply(database, FIRST, 0.8), waiting(database)) == ("review", ["first", "edit"])
    moderation.decide("a", [edit], "allow")
    assert told(database) == []
    moderation.decide("a", [first], "allow")
    assert told(database) == ["allow"]


def test_revisions_tell_a_late_request_from_a_change_back(database):
    assert reply(database, EDIT._replace(revision=2), 0.95) == "remove"
    assert reply(database, FIRST._replace(revision=1), 0.1) == "remove"
    assert reply(database, FIRST._replace(revision=3), 0.1) == "allow"
    assert reply(database, EDIT._replace(revision=2), 0.95) == "allow"


def test_a_decision_on_a_text_that_was_edited_meanwhile_is_refused(database):
    id, _ = put(database, {FIRST: 0.5, EDIT: 0.4})
    for seen in ([id], {id: 0}):
        changes = Moderation(database).decide("a", seen, "remove")
        assert (changes.done, "has edited this comment" in changes.refused[id]) == ([], True)
    assert (get_item(database, id).outcome, told(database)) == (None, [])


def test_an_approval_that_is_still_on_its_way_does_not_publish_an_edit(database):
    Moderation(database).decide("a", put(database, {FIRST: 0.5}), "allow")

    def fail(_):
        raise ModsiftError("No reply.")

    outbox.deliver_next(database, outbox.SITE, [""], fail)
    assert reply(database, EDIT, 0.8) == "review"
    assert told(database) == ["review"]


def test_an_edit_that_is_removed_too_keeps_the_appeal(database):
    Moderation(database).appeal("site", *put(database, {FIRST: 0.95}), "It was a quote.", None)
    (id,) = put(database, {EDIT: 0.95})
    assert waiting(database, kind="appeal") == ["edit"]
    assert [each.note for each in get_item(database, id).history] == ["It was a quote."]


def test_a_comment_that_was_offered_as_a_datasets_row_is_still_decided_for_its_site(database):
    row = arrivals("", version(), [FIRST._replace(editable=False)], [judged(0.5)._replace(action=TO_LABEL)])
    row[0].row["waiting"] = True
    (receipt,) = Intake(database).add(row)
    assert reply(database, FIRST, 0.5) == "review"
    Moderation(database).decide("a", [receipt.decision_id], "remove")
    assert told(database) == ["remove"]


def test_servers_that_get_an_edit_and_a_repeat_at_once_agree_on_the_latest_text(database):
    def serve(number):
        with Database(database.url) as own:
            for id in range(30):
                together.wait(20)
                for revision in random.Random(number * id).sample(range(4), 2):
                    comment = Comment(f"text {revision}", str(id), revision=revision)
                    put(own, {comment: 0.5})
                put(own, {Comment("text 4", str(id), revision=4): 0.5})

    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(4)))
    assert waiting(database) == ["text 4"] * 30
