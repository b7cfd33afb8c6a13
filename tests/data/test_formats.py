"""Every format gives the same rows."""

import bz2
import gzip
import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from helpers import write_rows
from modsift import ModsiftError
from modsift.core import limits
from modsift.data.readers import jsonfile, xlsx
from modsift.data.readers.files import COMPRESSIONS, zstd
from modsift.data.readers.sheet import Reading
from modsift.data.source import open_source

COLUMNS = ["text", "label"]
ROWS = [["NA", "1"], ["null", "0"], ["007", ""], ['olá, "all"\n😂', "1"], ["=1+1", "0"]]
FRAME = pd.DataFrame({"Text": [text for text, _ in ROWS], "label": [1, 0, None, 1, 0]})
RECORDS = [{"text": text, "label": int(label)} if label else {"text": text} for text, label in ROWS]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*sources, columns=COLUMNS, **reading):
    with open_source(sources, columns, Reading(**reading)) as sheets:
        selected = [cells for sheet in sheets.values() for _, cells in sheet.select(columns)]
        whole = [
            [cells[each.positions[name]] for name in columns] for each in sheets.values() for _, cells in each
        ]
    assert selected == whole
    return selected


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def text_file(content):
    return lambda path: Path(path).write_text(content, encoding="utf-8")


WRITERS = {
    "a.csv": lambda path: write_rows(path, [COLUMNS, *ROWS]),
    "a.tsv": lambda path: FRAME.to_csv(path, sep="\t", float_format="%g"),
    "a.jsonl": text_file("\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS))),
    "lines.json": text_file("\n".join(map(json.dumps, RECORDS))),
    "mixed.jsonl": text_file(
        "\n".join(map(json.dumps, RECORDS)).replace("text", "Text", 1).replace("label", "LABEL", 1)
    ),
    "array.json": text_file(json.dumps(RECORDS, indent=2)),
    "wrapped.json": text_file(json.dumps({"pages": [{"n": 1}], "result": {"items": RECORDS}})),
    "columns.json": lambda path: FRAME.astype({"label": "Int64"}).to_json(path),
    "a.parquet": FRAME.to_parquet,
    "A.XLSX": lambda path: workbook(
        path,
        notes=[["Read me"]],
        data=[["Export of May"], [], [None, " TEXT", "Label"], *([None, *row] for row in ROWS), []],
    ),
    "pandas.xlsx": FRAME.to_excel,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_plain_gzipped_and_zipped(name):
    WRITERS[name](name)
    Path(f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes()))
    with ZipFile("all.zip", "w") as archive:
        for member in (name, f"{name}.gz"):
            archive.write(member, f"export/{member}")
        for clutter in ("export/README.txt", f"__MACOSX/._{name}", "export/~$a.xlsx"):
            archive.writestr(clutter, "no table")
    assert read(name) == read(f"{name}.gz") == ROWS
    assert read("all.zip") == ROWS * 2


def test_folders_and_globs_are_read_in_the_order_of_their_numbers():
    Path("week [1]").mkdir()
    for number in (10, 9):
        write_rows(f"week [1]/export-{number}.csv", [COLUMNS, [str(number), "ok"]])
    expected = [["9", "ok"], ["10", "ok"]]
    assert read("week [1]") == read("**/*.csv") == read("week [1]/export-10.csv", "w*/*9.csv") == expected


def test_typed_cells_come_as_they_were_typed():
    Path("a.jsonl").write_text('{"text": "cut \\ud83d", "by": {"id": 12345678901234567890}, "label": true}')
    assert read("a.jsonl", columns=["text", "by.id", "label"]) == [
        ["cut \ufffd", "12345678901234567890", "true"]
    ]
    pd.DataFrame({"text": [{"body": "hi"}], "label": pd.Series([0.7], dtype="float32")}).to_parquet(
        "a.parquet"
    )
    assert read("a.parquet", columns=["text.body", "label"]) == [["hi", "0.7"]]
    book = workbook("a.xlsx", data=[COLUMNS, [7, True], ["a_x000D_\nb", 1.0]])
    book["data"]["A2"].number_format = "000"
    book.save("a.xlsx")
    assert read("a.xlsx") == [["007", "true"], ["a\r\nb", "1"]]


def test_a_formula_gives_its_stored_result():
    workbook("a.xlsx", data=[COLUMNS, ["hi", "=2-1"]])
    with ZipFile("a.xlsx") as source, ZipFile("b.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(
                name, source.read(name).replace(b"<v />", b"<v>1</v>").replace(b"<v></v>", b"<v>1</v>")
            )
    assert read("b.xlsx") == [["hi", "1"]]


def test_two_fitting_sheets_are_ambiguous():
    workbook("a.xlsx", May=[COLUMNS, ["a", 1]], June=[COLUMNS, ["b", 0]])
    with pytest.raises(ModsiftError, match=r"'May', 'June'.*--sheet"):
        read("a.xlsx")
    assert read("a.xlsx", sheet="june") == [["b", "0"]]


def test_a_file_without_quoting_has_an_option():
    Path("a.tsv").write_text('text\tlabel\n"Well" she said\tok\n')
    with pytest.raises(ModsiftError, match="--no-quotes"):
        read("a.tsv")
    assert read("a.tsv", quotes=False) == [['"Well" she said', "ok"]]


@pytest.mark.parametrize("name", WRITERS)
def test_a_wrong_column_lists_the_real_ones(name):
    WRITERS[name](name)
    with pytest.raises(ModsiftError, match=r"(?i)no column 'verdict'.*text', 'label'"):
        read(name, columns=["text", "verdict"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"text": "a", "label": 1}\n{"text": "b', "line 2: this is not valid JSON"),
        ("a.jsonl", '{"text": "olá"}'.encode("cp1252"), "--encoding"),
        ("a.json", b'["a", "b"]', "row 1: a row is an object"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.json", b'{"new": [{"text": "a"}], "old": [{"text": "b"}]}', "2 lists of comments"),
        ("a.json", b"[]", "is empty"),
        (
            "a.json",
            json.dumps([{"text": "a" * 1_000_001, "label": 1}]).encode(),
            "at most 1,000,000 characters",
        ),
        ("a.parquet", b"text,label", "not a whole Parquet file"),
        ("a.xlsx", b"text,label", "not a whole xlsx file"),
        ("a.xls", b"", "Save it as one of these"),
        ("a.zip", b"PK", "not a whole archive"),
        ("a.csv.gz", gzip.compress(b"text,label\n" * 100)[:-12], "not a whole archive"),
        ("a.tar.gz", gzip.compress(b"x"), "Unpack this one first"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(ModsiftError, match=message):
        read(name)


def test_a_file_over_the_limit_is_refused_unread():
    with Path("a.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE + 1)  # sparse, so it takes no room
    with pytest.raises(ModsiftError, match="limit of 10 GB"):
        read("a.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[" + "{}," * 2000 + "{}]", "limit of 1,000 empty rows"),
        ('{"rows": [' + "{}," * 100_000 + "{}]}", "limit of 1,000 empty rows"),
        ('[{"text": "a", "label": 1, "seen": [' + "[]," * 100_000 + "{}]}]", "or 1,000 values"),
    ],
    ids=["array", "wrapped", "one row"],
)
def test_json_that_is_mostly_nothing_is_refused(content, message, monkeypatch):
    monkeypatch.setattr(jsonfile, "MAX_VALUES", 1000)
    Path("a.json").write_text(content)
    with pytest.raises(ModsiftError, match=message):
        read("a.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"</sheetData>", b"<row>" + b"<c/>" * 600_000 + b"</row></sheetData>", "limit of 16,384 cells"),
        (
            b"</sheetData>",
            b"".join(b'<row r="%d"><c r="XFD%d"/></row>' % (n, n) for n in range(3, 20)) + b"</sheetData>",
            "100,000 empty cells",
        ),
        (b"</sheetData>", b'<row r="2000000000"/></sheetData>', "100,000 empty cells"),
        (b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet', "declares XML entities"),
    ],
    ids=["one row", "far cells", "far row", "entity"],
)
def test_a_workbook_that_is_mostly_nothing_is_refused(old, new, message, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_EMPTY_CELLS", 100_000)
    workbook("a.xlsx", data=[COLUMNS, ["hi", 1]])
    with ZipFile("a.xlsx") as source, ZipFile("b.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(
                name, source.read(name).replace(old, new) if "sheet2" in name else source.read(name)
            )
    with pytest.raises(ModsiftError, match=message):
        read("b.xlsx")


def test_keys_that_few_rows_have_share_one_column():
    rows = [{"text": f"post {n}", "reactions": {f"user{n}": 1}} for n in range(3000)]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, [*rows, {"text": "last", "label": "ok"}])))
    with open_source("a.jsonl", COLUMNS, Reading()) as sheets:
        assert sheets["a.jsonl"].header == ["text", "label", "other keys"]
        assert next(iter(sheets["a.jsonl"])) == (1, ["post 0", "", '{"reactions.user0": "1"}'])


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_each_compression_whole_and_cut_short(suffix):
    WRITERS["a.jsonl"]("a.jsonl")
    module = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}[suffix]
    (path := Path("dump" + suffix)).write_bytes(module.compress(Path("a.jsonl").read_bytes()))
    assert read(path) == ROWS
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ModsiftError, match="not a whole archive"):
        read(path)


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.txt"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "cp1252"])
def test_a_file_that_is_not_utf_8_needs_its_encoding_named(name, encoding):
    content = '[{"text": "olá", "label": "ok"}]' if name == "a.json" else "text,label\nolá,ok\n"
    Path(name).write_bytes(content.encode(encoding))
    with pytest.raises(ModsiftError, match=f"{name} is not utf-8 text.*--encoding"):
        read(name)
    assert read(name, encoding=encoding) == [["olá", "ok"]]
    Path(name).write_bytes(content.encode("utf-16"))
    assert read(name) == [["olá", "ok"]]


def test_a_sqlite_file_gives_the_table_that_fits_or_a_query():
    with closing(sqlite3.connect("forum.data", isolation_level=None)) as database:
        database.executescript("""
            create table users (id, name);
            create table "new ""posts\"\"" (text, label);
            insert into "new ""posts\"\"" values ('hi', 1), (x'6f6b', null);
        """)
        assert read("forum.data") == [["hi", "1"], ["ok", ""]]
        database.executescript("create table old (text, label); insert into old values ('bye', 0.5)")
    with pytest.raises(ModsiftError, match=r"--table.*'old'"):
        read("forum.data")
    assert read("forum.data", sheet="OLD") == [["bye", "0.5"]]
    assert read("forum.data", query="select upper(text) text, 1 label from old") == [["BYE", "1"]]
    with pytest.raises(ModsiftError, match="readonly"):
        read("forum.data", query="delete from old")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.xlsx"])
def test_an_archive_that_grows_too_much_is_refused(name, monkeypatch):
    monkeypatch.setattr(limits, "ANY_EXPANSION", 10**6)
    content = b"text,label\n" + b"a,1\n" * 10**6
    Path("a.csv.gz").write_bytes(gzip.compress(content))
    for path in ("a.zip", "a.xlsx"):
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            archive.writestr("a.csv", content)
    with pytest.raises(ModsiftError, match="200 times its size"):
        read(name)


@settings(max_examples=30)
@given(texts=st.lists(st.text(st.characters(codec="utf-8")), min_size=1, max_size=5))
def test_any_text_is_read_back(tmp_path_factory, texts):
    folder, records = tmp_path_factory.getbasetemp(), [{"text": text, "label": "ok"} for text in texts]
    (folder / "a.jsonl").write_text(
        "\n".join(json.dumps(each, ensure_ascii=False) for each in records), encoding="utf-8"
    )
    pd.DataFrame(records).to_parquet(folder / "a.parquet")
    assert read(folder / "a.jsonl") == read(folder / "a.parquet") == [[text, "ok"] for text in texts]
