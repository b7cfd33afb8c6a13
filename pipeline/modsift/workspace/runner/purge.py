"""Deleting every stored version of some datasets' outputs, and nothing of the others'.

DVC stores files under their hashes. Which dataset a hash belongs to is written in dvc.lock, in its versions
in git, and in the run cache. `dvc gc` would also delete whatever else shares the cache or the remote.
"""

import json
import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

from dvc.repo import Repo
from dvc_data.hashfile.db import get_index
from dvc_objects.fs.base import ObjectFileSystem
from ruamel.yaml import YAML

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic
from modsift.workspace.layout import KINDS, POLICIES, SCRATCH, VECTOR_CACHE, Layout
from modsift.workspace.outputs import delete_outputs, folders_of
from modsift.workspace.runner.owed import OWED, Debt, read_debts, write_debts
from modsift.workspace.runner.process import redact
from modsift.workspace.runner.repair import delete_empty_runs, repair

_LOCK = Path("dvc.lock")
Stage = dict[str, Any]


def _owner(path: str) -> str | None:
    match PurePosixPath(path).parts:
        case ("data", kind, name, *_) if kind in KINDS:
            return name
        case ("models" | "reports", name, *_):
            return name
    return None


def _writes_to(stage: Stage, datasets: Collection[str]) -> bool:
    return any(_owner(out["path"]) in datasets for out in stage.get("outs", []))


def _git(*words: str) -> str:
    if not shutil.which("git"):
        return ""
    return subprocess.run(["git", *words], capture_output=True, encoding="utf-8", check=False).stdout


def _locked_stages() -> Iterator[Stage]:
    commits = _git("log", "--all", "--reflog", "--full-history", "--format=%H", "--", str(_LOCK)).split()
    versions = [_git("show", f"{commit}:./{_LOCK}") for commit in commits]
    for text in [*versions, _LOCK.read_text(encoding="utf-8") if _LOCK.is_file() else ""]:
        yield from (YAML(typ="safe").load(text) or {}).get("stages", {}).values()


class _Store:
    """The cache, or a remote."""

    def __init__(self, objects: Any, runs: str) -> None:
        self.fs, self.objects = objects.fs, objects
        records = (
            [path for path in self.fs.find(runs) if not path.endswith(".tmp")] if self.fs.exists(runs) else []
        )
        self.runs: dict[str, Stage] = {
            path: YAML(typ="safe").load(self.fs.cat_file(path)) for path in records
        }
        self.hashes = set(objects.all()) if self.fs.exists(objects.path) else set()

    def members(self, folder: str) -> set[str]:
        listing = json.loads(self.fs.cat_file(self.objects.oid_to_path(folder)))
        return {entry["md5"] for entry in listing}

    def delete(self, hashes: set[str]) -> int:
        # A folder's listing and a run's record go last, so that a purge that stops can be run again.
        doomed = sorted(hashes & self.hashes, key=lambda each: each.endswith(".dir"))
        for each in doomed:
            self.fs.rm_file(self.objects.oid_to_path(each))
        return len(doomed)

    def forget(self, datasets: Collection[str]) -> None:
        for path, stage in self.runs.items():
            if _writes_to(stage, datasets):
                self.fs.rm_file(path)


@contextmanager
def _reaching(name: str, faults: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each kind of remote has errors of its own
        faults[name] = redact(str(error)) or type(error).__name__


def _open_remote(repo: Repo, name: str, owes: bool) -> _Store | None:
    """Return None for a remote that is known to hold nothing."""
    remote = repo.cloud.get_remote(name)
    files = remote.fs.join(remote.path, "files")
    if isinstance(remote.fs, ObjectFileSystem) or remote.fs.exists(files):
        return _Store(remote.odb, remote.fs.join(remote.path, "runs"))
    # A folder that is not mounted looks like one that was never pushed to. In the workspace itself, though,
    # it would leave its mount point or its link.
    if Path(remote.path).parent == Path(repo.root_dir) and not (owes or os.path.lexists(remote.path)):
        with closing(get_index(remote.odb)) as pushed:
            if not any(pushed):
                return None
    raise ModsiftError(f"{files} is missing. Mount it, or make that folder if nothing was ever pushed there")


def _hashes(stores: Collection[_Store], datasets: Collection[str], owed: Collection[str] = ()) -> set[str]:
    """Return the hashes that belong to these datasets alone."""
    ours = set(owed)
    others: set[str] = set()
    for stage in [*_locked_stages(), *(run for store in stores for run in store.runs.values())]:
        for entry in stage.get("deps", []) + stage.get("outs", []):
            if "md5" in entry and (owner := _owner(entry["path"])):
                (ours if owner in datasets else others).add(entry["md5"])
    for hashes in (ours, others):
        for folder in [each for each in hashes if each.endswith(".dir")]:
            if holder := next((store for store in stores if folder in store.hashes), None):
                hashes |= holder.members(folder)
    return ours - others


def _flow(read: str, written: str) -> tuple[str | None, str | None]:
    """Return from which dataset to which words may pass. Another's report holds only figures of them."""
    return _owner(read), None if written.startswith("reports/") else _owner(written)


def _stored_flows(stages: Iterable[Stage]) -> dict[tuple[str, str], set[str]]:
    """Return the hashes of what was made for one dataset from another, by the two."""
    flows = defaultdict[tuple[str, str], set[str]](set)
    for stage in stages:
        for dep, out in product(stage.get("deps", []), stage.get("outs", [])):
            source, target = _flow(dep["path"], out["path"])
            if source and target and source != target and "md5" in out:
                flows[source, target].add(out["md5"])
    return flows


def _is_pushed(repo: Repo, hashes: set[str]) -> bool:
    """A remote that does not answer may have them."""
    faults: dict[str, str] = {}
    for name in repo.config["remote"]:
        with _reaching(name, faults):
            store = _open_remote(repo, name, owes=False)
            if store and hashes & store.hashes:
                return True
    return bool(faults)


def made_from(datasets: Iterable[str], readings: Iterable[tuple[str, str]]) -> list[str]:
    """Return the datasets, and all that learn from one, or have a stored version that did.

    `readings` are the paths that today's stages read, each with one that they write.
    """
    found, flows = list(dict.fromkeys(datasets)), {_flow(*each) for each in readings}
    repair()
    with Repo(".", _wait_for_lock=True) as repo, repo.lock:
        cache = _Store(repo.cache.local, repo.stage_cache.cache_dir)
        stored = _stored_flows([*_locked_stages(), *cache.runs.values()])
        for name in found:  # which grows meanwhile
            learners = {target for source, target in flows if source == name and target}
            # A task's vectors are in every start, and so in the policies.
            if Layout(name).data("tasks").is_dir():
                learners.add(POLICIES)
            for (source, target), hashes in stored.items():
                is_new = source == name and target not in (*found, *learners)
                if is_new and (hashes & cache.hashes or _is_pushed(repo, hashes)):
                    learners.add(target)
            found.extend(sorted(learners.difference(found)))
    return found


def _delete_outputs(datasets: Collection[str]) -> None:
    for dataset in datasets:
        for folder in folders_of(dataset):
            delete_outputs(folder)
    # What a killed stage left behind, checkpoints, a worker's copies, and what `dvc plots` drew.
    folders = [*Path("data").glob("*/.tmp-*"), SCRATCH / "checkpoints", SCRATCH / "jobs", Path("dvc_plots")]
    folders += [VECTOR_CACHE / name for name in datasets] + [VECTOR_CACHE] * (POLICIES in datasets)
    for folder in filter(Path.is_dir, folders):
        shutil.rmtree(folder)


def _unlock(datasets: Collection[str]) -> None:
    """Without this, `dvc push` and `dvc pull` would look for what is gone."""
    if _LOCK.is_file():
        yaml = YAML()
        lock = yaml.load(_LOCK)
        for name, stage in list(lock["stages"].items()):
            if _writes_to(stage, datasets):
                del lock["stages"][name]
        with atomic(_LOCK) as draft:
            yaml.dump(lock, draft)


def _purge_remotes(
    repo: Repo, cache: _Store, datasets: Collection[str], faults: dict[str, str]
) -> tuple[set[str], dict[str, int]]:
    """Return the datasets' hashes, and the files deleted from each remote that has confirmed."""
    debts, remotes, deleted = read_debts(), dict[str, _Store](), {}
    for name in dict.fromkeys([*debts, *(repo.config["remote"] if datasets else ())]):
        with _reaching(name, faults):
            if store := _open_remote(repo, name, name in debts):
                remotes[name] = store
    stores = [cache, *remotes.values()]
    hashes = _hashes(stores, datasets)
    for name in (*remotes, *faults):
        debt = debts.get(name, Debt())
        owed = _hashes(stores, debt.datasets, debt.hashes) if name in debts else set()
        debts[name] = Debt(datasets=sorted({*debt.datasets, *datasets}), hashes=sorted(hashes | owed))
    write_debts(debts)
    for name, store in remotes.items():
        with _reaching(name, faults):
            deleted[f"the DVC remote '{name}'"] = store.delete(set(debts[name].hashes))
            store.forget(debts[name].datasets)
            del debts[name]
    write_debts(debts)
    return hashes, deleted


def purge(datasets: Collection[str] = ()) -> dict[str, int]:
    """Return how many files were deleted from the cache and from each remote. What was owed goes too."""
    faults: dict[str, str] = {}
    repair()
    with Repo(".", _wait_for_lock=True) as repo, repo.lock:
        cache = _Store(repo.cache.local, repo.stage_cache.cache_dir)
        hashes, deleted = _purge_remotes(repo, cache, datasets, faults)
        if datasets:
            deleted["the DVC cache"] = cache.delete(hashes)
            cache.forget(datasets)
            delete_empty_runs(Path(repo.stage_cache.cache_dir))
            _unlock(datasets)
            _delete_outputs(datasets)
        # DVC remembers there which files each remote has.
        shutil.rmtree(repo.site_cache_dir, ignore_errors=True)
    if faults:
        failed = "; ".join(f"the DVC remote '{name}' failed ({fault})" for name, fault in faults.items())
        dataset = min(read_debts()[min(faults)].datasets, key=POLICIES.__eq__, default="DATASET")
        raise ModsiftError(
            f"The erasure is not complete: {failed}. {OWED} lists what is left, so commit it. "
            f"The next retraining tries again, and so does: modsift erase {dataset} --gone"
        )
    return deleted
