"""A feature's numbers read alike however a spreadsheet saved them, in training and in scoring."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsift
from helpers import ROOT, build, read_csv, write_rows
from modsift.data.numbers import Notation
from modsift.workspace.params import load_params
from services import serving

SOURCE = ROOT / "tests/data/exports/number-feature.csv"
FRAME = pd.read_csv(SOURCE, thousands=",")
FLAGS = ["--models", "linear", "--positive", "rude", "--feature", "karma", "--feature", "board"]
MARKS = [",.", ".,", " ,", "\u00a0,", "\u202f,", "’.", "'.", "٬٫"]
"""What groups thousands, and what begins a fraction."""


def saved(value, marks, decimals=0):
    return f"{value:,.{decimals}f}".translate(str.maketrans(",.", marks))


def train(frame, **options):
    return modsift.train(frame, model="linear", positive="rude", **{"features": "karma"} | options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["45,123", "950"], [45123, 950]),
        (["45.123", "1.200", "950"], [45123, 1200, 950]),
        (["45.123", "1.234.567"], [45123, 1234567]),
        (["45.123", "0.25"], [45.123, 0.25]),
        (["45.123", "2"], [45.123, 2]),
        (["45,123", "1,5"], [45.123, 1.5]),
        (["1,23,456", "12,34,567.5"], [123456, 1234567.5]),
        (["$1,234.50", "($20.00)", "-$3", "US$ 4"], [1234.5, -20, -3, 4]),
        (["1.234,50 €", "−7,5 €", "8,00-", "R$ 1.200", "12 zł"], [1234.5, -7.5, -8, 1200, 12]),
        (["12,5 %", "1,2E+05", "١٢٣", "１２"], [0.125, 120000, 123, 12]),
    ],
)
def test_a_column_shows_how_to_read_its_numbers(cells, values):
    assert list(map(Notation.of(cells).read, cells)) == values


@pytest.mark.parametrize(
    "cells", [["A1", "B2"], ["1.2.3", "10.0.0.1"], ["2025-01-02"], ["1,2,3"], ["$", "kr"]]
)
def test_what_only_has_digits_or_a_currency_in_it_is_a_category(cells):
    assert Notation.of(cells) is None


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.integers(-(10**9), 10**9), max_size=5), st.sampled_from(MARKS), st.integers(0, 3))
def test_any_number_comes_back_from_any_countrys_form(digits, marks, decimals):
    values = [each / 10**decimals for each in digits] + [1234567]
    cells = [saved(value, marks, decimals) for value in values]
    assert list(map(Notation.of(cells).read, cells)) == pytest.approx(values)


@pytest.mark.filterwarnings("ignore:The feature")
@pytest.mark.parametrize("marks", MARKS[:3])
def test_a_formatted_column_gives_the_model_of_a_clean_one(marks):
    written = FRAME.assign(karma=[saved(value, marks) for value in FRAME["karma"]])
    clean, model = train(FRAME), train(written)
    for frame in (written, FRAME):
        np.testing.assert_array_equal(model.predict_proba(frame), clean.predict_proba(FRAME))
    fraction = {"text": ["a word"] * 2, "karma": [45.123, 45]}
    assert np.ptp(model.predict_proba(fraction)[:, 1]) == 0


def test_a_mark_that_training_does_not_explain_is_refused():
    with pytest.raises(modsift.ModsiftError, match="123' may be thousands or a fraction"):
        train(FRAME).predict({"text": ["a word"], "karma": ["45.123"]})


def test_a_feature_that_teaches_nothing_is_named():
    with pytest.warns(UserWarning, match="The feature 'name' teaches nothing"):
        model = train(FRAME.assign(name=[f"n{k}" for k in FRAME.index]), features=["karma", "name"])
    assert "teaches nothing" in model.card


@pytest.mark.usefixtures("workspace")
class TestCommands:
    def test_add_says_how_it_read_each_feature_and_all_that_scores_reads_it_so(self, cli):
        added = cli("dataset", "add", "d", SOURCE, *FLAGS)
        assert "'karma' is read as numbers from 26 to 89517. '2,202' is 2202;" in added
        assert "'board' is read as 2 categories, such as 'garden', 'kitchen'." in added
        build(cli)
        assert json.loads(Path("reports/d/metrics.json").read_text())["linear"]["auroc"] == 1
        cli("predict", "models/d/linear", SOURCE, "-o", "out.csv")
        rows = read_csv("out.csv")
        assert np.mean([(row["prediction"] == "flagged") == (row["label"] == "rude") for row in rows]) > 0.95
        request = {"texts": [FRAME["text"][0]] * 3, "features": {"karma": ["45,123", 45123, 45.123]}}
        with serving("models/d/linear", Path.cwd()) as server:
            written, typed, small = server.post("/v1/score", request).json()["results"]
        assert written == typed and (typed["prediction"], small["prediction"]) == ("ok", "flagged")

    def test_the_user_may_say_that_the_comma_is_decimal(self, cli):
        assert "'2,202' is 2.202;" in cli("dataset", "add", "d", SOURCE, *FLAGS, "--decimal-mark", ",")
        assert load_params().datasets["d"].ingest.columns.decimal_marks["karma"] == ","

    def test_semicolons_stand_for_a_decimal_comma(self, cli):
        FRAME.assign(karma=[saved(1001 + 10 * k, ".,") for k in FRAME.index]).to_csv("d.csv", sep=";")
        assert "'1.001' is 1001;" in cli("dataset", "add", "d", "d.csv", *FLAGS)

    @pytest.mark.parametrize(
        ("cell", "message"),
        [
            (lambda k: f"{k}k", "'karma' teaches nothing, since none of its values is in two rows"),
            (lambda _: 7, "'karma' teaches nothing, since its numbers hardly differ"),
        ],
    )
    def test_no_feature_is_dropped_beside_one_that_works(self, cli, cell, message):
        write_rows("d.csv", [FRAME.columns, *FRAME.assign(karma=list(map(cell, FRAME.index))).to_numpy()])
        assert message in cli("dataset", "add", "d", "d.csv", *FLAGS, fails=True)

    def test_numbers_among_many_words_are_said_to_be_categories(self, cli):
        FRAME.assign(karma=[k if k % 5 else "hidden" for k in FRAME.index]).to_csv("d.csv")
        added = cli("dataset", "add", "d", "d.csv", *FLAGS)
        assert "teach nothing: 120. To read it as numbers, empty the 30 cells that hold none" in added
