"""Making a workspace from the files that come with modsift."""

import shutil
import subprocess
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from modsift.core.errors import ModsiftError
from modsift.core.settings import PARAMS, write_yaml
from modsift.workspace.code import PACKAGE, link_code
from modsift.workspace.layout import CODE, PLAN, STAGE_SETTINGS, STAGES_FILE
from modsift.workspace.params import PARAMS_VERSION, Params, read_document
from modsift.workspace.plan import write_plan

_PACKED = PACKAGE / "workspace" / "template"
TEMPLATE = _PACKED if _PACKED.is_dir() else PACKAGE.parents[1]
"""A wheel carries copies of the checkout's files; an editable install reads the checkout's own."""

_COPIED = ("prefect.yaml", "prefect.toml", ".dvc/config", ".dvc/.gitignore")
_APPENDED = (".gitignore", ".dvcignore")
_SAMPLE = "sample"


def is_workspace(folder: Path) -> bool:
    stages = folder / STAGES_FILE
    return stages.is_file() and b"modsift stage" in stages.read_bytes() and (folder / PARAMS).is_file()


def managed_files() -> list[str]:
    """Return the files that belong to a release. The others are the user's once they are made."""
    return [str(STAGES_FILE), *sorted(f"flows/{path.name}" for path in (TEMPLATE / "flows").glob("*.py"))]


def create(folder: Path, sample: bool) -> None:
    samples = [f"data/{_SAMPLE}/{path.name}" for path in (TEMPLATE / "data" / _SAMPLE).iterdir()] * sample
    copied, written = [*managed_files(), *_COPIED, *samples], [str(PARAMS), str(PLAN)]
    for name in (*copied, *written, str(CODE), str(STAGE_SETTINGS)):
        if (folder / name).exists():
            raise ModsiftError(
                f"{folder / name} exists already, and modsift would overwrite it. Choose another folder."
            )
    for name in copied:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / name, folder / name)
    for name in _APPENDED:
        with (folder / name).open("ab") as file:
            file.write(b"\n" * (file.tell() > 0) + (TEMPLATE / name).read_bytes())
    # A checkout's params.yaml may have gained other entries.
    ours, document = read_document(TEMPLATE / PARAMS), new_document()
    if sample:
        document["datasets"] = {_SAMPLE: ours["datasets"][_SAMPLE]}
    write_yaml(folder / PARAMS, document)
    write_plan(Params.of(document), folder)
    link_code(folder)
    _start_git(folder, [*copied, *written, *_APPENDED])


def revive(folder: Path) -> None:
    """Give a copy of a workspace's files what is particular to a place: its link and its repository."""
    link_code(folder)
    tracked = [*managed_files(), *_COPIED, *_APPENDED, str(PARAMS), str(PLAN)]
    _start_git(folder, [name for name in tracked if (folder / name).is_file()])


def new_document() -> CommentedMap:
    document = CommentedMap(version=PARAMS_VERSION)
    document.yaml_set_start_comment(
        "What you have decided. Any setting that is not here has its default.\n"
        "`modsift dataset add` and `modsift model add` write entries. Edit them freely, then: modsift run"
    )
    return document


def _start_git(folder: Path, files: list[str]) -> None:
    """Give a folder outside git a repository with one commit, which `dvc exp` and `dvc metrics diff` need."""
    if not shutil.which("git"):
        (folder / ".dvc" / "config.local").write_text("[core]\n    no_scm = true\n")
        return

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)

    # check-ignore exits with 1 inside a repository that would track the file.
    if git("check-ignore", "--quiet", str(STAGES_FILE)).returncode == 1:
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
        result = git(*command)
        if result.returncode:
            raise ModsiftError(
                f"The workspace is ready, but git could not commit it: {result.stderr.strip()}"
            )
