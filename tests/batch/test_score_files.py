from pathlib import Path

import numpy as np
import pytest

import modsift
from helpers import OLD_EXPORT, ROOT, read_csv, write_rows
from modsift.batch.predict import score_files

EXPORTS = ROOT / "tests/data/exports"
STORED = ROOT / "tests/stored/format-3/linear"
pytestmark = pytest.mark.usefixtures("workspace")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A model of two text columns, a context and a feature."""
    texts, labels = zip(*OLD_EXPORT, strict=True)
    data = {"title": "", "body": texts, "parent": texts[::-1], "age": range(len(texts)), "label": labels}
    trained = modsift.train(
        data, text=["title", "body"], context="parent", features="age", positive="rude", model="linear"
    )
    trained.save(folder := tmp_path_factory.mktemp("model"))
    return folder


def scored(cli, model, *words):
    cli("predict", model, *words, "-o", "out.csv")
    return read_csv("out.csv")


def test_one_comment_a_line_and_telegram_give_the_same_texts(cli):
    lines, chat = (scored(cli, STORED, EXPORTS / name) for name in ("plain.txt", "telegram_chat.json"))
    assert [row["text"] for row in lines] == (EXPORTS / "plain.txt").read_text().splitlines()
    assert len(chat) == 12
    assert [(row["text"], row["score_flagged"]) for row in chat[:6]] == [
        (row["text"], row["score_flagged"]) for row in lines
    ]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("wordpress.xml", 30),
        ("discord.csv", 53),
        ("reddit_comments.zst", 60),
        ("fasttext.txt", 60),
        ("forum.sqlite3", 60),
        ("labelstudio.json", 60),
    ],
)
def test_an_export_needs_no_flag(cli, name, rows):
    assert len(scored(cli, STORED, EXPORTS / name)) == rows


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "text\nhi\ntext\n[removed]\n", ["hi", "text", "[removed]"]),
        ("a.txt", "id\ttext\n1\thi\n", ["hi"]),
        ("a.txt", 'hi, "all\ntext\n', ['hi, "all', "text"]),
        ("forum.py", "def rows():\n    yield {'text': 'hi'}", ["hi"]),
    ],
)
def test_every_row_of_a_plain_source_is_scored(cli, name, content, texts):
    Path(name).write_text(content)
    assert [row["text"] for row in scored(cli, STORED, name + ":rows" * name.endswith(".py"))] == texts


def test_the_model_reads_its_own_columns(cli, model):
    write_rows(
        "a.csv",
        [
            ["id", "title", "body", "parent", "age"],
            [1, "", "you fool", 2, 5],
            [2, "News", "hello", "nice post", 500],
        ],
    )
    expected = modsift.load(model).judge(
        ["you fool", "News\n\nhello"], ["News\n\nhello", "nice post"], {"age": [5, 500]}
    )
    np.testing.assert_allclose(
        [float(row["score_flagged"]) for row in scored(cli, model, "a.csv")], expected.scores[:, 1], atol=1e-6
    )
    assert "no column 'text'" in cli("predict", model, "a.csv", "--text", "text", "-o", "out.csv", fails=True)
    write_rows("b.csv", [["text", "parent"], ["hello", ""]])
    assert "trained with the column 'age'" in cli("predict", model, "b.csv", "-o", "out.csv", fails=True)


def test_the_band_says_when_the_reason_is_a_quote(cli, model):
    rude = next(text for text, label in OLD_EXPORT if label == "rude")
    polite = next(text for text, label in OLD_EXPORT if label == "ok")
    write_rows("a.csv", [["text", "parent", "age"], [f"> {rude}\n\n{polite}", "", ""], [rude, "", ""]])
    rows = scored(cli, model, "a.csv", "--band")
    assert ([row["reason"] for row in rows], rows[0]["action"]) == (["quote", ""], "review")


def test_the_band_sends_another_script_to_people(cli):
    write_rows("a.csv", [["text"], ["Спасибо за фотографию"], ["a new photo"]])
    rows = scored(cli, STORED, "a.csv", "--band")
    assert [(row["action"], row["reason"]) for row in rows] == [("review", "unreadable"), ("allow", "")]
    assert score_files(modsift.load(STORED), "a.csv", "out.csv").unreadable == 1
