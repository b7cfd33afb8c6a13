"""Bytes that are no text, and half an emoji, in each kind of source."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from modsift import ModsiftError
from modsift.data.readers.sheet import Reading
from modsift.data.source import open_source

ROWS = [{"text": "olá".encode(), "photo": b"\xff\xd8"}, {"text": "olá".encode("cp1252"), "photo": b""}]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sqlite(rows):
    with closing(sqlite3.connect("a.db")) as database, database:
        database.execute("create table comments (text text, photo blob)")
        database.executemany("insert into comments values (cast(:text as text), :photo)", rows)
    return "a.db"


def parquet(rows):
    pd.DataFrame(rows).to_parquet("a.parquet")
    return "a.parquet"


def function(rows):
    Path("a.py").write_text(f"def rows():\n    return {rows!a}")
    return "a.py:rows"


def texts(source):
    with open_source(source, ["text"], Reading()) as sheets:
        return [text for sheet in sheets.values() for _, (text,) in sheet.select(["text"])]


@pytest.mark.parametrize("source", [sqlite, parquet, pd.DataFrame])
def test_bytes_that_are_not_utf_8_name_their_row_and_column(source):
    with pytest.raises(ModsiftError, match="row 2: the column 'text' holds bytes that are not UTF-8"):
        texts(source(ROWS))


@pytest.mark.parametrize("source", [sqlite, parquet, pd.DataFrame])
def test_a_column_that_is_not_read_may_hold_any_bytes(source):
    assert texts(source(ROWS[:1])) == ["olá"]


def test_a_function_must_give_utf_8():
    with pytest.raises(ModsiftError, match="Row 2 of the source holds bytes"):
        texts(function([{"text": row["text"]} for row in ROWS]))


def test_half_an_emoji_becomes_the_character_that_stored_hashes_were_made_of():
    cut = "so nice \ud83d"
    Path("a.jsonl").write_text('{"text": "so nice \\ud83d"}')
    for source in ("a.jsonl", function([{"text": cut}]), pd.DataFrame({"text": [cut]}, dtype=object)):
        assert texts(source) == ["so nice \ufffd"]
