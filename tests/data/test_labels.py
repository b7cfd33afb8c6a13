import pytest

from modsift import ModsiftError
from modsift.data.labels import LabelReader, Verdict, number
from modsift.data.settings import IngestSettings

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
