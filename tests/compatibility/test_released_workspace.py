"""A workspace of 0.1.0 works with the installed modsift, with its own dvc.yaml, params.yaml and flows."""

import json
import shutil
from pathlib import Path

import pytest

import modsift
from released import (
    MODELS,
    TEXTS,
    WORKSPACE,
    assert_kept,
    assert_retrained,
    command,
    copy_workspace,
    ingested,
    load,
    predicted,
    recorded,
    results,
    run,
)

FACTS, RESULTS = recorded("workspace"), recorded("python")["results"]
RETRAINED, RETRAINED_NETWORK = 1e-3, 0.02
"""Training again may differ this much from the record, with other libraries or another processor."""


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    """A copy in which DVC has built everything of forum again, from its export and its review labels."""
    folder = copy_workspace(tmp_path_factory.mktemp("reproduced") / "ws")
    for path in [*folder.glob("data/*/forum"), folder / "models/forum", folder / "reports/forum"]:
        shutil.rmtree(path)
    run(folder, "dvc", "repro", "report@forum")
    return folder


def test_the_link_stage_points_at_the_installed_package(reproduced):
    assert not (WORKSPACE / "pipeline").exists()
    assert (reproduced / "pipeline/modsift").resolve() == Path(modsift.__file__).resolve().parent
    assert (reproduced / "dvc.yaml").read_bytes() == (WORKSPACE / "dvc.yaml").read_bytes()


def test_every_dependency_on_code_is_still_there(reproduced):
    """DVC refuses a stage that has a missing one. This covers the stages that are too slow to run here."""
    from ruamel.yaml import YAML

    stages, params = (YAML(typ="safe").load(WORKSPACE / name) for name in ("dvc.yaml", "params.yaml"))
    listed = {path for stage in stages["stages"].values() for path in stage.get("do", stage).get("deps", [])}
    families = {each["code"] for each in params["runs"].values()} | {"cnn_gru", "hgat", "transformer"}
    paths = {
        path.replace("${code}", "pipeline/modsift").replace("${item.code}", family)
        for path in listed
        for family in families
        if path.startswith("${code}")
    }
    assert sorted(path for path in paths if not (reproduced / path).exists()) == []


def test_ingest_keeps_the_splits_and_the_review_labels(reproduced):
    assert FACTS["ingested"]["reviewed"]
    assert ingested(reproduced, "forum") == FACTS["ingested"]


def test_training_again_gives_the_recorded_scores(reproduced):
    assert_retrained(results(load(reproduced, "models/forum/linear")), RESULTS["models/forum/linear"])
    # The student now learns that blank text is harmless, which moves its scores of unknown words most.
    scores = load(reproduced, "models/forum/fast").predict_proba(TEXTS[:4]).tolist()
    assert_kept(scores, RESULTS["models/forum/fast"]["predict_proba"][:4], 0.1)


@pytest.mark.parametrize("name", ["figures", "checks/appeals"])
def test_training_again_gives_the_recorded_figures(reproduced, name):
    path = f"reports/forum/runs/linear/{name}.json"
    found, expected = read_json(reproduced / path), read_json(WORKSPACE / path)
    if name == "figures":  # the baseline flags nothing, which gives no precision
        assert expected["majority"]["per_class"]["flagged"]["precision"] == 0
        expected["majority"]["per_class"]["flagged"]["precision"] = None
    assert_kept(found, expected, RETRAINED)


def test_the_report_has_the_recorded_metrics(reproduced):
    found, expected = (read_json(each / "reports/forum/metrics.json") for each in (reproduced, WORKSPACE))
    assert_kept(found["fast"], expected.pop("fast"), RETRAINED_NETWORK)
    assert_kept(found, expected, RETRAINED)
    assert (reproduced / "reports/forum/report.html").stat().st_size


def test_a_new_dataset_and_model_are_trained(released_workspace):
    folder = released_workspace
    columns = ["--text", "body", "--label", "verdict", "--positive", "removed"]
    command(folder, "dataset", "add", "shop", "exports/market.csv", *columns, "--models", "linear")
    command(folder, "model", "add", "shop", "linear", "--name", "words", "--set", "word_ngrams=1")
    run(folder, "dvc", "repro", "train@shop-words")
    model = load(folder, "models/shop/words")
    assert model.manifest.settings["word_ngrams"] == 1
    assert model.predict(["a new discount coupon today", "the old bus again"]) == ["flagged", "ok"]
    assert (folder / "dvc.yaml").read_bytes() == (WORKSPACE / "dvc.yaml").read_bytes()


@pytest.mark.parametrize("name", MODELS)
def test_predict_writes_the_recorded_table(shared_released_workspace, tmp_path, name):
    rows, expected = predicted(shared_released_workspace, name, tmp_path / "out.csv"), FACTS["predict"][name]
    assert_kept(rows, expected)
    assert list(rows[0])[: len(expected[0])] == list(expected[0])


def test_the_registry_lists_rolls_back_and_promotes(released_workspace):
    def assert_live(reference):
        assert_kept(results(load(released_workspace, "forum@live")), RESULTS[reference])

    listed = command(released_workspace, "registry", "list")
    assert all(reference in listed for reference in ("forum@1", "forum@2", "pets@1"))
    command(released_workspace, "registry", "rollback", "forum", "--reason", "a trial")
    assert_live("forum@1")
    command(released_workspace, "registry", "promote", "forum@2")
    assert_live("forum@live")


def test_the_lists_and_the_report_read_the_workspace(shared_released_workspace):
    for words, names in {
        "dataset list": ["sample", "forum", "market"],
        "policy list": ["pets", "tiny"],
        "report": ["linear", "fast", "appeals", "tiny"],
    }.items():
        output = command(shared_released_workspace, *words.split())
        assert all(name in output for name in names), output


def test_a_policy_adapts_from_the_stored_start(released_workspace):
    shutil.rmtree(released_workspace / "models/policies")
    command(released_workspace, "link")
    command(released_workspace, "stage", "adapt", "pets")
    model = load(released_workspace, "models/policies/pets")
    assert_retrained(results(model), RESULTS["models/policies/pets"])
    assert load(released_workspace, "pets@live").predict(TEXTS[:6]) == model.predict(TEXTS[:6])


FLOWS = """
import flows.dispatch, flows.once, flows.publish, flows.schedule, flows.tasks
from flows.publish import Layout, summary
from flows.retrain import Shelf, load_params, retrain
from flows.worker import Job, RetrainSettings, train_stage

params = load_params()
assert (retrain.name, train_stage.name) == ("retrain", "train-stage")
assert ("forum" in params.datasets, [*params.policies], [*params.starts]) == (True, ["pets"], ["tiny"])
settings = RetrainSettings(**params.retrain.model_dump())
assert (settings.parallel, settings.retries, settings.retry_seconds) == (1, 3, 10)
assert (settings.gpu_deployment, settings.worker_wait_seconds) == (None, 300)
assert flows.tasks.step("push", print, settings).retries == 3
assert Job(stage="train@a", code="", params={}, inputs={}).model_dump()["stage"] == "train@a"
assert Layout("forum").reports.samefile("reports/forum")
assert len(Shelf("forum").index().versions) == 2
assert summary.metrics_table("forum") and summary.trial_table("tiny")
"""


def test_the_stored_flows_import_and_read_the_workspace(released_workspace):
    run(released_workspace, "python", "-c", FLOWS)
