"""`modsift dataset`."""

import os
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from modsift.config.dataset import Columns, Dataset, IngestSettings
from modsift.config.errors import ModsiftError
from modsift.config.files import atomic
from modsift.config.layout import Layout
from modsift.config.params import load_params
from modsift.config.urls import scheme
from modsift.datasets import catalog
from modsift.datasets.local import read_rows
from modsift.models.registry import FAMILIES
from modsift.storage.fetch import fetch
from modsift.workspace.edit import add_dataset, add_run, add_source, editing
from modsift.workspace.survey import label_values

app = typer.Typer(no_args_is_help=True, help="Add, list and remove datasets.", rich_markup_mode=None)


def _column(purpose: str) -> Any:
    return typer.Option(metavar="COL", help=purpose)


def _describe(settings: IngestSettings) -> str:
    rows = 0
    labels: Counter[str] = Counter()
    unknown: Counter[str] = Counter()
    for row in read_rows(settings):
        rows += 1
        if row.unknown_label:
            unknown[row.unknown_label] += 1
        else:
            labels.update(["unlabelled"] if row.labels is None else row.labels)
    lines = [f"{rows:,} rows: " + ", ".join(f"{label} {count:,}" for label, count in sorted(labels.items()))]
    if settings.positive:
        flagged, ok = (", ".join(map(repr, values)) for values in (settings.positive, settings.negative))
        lines.append(f"flagged is {flagged}; ok is {ok}")
    if unknown:
        values = ", ".join(f"{value[:40]!r} ({count:,})" for value, count in unknown.most_common(10))
        lines.append(
            f"Rare or unknown labels will be set aside, unless you list them in params.yaml: {values}"
        )
    return "\n".join(lines)


@app.command()
def add(
    name: Annotated[
        str, typer.Argument(help=f"Your name for it, or a catalog corpus: {', '.join(catalog.CORPORA)}.")
    ],
    source: Annotated[
        str | None, typer.Argument(help="A CSV file, a folder of them, or an s3:// or http(s):// URL.")
    ] = None,
    text: Annotated[str | None, _column("The comments.")] = None,
    label: Annotated[
        list[str] | None, _column("The labels. Repeat it for multi-label columns of 0 and 1.")
    ] = None,
    positive: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="A label that means flagged.")
    ] = None,
    negative: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE", help="A label that means ok; by default, the file's others."),
    ] = None,
    group: Annotated[str | None, _column("An author or thread, whose rows stay in one split.")] = None,
    split: Annotated[str | None, _column("Your own split: train, validation, gate or test.")] = None,
    id: Annotated[str | None, _column("A row's id.")] = None,
    time: Annotated[str | None, _column("A row's time.")] = None,
    encoding: Annotated[str, typer.Option(help="The file's encoding.")] = "utf-8",
    language: Annotated[
        str | None, typer.Option(help="Chooses stop words and abbreviations. Default: en.")
    ] = None,
    models: Annotated[str, typer.Option(help="The model families to train.")] = ",".join(FAMILIES),
) -> None:
    """Add a CSV file of yours, or a public corpus."""
    with ExitStack() as downloads, editing() as document:
        if source is None:
            corpus = catalog.corpus(name)
            if any((text, label, positive, negative, group, split, id, time)):
                raise ModsiftError(
                    f"The catalog corpus {name} takes no column or label options; those need a FILE."
                )
            ingest = IngestSettings(catalog=name)
            language = language or corpus.language
            summary = (
                f"{corpus.summary}. It contains offensive text.\nCredit:  {corpus.credit}\n"
                f"Licence: {corpus.licence}\nURL:     {corpus.file.url}\nSHA-256: {corpus.file.sha256}"
            )
        else:
            if not (text and label):
                raise ModsiftError("Name the file's columns with --text and --label.")
            columns = Columns.parse(
                {"text": text, "label": label, "id": id, "time": time, "group": group, "split": split}, name
            )
            if scheme(source):
                add_source(document, name, source)
                path = Layout(name).data("sources")
                readable = downloads.enter_context(atomic(path))
                fetch(source, path, readable)
            else:
                path = Path(os.path.abspath(source))  # noqa: PTH100 (resolve() would follow a link that the user moves)
                readable = path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            values = label_values(readable, columns, encoding, positive or [], negative or [])
            ingest = IngestSettings.parse(
                {"source": str(path), "encoding": encoding, "columns": columns} | values, name
            )
            summary = _describe(ingest.model_copy(update={"source": str(readable)}))
        add_dataset(document, name, Dataset(language=language or "en", ingest=ingest))
        families = list(dict.fromkeys(family.strip().lower() for family in models.split(",")))
        for family in families:
            add_run(document, name, family, family, {})
    print(f"{summary}\nAdded {name}, with {', '.join(families)}. Next: dvc repro")


@app.command("list")
def list_() -> None:
    """List the datasets and their models."""
    params = load_params()
    for name, dataset in params.datasets.items():
        models = ", ".join(run.model for run in params.runs_of(name).values())
        source = "catalog" if dataset.ingest.catalog else params.sources.get(name, dataset.ingest.source)
        print(f"{name}  ({source})  {models}")
    if not params.datasets:
        print(f"There are no datasets yet. Add a file of yours, or one of: {', '.join(catalog.CORPORA)}")


@app.command()
def remove(name: str) -> None:
    """Remove a dataset and its runs from params.yaml. No file is deleted."""
    params = load_params()
    params.dataset(name)
    with editing() as document:
        del document["datasets"][name]
        document["sources"].pop(name, None)
        for key in params.runs_of(name):
            del document["runs"][key]
    layout = Layout(name)
    print(f"Removed {name}. What it built stays in data/*/{name}, {layout.models} and {layout.reports}.")
