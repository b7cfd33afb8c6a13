import shutil
import sys

import pytest
from hypothesis import settings

from helpers import SAMPLE
from modsift.cli import main
from modsift.workspace.create import create

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def _empty_workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty") / "ws"
    create(folder, sample=False)
    shutil.copy(SAMPLE, folder)
    return folder


@pytest.fixture
def workspace(_empty_workspace, tmp_path, monkeypatch):
    """The current folder: a workspace with no dataset, and the sample as comments.csv."""
    folder = shutil.copytree(_empty_workspace, tmp_path / "ws", symlinks=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, and return what it printed or its error message."""

    def run(*words, fails=False):
        monkeypatch.setattr(sys, "argv", ["modsift", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            main()
        assert bool(stopped.value.code) == fails, stopped.value.code
        printed = capsys.readouterr().out
        return str(stopped.value.code) if fails else printed

    return run
