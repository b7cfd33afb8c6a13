"""A moderator's decision counts for the next copy of its text."""

import pytest
from sqlalchemy import func, select

from modsift.queue.arrivals import Comment, arrivals
from modsift.queue.erasure import erase_comments
from modsift.queue.records import TO_LABEL
from modsift.queue.store import activity, schema, upkeep
from modsift.queue.store.intake import Intake, rehearse
from modsift.queue.store.items import get_item
from modsift.queue.store.moderating import Moderation
from queues import delivered, judged, put, send, version, waiting

SPAM = "Earn money from your kitchen with our simple trading robot, visit http://robot.example/a1 today"
EDITED = "EARN m0ney from your kitchen with our simple trading robot!! visit http://other.example/zz now"
SHARP = "That referee needs new glasses and a rule book"


def decide(database, comment, outcome, harm=0.5, by="a", **options):
    (id,) = put(database, {comment: harm})
    Moderation(database).decide(by, [id], outcome, **options)
    return id


def answer(database, comment, harm=0.1, **options):
    (verdict,) = send(database, {comment: harm}, **options)
    return verdict.action, verdict.reason


def ruled(database, text, action, rule, harm=0.1):
    own = judged(harm)
    verdict = own._replace(action=action, reason="rule", rule=rule, model_action=own.action)
    return Intake(database).add(arrivals("", version(), [Comment(text)], [verdict]))[0]


def count(database, table):
    with database.reading() as connection:
        return connection.execute(select(func.count()).select_from(table)).scalar()


def test_a_removed_text_is_removed_again_and_its_near_copy_is_held(database):
    first = decide(database, SPAM, "remove", rule="No spam")
    copy, near, other = send(database, {f" {SPAM.upper()}\n": 0.1, EDITED: 0.1, SHARP: 0.1})
    assert (copy.action, copy.reason, copy.rule) == ("remove", "precedent", "No spam")
    assert (near.action, near.reason, other.action, other.reason) == ("review", "precedent", "allow", None)
    item = get_item(database, near.decision_id)
    assert (item.text, item.waiting, item.model_action) == (EDITED, True, "allow")
    assert (item.precedent.decision_id, item.precedent.outcome) == (first, "remove")
    assert item.for_site("site").precedent is None
    assert answer(database, SPAM, community="games") == answer(database, EDITED, community="games")
    assert answer(database, SPAM, community="games") == ("allow", None)


@pytest.mark.parametrize(
    ("text", "action"),
    [
        (SHARP, "allow"),
        (f"  {SHARP}\n", "allow"),
        (f"{SHARP}, you fool", "remove"),
        (f"{SHARP} http://robot.example", "remove"),
        (f"{SHARP} 🖕", "remove"),
        (SHARP.upper(), "remove"),
    ],
)
def test_only_the_same_text_is_allowed_again(database, text, action):
    decide(database, SHARP, "allow", harm=0.95)
    assert answer(database, text, 0.95) == (action, "precedent" if action == "allow" else None)


def test_a_few_allowed_words_may_mean_something_else_under_another_parent(database):
    decide(database, Comment("Squash it", parent="There is a spider in my bath"), "allow")
    assert answer(database, Comment("Squash it", parent="There is a spider in my bath"), 0.5)[0] == "allow"
    assert answer(database, Comment("Squash it", parent="Here is my kitten"), 0.5)[0] == "review"


@pytest.mark.parametrize("text", ["ok", "This", "thanks", "+1", "Sorry for your loss", "谢谢分享", "👍"])
def test_a_slip_on_everyday_words_touches_nobody_else(database, text):
    for _ in range(2):
        decide(database, Comment(text, author="troll"), "remove")
    assert answer(database, Comment(text, author="member")) == ("allow", None)
    assert answer(database, text, 0.4) == ("review", None)


def test_a_few_words_are_removed_again_only_with_a_second_sign(database):
    decide(database, Comment("you clown", author="troll"), "remove")
    assert answer(database, "you clown", 0.4) == ("remove", "precedent")
    assert answer(database, Comment("you clown", author="troll")) == ("remove", "precedent")
    (held,) = send(database, {"you clown": 0.1})
    assert (held.action, held.reason) == ("review", "precedent")
    Moderation(database).decide("b", [held.decision_id], "remove")
    assert answer(database, "you clown") == ("remove", "precedent")


@pytest.mark.parametrize(
    "reply",
    [
        Comment(f"> {SPAM}\n\nA scam."),
        Comment(f"[quote]{SPAM}[/quote] A scam."),
        Comment(f"<blockquote>{SPAM}</blockquote><p>A scam.</p>").as_html(),
        Comment(f'"{SPAM}" is a scam.'),
        Comment(f"{SPAM} A scam.", parent=SPAM),
    ],
)
def test_a_reply_that_quotes_a_removed_text_is_no_copy(database, reply):
    decide(database, SPAM, "remove")
    assert answer(database, reply) == ("allow", None)


def test_the_latest_standing_decision_counts(database):
    first, second = put(database, [(SPAM, 0.5)] * 2)
    moderation = Moderation(database)
    moderation.decide("a", [second], "remove")
    moderation.decide("b", [first], "allow")
    assert [answer(database, SPAM, 0.5)[0], answer(database, EDITED)[0]] == ["allow", "allow"]
    moderation.undo("b", [first])
    assert answer(database, SPAM)[0] == "remove"
    moderation.undo("a", [second])
    assert answer(database, SPAM) == answer(database, EDITED) == ("allow", None)


def test_a_suggestion_and_a_datasets_row_neither_make_a_precedent_nor_follow_one(database):
    def offer(text):
        new = arrivals("", version(), [Comment(text)], [judged(0.5)._replace(action=TO_LABEL)])
        return Intake(database).add(new)[0]

    moderation = Moderation(database)
    moderation.suggest(put(database, {SPAM: 0.5})[0], SPAM, "remove", None)
    moderation.decide("a", [offer(SPAM).decision_id], "remove")
    assert answer(database, SPAM) == ("allow", None)
    decide(database, SPAM, "remove")
    assert offer(SPAM).action == TO_LABEL


def test_a_repeat_gets_the_first_answer(database):
    before, after = Comment(SPAM, "1"), Comment(SPAM, "2")
    send(database, {before: 0.1})
    decide(database, SPAM, "remove", rule="No spam")
    send(database, {after: 0.1})
    answers = [(each.action, each.reason, each.rule) for each in send(database, {before: 0.1, after: 0.1})]
    assert answers == [("allow", None, None), ("remove", "precedent", "No spam")]


def test_a_text_that_may_not_be_stored_follows_a_precedent_and_leaves_no_trace(database):
    decide(database, SPAM, "remove")
    sighted = count(database, schema.sightings)
    verdicts = send(database, {Comment(text, store=False): 0.1 for text in (SPAM, EDITED, SHARP)})
    assert [each.action for each in verdicts] == ["remove", "review", "allow"]
    assert {
        (item.text, item.precedent) for item in (get_item(database, v.decision_id) for v in verdicts)
    } == {(None, None)}
    assert count(database, schema.sightings) == sighted


def test_a_rule_stands_unless_a_moderator_overturned_it_on_that_text(database):
    decide(database, SHARP, "allow")
    removed = ruled(database, SHARP, "remove", "No glasses")
    assert (removed.action, ruled(database, SHARP, "review", "No books").action) == ("remove", "review")
    Moderation(database).decide("a", [removed.decision_id], "allow")
    decide(database, SHARP, "allow")
    again = ruled(database, SHARP, "remove", "No glasses")
    assert (again.action, again.reason, again.rule) == ("allow", "precedent", None)
    assert ruled(database, SHARP, "remove", "No books").action == "remove"


def test_a_removed_text_outranks_a_rules_hold_and_a_trusted_author_is_not_held(database):
    decide(database, SPAM, "remove", rule="No spam")
    verdicts = [ruled(database, SPAM, "review", "Links"), ruled(database, SPAM, "remove", "Links")]
    assert [(each.action, each.rule) for each in verdicts] == [("remove", "No spam"), ("remove", "Links")]
    assert ruled(database, EDITED, "allow", "Staff").action == "allow"


def test_an_undo_and_an_appeal_reach_the_copies_that_followed(database):
    first, moderation = decide(database, Comment(SPAM, "1"), "remove"), Moderation(database)
    copy = Comment(SPAM, "2")
    send(database, {copy: 0.1})
    delivered(database)
    moderation.undo("a", [first])
    assert {each["id"]: each["action"] for each in delivered(database)} == {"1": "review", "2": "review"}
    assert waiting(database) == [SPAM, SPAM]
    moderation.decide("a", [first], "remove")
    assert (answer(database, copy)[0], waiting(database)) == ("remove", [])
    moderation.appeal("site", first, None, None)
    assert answer(database, SPAM)[0] == "remove"
    moderation.decide("b", [first], "allow")
    assert answer(database, copy)[0] == "allow"
    assert [each["action"] for each in delivered(database) if each["id"] == "2"] == ["remove", "allow"]


@pytest.mark.parametrize("how", ["erasure", "retention"])
def test_a_precedent_goes_with_its_comment(database, how):
    decide(database, Comment(SPAM, "1"), "remove")
    (near,) = put(database, {Comment(EDITED, store=how == "erasure"): 0.1})
    if how == "erasure":
        erase_comments(database.url, ["1"], [], [], lambda _: True)
        assert get_item(database, near).precedent is None
    else:
        upkeep.expire(database, [""], 1e12)
    assert count(database, schema.precedents) == count(database, schema.precedent_keys) == 0
    assert count(database, schema.sightings) == (how == "erasure")
    assert answer(database, SPAM) == ("allow", None)


def test_the_model_is_not_blamed_for_what_a_precedent_removed(database):
    decide(database, SPAM, "remove")
    decide(database, SPAM, "allow", harm=0.1)
    decide(database, SHARP, "allow", harm=0.95)
    with database.reading() as connection:
        counted = activity.decisions(connection, activity.Window("", 0))
    assert (counted.decided, counted.removals, counted.overturned) == (3, 1, 1)


def test_a_rehearsal_stores_nothing(database):
    decide(database, SPAM, "remove")
    new = arrivals("", version(), [Comment(SPAM), Comment(EDITED)], [judged(0.1)] * 2)
    assert [each.action for each in rehearse(database, new)] == ["remove", "review"]
    assert count(database, schema.items) == 1
