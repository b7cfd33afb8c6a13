"""What params.yaml and plan.yaml hold, and what survives an edit."""

import re
import shutil
from pathlib import Path

import pytest

from helpers import ADD_OPTIONS, ROOT
from modsift.core.settings import PARAMS, read_yaml
from modsift.workspace.document import entry
from modsift.workspace.params import load_params
from modsift.workspace.plan import plan, write_plan

pytestmark = pytest.mark.usefixtures("workspace")
MINE = ("dataset", "add", "mine", "comments.csv", *ADD_OPTIONS[:-2])


def test_a_dataset_adds_about_ten_lines_and_nothing_derived(cli, monkeypatch):
    monkeypatch.delenv("MODSIFT_ENCODER")
    before = PARAMS.read_text()
    cli(*MINE)
    assert len(PARAMS.read_text().splitlines()) - len(before.splitlines()) <= 10
    Path("rule.txt").write_text("No insults.")
    cli("dataset", "add", "told-br")
    cli("model", "add", "mine", "lstm", "--name", "wide", "--set", "hidden=256", "--set", "seed=0")
    cli("check", "add", "hatecheck")
    cli("policy", "add", "rule", "--policy", "rule.txt")
    cli("policy", "tasks", "--english-only")
    assert not re.search(r"\b(code|needs|role|watch|rows|output|seed):|\.none|null", PARAMS.read_text())
    assert read_yaml(PARAMS)["datasets"]["mine"]["models"]["wide"] == {"family": "lstm", "hidden": 256}


def test_the_committed_params_spell_out_no_default_and_the_committed_plan_is_current():
    for name in ("params.yaml", "plan.yaml"):
        shutil.copy(ROOT / name, name)
    sample = read_yaml(PARAMS)["datasets"]["sample"]
    assert entry("datasets", "sample", sample) == sample
    assert not write_plan(load_params())


def test_a_plan_with_conflict_markers_is_written_again(cli):
    Path("plan.yaml").write_text("<<<<<<< HEAD\nplan: {}\n=======\nplan: [\n")
    cli(*MINE)
    assert "mine-linear" in read_yaml(Path("plan.yaml"))["plan"]["runs"]


COMMENTED = """\
# top
version: 2  # format
datasets:
  # about a
  a:
    ingest: {catalog: ethos}  # small
    models:
      linear: {}  # quick
      gcn: {}
      # about lstm
      lstm: {}
  # about b,
  # in two lines
  b:
    ingest: {catalog: davidson}
    models: [linear]  # enough
# about compute
compute:
  devices: 2
"""


@pytest.mark.parametrize(
    ("command", "gone"),
    [
        ("dataset add told-br", []),
        ("model add a lgc", []),
        ("model add b lgc", []),
        ("model add b lgc --set alpha=0.2", []),
        ("model remove a gcn", []),
        ("model remove a lstm", ["# about lstm"]),
        ("dataset remove a", ["# about a", "# small", "# quick", "# about lstm"]),
        ("dataset remove b", ["# about b,", "# in two lines", "# enough"]),
    ],
)
def test_comments_survive_an_edit_unless_their_entry_goes(cli, command, gone):
    PARAMS.write_text(COMMENTED)
    cli(*command.split())
    text = PARAMS.read_text()
    assert re.findall("#.*", text) == [each for each in re.findall("#.*", COMMENTED) if each not in gone]
    assert "# about compute\ncompute:" in text
    assert "# about b," in gone or "  # in two lines\n  b:" in text


@pytest.mark.parametrize(
    ("models", "groups"),
    [
        ("linear,fast,ensemble", []),
        ("transformer", []),
        ("lstm", ["vectors"]),
        ("linear,gcn", ["vectors", "graphs"]),
    ],
)
def test_vectors_and_a_graph_are_made_only_if_a_model_reads_them(cli, models, groups):
    cli(*MINE, "--models", models)
    assert [group for group in ("vectors", "graphs") if plan(load_params())[group]] == groups


def test_a_model_whose_settings_are_wrong_can_be_removed(cli):
    PARAMS.write_text(COMMENTED.replace("gcn: {}", "gcn: {hiden: 1}"))
    cli("model", "remove", "a", "gcn")
    assert list(load_params().dataset("a").models) == ["linear", "lstm"]
