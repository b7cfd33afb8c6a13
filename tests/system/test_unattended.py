"""Faults after which a workspace must go on with no manual step."""

import shlex
from pathlib import Path

import pytest

from helpers import ADD_OPTIONS, OLD_EXPORT, write_rows
from services import environment, run, stage_lines

FULL_DISK = """
import resource
from contextlib import suppress
from dvc.fs import localfs
from dvc.rwlock import rwlock
from dvc.utils.serialize import modify_yaml
resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
with suppress(OSError), modify_yaml("dvc.lock"):
    pass
with suppress(OSError), rwlock(".dvc/tmp", localfs, "dvc status", ["/a"], [], False):
    pass
"""


@pytest.fixture
def dataset(workspace, cli):
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)


def test_a_run_after_a_full_disk_mends_dvcs_files_and_repeats_no_work(dataset, workspace, tmp_path):
    def shell(command, fails=False):
        return run(command, workspace, environment(tmp_path), fails)

    shell("modsift run ingest@d")
    before = Path("dvc.lock").read_text()
    shell(f"python -c {shlex.quote(FULL_DISK)}")
    assert "dvc.lock" in shell("dvc status", fails=True)
    printed = shell("modsift run ingest@d 2>&1")
    assert ("rwlock was damaged" in printed, "dvc.lock was damaged" in printed) == (True, True)
    assert (stage_lines(printed)["ingest@d"], Path("dvc.lock").read_text()) == ("", before)
