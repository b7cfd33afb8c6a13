"""A client's feedback labels only what nobody else has."""

from itertools import permutations

import pytest

from modsift.data.assemble import assemble
from modsift.data.decided import Decided, write_reviews
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import LabelSpace
from modsift.data.split import text_key

SPACE = LabelSpace(task="binary", labels=["ok", "flagged"])
COPIES = ["you fool", "YOU  fool!", "@someone you fool https://forum.example/1"]


def decision(text, harmful, id="1", weight=None, feedback=False):
    return Decided(id, text, None, None, "", harmful, None, SPACE.labels, weight, False, feedback)


def assembled(rows, decided, **settings):
    settings = IngestSettings.model_construct(queue="sqlite:///queue.db", **settings)
    result = assemble(rows, SPACE, settings, decided=decided, harmless=0)
    return list(result.rows), " ".join(result.notes)


@pytest.mark.parametrize("text", COPIES)
@pytest.mark.parametrize("split", ["train", "test"])
def test_an_export_outranks_feedback(text, split):
    export = [Row(2, "you fool", ["flagged"], id="1", split=split)]
    rows, notes = assembled(export, [decision(text, False, feedback=True)])
    assert rows == assembled(export, [])[0]
    assert "labels its text: 1." in notes


@pytest.mark.parametrize("text", COPIES)
@pytest.mark.parametrize("id", ["1", "2"])
@pytest.mark.parametrize("weight", [None, 50])
def test_a_moderator_outranks_feedback_in_either_order(text, id, weight):
    both = [decision("you fool", True, weight=weight), decision(text, False, id, feedback=True)]
    for decided in permutations(both):
        rows, _ = assembled([], decided)
        assert [(row.text, row.labels) for row in rows] == [("you fool", ["flagged"])]


@pytest.mark.parametrize("text", COPIES)
def test_a_review_sheet_outranks_feedback(tmp_path, text):
    sheet = write_reviews(tmp_path, {text_key("you fool"): {"ok": False, "flagged": True}})
    feedback = [decision(text, False, feedback=True)]
    rows, _ = assembled([Row(2, "you fool", None)], feedback, reviews=[str(sheet)])
    assert [row.labels for row in rows] == [["flagged"]]


def test_feedback_labels_what_nobody_has_and_a_moderator_still_corrects_an_export():
    export = [Row(2, "you fool", None), Row(3, "what a clown", ["ok"], split="train")]
    feedback = [decision(text, True, feedback=True) for text in ("you fool", "go away")]
    rows, _ = assembled(export, [*feedback, decision("what a clown", True)])
    assert [(row.text, row.labels) for row in rows] == [
        (text, ["flagged"]) for text in ("you fool", "what a clown", "go away")
    ]
