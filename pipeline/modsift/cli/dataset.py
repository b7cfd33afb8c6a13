"""`modsift dataset`."""

from contextlib import ExitStack
from typing import Annotated, Any, Literal

import typer

from modsift.cli.options import Encoding, NoQuotes, SheetName, option
from modsift.config.dataset import Dataset
from modsift.config.errors import ModsiftError
from modsift.config.labels import FLAGGED
from modsift.config.layout import Layout
from modsift.config.params import load_params
from modsift.datasets import catalog
from modsift.models.registry import DEFAULT_FAMILIES
from modsift.workspace.edit import add_dataset, add_run, check_new, editing, remove_checks

app = typer.Typer(no_args_is_help=True, help="Add, list and remove datasets.", rich_markup_mode=None)


def _families(models: str | None, corpus: catalog.Corpus | None) -> dict[str, dict[str, Any]]:
    """Return the families to train, with their settings."""
    suited = corpus.models if corpus else {}
    named = [*(suited or DEFAULT_FAMILIES)] if models is None else models.lower().replace(" ", "").split(",")
    if set(named) <= {"ensemble", "fast"}:
        named = ["linear", "lstm", *named]  # these learn from other models
    return {family: suited.get(family, {}) for family in named}


@app.command()
def add(
    name: Annotated[
        str, typer.Argument(help="Your name for it, or a corpus from `modsift dataset catalog`.")
    ],
    source: Annotated[
        list[str] | None,
        typer.Argument(
            help="Files, folders or a quoted glob; an s3:// or http(s):// URL; or FILE.py:FUNCTION."
        ),
    ] = None,
    text: Annotated[str | None, option("COL", "The comments.")] = None,
    label: Annotated[
        list[str] | None, option("COL", "The labels. Repeat it for multi-label columns.")
    ] = None,
    positive: Annotated[list[str] | None, option("VALUE", "A label that means flagged.")] = None,
    negative: Annotated[
        list[str] | None, option("VALUE", "A label that means ok; by default, the file's others.")
    ] = None,
    cutoff: Annotated[
        float | None, option("NUMBER", "The labels are votes or scores; this or more is a yes.")
    ] = None,
    combine: Annotated[
        Literal["any", "mean", "most"] | None,
        typer.Option(help="Make one label of several columns: by any yes, their mean, or the highest."),
    ] = None,
    group: Annotated[str | None, option("COL", "An author or thread, whose rows stay in one split.")] = None,
    split: Annotated[str | None, option("COL", "Your own split: train, validation, gate or test.")] = None,
    id: Annotated[str | None, option("COL", "A comment's id. Rows with one id are merged.")] = None,
    time: Annotated[str | None, option("COL", "A row's time. The latest label of an id wins.")] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="How to read 01/02/2024.")
    ] = None,
    test_weeks: Annotated[float | None, option("N", "Test on the latest weeks.")] = None,
    precision: Annotated[float | None, option("SHARE", "Aim for this precision, not the best F1.")] = None,
    recall: Annotated[float | None, option("SHARE", "Aim for this recall, not the best F1.")] = None,
    prevalence: Annotated[
        float | None, option("SHARE", "How much of real traffic is harmful, such as 0.02.")
    ] = None,
    harmless: Annotated[str | None, option("LABEL", "The class that calls for no action.")] = None,
    encoding: Encoding = "utf-8",
    sheet: SheetName = None,
    no_quotes: NoQuotes = False,
    licence: Annotated[
        str | None, typer.Option("--licence", "--license", metavar="TEXT", help="For the model cards.")
    ] = None,
    credit: Annotated[str | None, option("TEXT", "Who made the data, for the model cards.")] = None,
    language: Annotated[
        str | None, option("CODE", "Chooses stop words and abbreviations. Default: en.")
    ] = None,
    models: Annotated[
        str | None, option("LIST", f"The model families to train. Default: {','.join(DEFAULT_FAMILIES)}.")
    ] = None,
    policy: Annotated[
        str | None,
        option("FILE", "The rule that flagged rows break. It makes this a meta-training task too."),
    ] = None,
    family: Annotated[
        str | None, option("NAME", "The kind of that rule. Default: the dataset's name.")
    ] = None,
    mixed: Annotated[
        list[str] | None,
        typer.Option(
            "--with", metavar="CORPUS[=LABEL]", help="Train on a catalog corpus too, or call its harm LABEL."
        ),
    ] = None,
) -> None:
    """Add your own comments, or a public corpus."""
    from modsift.workspace.adding import located, survey
    from modsift.workspace.policies import add_task
    from modsift.workspace.understood import describe_corpus, describe_mix

    columns = {"text": text, "label": label, "id": id, "time": time, "group": group, "split": split}
    labels = {"positive": positive or [], "negative": negative or [], "cutoff": cutoff, "combine": combine}
    files = {"sheet": sheet, "date_order": date_order, "test_weeks": test_weeks}
    terms = {"licence": licence, "credit": credit}
    decisions: dict[str, Any] = {
        "precision": precision,
        "recall": recall,
        "prevalence": prevalence,
        "harmless": harmless,
    }
    mix = {each: label or None for each, _, label in (each.partition("=") for each in mixed or [])}
    corpus = None if source or (mix and name not in catalog.CORPORA) else catalog.training_corpus(name)
    if source or not language:
        codes = [language or "en"] if source else [corpus.language] if corpus else []
        codes += [catalog.training_corpus(each).language for each in mix]
        language = ",".join(dict.fromkeys(",".join(codes).split(",")))
    families = _families(models, corpus)
    with ExitStack() as copies, editing() as document:
        check_new(document, name)
        if policy:
            add_task(document, name, name, policy, family or name, FLAGGED)
        elif family:
            raise ModsiftError("--family is the kind of a --policy. For the model families, use --models.")
        for each, settings in families.items():
            add_run(document, name, each, each, settings)
        if not source:
            if any(value not in (None, []) for value in (columns | labels | files).values()):
                raise ModsiftError("A catalog corpus takes no column or label options; those need a FILE.")
            if corpus and not mix:
                decisions["harmless"] = harmless or corpus.harmless
                decisions["prevalence"] = corpus.prevalence if prevalence is None else prevalence
            given = {"catalog": name if corpus else None, "mix": mix} | terms
            dataset = Dataset.parse({"language": language, "ingest": given, "decisions": decisions}, name)
            if corpus and not mix:
                dataset.decisions.harmless_column(corpus.space)
            lines = describe_corpus(corpus) if corpus else []
        else:
            if not (text and label):
                raise ModsiftError("Name the file's columns with --text and --label.")
            path, readable, shown = copies.enter_context(located(document, name, source))
            ingest = {"source": path, "columns": columns, "encoding": encoding, "quotes": not no_quotes}
            values = {
                "language": language,
                "ingest": ingest | labels | files | terms | {"mix": mix},
                "decisions": decisions,
            }
            dataset, lines = survey(name, readable, shown, values)
        lines += describe_mix(dataset)
        add_dataset(document, name, dataset)
    print(*lines, f"Added {name}, with {', '.join(families)}. Next: dvc repro", sep="\n")


@app.command("catalog")
def catalog_() -> None:
    """List the public corpora."""
    for name, corpus in catalog.CORPORA.items():
        print(f"{name}\n  {corpus.summary}.\n  {corpus.credit}. Licence: {corpus.licence}")


@app.command("list")
def list_() -> None:
    """List the datasets and their models."""
    params = load_params()
    for name, dataset in params.datasets.items():
        models = ", ".join(run.model for run in params.runs_of(name).values())
        source = params.sources.get(name, dataset.ingest.source) if dataset.ingest.columns else "catalog"
        print(f"{name}  ({source})  {models}")
    if not params.datasets:
        print("There are no datasets yet. Add a file of yours, or see: modsift dataset catalog")


@app.command()
def remove(name: str) -> None:
    """Remove a dataset with its runs, checks and tasks from params.yaml. Its data and models stay."""
    params = load_params()
    params.dataset(name)
    with editing() as document:
        del document["datasets"][name]
        document["sources"].pop(name, None)
        for key in params.runs_of(name):
            del document["runs"][key]
        for key in (key for key, task in params.tasks.items() if task.dataset == name):
            del document["tasks"][key]
        remove_checks(document, lambda check: check["bundle"].startswith(f"models/{name}/"))
    layout = Layout(name)
    print(f"Removed {name}. What it built stays in data/*/{name}, {layout.models} and {layout.reports}.")
