"""A backup holds what a workspace needs, and a restore makes all of it or nothing."""

import json
import shutil
import sqlite3
import time
from contextlib import chdir, closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from helpers import ROOT, STORED_REGISTRY
from modsift.core.errors import ModsiftError
from modsift.queue.store import copying
from modsift.queue.store.accounts import account_of, add_account
from modsift.queue.store.database import Database
from modsift.queue.store.moderating import Moderation
from modsift.queue.store.rules import rules_at
from modsift.registry.models import ModelRegistry
from modsift.workspace.backup_restore import restore
from modsift.workspace.params import load_params
from queues import delivered, put, waiting

STORED = Path(__file__).parent / "stored/backup-format-1.zip"
MANIFEST, QUEUE = "modsift-backup/manifest.json", "sqlite:///queue.db"
PARAMS = "version: 2\n{}\ndatasets:\n  # Our forum\n  d:\n    ingest:\n      queue: {}\n"


def write(name, text="kept"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def waiting_in(file):
    with Database(f"sqlite:///{file}") as database:
        return waiting(database)


@pytest.fixture
def queue(workspace, monkeypatch):
    """An open queue of the current workspace, whose items are still in its log."""
    monkeypatch.delenv("MODSIFT_REGISTRY", raising=False)
    shutil.copytree(STORED_REGISTRY, "registry")
    write("params.yaml", PARAMS.format("", QUEUE))
    with Database(f"sqlite:///{workspace}/queue.db", create=True) as database:
        put(database, {"you fool": 0.7, "what a clown": 0.6})
        yield database


def test_it_takes_the_users_files_and_no_outputs_or_earlier_backups(queue, cli, tmp_path):
    kept = ["rules.yaml", "erasure-owed.json", ".modsift/webhook-secret", "reviews/d/0123456789abcdef.json"]
    kept += ["review-1.xlsx", "exports/março 2024.csv", "reports/d/notes.txt", "models/mine/x/bundle.json"]
    remade = [
        "data/ingested/d/rows.parquet",
        ".dvc/cache/files/a",
        "storage/files/md5/aa/b",
        "env/pyvenv.cfg",
    ]
    remade += [".modsift/checkpoints/a", ".modsift/start.lock", "reports/d/report.html", ".tmp-1-a/new"]
    kept += ["my-journal"]
    remade += ["gone.db-wal", "caf\udce9.csv"]
    for name in kept + remade:
        write(name, '{"files": {}}')
    Path(".modsift/webhook-secret").chmod(0o600)
    key = add_account(queue, "one")
    for name in ("first.zip", "second.zip", "second.zip"):
        assert "2 items" in cli("backup", "-o", name)
        assert Path(name).stat().st_mode & 0o777 == 0o600
        Path(name).chmod(0o644)

    new = tmp_path / "new"
    assert "repeat any erasure" in cli("restore", "second.zip", new)
    assert [name for name in kept if not (new / name).is_file()] == []
    assert [
        name for name in [*remade, "first.zip", "second.zip", "queue.db-wal"] if (new / name).exists()
    ] == []
    assert [(new / name).stat().st_mode & 0o077 for name in ("", "queue.db", ".modsift/webhook-secret")] == [
        0
    ] * 3
    assert (new / "params.yaml").read_text() == Path("params.yaml").read_text()
    assert ModelRegistry("d", new / "registry").index() == ModelRegistry("d").index()
    assert files(new / "registry/d/versions") == files("registry/d/versions")
    assert (new / ".git").is_dir()
    with Database(f"sqlite:///{new}/queue.db") as restored:
        assert waiting(restored) == ["you fool", "what a clown"]
        assert account_of(restored, key) == ("one", "moderator")


@pytest.mark.parametrize("place", ["{}/outside", "../outside"])
def test_a_queue_and_a_registry_elsewhere_come_into_the_new_folder(place, queue, cli, tmp_path):
    place = place.format(tmp_path)
    shutil.copytree("registry", f"{place}/registry")
    write(f"{place}/old.csv")
    elsewhere = f"registry: {{location: {place}/registry}}\nsources: {{old: {place}/old.csv}}"
    write("params.yaml", PARAMS.format(elsewhere, f"sqlite:///{place}/q.db"))
    write(".dvc/config.local", "['remote \"storage\"']\n    url = /mnt/shared\n")
    Path("linked").symlink_to(place)
    with Database(f"sqlite:///{place}/q.db", create=True) as database:
        put(database, {"a sharp word": 0.5})
    before = files(place)

    printed = cli("backup", "-o", "../b.zip"), cli("restore", "../b.zip", new := tmp_path / "new")
    for each in (f"{place}/old.csv", "linked", "registry/"):
        assert all(f"Not in the backup: {each}," in lines for lines in printed)
    assert "the original's DVC remote, /mnt/shared" in printed[1]
    assert files(place) == before
    with chdir(new):
        params = load_params()
        assert (params.registry.location, params.datasets["d"].ingest.queue) == (
            "registry",
            "sqlite:///queue-2.db",
        )
        assert "# Our forum" in Path("params.yaml").read_text()
        assert ModelRegistry("d").index().live
        # No dataset reads the one in the workspace, and it is whole all the same.
        assert [waiting_in(name) for name in ("queue-2.db", "queue.db")] == [["a sharp word"], waiting(queue)]


def test_a_registry_that_a_variable_names_is_taken_and_the_restore_warns_of_it(
    queue, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("MODSIFT_REGISTRY", str(Path("registry").rename(tmp_path / "shared")))
    cli("backup", "-o", "b.zip")
    assert "MODSIFT_REGISTRY names" in cli("restore", "b.zip", tmp_path / "new")
    assert ModelRegistry("d", tmp_path / "new/registry").index().live


def test_a_deleted_version_is_named_and_a_damaged_live_one_is_refused(queue, cli):
    index = ModelRegistry("d").index()
    folders = [Path("registry/d/versions", each.digest) for each in index.versions]
    live = folders.pop(index.live - 1)
    shutil.rmtree(folders[0])
    assert "whose files were deleted" in cli("backup", "-o", "b.zip")
    before = Path("b.zip").read_bytes()
    write(live / "weights.npz")
    assert "missing or damaged" in cli("backup", "-o", "b.zip", fails=True)
    assert Path("b.zip").read_bytes() == before
    assert list(Path().glob(".tmp-*")) == []


def test_settings_that_change_meanwhile_give_no_backup(queue, cli, monkeypatch):
    def snapshot(*arguments, real=copying.snapshot):
        write("params.yaml", PARAMS.format("", "sqlite:///other.db"))
        return real(*arguments)

    monkeypatch.setattr(copying, "snapshot", snapshot)
    assert "changed during the backup" in cli("backup", "-o", "b.zip", fails=True)
    assert not Path("b.zip").exists()


def test_later_decisions_are_numbered_past_all_that_the_site_has_seen(queue, cli, tmp_path):
    def decide(database, *texts):
        Moderation(database).decide("one", put(database, dict.fromkeys(texts, 0.5)), "remove")
        return [each["seq"] for each in delivered(database)]

    cli("backup", "-o", "b.zip")
    seen = decide(queue, "one", "two", "three")
    for name in ("first", "second"):
        cli("restore", "b.zip", tmp_path / name)
        with Database(f"sqlite:///{tmp_path}/{name}/queue.db") as restored:
            seen += decide(restored, "four")
    assert len(seen) == 5
    assert seen == sorted(set(seen))
    assert seen[-1] <= 1000 * time.time() + 1 < 2**53


def test_a_queue_with_no_workspace_is_copied_in_its_own_format(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript((ROOT / "tests/queue/stored/format-1.sql").read_text())
    assert "--queue URL" in cli("backup", "-o", "b.zip", fails=True)
    assert "no queue at" in cli("backup", "-o", "b.zip", "--queue", QUEUE, fails=True)
    assert "Not in the backup: models" in cli("backup", "-o", "b.zip", "--queue", "sqlite:///old.db")
    with closing(sqlite3.connect("old.db")) as connection:
        assert connection.execute("SELECT * FROM modsift_format").fetchall() == [("1",)]
    assert "modsift serve --queue sqlite:///new/queue.db" in cli("restore", "b.zip", "new")
    assert [path.name for path in Path("new").iterdir()] == ["queue.db"]
    assert waiting_in("new/queue.db") == waiting_in("old.db") != []


def test_a_damaged_queue_gives_no_backup(queue, cli):
    queue.close()
    with Path("queue.db").open("r+b") as file:
        file.seek(-4096, 2)
        file.write(b"\xff" * 4096)
    assert "damaged" in cli("backup", "-o", "b.zip", fails=True)


@pytest.mark.parametrize("output", ["queue.db", "params.yaml", "flows"])
def test_it_replaces_only_a_backup(output, queue, cli):
    assert "Name a" in cli("backup", "-o", output, fails=True)
    assert len(waiting(queue)) == 2


def test_format_1(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("restore", STORED, ".")
    assert load_params().datasets["d"].ingest.queue == QUEUE
    registry = ModelRegistry("d")
    assert registry.load(registry.index().versions[0]).predict(["you idiot fool"]) == ["flagged"]
    with Database(QUEUE) as database:
        assert waiting(database) == ["what a clown"]
        assert account_of(database, "msq_d2c9df7800d1c38b09318ae3903fd4cc") == ("one", "admin")
        assert [each["action"] for each in delivered(database)] == ["remove"]
        with database.reading() as connection:
            assert [rule.name for rule in rules_at(connection, "").rules] == ["No selling"]


def test_only_a_new_or_empty_folder_and_a_new_file_in_it_will_do(cli, tmp_path):
    write(tmp_path / "used/.hidden")
    assert "other files, such as .hidden" in cli("restore", STORED, tmp_path / "used", fails=True)
    assert "is a file" in cli("restore", STORED, tmp_path / "used/.hidden", fails=True)
    for name in ("../other.db", f"{tmp_path}/other.db", "params.yaml", "registry"):
        assert "a new file" in cli(
            "restore", STORED, tmp_path / "new", "--queue", f"sqlite:///{name}", fails=True
        )
    assert "no backup" in cli("restore", tmp_path / "used/.hidden", tmp_path / "new", fails=True)
    assert list(files(tmp_path)) == [Path("used/.hidden")]


def rewritten(target, change):
    with ZipFile(STORED) as stored:
        members = {name: stored.read(name) for name in stored.namelist()}
    manifest = json.loads(members[MANIFEST])
    change(members, manifest)
    with ZipFile(target, "w") as archive:
        for name, content in (members | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return target


def with_member(name):
    def change(members, manifest):
        members[f"modsift-backup/files/{name}"] = members["modsift-backup/files/params.yaml"]
        manifest["files"][name] = manifest["files"]["params.yaml"]

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, manifest: manifest.update(format_version=2), "Upgrade modsift"),
        (lambda _, manifest: manifest["files"]["params.yaml"].update(sha256="0"), "another checksum"),
        (lambda _, manifest: manifest["files"]["params.yaml"].update(size=1), "another size"),
        (lambda _, manifest: manifest["files"]["params.yaml"].update(size=2**60), "MB are free"),
        (lambda _, manifest: manifest["files"].pop("queue.db"), "a queue has no file"),
        (lambda members, _: members.pop("modsift-backup/files/queue.db"), "damaged"),
        *((with_member(name), "no file of a workspace") for name in ("../x", "a/../../x", ".git/config")),
    ],
)
def test_a_changed_or_newer_backup_leaves_nothing(change, message, cli, tmp_path):
    archive = rewritten(tmp_path / "b.zip", change)
    (tmp_path / "empty").mkdir()
    for folder in ("new", "empty"):
        assert message in cli("restore", archive, tmp_path / folder, fails=True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["b.zip", "empty"]


def test_a_member_with_an_absolute_name_is_refused(cli, tmp_path):
    archive = rewritten(tmp_path / "b.zip", with_member(f"{tmp_path}/x"))
    assert "no file of a workspace" in cli("restore", archive, tmp_path / "new", fails=True)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 999), st.integers(1, 255), st.booleans())
def test_a_damaged_byte_or_a_cut_is_refused_or_changes_nothing(tmp_path, thousandths, flip, cuts):
    content, new = bytearray(STORED.read_bytes()), tmp_path / "new"
    at = len(content) * thousandths // 1000
    content[at] ^= flip
    (tmp_path / "b.zip").write_bytes(content[:at] if cuts else content)
    try:
        restore(tmp_path / "b.zip", new, [])
    except ModsiftError:
        assert not new.exists()
    else:
        assert not cuts
        assert waiting_in(new / "queue.db") == ["what a clown"]
        shutil.rmtree(new)
