"""Erasing a row, with real DVC, git and S3."""

import subprocess
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import ADD_OPTIONS, NEW_EXPORT, OLD_EXPORT, write_rows
from modsift.core.errors import ModsiftError
from modsift.data.table import Table
from modsift.queue.arrivals import Comment
from modsift.queue.store.moderating import Moderation
from modsift.workspace.runner.dvc import Dvc
from modsift.workspace.runner.owed import OWED, read_debts
from modsift.workspace.runner.purge import purge
from queues import put
from services import environment, run
from stored_words import everything

SECRET = "xylophonist"
"""It is in one of the report's errors, in set_aside.csv, and in the vocabulary."""
COMMIT = "git add -A && git -c user.name=test -c user.email=test@localhost commit -m built"


def holds_secret(content):
    if content.startswith(b"PAR1"):
        content = str(pq.read_table(pa.BufferReader(content)).to_pydict()).encode()
    if content.startswith(b"PK"):
        with ZipFile(BytesIO(content)) as archive:
            return any(holds_secret(archive.read(name)) for name in archive.namelist())
    return SECRET.encode() in content.lower()


def places(s3=None):
    """Return the folders that hold the secret."""
    files = [path for path in Path().rglob("*") if path.is_file() and holds_secret(path.read_bytes())]
    found = {"/".join(path.parts[:2]) for path in files}
    for each in s3.client.list_objects_v2(Bucket="team", Prefix="erase/").get("Contents", []) if s3 else []:
        if holds_secret(s3.client.get_object(Bucket="team", Key=each["Key"])["Body"].read()):
            found.add("s3")
    if holds_secret(subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"])):
        found.add("git")
    return found


def test_an_erased_text_is_nowhere_and_does_not_come_back(workspace, tmp_path, s3):
    def shell(command, fails=False):
        return run(command, workspace, environment(tmp_path, **s3.variables), fails)

    splits = ["train"] * 3 + ["validation", "test"]
    rows = [[n, *row, splits[n % 5], "bob"] for n, row in enumerate(OLD_EXPORT)]
    text = f"you fool of a {SECRET}"
    rows += [
        [f"s{n}", text + "!" * n, *rest, "ann"]
        for n, rest in enumerate([("rude", "train"), ("rude", "train"), ("ok", "test"), ("odd", "train")])
    ]
    header = ["id", "text", "label", "split", "by"]
    (exports := tmp_path / "exports").mkdir()
    write_rows(exports / "1.csv", [header, *rows])
    write_rows(tmp_path / "other.csv", [["text", "label"], *NEW_EXPORT])
    options = " ".join(ADD_OPTIONS)
    shell(f"modsift dataset add d '../exports/*.csv' --id id --split split {options}")
    shell(f"modsift dataset add other ../other.csv {options} && dvc remote add cloud s3://team/erase")
    shell(f"dvc repro && {COMMIT} && dvc push && dvc push -r cloud --run-cache")
    # A second version, which only an experiment and the run cache know of.
    write_rows(exports / "2.csv", [header, ["new", "one more", "ok", "train", "bob"]])
    shell("dvc exp run preprocess@d && dvc push && dvc push -r cloud")
    assert places(s3) == {
        "data/sources", "data/ingested", "data/validated", "data/tokens", "data/trained",
        "models/d", "reports/d", ".dvc/cache", "storage/files", "s3",
    }  # fmt: skip

    assert "No row" in shell("modsift erase d --id s9 --yes", fails=True)
    erase = "modsift erase d --id s0 --id s1 --id s2 --id s3"
    assert "d has 4 such comments" in shell(f"echo n | {erase}", fails=True)
    assert "erased:" not in Path("params.yaml").read_text()
    s3.kill()
    assert "not complete" in shell(f"{erase} --yes", fails=True)
    s3.start()
    assert places(s3) == {"s3"}
    shell(f"{erase} --yes")
    assert places(s3) == set()

    shell(
        "rm -r .dvc/cache models/other reports/other && dvc pull -r cloud --allow-missing "
        "calibrate@other-linear evaluate@other-linear validate@other"
    )
    assert Path("models/other/linear/bundle.json").is_file()
    printed = shell(
        "dvc repro report@d && dvc push report@d --with-deps && dvc push -r cloud report@d --with-deps"
    )
    assert "Left out 4 erased rows that the source still holds" in printed
    assert places(s3) == {"data/sources"}
    assert len(Table.load(Path("data/ingested/d")).frame) == len(OLD_EXPORT) + 1


def test_an_authors_words_leave_all_that_learned_from_them_and_nothing_else(
    workspace, tmp_path, database, cli, monkeypatch
):
    def shell(command):
        return run(command, workspace, environment(tmp_path))

    monkeypatch.setenv("DVC_SITE_CACHE_DIR", environment(tmp_path)["DVC_SITE_CACHE_DIR"])
    text, allowed = f"you fool of a {SECRET}, stop that", f"the {SECRET} played well on Sunday"
    forum = {
        Comment(text, "77", author="ann"): 0.5,
        Comment(allowed, "78", author="ann"): 0.1,
        Comment(f"> {text}\n\nHow rude.", "79", parent=text): 0.5,
        Comment("So it seemed to me.", "80", parent=allowed): 0.5,
    }
    first, _, *replies = put(database, forum, community="forum")
    shop = put(database, {Comment("a fine shop", "77", author="ann"): 0.5}, community="shop")
    Moderation(database).decide("one", dict.fromkeys([first, *replies, *shop]), "allow")
    rows = [[f"x{n}", *row] for n, row in enumerate(OLD_EXPORT)]
    write_rows(tmp_path / "forum.csv", [["id", "text", "label"], *rows, ["77", f"a {SECRET} fool", "rude"]])
    write_rows(tmp_path / "other.csv", [["text", "label"], *NEW_EXPORT])
    cli("dataset", "add", "forum", "../forum.csv", *ADD_OPTIONS, "--id", "id", "--from-queue", database.url)
    cli("dataset", "add", "shop", "../other.csv", *ADD_OPTIONS, "--from-queue", database.url)
    cli("dataset", "add", "borrows", "../other.csv", *ADD_OPTIONS, "--with", "forum")
    cli("dataset", "add", "learns", "../other.csv", *ADD_OPTIONS)
    cli("model", "add", "learns", "transfer", "--set", "source=models/forum/linear")
    shell(f"modsift run && {COMMIT} && dvc push --run-cache")
    assert {"models/forum", "models/learns", "data/lent", ".dvc/cache", "storage/files"} <= places()

    cli("model", "remove", "learns", "transfer")  # its bundle stays, and only DVC knows where that came from
    printed = cli("erase", "forum", "--group", "ann", "--id", "78", "--yes")
    assert "Deleted the outputs of forum, borrows, learns." in printed
    assert (places(), SECRET in everything(database)) == (set(), False)
    ran = shell("modsift run && dvc push")
    assert ("train@forum-linear" in ran, "train@shop-linear" in ran) == (True, False)
    assert (places(), SECRET in everything(database)) == (set(), False)
    assert "a fine shop" in Table.load(Path("data/ingested/shop")).texts()
    assert "> [erased]\n\nHow rude." in Table.load(Path("data/ingested/forum")).texts()
    assert "Deleted the outputs of forum, borrows." in cli("erase", "forum", "--gone", "--yes")


def test_the_pipeline_runs_after_an_erasure_that_changes_no_stages_input(workspace, tmp_path, cli):
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)
    run("modsift run && modsift erase d --gone --yes && dvc repro", workspace, environment(tmp_path))
    assert Path("models/d/linear/bundle.json").is_file()
    # As an earlier release left it
    for record in Path(".dvc/cache/runs").glob("*/*/*"):
        record.unlink()
    run("rm -r dvc.lock models/d && modsift run", workspace, environment(tmp_path))
    assert Path("models/d/linear/bundle.json").is_file()


def test_a_folder_that_is_not_mounted_stays_owed_until_it_is_back(workspace, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", environment(tmp_path)["DVC_SITE_CACHE_DIR"])
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT, [SECRET, "rude"]])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)
    erase, nas = ("erase", "d", "--gone", "--yes"), tmp_path / "nas"
    assert "Deleted the outputs" in cli(*erase)  # nothing has been pushed
    assert not OWED.exists()

    run("dvc remote add nas ../nas && dvc repro ingest@d", workspace, environment(tmp_path))
    run("dvc push ingest@d && dvc push -r nas ingest@d", workspace, environment(tmp_path))
    away = {folder: folder.rename(tmp_path / f"{folder.name}-away") for folder in (nas, Path("storage"))}
    nas.mkdir()  # its mount point
    cli("dataset", "remove", "d")
    for _ in range(2):
        assert "nas/files is missing" in cli(*erase, fails=True)
        assert read_debts().keys() == {"nas", "storage"}
    assert not any(holds_secret(path.read_bytes()) for path in Path(".dvc").rglob("*") if path.is_file())
    with pytest.raises(ModsiftError, match="Nothing is pushed"):
        Dvc().push()

    for folder, moved in away.items():
        moved.replace(folder)
        assert any(holds_secret(path.read_bytes()) for path in folder.glob("files/md5/*/*"))
        with suppress(ModsiftError):
            purge()  # as a retraining does
        assert (list(folder.glob("files/md5/*/*")), folder.name in read_debts()) == ([], False)
    assert not OWED.exists()
    OWED.write_text('{"format_version": 2, "remotes": {}}')
    assert "a later release wrote it" in cli(*erase, fails=True)
