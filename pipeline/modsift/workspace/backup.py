"""Taking a backup of a workspace or a queue, while its server runs and retrains.

The queue is copied first. So the registry has every version that the queue names, and params.yaml has the
marks of every erasure that the queue has seen.
"""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import count
from pathlib import Path

from modsift.bundle.manifest import MANIFEST
from modsift.core.errors import ModsiftError
from modsift.core.files import is_stream, portable
from modsift.core.settings import PARAMS
from modsift.core.store import Store, open_store
from modsift.core.text import well_formed
from modsift.core.urls import SQLITE, scheme, split_password
from modsift.queue.store import copying
from modsift.registry.index import PROFILE
from modsift.registry.models import ModelRegistry
from modsift.registry.settings import registry_location
from modsift.workspace.backup_archive import REGISTRY, Queue, Writer, head, is_backup, writing
from modsift.workspace.layout import CODE, NO_FILE, POLICIES, SCRATCH, TRAINING_SECONDS, VECTOR_CACHE
from modsift.workspace.outputs import is_output
from modsift.workspace.params import Params, load_params
from modsift.workspace.template import is_workspace

_REMADE = {
    *map(Path, (NO_FILE, REGISTRY, ".dvc/cache", ".dvc/tmp")),
    *(SCRATCH / name for name in ("checkpoints", "jobs", "rescorings", "last-run.json", "retrain.log")),
    *(CODE, TRAINING_SECONDS, VECTOR_CACHE),
}
_NO_DATA = re.compile(r"\.git|__pycache__|lost\+found|\.tmp-\d+-\w+|\.(\w+_cache|hypothesis)")
_NO_PLACES = {"queue", "location", "credit", "licence", "query", "erased"}
"""The keys of params.yaml whose values are in the backup wherever they are, or are no paths."""


def _is_inside(path: str) -> bool:
    return not (scheme(path) or Path(path).is_absolute() or path.startswith("~") or ".." in Path(path).parts)


def _own_files(params: Params, left_out: list[str]) -> Iterator[Path]:
    """Yield every file of the workspace but those of the registry, and those that a run makes again."""
    registry, outputs = Path(registry_location()).expanduser().resolve(), {*params.datasets, POLICIES}
    if Path(REGISTRY).exists() and Path(REGISTRY).resolve() != registry:
        left_out.append(f"{REGISTRY}/, since the registry in use is {registry_location()}")

    def is_remade(path: Path) -> bool:
        match path.parts:
            case ("reviews", *_):
                return False
            case ("models", name, *_) if name not in outputs:
                return False
        return (path.parent == SCRATCH and path.suffix == ".lock") or is_output(path)

    def under(folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path in _REMADE or _NO_DATA.fullmatch(path.name) or Path(os.path.realpath(path)) == registry:
                continue
            if well_formed(path.name) != path.name:
                left_out.append(f"{path.as_posix()!a}, whose name is not UTF-8")
            elif path.is_symlink() and not path.is_file():
                left_out.append(f"{path}, which is a link to {path.readlink()}")
            elif path.is_dir() and not (path / "pyvenv.cfg").exists():
                with suppress(FileNotFoundError):  # a stage has just deleted it
                    yield from under(path)
            elif path.is_file() and not is_remade(path):
                yield path

    return under(Path())


def _is_log(path: Path, databases: Collection[Path]) -> bool:
    """One that has outlived its database would damage a restored queue of that name."""
    database, _, kind = str(path).rpartition("-")
    return kind in ("wal", "shm", "journal") and (Path(database) in databases or database.endswith(".db"))


def _sorted_out(paths: Iterator[Path]) -> tuple[list[Path], list[Path]]:
    """Return the plain files and the databases. Earlier backups and the databases' logs are neither."""
    plain, databases = list[Path](), list[Path]()
    for path in paths:
        with suppress(FileNotFoundError):
            start = head(path)
            if copying.is_sqlite(start):
                databases.append(path)
            elif not is_backup(start):
                plain.append(path)
    return [path for path in plain if not _is_log(path, databases)], databases


def _identity(url: str) -> str | Path:
    return Path(url.removeprefix(SQLITE)).resolve() if url.startswith(SQLITE) else split_password(url)[0]


def _add_copy(writer: Writer, name: str, copy: Path) -> None:
    with copy.open("rb") as file:
        writer.add(name, file)
    copy.unlink()


def _add_queues(writer: Writer, urls: list[str], readers: dict[str, str], taken: Collection[Path]) -> None:
    """A queue keeps its place in the workspace. One from elsewhere gets a name that is free."""
    names = (f"queue{f'-{number}' * (number > 1)}.db" for number in count(1))
    free = (name for name in names if Path(name) not in taken)
    distinct: dict[str | Path, str] = {}
    for url in urls:
        distinct.setdefault(_identity(url), url)
    for identity, url in distinct.items():
        place = portable(url.removeprefix(SQLITE)) if url.startswith(SQLITE) else url
        copy = writer.scratch / "queue"
        queue = Queue(
            file=place if Path(place) in taken else next(free),
            url=split_password(url)[0],
            items=copying.snapshot(url, copy),
            datasets=[name for name, read in readers.items() if _identity(read) == identity],
        )
        _add_copy(writer, queue.file, copy)
        writer.contents.queues.append(queue)


def _add_version(writer: Writer, store: Store, folder: str) -> bool:
    """Copy what there is of a version, and return whether that is all of it."""

    def add(name: str) -> str | None:
        stored = store.get(f"{folder}/{name}")
        return stored and writer.add(f"{REGISTRY}/{folder}/{name}", BytesIO(stored.content)).sha256

    manifest = store.get(f"{folder}/{MANIFEST}")
    if not manifest or add(MANIFEST) != Path(folder).name:
        return False
    add(PROFILE)  # a model from outside has none
    return all(add(name) == digest for name, digest in json.loads(manifest.content)["files"].items())


def _add_registry(writer: Writer, params: Params) -> None:
    """An index names only whole versions, which never change. So it is read once, and then they are."""
    location = registry_location()
    store, names = open_store(location), {*params.datasets, *params.policies}
    names.update(reference.partition("@")[0] for reference in params.references.values())
    if _is_inside(location):  # one elsewhere may hold other workspaces' models too
        names.update(path.parent.name for path in Path(location).glob("*/index.json"))
    for name in sorted(names):
        index = ModelRegistry(name).index()
        for number, version in enumerate(index.versions, start=1):
            if _add_version(writer, store, f"{name}/versions/{version.digest}"):
                continue
            if number == index.live:
                raise ModsiftError(
                    f"The files of {name}@{number} in {location} are missing or damaged, so no backup was "
                    "written. Promote another version."
                )
            writer.contents.left_out.append(f"{name}@{number}, whose files were deleted or are damaged")
        if index.versions:
            writer.add(f"{REGISTRY}/{name}/index.json", BytesIO(index.model_dump_json(indent=1).encode()))
        if index.live:
            writer.contents.live[name] = index.live


def _places_outside(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key not in _NO_PLACES]
    if isinstance(value, list):
        for each in value:
            yield from _places_outside(each)
    elif isinstance(value, str) and not _is_inside(value):
        yield value


def _add_workspace(writer: Writer, given: list[str]) -> None:
    settings, params, contents = PARAMS.read_bytes(), load_params(), writer.contents
    contents.is_workspace = True
    plain, databases = _sorted_out(_own_files(params, contents.left_out))
    readers = {name: each.ingest.queue for name, each in params.datasets.items() if each.ingest.queue}
    unread = [f"{SQLITE}{path}" for path in databases if copying.is_queue(path)]
    # A URL that is given may have the password that params.yaml lacks.
    _add_queues(writer, [*given, *readers.values(), *unread], readers, {*plain, *databases})
    _add_registry(writer, params)
    for path in databases:
        if f"{SQLITE}{path}" not in unread:
            copying.copy_sqlite(path, writer.scratch / "other")
            _add_copy(writer, path.as_posix(), writer.scratch / "other")
    for path in plain:
        with suppress(FileNotFoundError), path.open("rb") as file:
            writer.add(path.as_posix(), file, os.fstat(file.fileno()).st_mode)
    for place in dict.fromkeys(_places_outside(params.model_dump(mode="json", exclude_defaults=True))):
        contents.left_out.append(f"{place}, which {PARAMS} names outside the workspace")
    if PARAMS.read_bytes() != settings:  # it may name files that came after the others were listed
        raise ModsiftError(f"{PARAMS} changed during the backup, so none was written. Try again.")


def back_up(output: Path, queues: list[str]) -> list[str]:
    """Write a backup of the current workspace, if this is one, and of these queues. Say what it holds."""
    if not (queues or is_workspace(Path())):
        raise ModsiftError("This is no workspace. Change to one, or name a queue with --queue URL.")
    if output.is_dir():
        raise ModsiftError(f"{output} is a folder. Name a file, such as {output / 'backup.zip'}.")
    if output.is_file() and not is_stream(output) and (start := head(output)) and not is_backup(start):
        raise ModsiftError(f"{output} exists, and is no backup. Name another file.")
    with writing(output) as writer:
        if is_workspace(Path()):
            _add_workspace(writer, queues)
        else:
            _add_queues(writer, queues, {}, ())
            writer.contents.left_out.append("models and settings, since this folder is no workspace")
    return [
        *writer.contents.describe(),
        f"Wrote {output}. It holds comments and secrets, so keep it private.",
    ]
