import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modsift import ModsiftError
from modsift.data.cells import number
from modsift.data.label_inference import infer_settings
from modsift.data.labels import LabelReader, Verdict, choose_harmless, harmless_class, values_in
from modsift.data.settings import IngestSettings, SourceOptions
from modsift.data.source import open_files, open_labelled

OK, FLAGGED, UNLABELLED = Verdict(["ok"]), Verdict(["flagged"]), Verdict()


def reader(label=("label",), **values):
    return LabelReader(IngestSettings(source="f.csv", columns={"text": "text", "label": label}, **values))


def test_label_spellings():
    read = reader(positive=["1"], negative=["0"])
    assert [read([cell]) for cell in ("1", "1.0", "1,0", " TRUE", "yes")] == [FLAGGED] * 5
    assert [read([cell]) for cell in ("No", "10")] == [OK, Verdict(unknown="10")]
    read = reader(positive=["tóxico"], negative=["ok"])
    assert [read([cell]) for cell in ("to\u0301xico", "ｏｋ")] == [FLAGGED, OK]


@pytest.mark.parametrize("empty", ["", " ", "NA", "null", "NaN", "#N/A", "\\N"])
def test_an_empty_cell_is_never_negative(empty):
    assert reader(positive=["1"], negative=["0"])([empty]) == UNLABELLED
    assert reader(cutoff=0.5)([empty]) == UNLABELLED
    assert reader(["a", "b"], combine="any")(["0", empty]) == UNLABELLED
    read = reader(["rude", "spam"])
    assert [read(cells) for cells in ([empty, empty], ["1", empty], [empty, "0"])] == [
        UNLABELLED, Verdict(["rude"], missing=["spam"]), Verdict([], missing=["rude"]),
    ]  # fmt: skip


def test_a_listed_value_is_a_label_even_if_it_looks_empty():
    assert reader(positive=["rude"], negative=["N/A"])(["n/a"]) == OK


def test_one_value_cannot_mean_two_classes():
    with pytest.raises(ModsiftError, match="two classes"):
        reader(positive=["yes"], negative=["1"])


def test_a_full_stop_after_a_label_changes_neither_side():
    labels = ["rude"] * 20 + ["ok"] * 20 + ["rude.", "ok."]
    with open_files({"text": "a comment", "label": labels}) as files:
        settings = infer_settings(*open_labelled(files, SourceOptions(positive="rude")), "f.csv")
    assert [LabelReader(settings)([cell]) for cell in ("rude.", "ok.")] == [FLAGGED, OK]


def test_numbers():
    cells = ["2", "0.7", "0,7", ".7", "70%", "0,667", "7e-1", "t", "1,234", "high", "inf"]
    assert list(map(number, cells)) == [2, 0.7, 0.7, 0.7, 0.7, 0.667, 0.7, 1, None, None, None]


@pytest.mark.parametrize(
    ("settings", "cells", "expected"),
    [
        ({"cutoff": 2}, ["2"], FLAGGED),
        ({"cutoff": 2}, ["1.9"], OK),
        ({"cutoff": 0}, ["-1"], OK),
        ({"cutoff": 2}, ["many"], Verdict(unknown="many")),
        ({"cutoff": 2}, ["3", "1", "2"], Verdict(["a", "c"])),
        ({}, ["1", "2", "0"], Verdict(unknown="1 | 2 | 0")),
        ({"combine": "any"}, ["0", "", "yes"], FLAGGED),
        ({"combine": "mean"}, ["1", "0", "0"], OK),
        ({"combine": "mean"}, ["1", "", ""], FLAGGED),
        ({"combine": "mean", "cutoff": 0.7}, ["0.7", "0.7", "0.7"], FLAGGED),
        ({"combine": "most"}, ["1", "5", "0"], Verdict(["b"])),
        ({"combine": "most"}, ["2", "2", "0"], UNLABELLED),
    ],
)
def test_votes_and_scores(settings, cells, expected):
    assert reader(list("abc")[: len(cells)], **settings)(cells) == expected


@given(
    st.lists(
        st.from_regex(r"[a-zé][a-z -]{0,8}z", fullmatch=True),
        min_size=2,
        unique_by=lambda each: tuple(each.split()),
    )
)
def test_each_way_to_write_several_labels(labels):
    cells = [json.dumps(labels), repr(labels), "#".join(labels), json.dumps({"choices": labels})]
    cells += [repr({"choices": labels}), "{" + ",".join(labels) + "}", repr(labels).replace(",", "")]
    assert set(map(values_in, cells)) == {tuple(labels)}


@given(st.text(st.sampled_from("[]{}'\",#: a1")))
def test_any_cell_gives_a_verdict(cell):
    assert reader(positive=["a"], negative=["1"])([cell]).labels in (["ok"], ["flagged"], None)


@pytest.mark.parametrize("cell", ["C#", "#1", "rule #2", "[spam]", "a, b", '[0, 4, "name"]'])
def test_one_label_stays_whole(cell):
    assert values_in(cell) == (cell,)


def test_a_cell_with_several_labels():
    read = reader(positive=["rude"], negative=["fine", "spam"])
    assert [read([cell]) for cell in ("spam#rude", "fine#spam", "[]", "fine#odd")] == [
        FLAGGED,
        OK,
        UNLABELLED,
        Verdict(unknown="fine#odd"),
    ]
    read = reader(multilabel=["rude", "spam"], negative=["fine"])
    assert [read([cell]).labels for cell in ("spam#rude", '["fine"]', "[]")] == [["rude", "spam"], [], None]


@pytest.mark.parametrize("cell", ["pending", "Skipped", "-1", "-1.0", "not_reviewed", "?", "in-review"])
def test_an_undecided_row_is_unlabelled_unless_its_value_is_listed(cell):
    assert reader(positive=["1"], negative=["0"])([cell]) == UNLABELLED
    assert reader(["a", "b"])([cell, "1"]) == Verdict(["b"], missing=["a"])
    assert reader(positive=["1"], negative=[cell])([cell]) == OK


def test_an_empty_cell_is_ok_only_if_that_is_said():
    assert [reader(positive=["1"], negative=[""])([cell]) for cell in ("", "[]", "null", "pending")] == [
        OK,
        OK,
        OK,
        UNLABELLED,
    ]
    assert reader(["a", "b"], negative=[""])(["", "1"]) == Verdict(["b"])


@pytest.mark.parametrize(
    ("harmless", "harmful"),
    [
        ("ok", "not ok"),
        ("safe", "not safe"),
        ("permitted", "not allowed"),
        ("not_spam", "spam"),
        ("Non-toxic", "toxic"),
        ("0", "1"),
    ],
)
def test_the_harmless_class_is_found_by_its_name(harmless, harmful):
    assert harmless_class([harmless, harmful]) == harmless_class([harmful, harmless]) == harmless


@pytest.mark.parametrize(
    ("column", "classes"),
    [("label", ["relevant", "not relevant"]), ("label", ["ok", "fine"]), ("isApproved", ["0", "1"])],
)
def test_a_harmless_class_that_is_not_certain_is_asked_for(column, classes):
    settings = IngestSettings(source="f", columns={"text": "t", "label": [column]}, classes=classes)
    with pytest.raises(ModsiftError, match="--positive"):
        choose_harmless(settings, None)
    assert choose_harmless(settings, classes[1].upper()) == classes[1]
