"""A queue that an earlier release stored opens whole."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from modsift.queue.store import outbox
from modsift.queue.store.accounts import account_of
from modsift.queue.store.database import Database
from modsift.queue.store.items import Filter, find_items
from modsift.queue.store.labels import decided_items
from modsift.queue.store.moderating import Moderation


def test_format_1(tmp_path):
    with closing(sqlite3.connect(tmp_path / "queue.db")) as connection:
        connection.executescript(Path(__file__).with_name("stored").joinpath("format-1.sql").read_text())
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
        assert [Moderation(database).next(name, Filter())[0].text for name in "ab"] == [
            "what a clown",
            "a new soup",
        ]
        sent = []
        while outbox.deliver_next(database, outbox.SITE, sent.append):
            pass
        assert [json.loads(each.body)["data"]["action"] for each in sent] == ["allow", "review", "remove"]
