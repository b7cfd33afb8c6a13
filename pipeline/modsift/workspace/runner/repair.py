"""Mending the files that DVC writes in place, which a full disk or a kill leaves so that every run fails."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.rwlock import RWLOCK_FILE, SCHEMA
from dvc.schema import COMPILED_LOCKFILE_SCHEMA
from dvc.utils import strictyaml
from voluptuous import Invalid

from modsift.core.files import drafts, read_json, write_json
from modsift.workspace.layout import SCRATCH
from modsift.workspace.runner.parsing import parsing_once


def _is_alive(holder: dict[str, Any]) -> bool:
    """DVC asks only whether some process has that id, and ids are reused."""
    try:
        command = psutil.Process(holder["pid"]).cmdline()
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
    return bool(command) and " ".join(command).endswith(holder["cmd"].partition(" ")[2])


def _release_dead_holders(path: Path) -> None:
    try:
        held = SCHEMA(read_json(path))
    except (ValueError, Invalid):
        path.unlink()
        print(f"Warning: {path} was damaged, as by a full disk, and has been reset.", file=sys.stderr)
        return
    readers = {name: list(filter(_is_alive, holders)) for name, holders in held["read"].items()}
    alive = {
        "read": {name: holders for name, holders in readers.items() if holders},
        "write": {name: holder for name, holder in held["write"].items() if _is_alive(holder)},
    }
    if alive != held:
        write_json(path, alive)


def _is_whole(lock: Path) -> bool:
    try:
        with parsing_once():  # the run that follows reads it too
            content, text = strictyaml.load(str(lock), COMPILED_LOCKFILE_SCHEMA)
    except DvcException:
        return False
    return "stages" in content and text.endswith("\n")  # the schema passes half a value


def _delete_dead_drafts(folder: Path) -> None:
    """They keep a disk full, and one in a folder that a stage reads makes that stage stale in every clone."""
    for name in ("data", "models", "reports"):
        for draft, writer in drafts(folder / name).items():
            if not psutil.pid_exists(writer):
                shutil.rmtree(draft, ignore_errors=True)


def delete_empty_runs(runs: Path) -> None:
    """DVC fails on a folder of its run cache that has no record in it."""
    for folder in runs.glob("*/*/"):
        with suppress(OSError):
            folder.rmdir()


def repair(folder: Path = Path()) -> None:
    """DVC writes these files only while it holds the repository's lock, so none is in the making."""
    try:
        repo = Repo(str(folder), _wait_for_lock=True)
    except DvcException:
        return  # the DVC command that follows reports it
    with repo, repo.lock:
        # Unfinished copies keep a disk full, and DVC would take one in the run cache for a record.
        for draft in list((folder / ".dvc/cache").rglob("*.tmp")):
            draft.unlink()
        delete_empty_runs(Path(repo.stage_cache.cache_dir))
        _delete_dead_drafts(folder)
        holders = folder / ".dvc/tmp" / RWLOCK_FILE
        if holders.is_file():
            _release_dead_holders(holders)
        lock = folder / "dvc.lock"
        if lock.is_file() and not _is_whole(lock):
            (folder / SCRATCH).mkdir(exist_ok=True)
            kept = lock.replace(folder / SCRATCH / "dvc.lock.damaged")
            print(
                f"Warning: {lock} was damaged, as by a full disk, and is now {kept}. "
                "The next run makes it again, from DVC's run cache.",
                file=sys.stderr,
            )
