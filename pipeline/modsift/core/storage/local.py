"""Sources on this machine: paths, globs, and a function of the user's, written as FILE.py:FUNCTION."""

import glob
import json
import os
import re
import runpy
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from natsort import natsorted

from modsift.core.errors import ModsiftError, quoted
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


def function_of(source: str) -> tuple[Path, str] | None:
    found = re.fullmatch(r"(.+\.py)(?::(\w+))?", source)
    return (Path(found[1]), found[2] or "rows") if found else None


def _plain(value: Any) -> Any:
    """Return a value that JSON lacks: a time, bytes, or one of NumPy's numbers."""
    if isinstance(value, bytes):
        return value.decode()
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def write_rows(rows: Iterable[Mapping[str, object]], target: Path) -> None:
    """Write the rows as JSON Lines."""
    with target.open("w", encoding="utf-8") as file:
        for number, row in enumerate(rows, start=1):
            try:
                file.write(json.dumps(dict(row), default=_plain) + "\n")
            except UnicodeDecodeError:
                raise ModsiftError(
                    f"Row {number} of the source holds bytes that are not UTF-8 text. "
                    "Convert that column in the query or the function, or leave it out."
                ) from None


def function_rows(path: Path, name: str) -> Iterator[Mapping[str, object]]:
    """Call the function, and yield the mappings that it gives."""
    path.stat()
    sys.path.insert(0, str(path.parent))  # as for a script, so that it can import its neighbours
    try:
        if not callable(function := runpy.run_path(str(path)).get(name)):
            raise ModsiftError(f"{path} has no function '{name}'.")
        for row in function():
            if not isinstance(row, Mapping):
                raise ModsiftError(
                    f"{path}: {name}() gave a {type(row).__name__}. It must give one dict for each row; "
                    "from a DataFrame, return frame.to_dict('records')."
                )
            yield {str(key): value for key, value in row.items()}
    except ModsiftError:
        raise
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise ModsiftError(f"{where}: {type(error).__name__}: {quoted(str(error), 500)}") from error
    finally:
        sys.path.remove(str(path.parent))
