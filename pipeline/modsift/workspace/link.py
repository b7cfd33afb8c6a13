"""Let DVC see the code that runs.

dvc.yaml lists source files under pipeline/modsift as dependencies. In a workspace made by `init`,
that path is a link to the installed package, so an upgrade changes the dependencies while dvc.yaml
and dvc.lock hold no path of one machine.
"""

from pathlib import Path

from modsift.config.code import PACKAGE, code_hash
from modsift.config.errors import ModsiftError
from modsift.config.layout import CODE, LINKED


def link_code(workspace: Path = Path()) -> None:
    link = workspace / CODE
    if link.is_symlink() and link.resolve() != PACKAGE:
        link.unlink()
    if not link.exists():
        link.parent.mkdir(exist_ok=True)
        (link.parent / ".gitignore").write_text(f"/.gitignore\n/{link.name}\n")
        link.symlink_to(PACKAGE, target_is_directory=True)
    (workspace / LINKED).parent.mkdir(exist_ok=True)
    (workspace / LINKED).write_text(f"{CODE} holds the code that the stages run.\n")


def check_code() -> None:
    """Refuse to run a stage while DVC is tracking other code than this."""
    if CODE.resolve() == PACKAGE or code_hash(CODE) == code_hash():
        return
    fix = "pip install -e ." if CODE.is_dir() and not CODE.is_symlink() else "modsift init ."
    raise ModsiftError(f"{CODE} is not the modsift that is running ({PACKAGE}). Run `{fix}` and try again.")
