"""`modsift tune` in a workspace. tests/system/test_cluster.py has its flow."""

import json
import shutil
from pathlib import Path

import pytest

import modsift
from helpers import ADD_OPTIONS, SAMPLE, build, read_csv
from modsift.api.trials import Problem
from modsift.core.errors import ModsiftError
from modsift.data.table import Table
from modsift.workspace.editing import editing
from modsift.workspace.models import change_model
from modsift.workspace.params import load_params
from modsift.workspace.tuning import Tuning, training_here

PARAMS, STUDY = Path("params.yaml"), Path(".modsift/studies/d-linear.json")
BY_HAND = """\
    models:
      # the quick one
      linear:
        c: [0.01]  # chosen by hand
        char_ngrams: 0  # to begin with
        min_count: 40
"""


def with_models(text):
    PARAMS.write_text(PARAMS.read_text().replace("  d:\n", f"  d:\n{text}"))


@pytest.fixture
def added(cli, workspace):
    cli("dataset", "add", "d", "comments.csv", *ADD_OPTIONS)
    with editing() as document:
        del document["datasets"]["d"]["models"]


def prepared(cli):
    for stage in ("ingest", "validate", "preprocess"):
        cli("stage", stage, "d")


def searched(model="linear", trials=3, grid=None):
    """Search without DVC, which takes seconds to start."""
    tuning, lines = Tuning.of("d", model, trials, 60, grid), []
    with training_here(tuning.params, tuning.run) as train:
        return tuning.search(train, lines.append), "\n".join(lines)


def test_the_command_prepares_the_data_and_the_next_run_has_the_winners_figure(added, cli):
    with_models(BY_HAND)
    printed = cli("tune", "d", "linear", "--trials", 4)
    assert "preprocess@d" in printed
    assert "Trial 4/4" in printed
    assert "The best of 4 trials" in printed
    trials = json.loads(STUDY.read_text())["trials"]
    assert trials[0]["settings"] == {"word_ngrams": 2, "char_ngrams": 0, "min_count": 40}
    best = max(trials, key=lambda each: each["macro_f1"])
    assert load_params().run("d-linear").settings.model_dump(include={*best["settings"]}) == best["settings"]
    assert all(
        part in PARAMS.read_text() for part in ("# the quick one", "c: [0.01]  # chosen", "# to begin")
    )
    build(cli)
    assert modsift.Workspace().metrics("d", "validation")["linear"].macro_f1 == best["macro_f1"]
    assert not any(row["text"] in STUDY.read_text() for row in read_csv(SAMPLE) if len(row["text"]) > 9)


def test_a_search_resumes_after_ctrl_c_and_after_its_winner_but_not_with_other_data(added, cli, monkeypatch):
    with_models(BY_HAND)
    prepared(cli)
    before, train, seen = PARAMS.read_text(), Problem.train, []

    def interrupted(problem, request):
        seen.append(request.settings)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return train(problem, request)

    monkeypatch.setattr(Problem, "train", interrupted)
    with pytest.raises(KeyboardInterrupt):
        searched()
    assert PARAMS.read_text() == before
    first, lines = searched()
    assert "Trials from before: 2." in lines
    assert (len(seen), seen[3]) == (4, seen[2])
    again, lines = searched()
    assert (len(seen), again.current, again.changes) == (4, first.best, {})

    rows = Path("comments.csv").read_text(encoding="utf-8").splitlines(keepends=True)
    Path("comments.csv").write_text("".join(rows[:-30]), encoding="utf-8")
    prepared(cli)
    assert "starts anew" in searched(trials=2)[1]
    for content, message in (("{", "is damaged"), ('{"version": 2}', "A later modsift")):
        STUDY.write_text(content)
        with pytest.raises(ModsiftError, match=message):
            searched()


def test_a_model_that_cross_validates_is_judged_out_of_fold_without_gate_and_test_rows(added, cli):
    with_models("    models: [frozen]\n")
    prepared(cli)
    frame = Table.load(Path("data/validated/d")).frame
    allowed = frame["labels"].notna() & frame["split"].isin(["train", "validation"])
    shutil.rmtree("data/validated")
    outcome, _ = searched("frozen", grid={"seed": [0, 1]})
    assert len(outcome.current.answered.weights) == allowed.sum()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("d ensemble", "The ensemble family has nothing to tune"),
        ("d linar", "did you mean 'linear'"),
        ("d linear --trials 1", "2 or more"),
        ("d linear --minutes nan", "more than 0 --minutes"),
        ("d linear --grid min_cont=[1,2]", "did you mean 'min_count'"),
        ("d linear --grid min_count=2", "needs a list"),
        ("d linear --grid min_count", "--grid takes KEY=VALUE"),
        ("d ensemble --grid members=[[linear]]", "decides what the model reads"),
    ],
)
def test_a_slip_is_named_before_anything_runs(added, cli, words, message):
    with_models("    models: [linear, ensemble]\n")
    assert message in cli("tune", *words.split(), fails=True)


def test_a_winner_goes_into_a_list_of_models_but_never_into_shared_settings(added):
    start = PARAMS.read_text()
    with_models("    models: [linear, ensemble]\n")
    change_model("d", "linear", {"min_count": 3})
    assert load_params().dataset("d").models == {"linear": {"min_count": 3}, "ensemble": {}}
    PARAMS.write_text(start)
    with_models("    models:\n      linear: &shared {family: linear}\n      other: *shared\n")
    with pytest.raises(ModsiftError, match="min_count: 3"):
        change_model("d", "linear", {"min_count": 3})
    assert "min_count" not in PARAMS.read_text()
