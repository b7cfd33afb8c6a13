from pathlib import Path

import numpy as np
import pytest
from openpyxl import load_workbook
from scipy.sparse import csr_array

from helpers import ADD_OPTIONS, NEW_EXPORT, OLD_EXPORT, SPACES, build, read_csv, write_rows
from modsift import ModsiftError
from modsift.bundle.rule import DecisionRule
from modsift.data.decided import apply_reviews, read_reviews, write_reviews
from modsift.data.readers.sheet import Reading
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import LabelSpace
from modsift.data.store import RowStore
from modsift.data.table import Table
from modsift.queue.choice import _reduce_variance, choose
from modsift.queue.sheet import close_calls, read_sheet, write_sheet

pytestmark = pytest.mark.usefixtures("workspace")

SETTINGS = IngestSettings(
    source="f", columns={"text": "t", "label": ["l"]}, positive=["rude"], negative=["fine"]
)


def validated():
    return Table.load(Path("data/validated/d")).frame


@pytest.mark.parametrize(
    ("task", "thresholds", "scores", "guess"),
    [
        ("binary", {"flagged": 0.021}, [0.98, 0.02], "ok (flagged scores 2%; its threshold is 2.1%)"),
        (
            "multilabel",
            {"rude": 0.3, "spam": 0.05},
            [0.9, 0.04],
            "rude (spam scores 4%; its threshold is 5%)",
        ),
        ("multiclass", {"ok": 0.9, "rude": 0.01, "spam": 0.5}, [0.98, 0.01, 0.01], "ok (52%) or rude (47%)"),
    ],
)
def test_an_uncertain_rows_guess_reads_as_a_close_call(task, thresholds, scores, guess):
    assert close_calls(DecisionRule(SPACES[task], thresholds=thresholds), np.array([scores])) == [guess]


def test_a_sheet_goes_out_and_its_labels_come_back_for_training_only(cli):
    flipped = {text for text, label in OLD_EXPORT[:120] if label == "rude" and "fool" in text}
    old = [[text, "ok" if text in flipped else label] for text, label in OLD_EXPORT]
    new = {f"={text}": label for text, label in NEW_EXPORT[:200]}
    cli(
        "dataset",
        "add",
        "d",
        write_rows("d.csv", [["text", "label"], *old, *([text, ""] for text in new)]),
        *ADD_OPTIONS,
    )
    assert "modsift run" in cli("review", "d", fails=True)
    build(cli)
    before = validated()
    cli("review", "d", "--rows", 60)
    assert "may hold answers" in cli("review", "d", fails=True)
    assert "no answer yet" in cli("review", "d", "--import", "review-d.xlsx", fails=True)

    book = load_workbook("review-d.xlsx")
    rows = list(book["review"].iter_rows(min_row=2))
    assert {text.data_type for text, *_ in rows} == {"s"}
    offered = {
        why: {row[0].value for row in rows if row[2].value == why}
        for why in ("uncertain", "probably mislabelled")
    }
    assert len(offered["uncertain"]) == 60 and offered["uncertain"] < set(new)
    wrong = flipped & set(before.loc[before["split"] == "train", "text"])
    assert offered["probably mislabelled"] <= wrong
    assert len(offered["probably mislabelled"]) > 0.6 * len(wrong)
    for text, answer, *_ in rows[1:]:
        answer.value = new.get(text.value, "Flagged")
    book.save("done.xlsx")
    cli("review", "d", "--import", "done.xlsx")
    answered = {text.value for text, *_ in rows[1:]}
    cli("review", "d", "-o", "next.csv")
    assert not answered & {row["text"].lstrip("'") for row in read_csv("next.csv")}

    build(cli)
    after = validated()
    reviewed = after[after["reviewed"]]
    assert {text: label for text, (label,) in zip(reviewed["text"], reviewed["labels"], strict=True)} == {
        text: "ok" if new.get(text) == "ok" else "flagged" for text in answered
    }
    assert set(reviewed["split"]) == {"train"}
    held_out = [
        each.loc[each["labels"].notna() & (each["split"] != "train"), ["text", "split"]].to_numpy().tolist()
        for each in (before, after)
    ]
    assert held_out[0] == held_out[1]
    assert "zebra" not in next(Path("reviews/d").iterdir()).read_text()


def test_a_review_never_touches_a_held_out_text_or_group():
    rows = [
        Row(1, "", ["ok"], split="test", key="a", group="ann"),
        Row(2, "", None, split="test", key="a"),
        Row(3, "", None, split="test", key="b", group="ann"),
        Row(4, "", None, split="test", key="c", official=True),
        Row(5, "", None, split="test", key="d"),
    ]
    reviews = {key: {"ok": False, "flagged": True} for key in "abcd"}
    stored = RowStore(rows)
    assert apply_reviews(stored, reviews, SPACES["binary"]) == 1
    *same, moved = stored
    assert same == rows[:-1]
    assert (moved.split, moved.labels) == ("train", ["flagged"])


def test_multilabel_answers_fill_only_the_cells_that_were_given():
    space = SPACES["multilabel"]
    write_sheet(
        Path("s.xlsx"),
        [
            ["text", "label: rude", "label: spam", "key"],
            ["\0" + "😂" * 20_000, "", "yes", "ka"],
            ["", "0", "", "kb"],
        ],
        space,
    )
    stored = write_reviews(Path("reviews"), read_sheet(Path("s.xlsx"), Reading(), space, SETTINGS))
    rows = [
        Row(1, "", ["rude"], split="train", key="a", missing=["spam"]),
        Row(2, "", None, split="train", key="b"),
    ]
    apply_reviews(merged := RowStore(rows), read_reviews([stored], space), space)
    assert [(row.labels, row.missing) for row in merged] == [(["rude", "spam"], None), ([], ["spam"])]
    stored.write_text(stored.read_text().replace("true", "false"))
    with pytest.raises(ModsiftError, match="has been edited"):
        read_reviews([stored], space)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["ka", "rdue"]], "row 2: 'rdue' is not a label"),
        ([["ka", "rude"], ["ka", "0"]], "row 3 contradicts"),
        ([["", "ok"]], "no key"),
    ],
)
def test_a_slip_in_a_sheet_names_its_row(rows, message):
    with pytest.raises(ModsiftError, match=message):
        read_sheet(
            write_rows(Path("s.csv"), [["key", "label"], *rows]), Reading(), SPACES["binary"], SETTINGS
        )


def test_a_label_that_the_sheet_shows_with_an_apostrophe_is_read_back():
    space = LabelSpace(task="binary", labels=["fine", "=1+1"])
    write_sheet(Path("s.csv"), [["key", "label"], ["ka", "=1+1"]], space)
    assert read_csv("s.csv")[0]["label"] == "'=1+1"
    assert read_sheet(Path("s.csv"), Reading(), space, SETTINGS) == {"a": {"fine": False, "=1+1": True}}


def test_the_choice_is_uncertain_varied_and_new():
    topics = np.repeat(np.arange(5), 40)
    pool, labelled = csr_array(np.eye(5)[topics]), csr_array(np.eye(5)[[3] * 40])
    doubts = np.where(topics == 4, 0.01, 0.25)
    picked = choose(pool, doubts, labelled, lambda rows: np.full(len(rows), 0.25), 6)
    assert np.bincount(topics[picked]).tolist() == [2, 2, 2]


def test_the_greedy_steps_equal_conditioning_from_scratch():
    features = np.random.default_rng(0).normal(size=(50, 8))
    offered, audience, noise, expected = features[:30], features[30:], np.linspace(4, 9, 30), []

    def left(rows):
        precision = np.eye(8) + offered[rows].T @ (offered[rows] / noise[rows, None])
        return np.trace(audience @ np.linalg.solve(precision, audience.T))

    for _ in range(10):
        expected.append(min(set(range(30)) - set(expected), key=lambda row: left([*expected, row])))
    assert _reduce_variance(offered @ offered.T, audience @ offered.T, noise, 10).tolist() == expected
