"""The queue's database. `--postgresql` runs the same tests there."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select, text

from modsift.core.errors import ModsiftError
from modsift.queue.arrivals import Comment
from modsift.queue.records import ConflictError, NotFoundError
from modsift.queue.store import outbox, schema, upkeep
from modsift.queue.store.database import VERSION_TABLE, Database
from modsift.queue.store.items import Filter, get_item
from modsift.queue.store.moderating import Moderation, Tab, take_next
from queues import age, put, take, version, waiting

ANY = Filter()


def count(database, table):
    with database.reading() as connection:
        return connection.execute(select(func.count()).select_from(table)).scalar()


def test_the_migrations_make_the_tables_that_the_code_uses(database):
    with database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []


def test_servers_that_start_together_share_one_migration(new_queue):
    url = new_queue()

    def start(number):
        with Database(url, create=True) as database:
            return put(database, {f"text {number}": 0.5})

    with ThreadPoolExecutor(4) as pool, Database(url, create=True) as database:
        assert len(list(pool.map(start, range(4)))) == count(database, schema.items) == 4


def test_a_later_format_and_a_missing_queue_are_refused(database, new_queue):
    with database.writing() as connection:
        connection.execute(text(f"update {VERSION_TABLE} set version_num = '99'"))
    with pytest.raises(ModsiftError, match=r"format 99\. Upgrade"), Database(database.url) as later:
        later.migrate()
    with pytest.raises(ModsiftError, match="no queue"), Database(new_queue()) as missing:
        missing.migrate()


@pytest.mark.parametrize("url", ["queue.db", "sqlite://", "sqlite:///:memory:", "mysql://team@127.0.0.1/x"])
def test_a_url_that_is_no_queue_is_refused(url):
    with pytest.raises(ModsiftError, match=r"sqlite:///queue\.db"):
        Database(url, create=True)


def test_text_is_kept_only_for_people_removals_and_the_audit(database):
    secret = Comment("secret", parent="its parent", author="someone", store=False)
    ids = put(database, [("fine", 0.1), ("unsure", 0.5), ("bad", 0.95), (secret, 0.5)])
    ids += put(database, [("drawn", 0.1), (secret, 0.1)], audit_rate=1)
    found = [get_item(database, id) for id in ids]
    assert [each.text for each in found] == [None, "unsure", "bad", None, "drawn", None]
    assert {(each.parent, each.author) for each in found} == {(None, None)}
    assert (found[0].scores["flagged"], found[0].action, found[0].model) == (0.1, "allow", version())
    assert waiting(database) == ["unsure", "drawn"]


def test_any_text_is_stored_and_found_as_it_is(database):
    texts = ["100%_sure\\", "'); drop table modsift_items; --", "(ÉGUA)+ 😀", "nul\0"]
    put(database, [(Comment(each, id=each, author=each), 0.5) for each in texts])
    assert waiting(database) == [*texts[:3], "nul\ufffd"]
    for words, expected in {"%_": 0, "DROP TABLE": 1, "égua": 2, "😀 (égua)+": 2, "\\": 0}.items():
        assert waiting(database, search=words) == [texts[expected]]
    assert [len(waiting(database, search=each)) for each in ("l\0", "é\0", "é.")] == [1, 0, 0]
    with pytest.raises(NotFoundError):
        get_item(database, "\0é")


def test_the_most_urgent_comes_first_and_the_audit_sample_is_not_starved(database):
    put(database, {"audit": 0.1}, audit_rate=1)
    *_, removed = put(database, {"mild": 0.4, "worse": 0.8, "removed": 0.95})
    Moderation(database).appeal("site", removed, "It was a joke.", None)
    upkeep.raise_overdue_audits(database)
    assert waiting(database) == ["removed", "worse", "mild", "audit"]
    age(database, "items", "time", upkeep.DAY + 1)
    upkeep.raise_overdue_audits(database)
    assert waiting(database) == ["removed", "audit", "worse", "mild"]
    assert [waiting(database, kind=kind) for kind in ("appeal", "audit")] == [["removed"], ["audit"]]
    assert waiting(database, label="flagged", kind="review") == ["worse"]


def test_moderators_who_work_at_once_never_share_an_item(database):
    ids = put(database, {f"text {n}": 0.5 for n in range(40)})

    def work(name):
        with Database(database.url) as own:  # as another server would
            moderation, done = Moderation(own), []
            while item := take(own, name):
                done += [(item.decision_id, moderation.decide(name, [item.decision_id], "allow").refused)]
            return done

    with ThreadPoolExecutor(4) as pool:
        done = [each for own in pool.map(work, "abcd") for each in own]
    assert sorted(done) == [(id, {}) for id in sorted(ids)]


def test_a_hold_keeps_others_out_until_it_ends(database):
    moderation, (first, second) = Moderation(database), put(database, {"first": 0.8, "second": 0.4})
    assert [take(database, name).decision_id for name in "aab"] == [first, first, second]
    assert take_next(database, Tab("c"), ANY) == (None, 2)
    changes = moderation.decide("b", [first, second], "allow")
    assert (changes.done, changes.refused) == ([second], {first: "a is reviewing this comment."})
    age(database, "items", "held_until", 601)
    assert take(database, "c").decision_id == first
    moderation.remark("c", first, "skip", None)
    assert take(database, "c") is None
    assert take(database, "a").decision_id == first


def test_decisions_are_appended_and_an_undo_returns_to_the_one_before(database):
    moderation, (id,) = Moderation(database), put(database, {"text": 0.5})
    assert moderation.decide("a", [id], "remove", note="rude").done == [id]
    assert moderation.decide("a", [id], "remove", note="rude").unchanged == [id]
    assert "a has decided" in moderation.decide("b", [id], "allow").refused[id]
    assert moderation.undo("b", [id]).done == []
    moderation.decide("b", [id], "allow", revise=True)
    item = get_item(database, id)
    assert (item.outcome, item.labels, item.decided_by, item.disputed) == ("allow", ["ok"], "b", True)
    moderation.undo("b", [id])
    item = get_item(database, id)
    assert (item.outcome, item.labels, item.decided_by, item.disputed) == ("remove", ["flagged"], "a", False)
    assert [(each.by, each.kind) for each in item.history] == [
        ("a", "decision"),
        ("b", "decision"),
        ("b", "undo"),
    ]
    assert abs(item.history[0].time.timestamp() - time.time()) < 600


def test_an_appeal_reopens_an_item_and_brings_its_text_if_need_be(database):
    moderation, (id,) = Moderation(database), put(database, {Comment("text", store=False): 0.95})
    with pytest.raises(ConflictError, match="Send it with the appeal"):
        moderation.appeal("site", id, None, None)
    for name in "ab":
        for _ in range(2):
            assert moderation.appeal("site", id, "Look again.", "text").waiting
        assert moderation.decide(name, [id], "remove").done == [id]
        assert waiting(database) == []
    assert [each.kind for each in get_item(database, id).history] == ["appeal", "decision"] * 2


@pytest.mark.parametrize(
    ("task", "action", "given", "expected"),
    [
        ("multiclass", "remove", ["spam"], ["spam"]),
        ("multiclass", "remove", None, None),
        ("multiclass", "remove", ["rude", "spam"], "exclude each other"),
        ("multiclass", "remove", ["ok"], "cannot have the label 'ok'"),
        ("multilabel", "remove", ["spam", "rude"], ["rude", "spam"]),
        ("multilabel", "allow", None, []),
        ("multilabel", "allow", ["spam"], "allowed cannot have"),
        ("multilabel", "remove", ["sapm"], "no label 'sapm'"),
    ],
)
def test_a_decision_gets_only_the_labels_that_were_chosen(task, action, given, expected):
    model = version(task, ["ok", "rude", "spam"][task == "multilabel" :])
    if isinstance(expected, str):
        with pytest.raises(ModsiftError, match=expected):
            model.labels_for(action, given)
    else:
        assert model.labels_for(action, given) == expected


def test_a_failed_message_is_retried_and_holds_up_only_its_own_item(database):
    moderation, (first, second), sent = (
        Moderation(database),
        put(database, {"a": 0.5, "b": 0.5}),
        [],
    )
    moderation.decide("a", [first, second], "remove")
    moderation.undo("a", [first])

    def send(message):
        body = json.loads(message.body)
        sent.append((message.id, body["data"]["decision_id"], body["type"]))
        if len(sent) == 1:
            raise ModsiftError("No reply.")

    for _ in range(2):
        while outbox.deliver_next(database, "site", [""], send):
            pass
        age(database, "outbox", "due", 2)
    made, undone = "decision.made", "decision.undone"
    assert [each[1:] for each in sent] == [(first, made), (second, made), (first, made), (first, undone)]
    assert sent[0] == sent[2]
    assert count(database, schema.outbox) == 0


@given(st.lists(st.sampled_from(["\\", "u0000", "\0", '"', "é"]), min_size=1, max_size=6).map("".join))
def test_json_for_the_database_changes_only_what_no_database_takes(text):
    assert json.loads(schema.storable_json([text])) == [text.replace("\0", "\ufffd")]
