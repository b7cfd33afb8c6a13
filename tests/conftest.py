import shutil
import sys
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from helpers import ADD_OPTIONS, OLD_EXPORT, ROOT, SAMPLE, build, small_encoder, tiny_encoder, write_rows
from modsift.cli import main
from modsift.core.urls import PASSWORD
from modsift.queue.store.database import Database
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit
from modsift.workspace.template import create
from services import PostgreSQL, Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Keep review queues there, not in SQLite.")


def pytest_collection_modifyitems(items):
    """Start the slowest file first, so that the other process has the rest to do meanwhile."""
    items.sort(key=lambda item: item.path.name != "test_pipeline.py")


@pytest.fixture(scope="session", autouse=True)
def _no_download(tmp_path_factory):
    """frozen has a tiny encoder and no prior, and what is made of it stays out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MODSIFT_ENCODER", small_encoder())
        patch.setenv("MODSIFT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def by_default(monkeypatch):
    """frozen has the built-in model, as it has for users."""
    monkeypatch.delenv("MODSIFT_ENCODER")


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


@pytest.fixture
def train(cli, workspace):
    """Train on these rows, and return the gate's decision."""
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)

    def run(rows):
        write_rows("d.csv", [["text", "label"], *rows])
        build(cli)
        return submit(load_params(), "d", "abc")

    return run


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """It is built from the sdist, so it has only what that has too."""
    folder = tmp_path_factory.mktemp("dist")
    Workspace(folder).run(f"python -m build --no-isolation --outdir . '{ROOT}'", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def built(wheel, tmp_path_factory):
    base = tmp_path_factory.mktemp("built")
    workspace = Workspace(base)
    workspace.run(
        f"pip install --no-deps --no-index --target site '{wheel}' && modsift init ws --sample", base
    )
    (base / "first-run.txt").write_text(workspace.run("modsift run"))
    workspace.run("git add -A && git -c user.name=test -c user.email=test@localhost commit -m trained")
    return base


@pytest.fixture
def ws(built, tmp_path):
    """A copy of the trained workspace, and of the installed package."""
    for name in ("ws", "site"):
        shutil.copytree(built / name, tmp_path / name, symlinks=True)
    workspace = Workspace(tmp_path)
    workspace.run("modsift link")
    return workspace


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def postgresql():
    with TemporaryDirectory() as folder:  # pytest's own folders are closed to the server's user
        (server := PostgreSQL(folder)).start()
        yield server
        server.kill()


@pytest.fixture(scope="module")
def new_queue(request, tmp_path_factory):
    """Return a function that gives the URL of a queue that is not there yet."""
    if not request.config.getoption("--postgresql"):
        yield lambda: f"sqlite:///{tmp_path_factory.mktemp('queue')}/queue.db"
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(PASSWORD, PostgreSQL.PASSWORD)
        yield request.getfixturevalue("postgresql").new_database


@pytest.fixture
def database(new_queue):
    with Database(new_queue(), create=True) as opened:
        opened.migrate()
        yield opened
