"""A queue that an earlier release stored opens whole."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import MetaData, select, text

from modsift.migrations.queue.versions import format_1
from modsift.queue.arrivals import Comment
from modsift.queue.store import schema
from modsift.queue.store.accounts import account_of
from modsift.queue.store.communities import of_dataset
from modsift.queue.store.database import VERSION_TABLE, Database
from modsift.queue.store.items import Filter, find_items
from modsift.queue.store.labels import decided_items
from modsift.queue.store.moderating import Moderation
from queues import age, delivered, send, take, waiting

STORED = Path(__file__).with_name("stored")


def test_format_1(tmp_path):
    with closing(sqlite3.connect(tmp_path / "queue.db")) as connection:
        connection.executescript((STORED / "format-1.sql").read_text())
    with Database(f"sqlite:///{tmp_path}/queue.db") as database:
        assert account_of(database, "msq_example") == ("one", "moderator")
        (item,) = find_items(database, "decided", Filter(), 10)
        assert (item.id, item.text, item.parent, item.author) == ("1", "you fool", "a parent", "member")
        assert (item.model.name, item.scores["flagged"], item.explanation.words[0].start) == (
            "forum@1",
            0.6,
            4,
        )
        assert [(each.kind, each.action, each.note) for each in item.history] == [
            ("decision", "allow", None),
            ("undo", None, None),
            ("decision", "remove", "a note"),
        ]
        assert [(each.labels, each.features) for each in decided_items(database, [""])] == [
            (["flagged"], {"board": "news"})
        ]
        assert [take(database, name).text for name in "ab"] == [
            "what a clown",
            "a new soup",
        ]
        assert [each["action"] for each in delivered(database)] == ["allow", "review", "remove"]


def test_stored_decisions_become_precedents(new_queue):
    tables = json.loads((STORED / "format-1-two-sites.json").read_text())
    spam = "Earn money from your kitchen with our simple trading robot"
    steps = {
        spam: ["allow", "remove"],
        "a fair word": ["allow", "remove", None],
        "a moot word": ["remove", None],
    }
    first = tables["modsift_items"][0] | {"community": "shop", "caller_id": None, "action": "review"}
    for number, (words, actions) in enumerate(steps.items()):
        outcome = [None, *actions][-3 if actions[-1] is None else -1]
        tables["modsift_items"].append(first | {"id": f"p{number}", "text": words, "outcome": outcome})
        for action in actions:
            event = {"item": len(tables["modsift_items"]), "time": 1, "by": "one", "action": action}
            tables["modsift_events"].append(event | {"kind": "decision" if action else "undo"})
    with Database(new_queue(), create=True) as database:
        restore_format_1(database, tables)
        scored = dict.fromkeys(steps, 0.5) | {f"{spam} today": 0.1}
        actions = [each.action for each in send(database, scored, community="shop")]
    assert actions == ["remove", "allow", "review", "review"]


def restore_format_1(database, tables):
    with database.connected() as connection:
        with Operations.context(MigrationContext.configure(connection)):
            format_1.upgrade()
        connection.execute(text(f"CREATE TABLE {VERSION_TABLE} (version_num varchar(32) PRIMARY KEY)"))
        connection.execute(text(f"INSERT INTO {VERSION_TABLE} VALUES ('1')"))
        (metadata := MetaData()).reflect(connection)
        for name, rows in tables.items():
            for row in rows:  # the database numbers them as it did then
                connection.execute(metadata.tables[name].insert(), {k: row[k] for k in row.keys() - {"seq"}})
        connection.commit()


def test_format_1_with_two_sites_keeps_every_value_and_goes_on_where_it_stopped(new_queue):
    tables = json.loads((STORED / "format-1-two-sites.json").read_text())
    with Database(new_queue(), create=True) as database:
        restore_format_1(database, tables)
        with database.reading() as connection:
            for name, rows in tables.items():
                found = [row._asdict() for row in connection.execute(select(schema.metadata.tables[name]))]
                assert len(found) == len(rows)
                for row in rows:
                    row.pop("subject", None)
                    assert any(row.items() <= each.items() for each in found), row
        assert waiting(database) == ["you fool", "a sharp word", "a doubtful word"]
        assert [of_dataset(database, each, None) for each in ("forum", "games")] == [["forum", ""], ["games"]]
        assert [each["action"] for each in delivered(database, "games")] == ["remove"]
        assert [len(delivered(database, "games", each)) for each in ("discourse", "alerts")] == [1, 1]

        late, edit = send(database, {Comment("a kind word", "78"): 0.1, Comment("an edit", "77"): 0.5})
        assert (late.repeat, late.action, edit.action) == (True, "review", "review")
        (token,) = find_items(database, "waiting", Filter(search="doubtful"), 9)
        Moderation(database).decide("one", [token.decision_id], "allow")
        age(database, "outbox", "due", 1e9)
        told = {(each["id"], each["action"]) for each in delivered(database)}
        assert told == {("77", "review"), ("token", "allow")}
