"""The code that each stage runs, so that DVC reruns a stage only when that code changes.

In a workspace that `init` made, pipeline/modsift is a link to the installed package. DVC watches the link,
so neither dvc.yaml nor dvc.lock holds a path of one machine.
"""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.core.files import sha256
from modsift.models.families import HOMES
from modsift.workspace.layout import CODE, NO_FILE, STAGES

PACKAGE = Path(__file__).resolve().parents[1]
_SUFFIXES = (".py", ".txt", ".toml", ".html", ".css", ".js")

_ROWS = (
    *("core", "data/rows.py", "data/space.py", "data/split.py", "data/settings.py", "data/store.py"),
    *("data/table.py", "data/sampling.py", "data/decided.py", "data/cells.py", "data/numbers.py"),
)
_READING = ("core", "data", "data/catalog", "data/erasure", "data/formats", "data/readers")
_TEXT = ("text", "text/markup")
_SCORING = (*_ROWS, *_TEXT, "models", "models/context", "migrations", "bundle")
_MEASURING = (*_SCORING, "evaluation")
_ENCODING = ("encoders", "features")
_POLICIES = (*_ROWS, *_TEXT, *_ENCODING, "models", "models/nn", "models/policy")
STAGE_CODE = {
    "fetch": ("core",),
    "collect": ("core", "queue/store"),
    "lend": _ROWS,
    "ingest": _READING,
    "validate": ("core", "data", "data/validation"),
    "preprocess": (*_ROWS, *_TEXT, "api/preparing.py", "api/borrowing.py", "models/folds.py"),
    "embed": (*_ROWS, "text/vocabulary.py", "features"),
    "build_graph": (*_ROWS, "text/vocabulary.py", "features"),
    "train": (
        *_SCORING,
        "api/preparing.py",
        "api/fitting.py",
        "models/nn/memory.py",
        "encoders/frozen_encoder.py",
    ),
    "calibrate": (*_MEASURING, "api/calibrating.py"),
    "evaluate": (*_MEASURING, "evaluation/report", "api/evaluating.py", "encoders/frozen_encoder.py"),
    "resolve": ("core", "registry"),
    "check": (*_MEASURING, *_READING, "registry"),
    "report": (*_MEASURING, "evaluation/report", "workspace/results.py"),
    "task": (*_READING, "models/policy"),
    "encode": _POLICIES,
    "meta_train": _POLICIES,
    "meta_evaluate": _POLICIES,
    "adapt": (*_POLICIES, *_READING, "migrations", "bundle"),
}
"""The folders that each stage runs, beside its own module. A folder stands without the packages in it."""
_FAMILY_CODE = {
    "linear": ("models/linear",),
    "recurrent": ("models/recurrent", "models/nn", "features"),
    "graph": ("models/graph", "models/nn", *_ENCODING),
    "frozen": ("models/frozen", "models/linear", "models/nn", *_ENCODING),
    "transformer": ("models/transformer", "models/nn", *_ENCODING),
    "students": ("models/students", "models/nn", *_ENCODING),
    "policy": ("models/policy", *_ENCODING),
    "ensemble": (),
    "cascade": (),
}
"""What a stage runs as well, if it trains or scores with a family whose home is there."""


def _files(path: Path) -> Iterator[Path]:
    """Yield a file, or a folder's files with those of its folders that are no packages."""
    if not path.is_dir():
        yield path
        return
    for each in path.iterdir():
        is_resources = each.is_dir() and not (each / "__init__.py").exists()
        if is_resources or each.suffix in _SUFFIXES:
            yield from _files(each)


@cache
def _files_of(name: str) -> list[Path]:
    return list(_files(PACKAGE / name))


def stage_files(stage: str, families: Iterable[str] = ()) -> set[Path]:
    """Return the files that a stage runs with these model families."""
    names = {*STAGE_CODE[stage], f"workspace/stages/{STAGES[stage]}.py"}
    for family in families:
        names.update(_FAMILY_CODE[HOMES[family].model.partition(".")[0]])
    return {file for name in names for file in _files_of(name)}


def _line(file: Path, package: Path = PACKAGE) -> str:
    return f"{file.relative_to(package).as_posix()} {sha256(file)}"


_stage_line = cache(_line)  # stages share most of their files


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()[:16]


def stage_code(stage: str, families: Iterable[str] = ()) -> str:
    """Return a hash of the code that a stage runs with these model families."""
    return _digest(map(_stage_line, stage_files(stage, families)))


def package_code(package: Path = PACKAGE) -> str:
    """Return a hash that a checkout shares with a wheel built from it, which adds a workspace's template."""
    template = package / "workspace/template"
    files = (path for path in package.rglob("*") if path.suffix in _SUFFIXES)
    return _digest(_line(path, package) for path in files if not path.is_relative_to(template))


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
    (workspace / NO_FILE).write_text("This stands in plan.yaml for an optional file that is not given.\n")


def check_code() -> None:
    """Refuse to run a stage while DVC is watching other code than this."""
    if CODE.resolve() == PACKAGE or package_code(CODE) == package_code():
        return
    fix = "pip install -e ." if CODE.is_dir() and not CODE.is_symlink() else "modsift upgrade"
    raise ModsiftError(f"{CODE} is not the modsift that is running ({PACKAGE}). Run `{fix}` and try again.")
