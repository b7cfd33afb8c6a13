"""Making a new workspace from a backup. It shares no queue and no registry with the original."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from modsift.core.errors import ModsiftError, writing
from modsift.core.settings import PARAMS
from modsift.core.urls import SQLITE, split_password
from modsift.queue.store import copying
from modsift.registry.models import ModelRegistry
from modsift.registry.settings import LOCATION
from modsift.workspace.backup_archive import REGISTRY, Contents, read_contents, unpack
from modsift.workspace.document import split_comments, write_with_comments
from modsift.workspace.params import load_params
from modsift.workspace.runner.process import redact
from modsift.workspace.template import revive


def _destinations(contents: Contents, given: list[str]) -> list[str]:
    """Return the new URL of each queue. That of a SQLite file is relative to the new folder."""
    if not given and all(queue.url.startswith(SQLITE) for queue in contents.queues):
        return [SQLITE + queue.file for queue in contents.queues]
    if len(given) != len(contents.queues):
        originals = ", ".join(queue.url for queue in contents.queues) or "no queue"
        raise ModsiftError(
            f"The backup holds {originals}. Give --queue once for each queue, in that order: an empty "
            f"database, as postgresql://USER@HOST/NAME, or {SQLITE}queue.db for a file in the new folder."
        )
    if len(set(given)) < len(given):
        raise ModsiftError("Each queue needs a --queue of its own.")
    for url, queue in zip(given, contents.queues, strict=True):
        name = url.removeprefix(SQLITE)
        is_taken = name != queue.file and any(name == each.partition("/")[0] for each in contents.files)
        if url.startswith(SQLITE) and (is_taken or not re.fullmatch(r"\w[\w.-]*", name)):
            raise ModsiftError(
                f"--queue {url} must name a new file in the new folder, as {SQLITE}queue.db does."
            )
    return given


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """Yield a draft of the folder's files. The folder itself stays, since it may be a mount point."""
    is_new = not folder.exists()
    if not (is_new or folder.is_dir()):
        raise ModsiftError(f"{folder} is a file. Name a new folder, or an empty one.")
    if others := {path.name for path in folder.glob("*")} - {"lost+found"}:
        raise ModsiftError(f"{folder} holds other files, such as {min(others)}. Name a new or empty folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        with writing(folder), TemporaryDirectory(prefix=f".tmp-{os.getpid()}-", dir=folder) as draft:
            yield Path(draft)
            # Until params.yaml is there, no command takes it for a workspace.
            for path in sorted(Path(draft).iterdir(), key=lambda path: path.name == PARAMS.name):
                path.rename(folder / path.name)
    except BaseException:
        if is_new:
            shutil.rmtree(folder)
        raise


def _redirect(draft: Path, contents: Contents) -> None:
    """Make params.yaml name the new queues, and the registry beside it."""
    params = load_params(draft / PARAMS)
    new = {name: queue.url for queue in contents.queues for name in queue.datasets}
    moved = {name: url for name, url in new.items() if params.dataset(name).ingest.queue != url}
    if not moved and params.registry.location == REGISTRY:
        return
    document, comments = split_comments((draft / PARAMS).read_text(encoding="utf-8"))
    for name, url in moved.items():
        document["datasets"][name]["ingest"]["queue"] = url
    if "registry" in document:
        document["registry"]["location"] = REGISTRY
    write_with_comments(draft / PARAMS, document, comments)


def _check_models(draft: Path, contents: Contents) -> None:
    for name, number in contents.live.items():
        registry = ModelRegistry(name, draft / REGISTRY)
        registry.load(registry.index().versions[number - 1])


def _shared(folder: Path) -> Iterator[str]:
    """Say what the new workspace would have in common with another."""
    if location := os.environ.get(LOCATION):
        yield f"Warning: {LOCATION} names {location}. Unset it, or the restored registry is not used."
    for config in folder.glob(".dvc/config*"):
        for url in re.findall(r"(?m)^\s*url\s*=\s*(.+)$", config.read_text(encoding="utf-8")):
            if not re.fullmatch(r"\.\./[^.].*", url):
                yield f"Warning: retraining pushes to the original's DVC remote, {redact(url)}."


def _next_steps(folder: Path, contents: Contents) -> Iterator[str]:
    yield (
        f"Whatever was done after {contents.time:%Y-%m-%d %H:%M} UTC is undone, so repeat any erasure "
        "and any removal of an account or reset of a key."
    )
    options = "with the options and variables that the server had, once that has stopped"
    if any(queue.datasets for queue in contents.queues):
        yield f"Next, {options}: modsift start {shlex.quote(str(folder))}"
    elif contents.queues:
        url = contents.queues[0].url.replace(SQLITE, f"{SQLITE}{folder}/")
        yield f"Next, {options}: modsift serve --queue {shlex.quote(url)}"
    else:
        yield f"Next, in {folder}: modsift run"


def restore(file: Path, folder: Path, queues: list[str]) -> list[str]:
    """Check all of a backup while it is unpacked, and leave nothing unless it is sound. Say what was made."""
    contents = read_contents(file)
    urls = _destinations(contents, queues)
    with _filling(folder) as draft, ExitStack() as databases:
        unpack(file, contents, draft)
        for queue, url in zip(contents.queues, urls, strict=True):
            copying.resume(draft / queue.file)
            if url.startswith(SQLITE):
                (draft / queue.file).rename(draft / url.removeprefix(SQLITE))
            else:
                databases.enter_context(copying.loaded(draft / queue.file, url))
                (draft / queue.file).unlink()
            queue.url = split_password(url)[0]
        if contents.is_workspace:
            _redirect(draft, contents)
            _check_models(draft, contents)
            revive(draft)
    shared = _shared(folder) if contents.is_workspace else ()
    return [f"Restored {folder}.", *contents.describe(), *shared, *_next_steps(folder, contents)]
