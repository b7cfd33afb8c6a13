"""Users' reports, and an author's record."""

from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from modsift.data.erasure.traces import Request
from modsift.queue.arrivals import Comment
from modsift.queue.records import ConflictError, NotFoundError
from modsift.queue.store import erasing, history
from modsift.queue.store.history import author_record
from modsift.queue.store.items import get_item
from modsift.queue.store.labels import decided_items
from modsift.queue.store.moderating import Moderation
from modsift.queue.store.reports import Report, add_report
from modsift.queue.store.upkeep import expire
from queues import age, delivered, on_disk, put, take, waiting

TEXT = "a post that the model liked"
COMMUNITIES = map(str, count())


def report(database, reporter, id="1", text=TEXT, **fields):
    return add_report(database, "forum", Report("", id, reporter, text=text, **fields))


def allowed(database, id="1", text=TEXT, **options):
    return put(database, [(Comment(text, id), 0.1)], **options)[0]


def test_a_reporter_counts_once_and_only_a_hash_is_kept(database):
    id = allowed(database)
    replies = [report(database, each) for each in ("member-one", "member-one", "member-two")]
    assert [(each.counted, each.reports) for each in replies] == [(True, 1), (False, 1), (True, 2)]
    assert {(each.decision_id, each.action, each.waiting) for each in replies} == {(id, "allow", True)}
    assert (get_item(database, id).reports, waiting(database, kind="report")) == (2, [TEXT])
    assert delivered(database) == [] and b"member-one" not in on_disk(database)


def test_more_reporters_raise_an_item_but_never_above_an_appeal(database):
    _, removed = put(database, {"held": 0.8, "removed": 0.95})
    for id, reporters in [("once", 1), ("often", 30)]:
        allowed(database, id, id)
        for reporter in range(reporters):
            report(database, str(reporter), id, id)
    Moderation(database).appeal("forum", removed, None, None)
    assert waiting(database) == ["removed", "often", "once", "held"]
    assert waiting(database, kind="appeal") == ["removed"]


def test_a_report_raises_an_audit_comment_too_and_the_sample_does_not_lean_to_it(database):
    for id in "abc":
        allowed(database, id, id, audit_rate=1)
    id = allowed(database)
    report(database, "one", "c", "c")
    report(database, "one")
    assert waiting(database) == ["c", TEXT, "a", "b"]
    Moderation(database).decide("one", [id, take(database, "one").decision_id], "remove")
    assert [(each.text, each.weight) for each in decided_items(database, [""])] == [("c", None), (TEXT, None)]


def test_the_site_is_told_of_a_removal_and_an_undo_opens_the_reports_again(database):
    id, moderation = allowed(database), Moderation(database)
    seen = {id: get_item(database, id).state}
    report(database, "a")
    assert moderation.decide("one", seen, "remove", rule="Be civil").done == [id]
    (told,) = delivered(database)
    assert (told["action"], told["previous_action"], told["rule"]) == ("remove", "allow", "Be civil")
    late = report(database, "b")
    assert (late.action, late.waiting) == ("remove", False)
    moderation.undo("one", [id])
    assert (waiting(database), get_item(database, id).reports) == ([TEXT], 2)
    assert [(each["action"], each["rule"]) for each in delivered(database)] == [("allow", None)]


def test_a_removed_comment_needs_no_text_and_no_moderator(database):
    put(database, [(Comment("gone", "1", store=False), 0.95)])
    assert report(database, "a", text=None).waiting is False
    assert get_item(database, report(database, "b", text="gone").decision_id).text is None


def test_a_group_reopens_an_allowed_comment_once_at_most(database):
    id, moderation = allowed(database), Moderation(database)
    report(database, "0")
    moderation.decide("one", [id], "allow")
    assert [report(database, each).waiting for each in "00123"] == [False] * 4 + [True]
    assert moderation.decide("one", [id], "allow").done == [id]
    assert not any(report(database, f"new {each}").waiting for each in range(20))


def test_a_text_is_needed_and_must_be_the_one_that_was_scored(database):
    id = allowed(database)
    for text, cause in [(None, "Send it with the report"), (TEXT + "!", "differs")]:
        with pytest.raises(ConflictError, match=cause):
            report(database, "a", text=text)
    assert get_item(database, id).history == []
    with pytest.raises(NotFoundError, match="no comment '2'"):
        report(database, "a", "2")
    report(database, "a")
    assert report(database, "b", text=None).reports == 2


def test_html_discourse_and_perspective_name_their_comments_in_their_own_ways(database):
    put(
        database,
        [(Comment("<p>one &amp; two</p>", "1").as_html(), 0.1), (Comment("post", "discourse:7"), 0.1)],
    )
    put(database, [(Comment(each, "token", editable=False), 0.1) for each in ("first", "second")])
    report(database, "a", text="<p>one &amp; two</p>")
    report(database, "a", "7", "post")
    assert report(database, "a", "discourse:7", "post").counted is False
    report(database, "a", "token", "second")
    assert [each.strip() for each in waiting(database)] == ["one & two", "post", "second"]
    with pytest.raises(ConflictError, match="Several comments"):
        report(database, "a", "token", None)


def test_an_edit_does_not_shake_off_reports(database):
    allowed(database)
    report(database, "a", reason="It is rude.", details={"author": "writer"})
    item = get_item(database, allowed(database, text=TEXT + "."))
    assert (waiting(database), item.reports, item.author) == ([TEXT + "."], 1, "writer")
    assert report(database, "a", text=TEXT + ".").counted is False
    with pytest.raises(ConflictError, match="differs"):
        report(database, "b")


def test_erasure_takes_the_reasons_and_retention_the_rest(database):
    id = allowed(database)
    report(database, "a", reason="It says: a secret phrase", details={"author": "writer"})
    age(database, "items", "time", 1000)
    assert expire(database, [""], 2**40) == 0
    erasing.erase(database, erasing.find(database, Request(authors=["writer"]), [""]))
    assert [each.note for each in get_item(database, id).history] == [None, None]
    assert waiting(database) == [] and b"secret phrase" not in on_disk(database)
    with pytest.raises(ConflictError, match="erased"):
        report(database, "b")
    assert expire(database, [""], 2**40) == 1


def test_reports_past_the_limit_are_not_stored(database, monkeypatch):
    monkeypatch.setattr("modsift.queue.store.reports.MAX_REPORTS", 2)
    allowed(database)
    assert [report(database, each).counted for each in "abc"] == [True, True, False]


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*"abcdefgh", "allow", "remove", "undo"]), max_size=14))
def test_only_a_moderator_changes_the_action(database, steps):
    community, moderation, outcomes = next(COMMUNITIES), Moderation(database), []
    id = allowed(database, community=community)
    for step in steps:
        seen = {id: get_item(database, id).state}
        if step == "undo":
            outcomes = outcomes[: len(outcomes) - len(moderation.undo("one", seen).done)]
        elif step in ("allow", "remove"):
            outcomes += [step] * len(moderation.decide("one", seen, step).done)
            assert not get_item(database, id).waiting
        else:
            reply = add_report(database, "forum", Report(community, "1", step, text=TEXT))
            assert reply.action == ["allow", *outcomes][-1]
            assert reply.waiting if not outcomes else not (reply.waiting and outcomes[-1] == "remove")


def record(database, id):
    item = get_item(database, id)
    with database.reading() as connection:
        return author_record(connection, item)


def test_an_authors_record_counts_each_other_comment_once(database, monkeypatch):
    def write(id, text, harm, author="writer", community=""):
        return put(database, [(Comment(text, id, author=author), harm)], community=community)[0]

    moderation = Moderation(database)
    moderation.decide("one", [write("1", "spam", 0.5)], "remove", rule="No spam")
    moderation.decide("one", [write("2", "fine", 0.5)], "allow")
    write("3", "rude", 0.95), write("3", "rude again", 0.95), write("4", "unsure", 0.5)
    write("5", "elsewhere", 0.95, community="other"), write("6", "another's", 0.95, "other")
    write("7", "before its edit", 0.95)
    card = write("7", "the card", 0.5)
    assert record(database, card).model_dump() == {
        "removed": 2,
        "allowed": 1,
        "waiting": 1,
        "rules": {"No spam": 1},
    }
    assert record(database, write("8", "nobody's", 0.5, None)) is None
    monkeypatch.setattr(history, "MAX_EARLIER", 2)
    assert (record(database, card).removed, record(database, card).waiting) == (0, 1)
