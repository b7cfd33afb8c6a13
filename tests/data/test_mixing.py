"""Several corpora as one dataset."""

from collections import Counter
from pathlib import Path

import pytest

from helpers import ADD_OPTIONS, OLD_EXPORT, write_rows
from modsift.data.catalog import corpora as catalog
from modsift.data.rows import Row
from modsift.data.space import LabelSpace
from modsift.data.table import Table
from modsift.workspace.params import load_params

pytestmark = pytest.mark.usefixtures("workspace")
SHARED = "a text that both sources have"


@pytest.fixture(autouse=True)
def _small_corpora(monkeypatch):
    def add(name, space, rows, **others):
        corpus = catalog.Corpus(
            name, lambda _: iter(rows), name, "A team", f"{name} terms", "", space=space, **others
        )
        monkeypatch.setitem(catalog.CORPORA, name, corpus)

    splits = ["train", "validation", "test"]
    spam = [Row(n, f"offer {n}", [["ok", "flagged"][n % 2]], split=splits[n % 3]) for n in range(12)]
    add("spam", catalog.CORPORA["olid"].space, [*spam, Row(12, SHARED, ["ok"], split="train")], language="pt")
    kinds = LabelSpace(task="multiclass", labels=["fine", "rude", "threat"])
    rows = [Row(n, f"kind {n}", [kinds.labels[n // 3]], split=splits[n % 3]) for n in range(9)]
    add("kinds", kinds, rows, harmless="fine")


def ingested(cli, *words):
    own = [[*row, "train"] for row in OLD_EXPORT[:20]] + [[SHARED, "ok", "test"], ["fool", "rude", "dev"]]
    write_rows("d.csv", [["text", "label", "split"], *own])
    cli("dataset", "add", "d", *words)
    cli("stage", "ingest", "d")
    return Table.load(Path("data/ingested/d"))


def cells(table, text):
    row = table.where(table.frame["text"] == text)
    return [bool(yes) if known else None for yes, known in zip(*row.targets(), *row.known(), strict=True)]


def test_a_label_that_a_source_lacks_is_missing(cli):
    table = ingested(cli, "--with", "spam=spam", "--with", "kinds")
    assert table.space == LabelSpace(task="multilabel", labels=["spam", "rude", "threat"])
    assert [cells(table, text) for text in ("offer 0", "offer 1", "kind 0", "kind 8")] == [
        [False, None, None],
        [True, None, None],
        [None, False, False],
        [None, False, True],
    ]
    assert table.about["licence"] == "spam: spam terms; kinds: kinds terms"
    assert load_params().dataset("d").language == "pt,en"


def test_a_shared_label_is_tuned_and_measured_on_your_own_rows(cli):
    table = ingested(
        cli, "d.csv", *ADD_OPTIONS, "--split", "split", "--with", "spam", "--with", "kinds=flagged"
    )
    assert table.space == LabelSpace(task="binary", labels=["ok", "flagged"])
    assert Counter(table.frame["split"]) == {"train": 20 + 4 + 3, "validation": 1, "test": 1}
    assert table.frame[table.frame["text"] == SHARED]["split"].tolist() == ["test"]
    assert [cells(table, f"kind {n}")[1] for n in (0, 3, 6)] == [False, True, True]


def test_another_label_keeps_its_corpus_held_out_rows(cli):
    table = ingested(cli, "d.csv", *ADD_OPTIONS, "--split", "split", "--with", "spam=spam")
    assert (cells(table, "fool"), cells(table, "offer 5")) == ([True, None], [None, True])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--with", "hatecheck"], "for evaluation only"),
        (["--with", "spam=ok"], "cannot be called 'ok'"),
        (["comments.csv", "--text", "text", "--label", "label", "--with", "spam"], "--positive"),
    ],
)
def test_a_mix_that_makes_no_sense_is_refused(cli, words, message):
    assert message in cli("dataset", "add", "d", *words, fails=True)
