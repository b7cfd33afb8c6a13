"""From a workspace of 0.1.0 to one of this release, by `modsift upgrade`."""

import copy
import re
from contextlib import chdir

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from helpers import ADD_OPTIONS, effective
from modsift.core.settings import read_yaml, yaml_bytes
from modsift.workspace.params import Params, load_params
from modsift.workspace.upgrade import as_format_2
from released import WORKSPACE, assert_kept, command, load, recorded, results, run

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


def test_an_upgrade_keeps_everything_can_be_repeated(released_workspace):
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
    assert "count" in run(folder, "dvc", "stage", "list", "--name-only").split()
    assert_kept(results(load(folder, "forum@live")), RESULTS["forum@live"])


def test_an_upgrade_overwrites_no_file_of_the_users(released_workspace):
    (released_workspace / "plan.yaml").write_text("mine")
    with pytest.raises(AssertionError, match=r"plan\.yaml exists"):
        command(released_workspace, "upgrade")
    assert run(released_workspace, "git", "status", "--short") == "?? plan.yaml\n"


@pytest.mark.parametrize(
    "words",
    [
        "run",
        "retrain",
        "schedule",
        "link --migrate",
        "stage ingest forum",
        "dataset add told-br",
        "dataset remove market",
        "model add market lgc",
        "model thresholds forum linear --flag 0.4",
        "check remove appeals",
        "policy tasks --english-only",
        "erase forum --id 1 --yes",
    ],
)
def test_until_then_whatever_would_run_or_change_it_gives_one_message(shared_released_workspace, words):
    with pytest.raises(
        AssertionError, match=r"error: This workspace has the files of an older.*modsift upgrade"
    ):
        command(shared_released_workspace, *words.split())
    assert run(shared_released_workspace, "git", "status", "--short") == ""


def test_a_dvc_yaml_is_refused_only_once_it_would_overlook_a_file(cli, workspace, encoder):
    stages = workspace / "dvc.yaml"
    stages.write_text(stages.read_text().replace("        - ${item.and_reads}\n", ""))
    cli("dataset", "add", "d", "comments.csv", *ADD_OPTIONS[:-1], "linear,ensemble")
    static = [
        "model",
        "add",
        "d",
        "static",
        "--set",
        "teachers=[linear, ensemble]",
        "--set",
        f"encoder={encoder}",
    ]
    assert "modsift upgrade" in cli(*static, fails=True)
    cli("upgrade")
    cli(*static)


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
