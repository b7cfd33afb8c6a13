"""What DVC's experiments need: settings that `-S` can reach, few metrics, and curves."""

import sys
import threading
from pathlib import Path

import pytest
from dvc.utils.flatten import flatten
from dvc.utils.hydra import apply_overrides
from ruamel.yaml import YAML

from helpers import ADD_OPTIONS, OLD_EXPORT, build, read_csv, write_rows
from modsift.core.files import read_json
from modsift.core.settings import PARAMS, read_yaml
from modsift.workspace.editing import editing
from modsift.workspace.layout import STAGE_SETTINGS
from modsift.workspace.params import load_params
from modsift.workspace.plan import stage_settings, write_stage_settings
from modsift.workspace.results import read_curves, read_results
from modsift.workspace.runner import jobs
from modsift.workspace.runner.summary import curves_page, metrics_table

pytestmark = pytest.mark.usefixtures("workspace")
LISTED = """\
version: 2
datasets:
  # about a
  a:
    ingest: {catalog: ethos}
    models: [linear, lstm]  # enough
  b:
    ingest: {catalog: ethos}
    models:
      - linear  # quick
      - lstm
  # about c
  c:
    ingest: {catalog: ethos}
"""


@pytest.fixture
def added(cli, workspace):
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT[:300]])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)
    cli("model", "add", "d", "lstm", "--set", "epochs=3", "--set", "patience=0", "--set", "hidden=8")


def set_logger(class_path, **arguments):
    with editing() as document:
        document["logger"] = {"class_path": class_path, "init_args": arguments}


def files(*folders):
    return {path: path.read_bytes() for each in folders for path in Path(each).rglob("*") if path.is_file()}


def assert_settable(dataset):
    before = load_params().dataset(dataset).models
    model = list(before)[-1]
    apply_overrides(PARAMS, [f"++datasets.{dataset}.models.{model}.seed=7"])
    assert load_params().dataset(dataset).models == before | {model: before[model] | {"seed": 7}}


@pytest.mark.parametrize(
    "commands",
    [
        ["dataset add ethos"],
        ["dataset add ethos --models linear,lstm"],
        ["dataset add ethos --models linear", "model add ethos lstm"],
        ["dataset add ethos --models linear,lstm", "model remove ethos lstm"],
    ],
)
def test_an_experiment_can_set_a_key_of_whatever_was_written(cli, commands):
    for command in commands:
        cli(*command.split())
    assert_settable("ethos")


def test_an_upgrade_turns_lists_of_models_into_mappings(cli):
    PARAMS.write_text(LISTED)
    before = load_params()
    assert "Rewrote params.yaml" in cli("upgrade")
    assert load_params() == before
    assert all(each in PARAMS.read_text() for each in ("# about a", "# enough", "# quick", "# about c\n  c:"))
    assert "Rewrote" not in cli("upgrade")
    for dataset in "abc":
        assert_settable(dataset)


@pytest.mark.usefixtures("added")
def test_the_watched_settings_make_no_column_and_tell_a_change():
    def watched():
        write_stage_settings(load_params())
        return read_yaml(STAGE_SETTINGS)["train"]

    before = watched()
    assert flatten(read_yaml(STAGE_SETTINGS)) == {}
    apply_overrides(PARAMS, ["++datasets.d.models.lstm.layers=2"])
    assert [key for key, each in watched().items() if each != before[key]] == ["d-lstm"]


@pytest.mark.usefixtures("added")
def test_a_training_has_curves_and_the_users_logger_changes_no_output(cli, monkeypatch):
    monkeypatch.setenv("DVC_STUDIO_TOKEN", "token")
    monkeypatch.delattr("dvclive.live.post_to_studio")
    monkeypatch.delattr("dvclive.live.get_dvc_repo")
    build(cli)
    curves = read_curves("d", "lstm")
    assert list(curves) == ["train/loss", "val/loss"]
    first, _, last = curves["train/loss"].values()
    assert 0 < last < first < 1
    assert read_curves("d", "linear") == {}
    assert f"| {min(curves['val/loss'].values()):.3f} | █" in curves_page("d")

    run = read_results(load_params(), "d")["lstm"]
    summary = read_json(Path("reports/d/summary.json"))
    assert list(summary) == sorted(summary) == ["val", "winner"]
    assert summary["val"]["lstm"] == {"macro_f1": run.validation.macro_f1, "auroc": run.validation.auroc}
    assert metrics_table("d")[1]["reviewed"] == round(run.bands["test"].traffic["review"], 3)

    def state():
        outputs = files("data/trained", "reports/d/curves")
        return outputs, stage_settings(load_params()), Path("dvc.yaml").read_text(), threading.active_count()

    before = state()
    set_logger("lightning.pytorch.loggers.CSVLogger", save_dir="logs")
    cli("stage", "train", "d-lstm")
    assert state() == before
    rows = read_csv("logs/d-lstm/version_0/metrics.csv")
    assert {int(row["step"]): float(row["val/loss"]) for row in rows} == curves["val/loss"]
    assert read_yaml(Path("logs/d-lstm/version_0/hparams.yaml"))["hidden"] == 8

    cli("model", "remove", "d", "lstm")
    assert not Path("reports/d/curves/lstm").exists()


@pytest.mark.usefixtures("added")
def test_a_wrong_logger_is_named_with_its_cause(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    for stage in ("ingest", "validate", "preprocess", "embed"):
        cli("stage", stage, "d")
    for class_path, cause in {
        "CsvLogger": "there is no CsvLogger. Lightning has",
        "CSVLogger": "missing 1 required positional argument: 'save_dir'",
        "MLFlowLogger": "needs a package that is not installed",
        "not_here.Logger": "No module named 'not_here'",
        "pathlib.Path": "is not a subclass",
    }.items():
        set_logger(class_path)
        message = " ".join(cli("stage", "train", "d-lstm", fails=True).split())
        assert "params.yaml: logger" in message
        assert cause in message


@pytest.mark.usefixtures("added")
def test_a_worker_takes_its_own_logger_and_never_a_jobs(tmp_path):
    set_logger("CSVLogger", save_dir="logs")
    sent = YAML(typ="safe").load(PARAMS) | {"logger": {"class_path": "theirs.Logger"}}
    (tmp_path / "job/.dvc").mkdir(parents=True)
    jobs._furnish(tmp_path / "job", jobs.Job(stage="train@d-lstm", code="", params=sent, inputs={}))
    assert load_params(tmp_path / "job" / PARAMS).logger == load_params().logger
