"""`modsift review`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from modsift.cli.options import Encoding, SheetName
from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.layout import Layout
from modsift.config.params import Params, load_params
from modsift.datasets.formats.sheet import Reading
from modsift.datasets.reviews import read_reviews, write_reviews
from modsift.workspace.edit import editing

MAX_ROWS = 2000


def _built(dataset: str, kind: str) -> Path:
    if not (folder := Layout(dataset).data(kind)).is_dir():
        raise ModsiftError(f"The dataset {dataset} is not built yet. Run: dvc repro")
    return folder


def _export(params: Params, dataset: str, model: str | None, path: Path, rows: int, suspects: int) -> None:
    from modsift.datasets.table import Table
    from modsift.evaluation.results import best_model, read_reports
    from modsift.models.bundle import Model
    from modsift.review.export import SUSPECT, UNCERTAIN, sheet_rows
    from modsift.review.sheet import SUFFIXES, answer_columns, write_sheet

    if path.suffix.lower() not in SUFFIXES:
        raise ModsiftError(f"Give the sheet a name that ends in {', '.join(SUFFIXES)}.")
    if path.exists():
        raise ModsiftError(f"{path} exists, and may hold answers. Delete it, or give another name with -o.")
    table, reports = Table.load(_built(dataset, "tokens")), read_reports(params, dataset)
    if not reports:
        raise ModsiftError(f"The dataset {dataset} has no evaluated model. Run: dvc repro")
    if (model := model or best_model(reports)) not in reports:
        raise ModsiftError(
            f"The dataset {dataset} has no evaluated model '{model}'; it has {', '.join(reports)}."
        )
    # What was imported since the last `dvc repro` should not be asked again.
    answered = table.frame["key"].isin(
        read_reviews(params.dataset(dataset).ingest.reviews, table.space).keys()
    )
    table = table.where(
        ~answered
        | table.frame["reviewed"]
        | (table.frame["labels"].notna() & (table.frame["split"] != "train"))
    )
    header, *lines = sheet_rows(table, Model.load(Layout(dataset).models / model), rows, suspects)
    if not lines:
        print(f"There is nothing to review: {dataset} has no unlabelled row, and no label looks wrong.")
        return
    write_sheet(path, [header, *lines], table.space)
    counts = Counter(line[header.index("why")] for line in lines)
    values = "0 or 1" if table.space.task == "multilabel" else ", ".join(table.space.labels)
    print(f"{path}: {counts[UNCERTAIN]:,} rows that {model} is unsure of, and {counts[SUSPECT]:,} {SUSPECT}.")
    print(
        f"Fill in {', '.join(answer_columns(table.space))} with {values}. Then: "
        f"modsift review {dataset} --import SHEET"
    )


def _import(params: Params, dataset: str, path: Path, reading: Reading) -> None:
    from modsift.datasets.table import Table
    from modsift.review.sheet import read_sheet

    table = Table.load(_built(dataset, "ingested"))
    reviews = read_sheet(path, reading, table.space, params.dataset(dataset).ingest)
    present = set(table.frame["key"])
    if not (kept := {key: marks for key, marks in reviews.items() if key in present}):
        raise ModsiftError(f"No key in {path} is a row of {dataset}. Is it another dataset's sheet?")
    with editing() as document:
        stored = write_reviews(Layout(dataset).reviews, kept).as_posix()
        ingest = document["datasets"][dataset]["ingest"]
        ingest["reviews"] = [each for each in ingest.get("reviews", []) if each != stored] + [stored]
    if gone := len(reviews) - len(kept):
        print(f"Left out {gone:,} answers whose keys match no row of {dataset}.")
    print(
        f"Stored {len(kept):,} labels for training in {stored}. Commit it with params.yaml. Next: dvc repro"
    )


def review(
    dataset: str,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="SHEET", help="xlsx, CSV or TSV. Default: review-DATASET.xlsx."
        ),
    ] = None,
    rows: Annotated[int, typer.Option(min=0, max=MAX_ROWS, help="Unlabelled rows to offer.")] = 100,
    suspects: Annotated[
        int, typer.Option(min=0, max=MAX_ROWS, help="Training labels to offer for checking.")
    ] = 50,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose doubts count. Default: the best on validation.")
    ] = None,
    completed: Annotated[
        Path | None, typer.Option("--import", metavar="SHEET", help="Read a completed sheet.")
    ] = None,
    encoding: Encoding = "utf-8",
    sheet: SheetName = None,
) -> None:
    """Export the rows most worth labelling, or import their labels."""
    params = load_params()
    params.dataset(dataset)
    if completed and output:
        raise ModsiftError("Give -o to write a sheet, or --import to read one, and not both.")
    with needs_extra("train", "Reviewing"):
        if completed:
            _import(params, dataset, completed, Reading(encoding, sheet))
        else:
            _export(params, dataset, model, output or Path(f"review-{dataset}.xlsx"), rows, suspects)
