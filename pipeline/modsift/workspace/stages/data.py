"""The stages from a dataset's source to what its models train on."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from modsift.api.preparing import tokenise
from modsift.core.errors import ModsiftError
from modsift.core.files import atomic, write_json
from modsift.data.catalog.corpora import CORPORA
from modsift.data.csv_writer import write_csv
from modsift.data.decided import read_decided
from modsift.data.ingest import build_table
from modsift.data.leaks import describe_ignored
from modsift.data.mixing import label_space, lent_rows
from modsift.data.records import rows_of
from modsift.data.rows import Row
from modsift.data.sampling import TRAINING, save_unsampled
from modsift.data.source import open_source
from modsift.data.split import IGNORED
from modsift.data.table import Table
from modsift.data.validation.facts import Facts, explain
from modsift.data.validation.findings import inspect, passed_on, summarise
from modsift.data.validation.summary import describe
from modsift.features.graph import TextGraph
from modsift.features.vectors import Vectors
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params, look_up


def lend(params: Params, key: str) -> None:
    lender, borrower = look_up(params.loans, key, "loan")
    table = Table.load(Layout(lender).data("validated"))
    table = table.where(table.frame["labels"].notna() & ~table.frame["borrowed"])
    with atomic(Layout(borrower).data("lent") / lender) as draft:
        table.save(draft)
    print(f"{lender}: {len(table.frame):,} labelled rows for {borrower}")


def _borrowed(params: Params, name: str) -> Iterator[Row]:
    dataset = params.dataset(name)
    for lender in dataset.borrow:
        table, space = Table.load(Layout(name).data("lent") / lender), label_space(dataset.ingest)
        theirs = params.dataset(lender).decisions.harmless_column(table.space)
        yield from lent_rows(lender, table, theirs, space, dataset.decisions.harmless_column(space))


def ingest(params: Params, name: str) -> None:
    settings, rows = params.dataset(name).ingest, None
    corpus = CORPORA.get(settings.catalog or "")
    if corpus and corpus.taught:
        from modsift.models.transformer.importing import teacher_scores  # it loads torch

        rows = corpus.taught.rows(partial(teacher_scores, corpus.taught.teacher))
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


def validate(params: Params, name: str) -> None:
    from modsift.data.validation.suite import run_suite  # Great Expectations takes seconds to import

    layout, settings = Layout(name), params.dataset(name).validation
    table = Table.load(layout.data("ingested"))
    found = inspect(table)
    sample, left = passed_on(table, found, settings)
    summary = summarise(table, found, sample.about.get("warnings", "").splitlines())
    report = layout.reports / "validation"
    with atomic(report) as draft:
        stops = run_suite(name, table, found, settings, draft / "docs")
        write_json(draft / "summary.json", summary.model_dump() | {"passed": not stops})
        with write_csv(draft / "set_aside.csv") as writer:
            writer.write(["line", "reason", "id", "label", "text"])
            reasons = found.loc[~found["usable"], ["placeholder", "no_text", "unknown_label"]].idxmax(axis=1)
            rows = table.where(~found["usable"]).frame[["id", "unknown_label", "text"]].fillna("")
            places, cells = table.places(~found["usable"]), rows.itertuples(index=False)
            for place, reason, row in zip(places, reasons, cells, strict=True):
                writer.write([str(place), reason.replace("_", " "), *row])
    print(*describe(summary), *(f"Warning: {each}" for each in summary.warnings), sep="\n  ")
    if stops:
        facts = Facts.of_table(table)
        causes = "".join(f"\n- {explain(stop, facts, settings)}" for stop in stops)
        raise ModsiftError(
            f"The dataset {name} failed validation.{causes}\n"
            f"See set_aside.csv and docs/index.html in {report}."
        )
    with atomic(layout.data("validated")) as draft:
        sample.save(draft)
        save_unsampled(draft, table, left)


def preprocess(params: Params, name: str) -> None:
    layout, dataset = Layout(name), params.dataset(name)
    table, tokeniser = tokenise(Table.load(layout.data("validated")), dataset.preprocess, dataset.language)
    with atomic(layout.data("tokens")) as draft:
        table.save(draft)
        if tokeniser.lexicon:
            tokeniser.lexicon.save(draft)
        unsampled = layout.data("validated") / TRAINING
        if unsampled.is_file():
            shutil.copyfile(unsampled, draft / TRAINING)  # the same bytes, which DVC stores once
    print(f"{name}: {sum(map(len, table.docs())):,} tokens in {len(table.frame):,} texts")
    if "borrowed" in table.about:
        print(table.about["borrowed"])


def embed(params: Params, name: str) -> None:
    layout, settings = Layout(name), params.dataset(name).embed
    docs = Table.load(layout.data("tokens")).fitting_docs()
    vectors = Vectors.fit(docs, settings)
    with atomic(layout.data("vectors")) as draft:
        vectors.save(draft)
    tokens, size = vectors.matrix.shape
    print(f"{name}: {tokens:,} vectors of {size} dimensions, {tokens - vectors.found:,} of them random")


def build_graph(params: Params, name: str) -> None:
    layout = Layout(name)
    docs, vectors = Table.load(layout.data("tokens")).fitting_docs(), Vectors.load(layout.data("vectors"))
    graph = TextGraph.build(docs, params.dataset(name).graph, vectors)
    with atomic(layout.data("graph")) as draft:
        graph.save(draft)
    texts, tokens = graph.counts.shape
    print(
        f"{name}: {texts:,} texts, {tokens:,} tokens, "
        f"{graph.counts.nnz:,} text-token and {graph.pmi.nnz // 2:,} token-token edges"
    )
