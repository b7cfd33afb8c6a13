from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module

from modsift.data.borrowed import lent_rows
from modsift.data.catalog.corpora import CORPORA
from modsift.data.catalog.mixing import label_space
from modsift.data.decided import read_decided
from modsift.data.ingest import build_table
from modsift.data.leaks import IGNORED, describe_ignored
from modsift.data.records import rows_of
from modsift.data.rows import Row
from modsift.data.source import open_source
from modsift.data.table import Table
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params


def _borrowed(params: Params, name: str) -> Iterator[Row]:
    dataset = params.dataset(name)
    for lender in dataset.borrow:
        table, space = Table.load(Layout(name).data("lent") / lender), label_space(dataset.ingest)
        theirs = params.dataset(lender).decisions.harmless_column(table.space)
        yield from lent_rows(lender, table, theirs, space, dataset.decisions.harmless_column(space))


def run(params: Params, name: str) -> None:
    settings, rows = params.dataset(name).ingest, None
    if (corpus := CORPORA.get(settings.catalog or "")) and corpus.taught:
        # By name, or a change to any model's code would make every dataset's ingest stale.
        scores = import_module("modsift.models.transformer.importing").teacher_scores
        rows = corpus.taught.rows(partial(scores, corpus.taught.teacher))
    decided, harmless = [], None
    if settings.queue:
        decided = list(read_decided(Layout(name).data("decided")))
        harmless = params.dataset(name).decisions.harmless_column(label_space(settings))
    with ExitStack() as opened:
        ignored = None
        if settings.source and settings.columns:
            sheets = opened.enter_context(
                open_source(settings.source, settings.columns.names, settings.reading)
            )
            rows, ignored = rows_of(sheets, settings), describe_ignored(sheets, settings)
        table, notes = build_table(name, settings, rows, list(_borrowed(params, name)), decided, harmless)
    if ignored:
        table.about[IGNORED] = ignored
    table.save(Layout(name).data("ingested"))
    print(f"{name}: {len(table.frame):,} rows", *notes, sep="\n")
