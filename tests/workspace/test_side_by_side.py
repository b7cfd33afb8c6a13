"""`modsift run` takes independent stages together, in processes that last, and leaves what DVC would."""

import json
import shutil
from pathlib import Path

import psutil
import pytest

from helpers import ADD_OPTIONS
from modsift.core.errors import ModsiftError
from modsift.core.settings import read_yaml, write_yaml
from modsift.workspace.runner.dvc import read_lock
from modsift.workspace.runner.events import Listener
from modsift.workspace.runner.pipeline import prepare, run_pipeline
from modsift.workspace.runner.repro import reproducing
from services import background, environment, have_ended, run, stage_lines, until


def add_stages(**stages):
    document = read_yaml(Path("dvc.yaml"))
    document["stages"].update(stages)
    write_yaml(Path("dvc.yaml"), document)


def meeting(own, other):
    """Return a stage that ends well only if the other runs while it does."""
    wait = f"for i in $(seq 600); do test -e {other}.here && break; sleep 0.1; done"
    return {"cmd": f"touch {own}.here; {wait}; cp {other}.here {own}.out", "outs": [f"{own}.out"]}


def test_independent_stages_run_together_and_dvc_finds_them_up_to_date(workspace, tmp_path):
    last = {"cmd": "cat a.out b.out > c.out", "deps": ["a.out", "b.out"], "outs": ["c.out"]}
    add_stages(a=meeting("a", "b"), b=meeting("b", "a"), c=last)
    ran = run_pipeline(["c"])
    assert (sorted(ran[:2]), ran[2:]) == (["a", "b"], ["c"])
    assert json.loads(run("dvc status --json a b c", workspace, environment(tmp_path))) == {}
    assert run_pipeline(["c"]) == []


def test_after_a_failure_nothing_starts_and_what_is_under_way_is_kept(workspace):
    add_stages(
        broken={"cmd": "while ! test -e begun; do sleep 0.1; done; exit 3", "outs": ["x"]},
        slow={"cmd": "touch begun; sleep 2; touch slow.out", "outs": ["slow.out"]},
        after={"cmd": "touch after.out", "deps": ["slow.out", "x"], "outs": ["after.out"]},
    )
    with pytest.raises(ModsiftError, match=r"^broken failed\. .* ended with status 3\.$"):
        run_pipeline(["after"])
    assert list(read_lock()["stages"]) == ["slow"]
    with pytest.raises(ModsiftError, match="nowhere"):
        run_pipeline(["nowhere"])


def test_a_second_try_runs_a_stage_whose_first_failed(workspace):
    add_stages(check={"cmd": "test -e mended", "deps": ["input"]})
    Path("input").write_text("first")
    Path("mended").touch()
    run_pipeline(["check"])
    Path("input").write_text("second")
    Path("mended").unlink()
    with reproducing(["check"]) as repro:
        for _ in range(2):
            with pytest.raises(ModsiftError):
                repro.stage("check", Listener())


def test_one_process_runs_stage_after_stage_with_the_outputs_of_dvc_repro(workspace, cli, tmp_path):
    def workers():
        return [each.pid for each in psutil.Process().children() if each.cmdline()[-1:] == ["stages"]]

    cli("dataset", "add", "d", "comments.csv", *ADD_OPTIONS)
    prepare()
    seen = set()
    with reproducing(["train@d-linear"]) as repro:
        for name in repro.graph:
            assert repro.stage(name, Listener())
            seen.update(workers())
    assert (len(seen), workers()) == (1, [])
    ours = read_lock()["stages"]
    run("dvc repro --force --single-item preprocess@d train@d-linear", workspace, environment(tmp_path))
    assert read_lock()["stages"] == ours


def test_dvc_warns_of_a_users_empty_output_and_not_of_a_family_with_no_curve(workspace, cli, tmp_path):
    cli("dataset", "add", "d", "comments.csv", *ADD_OPTIONS)
    add_stages(own={"cmd": "touch nothing", "outs": ["nothing"]})
    run_pipeline(["train@d-linear"])
    shutil.rmtree("reports/d/curves")
    printed = run("modsift run own train@d-linear 2>&1", workspace, environment(tmp_path))
    assert stage_lines(printed)["train@d-linear"] == ""
    assert [line for line in printed.splitlines() if "is empty" in line] == ["WARNING: 'nothing' is empty."]


def test_a_file_that_dvc_has_parsed_is_read_again_once_it_changes(workspace):
    add_stages(copy={"cmd": "cp own.yaml copy.out", "params": [{"own.yaml": ["size"]}], "outs": ["copy.out"]})
    for text, ran in [("size: 1", ["copy"]), ("size: 1\nother: 1", []), ("size: 2", ["copy"])]:
        Path("own.yaml").write_text(text)
        assert run_pipeline(["copy"]) == ran
    Path("own.yaml").write_text("size: [")
    with pytest.raises(ModsiftError, match=r"own\.yaml"):
        run_pipeline(["copy"])


def test_a_stage_ends_with_the_run_that_was_killed(workspace, cli, tmp_path):
    source = "import pathlib, time\ndef rows():\n    if pathlib.Path('wait').exists():\n"
    source += "        pathlib.Path('waiting').touch()\n        time.sleep(600)\n"
    source += "    import csv\n    yield from csv.DictReader(open('comments.csv'))\n"
    Path("own.py").write_text(source)
    cli("dataset", "add", "d", "own.py:rows", *ADD_OPTIONS)
    Path("wait").touch()
    with background("modsift run fetch@d", workspace, environment(tmp_path), tmp_path / "log") as process:
        until(Path("waiting").exists)
        started = process.children(recursive=True)
        process.kill()
        until(lambda: have_ended(*started), 60)
    assert started
