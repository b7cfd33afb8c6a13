"""The files of a workspace that a command's output must not replace."""

import glob
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.core.urls import SQLITE
from modsift.core.yaml import PARAMS, read_yaml
from modsift.workspace.outputs import is_output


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
