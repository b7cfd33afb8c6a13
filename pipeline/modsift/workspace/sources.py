"""The source of a dataset or a check, as params.yaml and DVC need it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ruamel.yaml.comments import CommentedMap

from modsift.core.fetch import fetch, needs_fetching
from modsift.core.files import atomic, portable
from modsift.core.settings import styled
from modsift.core.urls import PASSWORD, split_password
from modsift.data.readers.files import unpacked
from modsift.data.source import Files, shown_as
from modsift.workspace.layout import Layout
from modsift.workspace.outputs import check_free, is_output
from modsift.workspace.params import PARAMS_VERSION, Params


class Watched(NamedTuple):
    path: str
    """For ingest.source."""
    files: Files
    notes: list[str]


@contextmanager
def watched(
    document: CommentedMap, name: str, sources: Sequence[str], query: str | None
) -> Iterator[Watched]:
    """Yield the source, open. DVC watches one file or folder; anything else is listed for the fetch stage.

    The first copy is kept if the block succeeds.
    """
    given = list(map(portable, sources))
    if not needs_fetching(given):
        with unpacked(given) as files:
            yield Watched(given[0], files, [])
        return
    shown, (first, password) = shown_as(given), split_password(given[0])
    source, folder = given if given[1:] else first, Layout(name).data("sources")
    Params.of({"version": PARAMS_VERSION, "sources": {name: source}})  # before a URL is contacted or shown
    check_free([folder])
    document["sources"][name] = styled(source)
    notes = [f"The password is not stored. Set {PASSWORD} wherever the pipeline runs."] if password else []
    with TemporaryDirectory() as scratch:
        copied = Path(scratch, "copy")
        fetch(given if given[1:] else given[0], folder, copied, is_output, query)
        with unpacked([copied], shown) as files:
            yield Watched(str(folder), files, notes)
        with atomic(folder) as draft:
            shutil.move(copied, draft)
