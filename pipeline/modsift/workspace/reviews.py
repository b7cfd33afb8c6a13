"""Review sheets: the rows most worth labelling, and the labels that come back."""

from collections import Counter
from pathlib import Path

from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError
from modsift.data.readers.sheet import Reading
from modsift.data.reviews import read_reviews, write_reviews
from modsift.data.table import Table
from modsift.evaluation.run import best_model
from modsift.queue.export import SUSPECT, UNCERTAIN, sheet_rows
from modsift.queue.sheet import SUFFIXES, answer_columns, read_sheet, write_sheet
from modsift.workspace.editing import editing
from modsift.workspace.layout import Layout
from modsift.workspace.params import load_params
from modsift.workspace.results import evaluated


def _built(dataset: str, kind: str) -> Path:
    if not (folder := Layout(dataset).data(kind)).is_dir():
        raise ModsiftError(f"The dataset {dataset} is not built yet. Run: modsift run")
    return folder


def export_sheet(dataset: str, model: str | None, path: Path, rows: int, suspects: int) -> list[str]:
    if path.suffix.lower() not in SUFFIXES:
        raise ModsiftError(f"Give the sheet a name that ends in {', '.join(SUFFIXES)}.")
    if path.exists():
        raise ModsiftError(f"{path} exists, and may hold answers. Delete it, or give another name with -o.")
    (params := load_params()).dataset(dataset)
    table, reports = Table.load(_built(dataset, "tokens")), evaluated(params, dataset)
    if (model := model or best_model(reports)) not in reports:
        raise ModsiftError(
            f"The dataset {dataset} has no evaluated model '{model}'; it has {', '.join(reports)}."
        )
    # What was imported since the last `modsift run` should not be asked again.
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
        return [f"There is nothing to review: {dataset} has no unlabelled row, and no label looks wrong."]
    write_sheet(path, [header, *lines], table.space)
    counts = Counter(line[header.index("why")] for line in lines)
    values = ", ".join(table.space.labels) if table.space.exclusive else "0 or 1"
    return [
        f"{path}: {counts[UNCERTAIN]:,} rows that {model} is unsure of, and {counts[SUSPECT]:,} {SUSPECT}.",
        f"Fill in {', '.join(answer_columns(table.space))} with {values}. Then: "
        f"modsift review {dataset} --import SHEET",
    ]


def import_sheet(dataset: str, path: Path, reading: Reading) -> list[str]:
    settings, table = load_params().dataset(dataset).ingest, Table.load(_built(dataset, "ingested"))
    reviews = read_sheet(path, reading, table.space, settings)
    present = set(table.frame["key"])
    if not (kept := {key: marks for key, marks in reviews.items() if key in present}):
        raise ModsiftError(f"No key in {path} is a row of {dataset}. Is it another dataset's sheet?")
    with editing() as document:
        stored = write_reviews(Layout(dataset).reviews, kept).as_posix()
        ingest = document["datasets"][dataset]["ingest"]
        ingest["reviews"] = [each for each in ingest.get("reviews", []) if each != stored] + [stored]
    gone = len(reviews) - len(kept)
    return [
        *[f"Left out {gone:,} answers whose keys match no row of {dataset}."] * (gone > 0),
        f"Stored {len(kept):,} labels for training in {stored}. Commit it with params.yaml. Next: "
        "modsift run",
    ]
