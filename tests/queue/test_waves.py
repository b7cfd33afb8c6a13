"""A burst of near-identical comments is one card."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sqlalchemy import select

from modsift.queue.arrivals import Comment
from modsift.queue.erasure import erase_comments
from modsift.queue.records import ConflictError
from modsift.queue.store import schema, upkeep
from modsift.queue.store.database import Database
from modsift.queue.store.history import action_of
from modsift.queue.store.items import get_item
from modsift.queue.store.moderating import Moderation
from queues import age, delivered, put, send, take, waiting

SPAM = "Claim your {0} free coins at http://coins{0}.example before the weekly bonus round closes, code X{0}"
PARENT = "The council will close the northern bridge for repairs from Monday until the autumn"


def post(k, text=SPAM):
    return Comment(text.format(k), str(k), author=f"member{k}")


def burst(database, numbers, harm=0.1):
    return [send(database, {post(k): harm})[0] for k in numbers]


def told(database):
    return {int(each["id"]): each["action"] for each in delivered(database)}


def rows(database, table):
    with database.reading() as connection:
        return connection.execute(select(table)).all()


def test_one_decision_and_one_undo_cover_the_whole_wave(database):
    verdicts, moderation = burst(database, range(10)), Moderation(database)
    assert [(each.action, each.reason) for each in verdicts] == [("allow", None)] * 2 + [
        ("review", "wave")
    ] * 8
    card = take(database, "a")
    assert (card.wave.size, card.wave.authors, len(card.wave.examples)) == (10, 10, 5)
    assert card.for_site("site").wave is None
    (late,) = burst(database, [10])
    assert take(database, "b") is None
    assert "a is reviewing" in moderation.decide("b", [late.decision_id], "allow").refused[late.decision_id]

    changes = moderation.decide("a", {card.decision_id: card.state}, "remove", rule="No spam")
    assert (changes.done, changes.along, waiting(database)) == ([card.decision_id], 10, [])
    assert told(database) == dict.fromkeys(range(11), "remove")
    read = [each for each in verdicts if not get_item(database, each.decision_id).decided_along]
    assert [each.decision_id for each in read] == [card.decision_id]
    (later,) = burst(database, [11])
    assert (later.action, later.reason, later.rule) == ("remove", "wave", "No spam")

    assert moderation.undo("a", changes.states).along == 10
    assert told(database) == {0: "allow", 1: "allow"} | dict.fromkeys(range(2, 12), "review")
    assert take(database, "b") is None
    moderation.decide("a", [take(database, "a").decision_id], "allow")
    assert (told(database), waiting(database)) == (dict.fromkeys(range(12), "allow"), [])


@pytest.mark.parametrize("harm", [0.1, 0.5])
def test_an_allowed_wave_is_not_held_again_but_with_an_insult_added(database, harm):
    burst(database, range(4), harm)
    card, rude = take(database, "a"), post(4, f"{SPAM}, you fool")
    send(database, {rude: 0.7})
    Moderation(database).decide("a", [card.decision_id], "allow")
    assert waiting(database) == [rude.text]
    assert {each.action for each in burst(database, range(5, 10), harm)} == {"allow"}
    assert send(database, {post(10, f"{SPAM}, you clown"): 0.7})[0].action == "review"
    delivered(database)
    Moderation(database).decide("a", [take(database, "a").decision_id], "remove")
    assert told(database) == {4: "remove", 10: "remove"}


def test_correcting_an_allowance_reaches_those_that_came_meanwhile(database):
    burst(database, range(3))
    card, moderation = take(database, "a"), Moderation(database)
    moderation.decide("a", [card.decision_id], "allow")
    send(database, {post(3): 0.1, Comment(card.text, "4"): 0.1})
    moderation.decide("a", [card.decision_id], "remove")
    assert told(database) == dict.fromkeys(range(5), "remove")


def test_an_appeal_and_an_edit_take_a_member_out_of_the_wave(database):
    ids, moderation = [each.decision_id for each in burst(database, range(5))], Moderation(database)
    send(database, {post(4, "Never mind"): 0.1})
    moderation.decide("a", [ids[2]], "remove")
    assert told(database) == dict.fromkeys(range(4), "remove")
    moderation.appeal("site", ids[3], "I was warning of it.", None)
    moderation.decide("b", [take(database, "b").decision_id], "allow")
    assert told(database) == {3: "allow"}
    assert burst(database, [5])[0].action == "remove"


def test_members_that_are_chosen_together_count_as_one_decision(database):
    ids, moderation = put(database, {post(k): 0.1 for k in range(6)}), Moderation(database)
    changes = moderation.decide("a", dict.fromkeys(ids[:4], 0), "remove")
    assert (changes.done, changes.along) == (ids[:4], 2)
    assert [get_item(database, id).decided_along for id in ids] == [False] + [True] * 5
    moderation.undo("a", changes.states)
    assert (len(waiting(database)), rows(database, schema.precedents)) == (6, [])


def test_a_skipped_wave_is_left_to_the_others(database):
    burst(database, range(5))
    Moderation(database).remark("a", take(database, "a").decision_id, "skip", None)
    burst(database, [5])
    put(database, {"a doubtful word": 0.3})
    burst(database, [6], 0.8)
    assert take(database, "a").text == "a doubtful word"
    assert take(database, "b").wave.size == 7


@pytest.mark.parametrize(
    "comment",
    [
        Comment("Thanks!"),
        Comment("+1"),
        Comment("Happy birthday Maria! Hope you have a wonderful day with your family"),
        Comment("I am so sorry for your loss. My thoughts and prayers are with you and your family."),
        Comment("Thank you so much for sharing this, it was really helpful and well explained"),
        Comment("Herzlichen Glückwunsch zum Geburtstag und alles Gute"),
        Comment("お誕生日おめでとうございます"),
        Comment("Thanks, see https://docs.example/page{}"),
        Comment(f"> {PARENT}\n\nAgreed"),
        Comment(f"<blockquote>{PARENT}</blockquote>Oh no").as_html(),
        Comment(f"{PARENT} Oh no", parent=PARENT),
    ],
)
def test_many_people_saying_the_same_everyday_thing_are_no_wave(database, comment):
    comments = [comment._replace(text=comment.text.format(k), author=f"member{k}") for k in range(20)]
    assert {each.action for each in send(database, dict.fromkeys(comments, 0.1))} == {"allow"}


@pytest.mark.parametrize(
    ("comment", "allowed"),
    [
        (lambda k: Comment(SPAM.format(k)), 4),
        (lambda k: Comment(SPAM.format(0), str(k)), 4),
        (lambda k: Comment(SPAM.format(0)), 9),
        (lambda k: Comment(SPAM.format(k), "edited"), 12),
        (lambda k: Comment(SPAM.format(k), author="member"), 12),
        (lambda k: post(k, "Look: http://coins.example/win"), 2),
    ],
)
def test_how_many_make_a_wave_depends_on_who_may_have_sent_them(database, comment, allowed):
    actions = [send(database, {comment(k): 0.1})[0].action for k in range(12)]
    assert actions == ["allow"] * allowed + ["review"] * (12 - allowed)


def test_workers_make_one_wave_between_them(database):
    def work(first):
        with Database(database.url) as own:
            return burst(own, range(first, 40, 4))

    burst(database, [40])
    with ThreadPoolExecutor(4) as threads:
        actions = [each.action for own in threads.map(work, range(4)) for each in own]
    assert (actions.count("allow"), take(database, "a").wave.size) == (1, 41)


def test_the_hashes_of_allowed_comments_last_for_an_hour(database):
    burst(database, range(2))
    upkeep.forget_sightings(database)
    assert len(rows(database, schema.sightings)) == 2
    age(database, "sightings", "time", 3601)
    assert burst(database, [2])[0].action == "allow"
    upkeep.forget_sightings(database)
    assert len({row.seq for row in rows(database, schema.sighting_keys)}) == 1


@pytest.mark.parametrize("named", [(["0"], [], []), ([], [SPAM.format(0)], []), ([], [], ["member0"])])
def test_an_erasure_reaches_the_hashes_of_an_allowed_comment(database, named):
    burst(database, [0])
    erase_comments(database.url, *named, lambda _: True, community="")
    assert rows(database, schema.sightings) == rows(database, schema.sighting_keys) == []


@pytest.mark.parametrize("seed", range(4))
def test_whatever_moderators_do_the_site_agrees_with_the_queue_and_nothing_is_stranded(database, seed):
    chance, moderation, shown, ids = random.Random(seed), Moderation(database), {}, []
    for k in range(80):
        step = chance.choice(["post", "post", "allow", "remove", "undo", "undo", "appeal"])
        if step == "post" or not ids:
            text = chance.choice([SPAM, SPAM.format(0), f"{SPAM}, you fool", PARENT])
            (verdict,) = send(database, {post(k, text): chance.choice([0.1, 0.1, 0.5, 0.95])})
            shown[k] = verdict.action
            ids.append(verdict.decision_id)
            continue
        id = chance.choice(ids[:5] + ids[-2:])
        if step == "undo":
            moderation.undo("a", [id])
        elif step != "appeal":
            moderation.decide("a", [id], step)
        elif chance.random() < 0.3:
            erase_comments(database.url, [id], [], [], lambda _: True)
        else:
            with suppress(ConflictError):
                moderation.appeal("site", id, None, None)
        shown |= told(database)
        items = rows(database, schema.items)
        assert shown == {int(row.caller_id): action_of(row) for row in items}
        assert all(row.waiting for row in items if action_of(row) == "review")
        read = {row.seq for row in items if row.outcome and row.text and not row.decided_along}
        assert {row.item for row in rows(database, schema.precedents)} == read
