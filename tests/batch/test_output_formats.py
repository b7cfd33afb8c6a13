import csv
import json
from dataclasses import replace
from operator import ne
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import modsift
from helpers import ROOT, read_csv, write_rows
from modsift.batch.outputs import Output
from modsift.bundle.band import Band
from modsift.data.csv_writer import escaped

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


def test_scores_have_six_decimals(cli):
    cli("predict", MODEL, "in.csv", "-o", "out.csv")
    scores = modsift.load(MODEL).predict_proba(TEXTS)
    assert [row["score_flagged"] for row in read_csv("out.csv")] == [f"{each:.6f}" for each in scores[:, 1]]
    with Output(path := Path("out.csv")).open(path, pa.schema({"score": pa.float64()})) as write:
        write(pa.table({"score": [0, 1e-6, 0.1, 0.999999, 1]}))
    assert path.read_text().split()[1:] == ["0.000000", "0.000001", "0.100000", "0.999999", "1.000000"]


def test_the_scores_are_the_same_with_and_without_the_band(cli):
    model = modsift.load(MODEL)
    band = Band(review=[0.3], remove=[0.8], sure=[0.8])
    model.with_rule(replace(model.rule, band=band)).save("removing")
    texts = [*TEXTS, "> you fool\n\na new photo", "A new photo. You fool. The bus again.", "a photo. " * 400]
    write_rows("in.csv", [["text"], *([text] for text in texts)])
    cli("predict", "removing", "in.csv", "-o", "plain.csv")
    cli("predict", "removing", "in.csv", "--band", "-o", "band.csv")
    assert "remove" in [row["action"] for row in read_csv("band.csv")]
    for plain, banded in zip(read_csv("plain.csv"), read_csv("band.csv"), strict=True):
        assert plain.items() < banded.items()


CELLS = st.text(st.sampled_from('=＝+-@＠(（|!*1٣.xé;,\t\r\n"\0\x1c\x85\xa0\u3000 '), max_size=6)


@given(st.lists(CELLS, max_size=20), st.sampled_from([("csv", ","), ("tsv", "\t")]), st.booleans())
@example(["a", "@SUM(A1)", "+c|d!A1", "-2+3", 'x;"＝1', "＋S（", "", "\x85-٣*", "-\né("], ("csv", ","), False)
def test_a_table_keeps_its_cells_but_for_the_guard_against_formulas(tmp_path_factory, cells, kind, verbatim):
    (suffix, separator), rows = kind, [["=name", "other"], *([cell, "x"] for cell in cells)]
    output = Output(tmp_path_factory.getbasetemp() / f"guarded.{suffix}", verbatim)
    schema = pa.schema(dict.fromkeys(rows[0], pa.string()))
    with output.open(output.path, schema) as write:
        write(pa.table([cells, ["x"] * len(cells)], schema=schema))
    expected = rows if verbatim else [[escaped(cell, separator) for cell in row] for row in rows]
    with output.path.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file, delimiter=separator)) == expected
    assert output.escaped == sum(map(ne, rows, expected))
