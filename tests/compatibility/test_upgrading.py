"""From a workspace of 0.1.0 to one of this release: by `modsift upgrade`, by an edit, or not at all."""

import copy
import importlib.util
import json
import re
from contextlib import chdir

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

if not importlib.util.find_spec("modsift.workspace.upgrade"):
    pytest.skip("0.1.0 has nothing to upgrade to", allow_module_level=True)

from formats import effective

from modsift.core.settings import read_yaml, yaml_bytes
from modsift.workspace.params import Params, load_params
from modsift.workspace.upgrade import as_format_2
from released import WORKSPACE, assert_kept, assert_retrained, command, ingested, load, recorded, results, run

RESULTS, STORED = recorded("python")["results"], read_yaml(WORKSPACE / "params.yaml")
OWN_STAGES = """
  count:  # mine
    cmd: wc -l ${export} > count.txt
    deps: [exports/forum.csv]
    outs: [count.txt]
  names:
    foreach: ${runs}
    do:
      cmd: echo ${key}
"""


def contents(folder, *names):
    paths = (path for name in names for path in (folder / name, *(folder / name).rglob("*")))
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.is_file()}


def settings_of(folder):
    with chdir(folder):
        return effective(load_params())


def test_an_upgrade_keeps_everything_can_be_repeated_and_trains(released_workspace):
    folder, stages = released_workspace, released_workspace / "dvc.yaml"
    stages.write_text(
        stages.read_text().replace("vars:\n", "vars:\n  - export: exports/forum.csv\n") + OWN_STAGES
    )
    old, kept = (
        contents(folder, "params.yaml", "dvc.yaml", "flows"),
        ("reviews", "registry", "models", "exports"),
    )
    before = settings_of(folder), contents(folder, *kept)

    printed = command(folder, "upgrade")
    assert (settings_of(folder), contents(folder, *kept)) == before
    for name, content in old.items():
        assert content in [path.read_bytes() for path in folder.glob(f"{name}*")], name
    assert "params.yaml.1.bak" in printed
    assert "Your stage names reads what" in printed
    text = (folder / "params.yaml").read_text()
    assert not re.search(r"\b(code|needs|role|watch):|\.none|null", text)
    assert re.search("hidden: 16 +# enough for so few rows", text)
    assert len(text.splitlines()) < len((WORKSPACE / "params.yaml").read_text().splitlines()) / 3

    everything = contents(folder, "flows", *(path.name for path in folder.glob("*.*") if path.is_file()))
    assert "Rewrote" not in command(folder, "upgrade")
    assert contents(folder, *map(str, everything)) == everything
    assert not list(folder.rglob("*.2.bak"))

    printed = command(folder, "run", "calibrate@forum-linear", "count")
    assert re.search("^count +done$", printed, re.MULTILINE)
    assert ingested(folder, "forum") == recorded("workspace")["ingested"]
    assert_retrained(results(load(folder, "models/forum/linear")), RESULTS["models/forum/linear"])
    assert_kept(results(load(folder, "forum@live")), RESULTS["forum@live"])


def test_an_upgrade_overwrites_no_file_of_the_users(released_workspace):
    (released_workspace / "plan.yaml").write_text("mine")
    with pytest.raises(AssertionError, match=r"plan\.yaml exists"):
        command(released_workspace, "upgrade")
    assert run(released_workspace, "git", "status", "--short") == "?? plan.yaml\n"


EDITS = [
    "dataset add told-br --models lstm,cnn-gru,fast",
    "dataset add shop exports/market.csv --text body --label verdict --positive removed --models gcn,lgc",
    "model add market lgc --name listed --set word_list=rules/pets.txt",
    "model remove sample gcn",
    "check add hatecheck --model models/forum/fast",
    "check remove appeals",
    "policy add cats --policy rules/pets.txt --encoder encoder",
    "policy tasks --english-only",
    "policy start wide --encoder encoder --set learner.hidden=64",
    "dataset remove market",
]


def test_an_edit_means_the_same_before_and_after_an_upgrade(released_workspace, tmp_path):
    folder = released_workspace
    run(folder, "git", "clone", ".", "../new")
    command(upgraded := tmp_path / "new", "upgrade")
    for words in map(str.split, EDITS):
        assert "modsift upgrade" in command(folder, *words)
        command(upgraded, *words)
        assert settings_of(folder) == settings_of(upgraded), words
    assert run(folder, "git", "diff", "--name-only") == "params.yaml\n"
    assert "hidden: 16  # enough for so few rows" in (folder / "params.yaml").read_text()

    # The released dvc.yaml finds every key and every path that it reads.
    command(folder, "link")
    stale = json.loads(run(folder, "dvc", "status", "--json"))
    assert {
        "train@told-br-cnn-gru",
        "check@forum-fast-hatecheck",
        "encode@wide",
        "adapt@cats",
    } <= stale.keys()
    changes = [each["changed deps"] for stage in stale.values() for each in stage if "changed deps" in each]
    keys = [each["params.yaml"] for each in changes if isinstance(each.get("params.yaml"), dict)]
    assert [key for each in keys for key in each if each[key] == "deleted"] == []
    assert [path for each in changes for path in each if each[path] == "deleted" and "modsift" in path] == []


def test_an_edit_that_the_released_pipeline_cannot_run_upgrades_it(released_workspace):
    folder, before = released_workspace, settings_of(released_workspace)
    printed = command(
        folder, "model", "add", "sample", "fast", "--name", "pupil", "--set", "teachers=[ensemble]"
    )
    assert "is upgraded for this change" in printed
    for name in ("params.yaml", "dvc.yaml"):
        assert (folder / f"{name}.1.bak").read_bytes() == (WORKSPACE / name).read_bytes()
    after = settings_of(folder)
    assert after["datasets"]["sample"]["models"].pop()[0] == "pupil"
    assert after == before
    assert "train@sample-pupil" in run(folder, "dvc", "stage", "list", "--name-only")


def test_a_workspace_whose_link_stage_does_not_rerun_keeps_running(released_workspace):
    command(released_workspace, "link")
    printed = run(released_workspace, "dvc", "repro", "ingest@forum")
    assert "modsift link" not in printed
    assert "modsift stage ingest forum" in printed


CHOICES = {
    "compute.devices": [1, 4],
    "compute.accelerator": ["auto", "cuda"],
    "retrain.gpu_deployment": [None, "train-stage/gpu"],
    "registry.location": ["registry", "s3://team/models"],
    "evaluate.seed": [0, 7],
    "datasets.forum.language": ["en", "pt"],
    "datasets.forum.ingest.shares.gate": [0.1, 0],
    "datasets.forum.ingest.erased": [[], ["0123456789012345"]],
    "datasets.forum.ingest.positive": [["removed"], ["1", "no", "null"]],
    "datasets.forum.ingest.credit": [None, "A: b # c"],
    "datasets.forum.preprocess.preset": ["default", "thesis", "none"],
    "datasets.forum.preprocess.lowercase": [True, False],
    "datasets.forum.preprocess.urls": ["keep", "drop"],
    "datasets.forum.embed.file": [".none", "glove.txt"],
    "datasets.forum.graph.stem": [4, 0],
    "datasets.forum.decisions.precision": [None, 0.5],
    "datasets.forum.decisions.prevalence": [None, 0.02, {"flagged": 0.1}],
    "datasets.forum.gate.min_recall": [0.2, {"flagged": 0.5}],
    "runs.sample-lstm.settings.learning_rate": [0.003, 1e-5],
    "runs.sample-lstm.settings.bidirectional": [True, False],
    "runs.sample-lgc.settings.views": [["tokens"], ["tokens", "vectors"]],
    "runs.sample-lgc.settings.word_list": [None, "words.txt"],
    "runs.sample-fast.settings.teachers": [[], ["lstm", "gcn"]],
    "runs.forum-linear.settings.c": [[1], [0.3, 1, 3, 10, 30]],
    "checks.forum-linear-appeals.flagged": [[], ["flagged"]],
    "tasks.market.posts": [200, 20],
    "starts.tiny.learner.network": ["ridge", "attention"],
    "starts.tiny.trial.draws": [21, 2],
    "policies.pets.threshold": [0.5, 0.9],
    "policies.pets.examples": [".none", "e.csv"],
}


def value_at(params, keys):
    if keys[0] == "runs":
        return getattr(params.run(keys[1]).settings, keys[-1])
    if keys[0] == "checks":
        return params.check_runs[keys[1]].entry.flagged
    value = params.model_dump()
    for key in keys:
        value = value[key]
    return value


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.fixed_dictionaries({}, optional={key: st.sampled_from(each) for key, each in CHOICES.items()}))
def test_format_2_keeps_every_setting_of_format_1(chosen):
    old = copy.deepcopy(STORED)
    for path, value in chosen.items():
        *above, key = path.split(".")
        old.mlget(above)[key] = value
    new = Params.of(YAML(typ="safe").load(yaml_bytes(as_format_2(old))))
    assert new.version == 2
    assert effective(new) == effective(Params.of(old))
    for path, value in chosen.items():
        assert value_at(new, path.split(".")) == (None if value == ".none" else value), path
