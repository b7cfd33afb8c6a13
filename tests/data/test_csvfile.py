import csv
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from helpers import read_csv
from modsift import ModsiftError
from modsift.core.limits import MAX_TEXT
from modsift.data.csv_writer import write_csv
from modsift.data.readers.textfile import SEPARATORS, CsvFile


def read(tmp_path, content, columns=("text", "label"), **options):
    path = tmp_path / "in.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    file = CsvFile(path, columns, **options)
    return [[cells[file.positions[column]] for column in columns] for _, cells in file]


@pytest.mark.parametrize(
    "content",
    [
        'text,label\n"olá, all",ok\nNA,007\n',
        '\ufefftext,label\r\n"olá, all",ok\r\nNA,007',
        'text,label\r"olá, all",ok\rNA,007\r',
        "text;label\nolá, all;ok\nNA;007\n",
        "sep=;\ntext;label\nolá, all;ok\nNA;007\n",
        "label\ttext\nok\tolá, all\n007\tNA\n",
        'Export of May,\n\n TEXT ,Label\n"olá, all",ok\n,\n\nNA,007\n,\n',
        'text, label\n"olá, all", ok\nNA, 007\n',
        'text,label,,\n"olá, all",ok,,\nNA,007\n',
        'text,label\n"olá, all",ok\ntext,label\nNA,007,\n',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == [["olá, all", "ok"], ["NA", "007"]]


def test_an_accent_in_a_header_may_be_a_separate_character(tmp_path):
    assert read(tmp_path, "id,Comenta\u0301rio\n1,bom dia\n", ["comentário"]) == [["bom dia"]]


def test_one_column_keeps_commas_and_empty_texts(tmp_path):
    assert read(tmp_path, 'text\nwell, no\n""\n\n"a\nb"\n', ["text"]) == [["well, no"], [""], ["a\nb"]]


def test_in_one_column_a_comment_may_equal_the_header(tmp_path):
    assert read(tmp_path, "text\nfirst\ntext\nlast\n", ["text"]) == [["first"], ["text"], ["last"]]


def test_a_title_that_is_a_column_name_is_not_the_header(tmp_path):
    assert read(tmp_path, "Comments\n\nid,comments\n1,hello\n", ["comments"]) == [["hello"]]


def test_another_encoding_is_an_option(tmp_path):
    content = "text,label\nolá,ok\n".encode("cp1252")
    assert read(tmp_path, content, encoding="cp1252") == [["olá", "ok"]]
    with pytest.raises(ModsiftError, match="--encoding"):
        read(tmp_path, content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("named", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_byte_order_mark_names_the_encoding(tmp_path, encoding, named):
    content = "\ufefftext,label\nolá 🙂,ok\n".encode(encoding)
    assert read(tmp_path, content, encoding=named) == [["olá 🙂", "ok"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("body;label\na;b\n", "no column 'text'. Line 1 has: 'body', 'label'"),
        ("text,text,label\na,b,c\n", "2 columns named 'text'"),
        ('text,label\n"a\nb",ok\nwell, no,ok\n', "line 4: 3 cells"),
        ("text,label\nbroken\nline,ok\n", "line 2: 1 cells"),
        ('text,label\na,ok\n"open,ok\nb,ok\n', "line 3: unexpected end"),
        pytest.param(f"text,label\n{'a' * (MAX_TEXT + 1)},ok\n", "at most 1,000,000 characters", id="long"),
    ],
)
def test_errors_name_the_cause(tmp_path, content, message):
    with pytest.raises(ModsiftError, match=message):
        read(tmp_path, content)


@given(st.lists(st.text(st.characters(codec="utf-8")), max_size=5), st.sampled_from(SEPARATORS))
def test_any_text_is_read_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    rows = [[text, "ok"] for text in texts]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["text", "label"], *rows])
    assert [cells for _, cells in CsvFile(path, ["text", "label"])] == rows


def test_formulas_stay_text(tmp_path):
    formulas = ["=1+1", " =A1", "@SUM(A1)", "+cmd|'/c x'!A1", "-2+3", "＝1+1", "＋SUM(A1)"]
    ordinary = ["@sam hi :(", "-5", "- a list", "+1 agreed", "a=b", "so; -5", "Title\n=====", "ha, =)"]
    with write_csv(tmp_path / "out.csv") as writer:
        for cell in ["text", *formulas, *ordinary]:
            writer.write([cell])
    assert [row["text"] for row in read_csv(tmp_path / "out.csv")] == [
        "'" + cell for cell in formulas
    ] + ordinary


@given(st.lists(st.text(st.sampled_from('=1x;,\t\n" ')), min_size=1, max_size=3), st.sampled_from(",;\t"))
@example(["1", "x;=1+1;y"], ";")
def test_no_formula_appears_under_any_separator(tmp_path_factory, cells, separator):
    with write_csv(path := tmp_path_factory.getbasetemp() / "out.csv") as writer:
        writer.write(cells)
    with path.open(newline="") as file:
        found = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not [cell for cell in found if re.match(r" *=[= ]*\w", cell)]
    with path.open(newline="") as file:
        assert [cell.replace("'", "") for cell in next(csv.reader(file))] == cells
