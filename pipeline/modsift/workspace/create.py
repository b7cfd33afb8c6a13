"""`modsift init`."""

import shutil
import subprocess
from itertools import count
from pathlib import Path

from modsift.config.base import NO_FILE
from modsift.config.code import PACKAGE
from modsift.config.errors import ModsiftError
from modsift.config.files import atomic
from modsift.config.layout import CODE, PARAMS
from modsift.config.params import read_document
from modsift.workspace.edit import SECTIONS, write_document
from modsift.workspace.link import link_code

_PACKED = PACKAGE / "workspace" / "template"
TEMPLATE = _PACKED if _PACKED.is_dir() else PACKAGE.parents[1]
"""A wheel carries copies of the checkout's files; an editable install reads the checkout's own."""

_STAGES = "dvc.yaml"
_COPIED = (NO_FILE, "prefect.yaml", "prefect.toml", ".dvc/config", ".dvc/.gitignore")
_APPENDED = (".gitignore", ".dvcignore")
_SAMPLE = "sample"


def is_workspace(folder: Path) -> bool:
    stages = folder / _STAGES
    return stages.is_file() and b"modsift stage" in stages.read_bytes() and (folder / PARAMS).is_file()


def _managed() -> list[str]:
    """Return the files that belong to a release. The others are the user's once they are made."""
    return [_STAGES, *sorted(f"flows/{path.name}" for path in (TEMPLATE / "flows").glob("*.py"))]


def refresh(folder: Path) -> list[Path]:
    """Bring a workspace up to the installed release. Return the copies kept of files that differed."""
    link_code(folder)
    backups = []
    for name in _managed():
        target, current = folder / name, (TEMPLATE / name).read_bytes()
        if target.exists():
            if target.read_bytes() == current:
                continue
            backups.append(next(path for n in count(1) if not (path := folder / f"{name}.{n}.bak").exists()))
            shutil.copyfile(target, backups[-1])
        with atomic(target) as draft:
            draft.write_bytes(current)
    return backups


def create(folder: Path, sample: bool) -> None:
    samples = (
        [f"data/{_SAMPLE}/{path.name}" for path in (TEMPLATE / "data" / _SAMPLE).iterdir()] if sample else []
    )
    for name in (*_managed(), *_COPIED, str(PARAMS), str(CODE), *samples):
        if (folder / name).exists():
            raise ModsiftError(
                f"{folder / name} exists already, and modsift would overwrite it. Choose another folder."
            )
    for name in (*_managed(), *_COPIED, *samples):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / name, folder / name)
    for name in _APPENDED:
        with (folder / name).open("ab") as file:
            file.write(b"\n" * (file.tell() > 0) + (TEMPLATE / name).read_bytes())
    document = read_document(TEMPLATE / PARAMS)
    # A checkout's params.yaml may have gained other datasets.
    kept = {_SAMPLE} if sample else set()
    document.update({section: {} for section in SECTIONS if section not in ("datasets", "runs")})
    document["datasets"] = {name: entry for name, entry in document["datasets"].items() if name in kept}
    document["runs"] = {key: run for key, run in document["runs"].items() if run["dataset"] in kept}
    write_document(document, folder / PARAMS)
    link_code(folder)
    _start_git(folder, [*_managed(), *_COPIED, *_APPENDED, str(PARAMS), *samples])


def _start_git(folder: Path, files: list[str]) -> None:
    """Give a folder outside git a repository with one commit, which `dvc exp` and `dvc metrics diff` need."""
    if not shutil.which("git"):
        (folder / ".dvc" / "config.local").write_text("[core]\n    no_scm = true\n")
        return

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)

    # check-ignore exits with 1 inside a repository that would track the file.
    if git("check-ignore", "--quiet", _STAGES).returncode == 1:
        return
    defaults = {"user.name": "modsift", "user.email": "modsift@localhost"}
    identity = [
        word
        for key, value in defaults.items()
        if git("config", key).returncode
        for word in ("-c", f"{key}={value}")
    ]
    for command in (
        ["init"],
        ["add", "--force", *files],
        [*identity, "commit", "-m", "Start a modsift workspace"],
    ):
        if (result := git(*command)).returncode:
            raise ModsiftError(
                f"The workspace is ready, but git could not commit it: {result.stderr.strip()}"
            )
