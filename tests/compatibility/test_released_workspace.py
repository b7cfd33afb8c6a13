"""A workspace of 0.1.0 keeps its models and its registry, and once upgraded trains what it trained."""

import json
import re
import shutil

import pytest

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
    read_csv,
    recorded,
    results,
)

FACTS, RESULTS = recorded("workspace"), recorded("python")["results"]
RETRAINED, RETRAINED_NETWORK = 1e-3, 0.02
"""Training again may differ this much from the record, with other libraries or another processor."""


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    """An upgraded copy in which DVC has built forum again, from its export and its review labels."""
    folder = copy_workspace(tmp_path_factory.mktemp("reproduced") / "ws")
    for path in [*folder.glob("data/*/forum"), folder / "models/forum", folder / "reports/forum"]:
        shutil.rmtree(path)
    with (folder / "dvc.yaml").open("a") as stages:
        stages.write("\n  count: {cmd: wc -l exports/forum.csv > count.txt, outs: [count.txt]}\n")
    command(folder, "upgrade")
    (folder.parent / "printed.txt").write_text(command(folder, "run", "report@forum", "count"))
    return folder


def test_a_stage_of_the_users_still_runs(reproduced):
    assert re.search("^count +done$", (reproduced.parent / "printed.txt").read_text(), re.MULTILINE)
    assert (reproduced / "count.txt").read_text().endswith("exports/forum.csv\n")


def test_ingest_keeps_the_splits_and_the_review_labels(reproduced):
    assert FACTS["ingested"]["reviewed"]
    assert ingested(reproduced, "forum") == FACTS["ingested"]


def test_training_again_gives_the_recorded_scores(reproduced):
    assert_retrained(results(load(reproduced, "models/forum/linear")), RESULTS["models/forum/linear"])


def test_a_student_that_is_trained_again_judges_the_export_as_the_stored_one_does(reproduced):
    """They differ on purpose where a text has no known word: a student now learns that it is harmless."""
    stored, student = (load(each, "models/forum/fast") for each in (WORKSPACE, reproduced))
    texts = [row["body"] for row in read_csv(reproduced / "exports/forum.csv")]
    assert student.predict(texts) == stored.predict(texts)
    assert abs(student.predict_proba(texts) - stored.predict_proba(texts)).mean() < RETRAINED_NETWORK
    assert student.predict(["bom dia", ""]) == ["ok", "ok"]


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
    command(released_workspace, "upgrade")
    command(released_workspace, "stage", "adapt", "pets")
    model = load(released_workspace, "models/policies/pets")
    assert_retrained(results(model), RESULTS["models/policies/pets"])
    assert load(released_workspace, "pets@live").predict(TEXTS[:6]) == model.predict(TEXTS[:6])
