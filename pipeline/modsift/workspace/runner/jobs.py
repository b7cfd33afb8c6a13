"""Running one stage in another checkout, which shares only the DVC remote.

The caller pushes the stage's inputs and sends their hashes with its params.yaml. The worker runs the
stage in a scratch workspace and pushes the result with DVC's run cache, from which the caller takes it.
A trial of a search is such a job, whose result is one small object in the remote.
"""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel
from ruamel.yaml import YAML

from modsift.core.errors import ModsiftError, NetworkError
from modsift.core.files import sha256
from modsift.core.settings import PARAMS
from modsift.models.settings import NeuralSettings
from modsift.version import __version__
from modsift.workspace.code import check_code, link_code, package_code
from modsift.workspace.layout import SCRATCH
from modsift.workspace.params import Params, read_document
from modsift.workspace.plan import write_plan, write_stage_settings
from modsift.workspace.runner.dvc import Dvc, Lock
from modsift.workspace.runner.events import CACHED_ONLY, NotCachedError

_FROM_CHECKOUT = ("dvc.yaml", ".dvcignore", ".dvc/config", ".dvc/config.local")
_NOT_SHARED = "The worker's result is not in this workspace's DVC remote. Both need the same remote."


class Job(BaseModel):
    """It passes through Prefect, so it holds settings and hashes only."""

    stage: str
    code: str
    params: dict[str, Any]
    inputs: Lock
    """dvc.lock, cut down to the stages whose outputs this one reads."""
    trial: dict[str, Any] | None = None
    """What a search asks for, in place of the stage's own result."""


def uses_lightning(params: Params, stage: str) -> bool:
    name, _, key = stage.partition("@")
    # A student stays here, where its teachers' bundles are.
    return (
        name == "train"
        and params.run(key).tier == "base"
        and isinstance(params.run(key).settings, NeuralSettings)
    )


def _code() -> str:
    check_code()
    parts = [package_code(), *map(sha256, [Path("dvc.yaml"), *sorted(Path("flows").glob("*.py"))])]
    return f"{__version__}+{hashlib.sha256(' '.join(parts).encode()).hexdigest()[:16]}"


def send(dvc: Dvc, stage: str, parents: list[str]) -> Job:
    parents = [name for name in parents if "@" in name]  # the worker links and configures for itself
    dvc.push(*parents)
    lock = dvc.locked()
    inputs = lock | {"stages": {name: lock["stages"][name] for name in parents}}
    params = YAML(typ="safe").load(PARAMS)
    params.pop("logger", None)  # its arguments may hold a password
    return Job(stage=stage, code=_code(), params=params, inputs=inputs)


def collect(dvc: Dvc, stage: str) -> None:
    try:
        dvc("repro", "--pull", "--single-item", stage, transfers=True, **{CACHED_ONLY: "1"})
    except NotCachedError as error:
        raise ModsiftError(_NOT_SHARED) from error


@contextmanager
def _remote() -> Iterator[Any]:
    from dvc.repo import Repo

    try:
        with Repo() as repo:
            yield repo.cloud.get_remote_odb()
    except FileNotFoundError:
        raise ModsiftError(_NOT_SHARED) from None
    except Exception as error:  # each kind of remote has errors of its own
        raise NetworkError(f"Cannot use the DVC remote ({type(error).__name__}).") from error


def put(content: bytes) -> str:
    """Store something in the DVC remote, and return the hash by which `get` finds it."""
    digest = hashlib.md5(content, usedforsecurity=False).hexdigest()
    with _remote() as objects:
        objects.add_bytes(digest, content)
    return digest


def get(digest: str) -> bytes:
    with _remote() as objects:
        return objects.fs.read_bytes(objects.oid_to_path(digest))


def execute(checkout: Dvc, job: Job) -> None:
    with furnished(checkout, job) as dvc:
        dvc("repro", "--single-item", job.stage)
        dvc.push("--run-cache", job.stage)


@contextmanager
def furnished(checkout: Dvc, job: Job) -> Iterator[Dvc]:
    """Yield a scratch workspace that has the job's settings and inputs."""
    read_document()
    ours = _code()
    if ours != job.code:
        raise ModsiftError(
            f"The worker refuses {job.stage}: its code is {ours} and the caller's is {job.code}. "
            "Give both the same modsift, dvc.yaml and flows/."
        )
    if not re.fullmatch(r"train@[\w-]+", job.stage) or not uses_lightning(
        Params.of(job.params, "The job"), job.stage
    ):
        raise ModsiftError(f"The worker runs Lightning stages only, not {job.stage}.")
    # The folder outlives the job, and so do the checkpoints in it.
    folder = SCRATCH / "jobs" / job.stage
    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".lock"):  # one job at a time has this host's GPU
        dvc = Dvc(checkout.log, folder)
        _furnish(folder, job)
        dvc.repair()
        dvc("pull", "--force", *job.inputs["stages"], transfers=True)
        yield dvc


def _furnish(folder: Path, job: Job) -> None:
    from dvc.config import Config

    for name in _FROM_CHECKOUT:
        (folder / name).unlink(missing_ok=True)
        if Path(name).is_file():
            shutil.copy(name, folder / name)
    # A remote in a folder may be relative to the checkout; Config resolves it.
    remotes = Config(".dvc")["remote"]
    with Config(str(folder / ".dvc")).edit("local") as config:
        config["core"]["no_scm"] = True
        for name, remote in remotes.items():
            config["remote"].setdefault(name, {})["url"] = str(remote["url"])
    # A logger names a class to import, so only this host's own params.yaml may choose it.
    logger = YAML(typ="safe").load(PARAMS).get("logger")
    YAML(typ="safe").dump(job.params | {"logger": logger}, folder / PARAMS)
    YAML(typ="safe").dump(job.inputs, folder / "dvc.lock")
    link_code(folder)
    params = Params.of(job.params, "The job")
    write_plan(params, folder)
    write_stage_settings(params, folder)
