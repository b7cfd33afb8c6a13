"""The files that paths and globs stand for."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from natsort import natsorted

from modsift.core.errors import ModsiftError
from modsift.core.files import is_table


def is_glob(source: str) -> bool:
    return any(mark in source for mark in "*?[") and not Path(source).exists()


def _files(source: str) -> Iterator[Path]:
    if is_glob(source):
        matches = glob.glob(source, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
        for path in map(Path, matches):
            if is_table(path.name):
                yield from _files(str(path))
    elif (path := Path(source)).is_dir():
        yield from (
            each for each in path.rglob("*") if each.is_file() and is_table(each.relative_to(path).as_posix())
        )
    else:
        path.stat()
        yield path


def local_files(sources: Sequence[str]) -> dict[str, Path]:
    """Return the files under their names within the source, with export-9 before export-10."""
    found: dict[Path, Path] = {}
    for source in sources:
        if not (files := list(_files(source))):
            raise ModsiftError(
                f"No file matches {source}." if is_glob(source) else f"The folder {source} holds no file."
            )
        found |= {Path(os.path.normpath(path.absolute())): path for path in files}
    root = os.path.commonpath([path.parent for path in found])
    return dict(natsorted((path.relative_to(root).as_posix(), given) for path, given in found.items()))
