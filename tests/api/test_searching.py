"""The search and its verdict, on trials that are made up or quick."""

import threading
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from helpers import QUICK, toy_data
from modsift.api.searching import Study, outcome_of, search
from modsift.api.trials import Answered, Problem, Request, Trial, in_time
from modsift.bundle.settings import DecisionSettings
from modsift.core.errors import ModsiftError
from modsift.evaluation.metrics import EvaluateSettings
from modsift.evaluation.run import packed
from modsift.models.families import FAMILIES, family_settings, settings_class
from modsift.models.scores import macro_f1

SPACE = {"a": list(range(10)), "b": list(range(10))}
START = {"a": 0, "b": 0}


def hill(request):
    height = 1 - (abs(request.settings["a"] - 7) + abs(request.settings["b"] - 3)) / 20
    answered = Answered(y_true=[], y_pred=[], weights=[], are_too_few=True)
    return Trial(settings=request.settings, state="done", macro_f1=height, answered=answered)


def tried(study, trials, train=hill, current=START):
    return [each.settings for each in search(study, current, train, trials)]


@pytest.mark.parametrize("family", [each for each in FAMILIES if settings_class(each).search_space])
def test_a_familys_space_holds_only_valid_settings(family):
    for name, values in settings_class(family).search_space.items():
        assert [getattr(family_settings(family, {name: each}, ""), name) for each in values] == sorted(values)


def test_a_search_starts_from_the_current_settings_repeats_nothing_and_climbs():
    study, own = Study(space=SPACE), {"a": 0.5, "b": 0}
    points = tried(study, 30, current=own)
    assert points[0] == own
    assert len({tuple(each.values()) for each in points}) == 30
    assert study.best(own).settings == {"a": 7, "b": 3}


def test_a_resumed_search_tries_what_an_unbroken_one_would():
    study = Study(space=SPACE)
    first = tried(study, 8)
    stored = Study.model_validate_json(study.model_dump_json())
    assert first + tried(stored, 12) == tried(Study(space=SPACE), 12)


def test_a_grid_is_tried_in_order_and_ends():
    points = tried(Study(space={"a": [0, 1], "b": [0, 1]}, is_grid=True), 100)
    assert [tuple(each.values()) for each in points] == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_a_trial_may_fail_but_not_the_current_settings():
    def train(request):
        failed = Trial(settings=request.settings, state="failed", error="It quotes a comment.")
        return failed if request.settings["a"] % 2 else hill(request)

    study = Study(space=SPACE)
    assert len(tried(study, 12, train)) == 12
    assert "failed" in {each.state for each in study.trials}
    assert "comment" not in study.model_dump_json()
    with pytest.raises(ModsiftError, match=r"no figure to compare with\. It quotes"):
        tried(study, 12, train, {"a": 11, "b": 0})


def test_the_time_limit_stops_a_running_trial_in_any_thread_and_it_is_not_stored():
    def train(request):
        return in_time(
            request, lambda: hill(request) if request.settings == START else any(0 for _ in count())
        )

    study, found = Study(space=SPACE), []
    thread = threading.Thread(target=lambda: found.extend(search(study, START, train, 5, 1)), daemon=True)
    thread.start()
    thread.join(60)
    assert [each.state for each in found] == ["done", "stopped"]
    assert len(study.trials) == 1


def test_a_network_that_is_behind_the_others_is_pruned():
    problem = Problem("lstm", QUICK["lstm"], toy_data(), None, DecisionSettings())
    request = Request(settings={"epochs": 10_000, "patience": 0}, curves=[[0.0] * 3] * 3)
    assert problem.trial(request).state == "pruned"
    failed = replace(problem, values={"hidden": 0}).trial(request)
    assert (failed.state, "hidden" in failed.error) == ("failed", True)


def verdict(seed, skills, rows=400):
    """Each trial is right on a row by its own chance."""
    random = np.random.default_rng(seed)
    harmful, study = random.random(rows) < 0.3, Study(space={"a": []})
    for number, skill in enumerate(skills):
        said = harmful == (random.random(rows) < skill)
        y_true, y_pred = (np.column_stack([~each, each]) for each in (harmful, said))
        answered = Answered(
            y_true=packed(y_true), y_pred=packed(y_pred), weights=[1] * rows, are_too_few=False
        )
        figure = macro_f1(y_true, y_pred)
        study.add(Trial(settings={"a": number}, state="done", macro_f1=figure, answered=answered), {"a": 0})
    return outcome_of(study, {"a": 0}, EvaluateSettings(bootstrap_samples=200))


def test_the_best_of_many_equal_trials_is_seldom_called_better_and_a_better_one_is():
    assert sum(verdict(seed, [0.8] * 20).is_real for seed in range(40)) <= 2
    found = verdict(0, [0.8] * 19 + [0.93])
    assert (found.is_real, found.changes) == (True, {"a": 19})
    assert "more than noise" in found.verdict
