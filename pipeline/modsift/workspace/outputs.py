"""Telling the files that modsift wrote from the user's, so that neither replaces the other."""

import glob
from collections.abc import Iterable, Iterator
from contextlib import chdir, suppress
from pathlib import Path

from modsift.batch.history.folder import INDEX, SUMMARY
from modsift.bundle.manifest import MANIFEST
from modsift.core.errors import ModsiftError
from modsift.core.fetch import LISTING
from modsift.core.files import read_json
from modsift.core.settings import PARAMS, read_yaml
from modsift.core.urls import SQLITE
from modsift.workspace.layout import KINDS, POLICIES, STAGE_SETTINGS, Layout


def _in_bundle(path: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return path.name in (MANIFEST, *read_json(path.with_name(MANIFEST))["files"])
    return False


def _is_written(path: Path) -> bool:
    """Return whether a stage writes such a file, given that the path names a dataset of the workspace."""
    match path.parts:
        case parts if any(part.startswith(".tmp-") for part in parts):  # a killed stage left it
            return True
        case ("data", "sources" | "decided" as kind, name, _, *_):
            return Path("data", kind, name, LISTING).is_file()
        case ("data", "resolved", _, _, _):
            return True
        case ("data", "ingested" | "validated" | "tokens", _, _):
            return path.with_name("rows.parquet").is_file()
        case ("data", "trained", _, "base" | "alone" | "ensembles" | "students" | "cascades", _, _, *_):
            return True
        case ("data", "lent", _, _, "rows.parquet"):
            return True
        case ("data", "tasks", _, _):
            return path.suffix == ".parquet"
        case ("data", "encoded" | "starts", name, _, _, *_):
            return name == POLICIES
        case ("data", "vectors" | "graph" | "teacher" | "student", _, _):
            return path.suffix in (".json", ".npy", ".npz")
        case ("models", _, _, _):
            return _in_bundle(path)
        case ("reports", _, "report.html" | "metrics.json" | "summary.json"):
            return True
        case ("reports", _, "curves", _, "plots", "metrics", _, _):
            return path.suffix == ".tsv"
        case ("reports", name, "validation", _, *_):
            return Path("reports", name, "validation/summary.json").is_file()
        case ("reports", _, "runs", _, _, *_) | ("reports", "policies", _, _) | ("reports", "_checks", _):
            return path.suffix == ".json"
    return False


def is_output(path: Path) -> bool:
    """Return whether modsift or DVC wrote this file, which a glob such as **/*.csv must then leave out."""
    if not path.resolve().is_relative_to(Path.cwd()):
        return False
    path = path.resolve().relative_to(Path.cwd())
    match path.parts:
        case (*_, "current" | "previous", _) if all(
            path.with_name(each).is_file() for each in (INDEX, SUMMARY)
        ):
            return True
        case ("data", "sources" | "decided" | "resolved", *_) | ("models", *_):
            return _is_written(path)
        case ("data", _, name, _, *_) | ("reports", name, _, *_):
            known = name in (POLICIES, "_checks") or Layout(name).data("ingested").is_dir()
            return known and _is_written(path)
        case ("registry", name, "versions" | "index.json", *_):
            return Path("registry", name, "index.json").is_file()
        case ("reviews", _, _):
            return path.suffix == ".json" and len(path.stem) == 16 and not path.stem.strip("0123456789abcdef")
        case ("storage", "files", "md5", *_) | ("storage", "runs", _, _, _) | ("dvc_plots", *_):
            return True
    return path == STAGE_SETTINGS


def folders_of(dataset: str) -> list[Path]:
    layout = Layout(dataset)
    return [*map(layout.data, KINDS), layout.models, layout.reports]


def delete_outputs(folder: Path) -> None:
    """Delete what stages wrote under a folder, and the folders that this leaves empty."""
    paths = sorted([folder, *folder.rglob("*")], reverse=True)
    for path in [path for path in paths if path.is_file() and _is_written(path)]:
        path.unlink()
    for path in paths:
        with suppress(OSError):
            path.rmdir()


def check_free(folders: Iterable[Path]) -> None:
    """Refuse to make outputs of folders that hold the user's files. A stage replaces its folder whole."""
    for folder in folders:
        for path in (folder, *folder.rglob("[!.]*")):
            if path.is_file() and not _is_written(path):
                raise ModsiftError(
                    f"{path} is not modsift's, and a stage would replace {folder} with its output. "
                    "Move the file, or choose another name."
                )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _is_named(file: Path) -> bool:
    """Return whether a value in params.yaml is the file, a folder that holds it, or a glob of either."""
    values = set[str]()
    with suppress(ModsiftError):  # scoring needs no workspace, so a broken one must not stop it
        values.update(each.removeprefix(SQLITE) for each in _texts(read_yaml(PARAMS)))
    patterns = [*values, *map(glob.escape, values)]
    paths = (path for each in patterns for path in glob.iglob(each, recursive=True))  # noqa: PTH207 (absolute)
    return any(file.is_relative_to(Path(path).resolve()) for path in paths)


def check_not_own(output: Path) -> None:
    """Refuse a file that is read or written by the current workspace, or by one that the file lies in."""
    if not output.is_file():
        return
    file = output.resolve()
    for folder in dict.fromkeys([Path.cwd(), *file.parents]):
        if not (folder / PARAMS).is_file():
            continue
        with chdir(folder):
            if is_output(file) or _is_named(file):
                raise ModsiftError(
                    f"{output} is a file that the workspace {folder} reads or writes. "
                    "Give the output another name or folder."
                )
