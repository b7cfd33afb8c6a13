"""A decision changes only what its moderator saw. `--postgresql` runs the same tests there."""

from modsift.queue.arrivals import Comment
from modsift.queue.store.items import Filter, count_items, find_items, find_matches, get_item
from modsift.queue.store.moderating import Moderation, Tab, release
from queues import age, delivered, put, take, version, waiting


def test_a_stale_row_does_not_overwrite_a_colleagues_newer_decision(database):
    moderation, (id,) = Moderation(database), put(database, {"text": 0.5})
    stale = moderation.decide("a", {id: 0}, "remove").states
    moderation.decide("b", stale, "allow")
    assert moderation.decide("a", stale, "remove").refused == {id: "b has decided this comment meanwhile."}
    assert moderation.decide("a", {id: 0}, "remove").done == []
    assert get_item(database, id).outcome == "allow"


def test_an_undo_that_is_sent_twice_takes_back_one_decision(database):
    moderation, (first, second) = Moderation(database), put(database, {"first": 0.5, "second": 0.5})
    moderation.decide("a", [first, second], "allow")
    states = moderation.decide("a", [first, second], "remove").states
    for _ in range(2):
        assert moderation.undo("a", {first: states[first]}).done == [first]
        moderation.undo("a", [second])
    assert [get_item(database, id).outcome for id in (first, second)] == ["allow", "allow"]
    assert len(delivered(database)) == 6


def test_a_bulk_undo_leaves_the_removals_that_the_bulk_action_had_not_made(database):
    moderation, ids = Moderation(database), put(database, {f"wave {n}": 0.5 for n in range(50)})
    moderation.decide("a", ids[:47], "remove")
    changes = moderation.decide("a", find_matches(database, "all", Filter(search="wave")).seen, "remove")
    assert (changes.done, changes.unchanged) == (ids[47:], ids[:47])
    moderation.undo("a", {id: changes.states[id] for id in changes.done})
    assert waiting(database) == ["wave 47", "wave 48", "wave 49"]


def test_each_tab_has_its_own_hold(database):
    put(database, {"first": 0.8, "second": 0.4})
    assert [take(database, "a", tab).text for tab in "123"] == ["first", "second", "first"]
    for tab in "23":
        release(database, Tab("a", tab))
    assert (take(database, "b").text, take(database, "c")) == ("second", None)


def test_a_clock_that_ran_ahead_strands_no_comment_and_no_message(database):
    moderation, (_, second) = Moderation(database), put(database, {"first": 0.8, "second": 0.4})
    moderation.remark("b", take(database, "a").decision_id, "skip", None)
    moderation.decide("b", [second], "allow")
    for table, column in (("items", "held_until"), ("outbox", "due"), ("events", "time")):
        age(database, table, column, -365 * 86_400)
    assert (take(database, "b").text, len(delivered(database))) == ("first", 1)


def test_a_second_appeal_keeps_its_reason_and_is_seen_before_a_decision(database):
    moderation, (id,) = Moderation(database), put(database, {"text": 0.95})
    seen = moderation.appeal("site", id, "It was a quote.", None)
    for _ in range(2):
        item = moderation.appeal("site", id, "We are friends.", None)
    assert [each.note for each in item.history] == ["It was a quote.", "We are friends."]
    assert "appeal meanwhile" in moderation.decide("a", {id: seen.state}, "remove").refused[id]


def test_search_finds_all_the_words_in_any_order_and_an_id_in_any_state(database):
    comments = {"Cheap COINS, buy today": 0.5, "buy a soup": 0.5, "route 77": 0.5}
    *_, allowed, removed = put(database, comments | {Comment("fine", "77"): 0.1, Comment("rude", "78"): 0.95})
    assert waiting(database, search="buy  coins") == ["Cheap COINS, buy today"]
    assert waiting(database, search="77") == [None, "route 77"]
    for state in ("waiting", "decided", "all"):
        for words, id in {"78": removed, allowed: allowed}.items():
            assert [each.decision_id for each in find_items(database, state, Filter(search=words), 9)] == [id]
    assert waiting(database, search="78", community="other") == []


def test_every_match_is_counted_and_offered_with_the_labels_that_all_have(database):
    put(database, {f"wave {n}": 0.5 for n in range(329)}, version("multiclass", ["ok", "rude", "spam"]))
    put(database, {"the wave": 0.5, "other": 0.5}, version("multilabel", ["spam", "threat"], "games@1"))
    matches = find_matches(database, "waiting", wave := Filter(search="wave"))
    assert (matches.total, len(matches.seen), count_items(database, "waiting", wave)) == (330, 330, 330)
    assert (matches.labels, matches.exclusive) == (["spam"], True)
