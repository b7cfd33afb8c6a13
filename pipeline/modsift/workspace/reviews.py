"""Review sheets: the rows most worth labelling, and the labels that come back."""

import shlex
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from modsift.bundle.model import Model
from modsift.core.builtin import BUILTIN
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.files import is_stream, local_path
from modsift.data.decided import disagreement, read_reviews, write_reviews
from modsift.data.readers.sheet import Reading
from modsift.data.table import Table
from modsift.evaluation.run import best_model
from modsift.queue.arrivals import Comment
from modsift.queue.choice import SUSPECT, UNCERTAIN, sheet_rows
from modsift.queue.records import Version
from modsift.queue.sheet import SUFFIXES, answer_columns, read_sheet, write_sheet
from modsift.registry.models import locate
from modsift.workspace.editing import editing
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params, load_params
from modsift.workspace.results import evaluated


def _built(dataset: str, kind: str) -> Path:
    folder = Layout(dataset).data(kind)
    if not folder.is_dir():
        raise ModsiftError(f"The dataset {dataset} is not built yet. Run: modsift run")
    return folder


def _chooser(params: Params, dataset: str, model: str | None) -> str:
    """Return the bundle of one of the dataset's models, or else the built-in model's name."""
    if model == BUILTIN and model not in params.dataset(dataset).models:
        return model
    reports = evaluated(params, dataset)
    model = model or best_model(reports)
    if model not in reports:
        raise ModsiftError(
            f"The dataset {dataset} has no evaluated model '{model}'; it has {', '.join(reports)}."
        )
    return str(Layout(dataset).models / model)


def _open_rows(dataset: str, model: str | None, asked: Collection[str] = ()) -> tuple[Table, str]:
    """Return the rows to choose from, without those whose keys were `asked`, and the bundle that chooses."""
    params = load_params()
    params.dataset(dataset)
    table, chooser = Table.load(_built(dataset, "tokens")), _chooser(params, dataset, model)
    # What was imported since the last `modsift run` should not be asked again.
    answered = table.frame["key"].isin(
        {*asked, *read_reviews(params.dataset(dataset).ingest.reviews, table.space)}
    )
    table = table.where(
        ~answered
        | table.frame["reviewed"]
        | (table.frame["labels"].notna() & (table.frame["split"] != "train"))
    )
    return table, chooser


def export_sheet(dataset: str, model: str | None, path: Path, rows: int, suspects: int) -> list[str]:
    if path.suffix.lower() not in SUFFIXES:
        raise ModsiftError(f"Give the sheet a name that ends in {', '.join(SUFFIXES)}.")
    if local_path(path).exists() and not is_stream(path):
        raise ModsiftError(f"{path} exists, and may hold answers. Delete it, or give another name with -o.")
    table, bundle = _open_rows(dataset, model)
    model = Path(bundle).name
    header, *lines = sheet_rows(table, Model.load(bundle), rows, suspects)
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


def offer_rows(dataset: str, model: str | None, url: str, rows: int, suspects: int) -> list[str]:
    """Put the rows that a sheet would hold in a queue, and make that a source of the dataset."""
    with needs_extra("queue", "The review queue"):
        from modsift.queue.labelling import offer, offered_keys
        from modsift.queue.store.database import Database
        from modsift.workspace.queues import stored_url
    own = load_params().dataset(dataset).ingest.queue
    if own not in (None, stored_url(url)):
        raise ModsiftError(f"{dataset} reads the queue {own}, and a dataset reads only one. Give that URL.")
    with Database(url, create=True) as database:
        table, bundle = _open_rows(dataset, model, offered_keys(database, dataset))
        name, digest, load = locate(bundle)
        model, chooser = Path(bundle).name, load()
        _, *lines = sheet_rows(table, chooser, rows, suspects)
        parents = dict(zip(table.texts(), table.contexts(), strict=True))
        comments = [
            Comment(text, id or key, parents[text] or None, editable=False) for text, *_, id, key in lines
        ]
        count = offer(database, dataset, chooser, Version.of(chooser, name, digest), comments)
    if not own:
        with editing() as document:
            document["datasets"][dataset]["ingest"]["queue"] = stored_url(url)
    command = shlex.join(["modsift", "serve", bundle, "--queue", stored_url(url)])
    return [
        f"Queued {count:,} rows that {model} would learn most from. Label them at /review, with: {command}",
        "Then: modsift run",
    ]


def import_sheet(dataset: str, path: Path, reading: Reading) -> list[str]:
    settings, table = load_params().dataset(dataset).ingest, Table.load(_built(dataset, "ingested"))
    reviews = read_sheet(path, reading, table.space, settings)
    present = set(table.frame["key"][table.frame["key"].isin(reviews)])
    kept = {key: marks for key, marks in reviews.items() if key in present}
    if not kept:
        raise ModsiftError(f"No key in {path} is a row of {dataset}. Is it another dataset's sheet?")
    with editing() as document:
        stored = write_reviews(Layout(dataset).reviews, kept).as_posix()
        ingest = document["datasets"][dataset]["ingest"]
        ingest["reviews"] = [each for each in ingest.get("reviews", []) if each != stored] + [stored]
    gone = len(reviews) - len(kept)
    return [
        *(f"Warning: {each}" for each in disagreement(ingest["reviews"], table.space)),
        *[f"Left out {gone:,} answers whose keys match no row of {dataset}."] * (gone > 0),
        f"Stored {len(kept):,} labels for training in {stored}. Commit it with params.yaml. Next: "
        "modsift run",
    ]
