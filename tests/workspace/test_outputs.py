"""modsift neither leaves out nor deletes a file that it did not write."""

from pathlib import Path

import pytest

from helpers import ADD_OPTIONS, OLD_EXPORT, build, write_rows
from modsift.core.settings import PARAMS
from modsift.workspace.code import link_code
from modsift.workspace.outputs import delete_outputs, folders_of, is_output

pytestmark = pytest.mark.usefixtures("workspace")


def export(path, rows=OLD_EXPORT):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return write_rows(path, [["text", "label"], *rows])


def files(*folders):
    return {path.as_posix() for folder in folders for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("source", ["exports", "exports/**/*.csv"])
def test_a_source_may_have_folders_with_the_names_of_outputs(cli, source):
    for n, folder in enumerate(["reports", "storage", "models/d/linear", "data/ingested/d", "registry"]):
        export(f"exports/{folder}/rows.csv", OLD_EXPORT[n::5])
    assert "600 rows" in cli("dataset", "add", "d", source, *ADD_OPTIONS)


def test_a_glob_over_the_workspace_takes_the_users_files_and_none_of_modsifts(cli):
    Path("comments.csv").unlink()
    own = ["reports/may.csv", "reports/d/june.csv", "storage/a.csv", "models/d/b.csv", "data/tasks/d/c.csv"]
    for n, path in enumerate(own):
        export(path, OLD_EXPORT[n::5])
    assert "600 rows" in cli("dataset", "add", "d", "**/*.csv", *ADD_OPTIONS)
    build(cli)
    assert "copied 5 of 5 files" in cli("stage", "fetch", "d")
    assert {
        path for path in files(*folders_of("d"), "storage", "reports") if not is_output(Path(path))
    } == set(own)


def test_deleting_a_datasets_outputs_leaves_the_users_files_among_them(cli):
    source = export("data/sources/d/export.csv")
    cli("dataset", "add", "d", "data/sources/d", *ADD_OPTIONS[:-1], "lgc")
    build(cli)
    own = [
        "reports/d/notes.csv",
        "reports/d/runs/lgc/notes.txt",
        "models/d/lgc/notes.json",
        "models/d/mine/x",
    ]
    for path in own:
        export(path)
    for folder in folders_of("d"):
        delete_outputs(folder)
    assert files(*folders_of("d")) == {source, *own}
    assert not Path("data/ingested/d").exists()


def test_removing_a_model_deletes_only_its_metrics_and_only_if_it_succeeds(cli):
    cli("dataset", "add", "d", export("d.csv"), *ADD_OPTIONS)
    cli("model", "add", "d", "lstm")
    cli("model", "add", "d", "fast", "--set", "teachers=[linear]")
    cli("check", "add", "other", "d.csv", *ADD_OPTIONS[:-2])
    for name in ("figures.json", "checks/other.json", "notes.txt"):
        export(f"reports/d/runs/linear/{name}")
    assert "names 'linear'" in cli("model", "remove", "d", "linear", fails=True)
    assert len(files("reports")) == 3
    cli("model", "remove", "d", "fast")
    cli("model", "remove", "d", "linear")
    assert files("reports") == {"reports/d/runs/linear/notes.txt"}


@pytest.mark.parametrize(
    "path",
    [
        "models/d/linear/mine.csv",
        "data/validated/d/mine.csv",
        "reports/d/validation/a.csv",
        "data/sources/d/a.csv",
    ],
)
def test_no_stage_is_added_whose_output_would_replace_the_users_file(cli, path):
    export(path)
    before = PARAMS.read_text()
    assert f"{path} is not modsift's" in cli("dataset", "add", "d", "comm*.csv", *ADD_OPTIONS, fails=True)
    assert (PARAMS.read_text(), Path(path).is_file()) == (before, True)


def test_a_dataset_can_be_added_again_over_its_own_outputs(cli):
    words = ("dataset", "add", "d", export("d.csv"), *ADD_OPTIONS)
    cli(*words)
    build(cli)
    cli("dataset", "remove", "d")
    assert "Added d" in cli(*words)


def test_a_source_written_by_hand_is_not_copied_over_the_users_folder(cli):
    path = export("data/sources/d/mine.csv")
    PARAMS.write_text("version: 2\nsources: {d: 'comm*.csv'}\n")
    assert "is not modsift's" in cli("stage", "fetch", "d", fails=True)
    assert files("data/sources") == {path}


def test_linking_keeps_the_users_gitignore():
    Path("pipeline/modsift").unlink()
    Path("pipeline/.gitignore").write_text("*.log")
    link_code()
    assert Path("pipeline/.gitignore").read_text() == "*.log\n/modsift\n"
