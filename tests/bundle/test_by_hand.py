"""Thresholds that are set by hand. tests/system/test_report_page.py takes them to the live model."""

from pathlib import Path

import pytest

import modsift
from helpers import ADD_OPTIONS, SPACES, build, toy_data
from modsift.api.fitting import fit
from modsift.bundle.manual import ManualThresholds
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import BandSettings, DecisionSettings
from modsift.models.families import family_settings
from modsift.workspace.params import load_params
from modsift.workspace.plan import stage_settings


@pytest.fixture
def dataset(cli, workspace):
    cli("dataset", "add", "d", "comments.csv", *ADD_OPTIONS)
    cli("model", "add", "d", "linear", "--name", "other", "--set", "features=bow")


@pytest.mark.usefixtures("dataset")
def test_they_change_one_models_calibration_and_make_it_the_best(cli):
    text, before = Path("params.yaml").read_text(), stage_settings(load_params())
    cli("model", "thresholds", "d", "other", "--flag", "0.999", "--remove", "never")
    after = stage_settings(load_params())
    changed = [
        (stage, key) for stage in after for key in after[stage] if after[stage][key] != before[stage][key]
    ]
    assert changed == [("calibrate", "d-other")]

    printed, best = build(cli), modsift.load("models/d/best")
    for shown in (printed, Path("reports/d/report.html").read_text()):
        assert "The thresholds of other were set by hand, which makes it the dataset" in shown
    assert (best.rule.thresholds, best.rule.band.remove) == ({"flagged": 0.999}, [None])
    assert "set by hand" in best.card and "set by hand" not in modsift.load("models/d/linear").card
    assert "thresholds d --clear" in cli("model", "remove", "d", "other", fails=True)
    cli("model", "thresholds", "d", "--clear")
    assert Path("params.yaml").read_text() == text


@pytest.mark.usefixtures("dataset")
def test_bad_thresholds_are_refused_and_nothing_is_written(cli):
    before = Path("params.yaml").read_text()
    for words, message in {
        "linear --flag 60": "'60' is not a score from 0 to 1",
        "linear --flag nan": "'nan' is not a score",
        "linear --review never": "'never' is not a score",
        "linear --review 0.9 --remove 0.5": "cannot start below review",
        "linear --flag 0.1 --flag 0.2": "one score, or LABEL=SCORE",
        "linear --flag ok=0.1": "give one score",
        "linear": "Give a threshold",
        "liner --flag 0.5": "did you mean 'linear'",
        "--flag 0.5": "Name a model",
        "linear --flag 0.5 --clear": "--clear alone",
    }.items():
        assert message in cli("model", "thresholds", "d", *words.split(), fails=True)
    assert Path("params.yaml").read_text() == before


def test_the_lowest_threshold_leaves_a_long_insult_its_score():
    trained = fit("linear", family_settings("linear", {"c": [3]}, "test"), toy_data())
    model = trained.tuned(DecisionSettings(), ManualThresholds(model="m", flag=0))
    (alone, _), (repeated, _) = model.predict_proba(["You idiot fool.", "You idiot fool. " * 100])[:, ::-1]
    assert repeated == pytest.approx(alone) and alone > 0.9


@pytest.mark.parametrize(
    ("task", "flag", "message"),
    [("multilabel", {"spma": 0.5}, "did you mean 'spam'"), ("multiclass", 0.5, "decisions.harmless")],
)
def test_they_must_fit_the_labels(task, flag, message):
    with pytest.raises(modsift.ModsiftError, match=message):
        ManualThresholds(model="m", flag=flag).columns(DecisionRule(SPACES[task]))


@pytest.mark.parametrize(
    ("given", "share"), [("7%", 0.07), ("0.07", 0.07), (0.07, 0.07), ("100%", 1), (0, 0)]
)
def test_a_budget_is_a_share_in_either_form_and_can_be_stored(given, share):
    band = BandSettings(review_budget=given)
    assert band.review_budget == share
    assert BandSettings.model_validate_json(band.model_dump_json()) == band


@pytest.mark.parametrize(
    ("given", "message"),
    [("5", "write 5% or 0.05"), (1, "ambiguous"), ("120%", "not between"), ("few", "not a share")],
)
def test_a_budget_that_leaves_doubt_is_refused(given, message):
    with pytest.raises(modsift.ModsiftError, match=message):
        BandSettings.parse({"review_budget": given}, "band")
