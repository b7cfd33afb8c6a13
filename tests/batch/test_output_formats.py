import io
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from helpers import ROOT, read_csv, write_rows
from modsift.data.csv_writer import CsvWriter

MODEL = ROOT / "tests/stored/format-4/fast"
TEXTS = ["you fool", "=1+1", 'olá,\n"all" 🙂', "", "a new photo"]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows("in.csv", [["id", "text"], *((f"00{n}", text) for n, text in enumerate(TEXTS))])


def read(name):
    if name.endswith(".parquet"):
        return pq.read_table(name).to_pylist()
    return list(map(json.loads, Path(name).read_bytes().splitlines()))


@pytest.mark.parametrize("name", ["out.jsonl", "out.NDJSON", "out.parquet"])
def test_every_format_holds_the_rows_of_the_csv(cli, monkeypatch, name):
    monkeypatch.setattr("modsift.batch.predict.CHUNK_ROWS", 2)
    monkeypatch.setattr("modsift.batch.outputs._ROW_GROUP_BYTES", 1)
    cli("predict", MODEL, "in.csv", "--band", "--version-column", "-o", "out.csv", "--verbatim")
    cli("predict", MODEL, "in.csv", "--band", "--version-column", "-o", name)
    assert [list(row.items()) for row in read(name)] == [
        [(key, float(cell) if key.startswith("score_") else cell) for key, cell in row.items()]
        for row in read_csv("out.csv")
    ]
    assert [row["text"] for row in read(name)] == TEXTS


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_a_repeated_name_loses_no_column_and_no_row_is_no_fault(cli, name):
    write_rows("in.csv", [header := ["text", "note", "note", "note_2"], ["hello", "a", "b", "c"]])
    cli("predict", MODEL, "in.csv", "-o", name)
    assert read(name)[0].items() >= {"note": "a", "note_3": "b", "note_2": "c"}.items()
    cli("predict", MODEL, write_rows("in.csv", [header]), "-o", name)
    assert read(name) == []


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.json", ".jsonl or .parquet"), ("s3://b/out.csv", "local file")],
)
def test_an_output_that_cannot_be_written_is_refused(cli, name, message):
    assert message in cli("predict", MODEL, "in.csv", "-o", name, fails=True)
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


CELLS = st.text(st.sampled_from('=＝+-@＠(（|!*1.x;,\t\r\n"\0\xa0 '), max_size=6)


@settings(max_examples=300)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from(",\t"), st.booleans())
@example(
    [(each, "x") for each in ("a", "@SUM(A1)", "+c|d!A1", "b", "-2+3", 'x;"＝1', "＋S（", "")], ",", False
)
def test_columns_are_written_as_the_csv_module_writes_their_rows(rows, separator, verbatim):
    a, b = io.StringIO(), io.StringIO()
    by_row, by_column = CsvWriter(a, separator, verbatim), CsvWriter(b, separator, verbatim)
    for row in rows:
        by_row.write(row)
    by_column.write_columns(list(zip(*rows, strict=True)))
    assert (b.getvalue(), by_column.escaped) == (a.getvalue(), by_row.escaped)
