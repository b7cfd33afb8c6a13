"""The code that each stage runs, so that DVC reruns a stage only when that code changes.

In a workspace that `init` made, pipeline/modsift is a link to the installed package. DVC watches the link,
so neither dvc.yaml nor dvc.lock holds a path of one machine.
"""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.core.files import sha256
from modsift.models.families import HOMES
from modsift.workspace.layout import CODE, NO_FILE, STAGES_FILE
from modsift.workspace.stages import STAGES

PACKAGE = Path(__file__).resolve().parents[1]
_RESOURCES = (".txt", ".toml", ".html", ".css", ".js")
_INERT = {
    *("modsift.version", "modsift.core.errors", "modsift.models.families"),
    *("modsift.workspace.code", "modsift.workspace.layout", "modsift.workspace.params"),
}
"""Modules that change no stage's result. DVC watches the settings' values and the paths for itself."""


def _file(module: str) -> Path:
    return PACKAGE.parent / f"{module.replace('.', '/')}.py"


@cache
def _imports(module: str) -> set[str]:
    nodes = ast.walk(ast.parse(_file(module).read_bytes()))
    names = {
        name
        for node in nodes
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("modsift.")
        for name in (str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names))
    }
    # A name that is imported may differ from a module only in case, which some file systems ignore.
    return {name for name in names - _INERT if name.islower() and _file(name).is_file()}


def files_of(modules: Iterable[str]) -> set[Path]:
    """Return the files of these modules and of all that they import, with the resources that they read."""
    seen, pending = set[str](), set(modules)
    while pending:
        seen |= pending
        pending = set[str]().union(*map(_imports, pending)) - seen
    files = set(map(_file, seen))
    folders = {file.parent for file in files if b"__file__" in file.read_bytes()}
    return files | {path for folder in folders for path in folder.rglob("*") if path.suffix in _RESOURCES}


def _digest(files: Iterable[Path], package: Path = PACKAGE) -> str:
    listing = sorted(f"{file.relative_to(package).as_posix()} {sha256(file)}" for file in files)
    return hashlib.sha256("\n".join(listing).encode()).hexdigest()[:16]


@cache
def stage_code(stage: str, families: frozenset[str] = frozenset()) -> str:
    """Return a hash of the code that a stage runs with these model families."""
    modules = [f"modsift.models.{HOMES[family].model}" for family in families]
    return _digest(files_of([f"modsift.workspace.stages.{STAGES[stage]}", *modules]))


def package_code(package: Path = PACKAGE) -> str:
    """Return a hash that a checkout shares with a wheel built from it, which adds files that never run."""
    added = {package / "workspace/template"}
    files = (path for path in package.rglob("*") if path.suffix in (".py", *_RESOURCES))
    return _digest((path for path in files if added.isdisjoint([path, *path.parents])), package)


def link_code(workspace: Path = Path()) -> None:
    link = workspace / CODE
    if link.is_symlink() and link.resolve() != PACKAGE:
        link.unlink()
    if not link.exists():
        link.parent.mkdir(exist_ok=True)
        ignore = link.parent / ".gitignore"
        lines = ignore.read_text(encoding="utf-8").splitlines() if ignore.is_file() else ["/.gitignore"]
        if f"/{link.name}" not in lines:
            ignore.write_text("\n".join([*lines, f"/{link.name}", ""]), encoding="utf-8")
        link.symlink_to(PACKAGE, target_is_directory=True)
    (workspace / NO_FILE).parent.mkdir(exist_ok=True)
    if is_released_pipeline(workspace):
        (workspace / "data/linked").write_text(f"{CODE} holds the code that the stages run.\n")
    else:
        (workspace / NO_FILE).write_text("This stands in plan.yaml for an optional file that is not given.\n")


def is_released_pipeline(workspace: Path = Path()) -> bool:
    """Return whether dvc.yaml is still that of release 0.1.0."""
    return b"data/linked" in (workspace / STAGES_FILE).read_bytes()


def check_code() -> None:
    """Refuse to run a stage while DVC is watching other code than this."""
    if CODE.resolve() == PACKAGE or package_code(CODE) == package_code():
        return
    fix = "pip install -e ." if CODE.is_dir() and not CODE.is_symlink() else "modsift upgrade"
    raise ModsiftError(f"{CODE} is not the modsift that is running ({PACKAGE}). Run `{fix}` and try again.")
