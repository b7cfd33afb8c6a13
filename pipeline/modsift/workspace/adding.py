"""From the options of `modsift dataset add` to a dataset's settings, by reading its source."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from modsift.config.dataset import Columns, Dataset, IngestSettings
from modsift.config.errors import ModsiftError
from modsift.config.files import atomic
from modsift.config.layout import Layout
from modsift.config.urls import scheme
from modsift.datasets.assemble import assemble
from modsift.datasets.formats.sheet import Reading
from modsift.datasets.labels import LabelReader, canonical
from modsift.datasets.local import Sheets, open_sheets, rows_of
from modsift.datasets.times import read_times
from modsift.storage.fetch import fetch
from modsift.storage.function import function_of
from modsift.storage.local import is_glob
from modsift.workspace.edit import add_source
from modsift.workspace.survey import harmless_class, label_values
from modsift.workspace.understood import describe_rows


def portable(source: str) -> str:
    if scheme(source):
        return source
    path = Path(os.path.abspath(source))  # noqa: PTH100 (resolve() would follow a link that the user moves)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


@contextmanager
def located(document: Any, name: str, given: list[str]) -> Iterator[tuple[str, str, str | None]]:
    """Yield the path for ingest.source, the path to read now, and what to call the second if it is a copy.

    DVC watches one file or folder. The fetch stage copies anything else; the first copy is kept on success.
    """
    first, *others = sources = list(map(portable, given))
    if not (others or scheme(first) or function_of(first) or is_glob(first)):
        yield first, first, None
        return
    add_source(document, name, entry := sources if others else first)
    folder = Layout(name).data("sources")
    with TemporaryDirectory() as scratch:
        fetch(entry, folder, copy := Path(scratch, "copy"))
        yield str(folder), str(copy), "The source" if others else first
        with atomic(folder) as draft:
            shutil.move(copy, draft)


@contextmanager
def labelled_source(
    name: str, path: str, shown: str | None, given: dict[str, Any]
) -> Iterator[tuple[IngestSettings, Sheets]]:
    """Yield the ingest settings, completed with the label values of the source at `path`, and its tables."""
    columns = Columns.parse(given["columns"], name)
    with open_sheets(
        path, columns, Reading(given["encoding"], given["sheet"], given["quotes"]), shown
    ) as sheets:
        listed = label_values(
            sheets, columns, given["positive"], given["negative"], given["cutoff"], given["combine"]
        )
        yield IngestSettings.parse(given | listed, name), sheets


def survey(name: str, path: str, shown: str | None, values: dict[str, Any]) -> tuple[Dataset, list[str]]:
    """Complete a dataset's `values` from the source at `path`, and say what was understood."""
    decisions = values["decisions"]
    with labelled_source(name, path, shown, values["ingest"]) as (ingest, sheets):
        space = LabelReader(ingest).space
        rows, notes = assemble(rows_of(sheets, ingest), space, ingest)
    if ingest.columns and ingest.columns.id and ingest.columns.time:
        try:
            read_times(rows, ingest.date_order)
        except ModsiftError as error:
            notes.append(f"This will stop the run once two rows share an id: {error}")
    if harmless := decisions["harmless"]:
        harmless = next(
            (label for label in space.labels if canonical(label) == canonical(harmless)), harmless
        )
    elif ingest.classes or ingest.combine == "most":
        harmless = harmless_class(space)
    dataset = Dataset.parse(
        values | {"ingest": ingest, "decisions": decisions | {"harmless": harmless}}, name
    )
    dataset.decisions.harmless_column(space)
    files = (
        [f"{len(sheets):,} files: {', '.join(list(sheets)[:5])}{', …' * (len(sheets) > 5)}"]
        if len(sheets) > 1
        else []
    )
    return dataset, files + describe_rows(rows, space, dataset) + notes
