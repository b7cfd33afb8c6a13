"""What a full disk or a kill leaves of DVC's own files."""

import json
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import psutil
import pytest
from dvc.fs import localfs
from dvc.lock import LockError
from dvc.repo import Repo
from dvc.rwlock import rwlock

from modsift.core.files import atomic
from modsift.workspace.runner.dvc import read_lock
from modsift.workspace.runner.repair import repair
from services import until

LOCK = """schema: '2.0'
stages:
  link:
    cmd: modsift link
    outs:
    - path: data/.none
      hash: md5
      md5: 12ab
      size: 7
"""


@pytest.fixture(autouse=True)
def _in_a_workspace(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "dvc-site"))


@pytest.mark.parametrize("end", ["", "'2", "'2.0'\n", "stages:\n", "hash: m", "si", "link\n", "hash: md5\n"])
def test_dvc_reads_a_lock_file_that_was_cut_anywhere(end, capsys):
    Path("dvc.lock").write_text(cut := LOCK[: LOCK.index(end) + len(end)])
    repair()
    with Repo() as repo:
        assert "link" in repo.status(["link"])
    kept = end in ("link\n", "hash: md5\n")  # its last stage is only stale
    assert bool(read_lock()["stages"]) == kept
    assert ("dvc.lock was damaged" in capsys.readouterr().err) != kept
    assert Path("dvc.lock" if kept else ".modsift/dvc.lock.damaged").read_text() == cut


@pytest.mark.parametrize("mode", ["read", "write"])
@pytest.mark.parametrize(("command", "holds"), [("dvc repro", False), ("dvc -c input()", True)])
def test_a_process_id_holds_a_path_only_for_the_command_that_took_it(mode, command, holds):
    Path(".dvc/tmp").mkdir(exist_ok=True)
    with subprocess.Popen(
        [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as other:
        until(lambda: psutil.Process(other.pid).cmdline()[-1:] == ["input()"])
        holder = {"pid": other.pid, "cmd": command}
        Path(".dvc/tmp/rwlock").write_text(json.dumps({mode: {"/a": [holder] if mode == "read" else holder}}))
        repair()
        with (
            pytest.raises(LockError) if holds else nullcontext(),
            rwlock(".dvc/tmp", localfs, "dvc repro", [], ["/a"], False),
        ):
            assert not holds


def test_unfinished_copies_leave_the_cache():
    (folder := Path(".dvc/cache/runs/ab/abcd")).mkdir(parents=True)
    for name in (".x1.tmp", "record"):
        (folder / name).write_text("cmd: mod")
    repair()
    assert [path.name for path in folder.iterdir()] == ["record"]


KILLED_WRITER = """
import os
from pathlib import Path
from modsift.core.files import atomic
with atomic(Path("reports/d/validation")) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), 9)
"""


def test_a_killed_stages_draft_is_deleted_and_one_in_the_making_is_not():
    subprocess.run([sys.executable, "-c", KILLED_WRITER], check=False)
    (dead,) = Path("reports/d").iterdir()
    with atomic(Path("reports/d/report.html")) as draft:
        draft.write_text("whole")
        repair()
    assert (dead.exists(), Path("reports/d/report.html").read_text()) == (False, "whole")
