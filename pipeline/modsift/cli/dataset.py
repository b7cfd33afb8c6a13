"""`modsift dataset`, and `modsift erase`."""

from typing import Annotated, Literal

import typer

from modsift.cli.options import (
    Encoding,
    Format,
    NoQuotes,
    Query,
    SheetName,
    changed,
    given,
    option,
    workspace,
)
from modsift.core.errors import ModsiftError, needs_extra
from modsift.data.catalog import corpora
from modsift.models.families import DEFAULT_FAMILIES, PAPERS

app = typer.Typer(no_args_is_help=True, help="Add, list and remove datasets.", rich_markup_mode=None)
WithoutAuthor = Annotated[list[str] | None, option("NAME", "Leave out an author's rows, such as a bot's.")]
Author = Annotated[str | None, option("COL", "Who wrote a comment, if --without-author does not find it.")]
KeepBots = Annotated[
    bool, typer.Option("--keep-bots", help="Keep the accounts that an export marks as bots.")
]


@app.command()
def add(
    name: Annotated[
        str, typer.Argument(help="Your name for it, or a corpus from `modsift dataset catalog`.")
    ],
    source: Annotated[
        list[str] | None,
        typer.Argument(
            help="Files, folders or a quoted glob; an s3://, http(s):// or database URL; or FILE.py:FUNCTION."
        ),
    ] = None,
    from_queue: Annotated[
        str | None, option("URL", "Learn from a review queue's decisions, alone or beside a source.")
    ] = None,
    community: Annotated[
        str | None, option("NAME", "Whose decisions, if the queue's server has several models.")
    ] = None,
    text: Annotated[list[str] | None, option("COL", "The comments. Repeat it to join columns.")] = None,
    label: Annotated[
        list[str] | None, option("COL", "The labels. Repeat it for multi-label columns.")
    ] = None,
    positive: Annotated[list[str] | None, option("VALUE", "A label that means flagged.")] = None,
    negative: Annotated[
        list[str] | None,
        option("VALUE", "A label that means ok; by default, the file's others. '' is an empty cell."),
    ] = None,
    unlabelled: Annotated[list[str] | None, option("VALUE", "A label that holds no verdict.")] = None,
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
    annotator: Annotated[
        str | None, option("COL", "Who gave a label. A comment takes the majority's.")
    ] = None,
    context: Annotated[str | None, option("COL", "What a comment replies to: its text, or its id.")] = None,
    feature: Annotated[
        list[str] | None, option("COL", "A number or category for the models to read.")
    ] = None,
    decimal_mark: Annotated[
        Literal[".", ","] | None, typer.Option(help="What begins a fraction in a feature such as 45,123.")
    ] = None,
    without_author: WithoutAuthor = None,
    author: Author = None,
    keep_bots: KeepBots = False,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="How to read 01/02/2024.")
    ] = None,
    test_weeks: Annotated[float | None, option("N", "Test on the latest weeks.")] = None,
    max_set_aside: Annotated[
        float | None,
        option("SHARE", "The share of rows that may lack a text or a known label. Default: 0.05."),
    ] = None,
    precision: Annotated[float | None, option("SHARE", "Aim for this precision, not the best F1.")] = None,
    recall: Annotated[float | None, option("SHARE", "Aim for this recall, not the best F1.")] = None,
    prevalence: Annotated[
        float | None, option("SHARE", "How much of real traffic is harmful, such as 0.02.")
    ] = None,
    review_budget: Annotated[
        str | None, option("SHARE", "Send at most this share of traffic to people, such as 5%.")
    ] = None,
    harmless: Annotated[str | None, option("LABEL", "The class that calls for no action.")] = None,
    encoding: Encoding = "utf-8",
    format: Format = None,
    query: Query = None,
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
        str | None,
        option(
            "LIST",
            f"The families to train, or {PAPERS} for {','.join(DEFAULT_FAMILIES)}. "
            "Default: those that can win with so many labels.",
        ),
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
            "--with",
            metavar="NAME[=LABEL]",
            help="Train on another of your datasets too, or on a corpus, whose harm can be called LABEL.",
        ),
    ] = None,
) -> None:
    """Add your own comments, or a public corpus."""
    options = given(text=text, label=label, id=id, time=time, group=group, split=split, harmless=harmless)
    options |= given(positive=positive, negative=negative, cutoff=cutoff, combine=combine, language=language)
    options |= given(date_order=date_order, test_weeks=test_weeks, licence=licence, credit=credit)
    options |= given(encoding=encoding, sheet=sheet, quotes=not no_quotes, policy=policy, family=family)
    options |= given(precision=precision, recall=recall, prevalence=prevalence, models=models)
    options |= given(context=context, features=feature, annotator=annotator, decimal_mark=decimal_mark)
    options |= given(without_authors=without_author, author=author, keep_bots=keep_bots)
    options |= given(format=format, query=query, unlabelled=unlabelled, max_set_aside=max_set_aside)
    options |= given(from_queue=from_queue, community=community, review_budget=review_budget)
    mix = {corpus: name or None for corpus, _, name in (each.partition("=") for each in mixed or [])}
    changed(*workspace().add_dataset(name, source, mix=mix, **options))


@app.command("catalog")
def catalog_() -> None:
    """List the public corpora."""
    for name, corpus in corpora.CORPORA.items():
        print(f"{name}\n  {corpus.summary}.\n  {corpus.credit}. Licence: {corpus.licence}")


@app.command("list")
def list_() -> None:
    """List the datasets and their models."""
    params = workspace().params
    for name, dataset in params.datasets.items():
        own = filter(None, [params.sources.get(name, dataset.ingest.source), dataset.ingest.queue])
        print(f"{name}  ({' and '.join(map(str, own)) or 'catalog'})  {', '.join(dataset.models)}")
    if not params.datasets:
        print("There are no datasets yet. Add a file of yours, or see: modsift dataset catalog")


@app.command()
def remove(name: str) -> None:
    """Remove a dataset with its runs, checks and tasks from params.yaml. Its data and models stay."""
    workspace().remove_dataset(name)
    print(f"Removed {name}. What it built stays in data/*/{name}, models/{name} and reports/{name}.")


def erase(
    dataset: Annotated[str | None, typer.Argument(help="Leave it out to erase only from --queue.")] = None,
    id: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="A row's id, or a decision id.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A whole text, whoever wrote it.")
    ] = None,
    group: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="All rows of an author or thread.")
    ] = None,
    gone: Annotated[
        bool,
        typer.Option("--gone", help="The row, or the dataset, is gone already: only delete what was stored."),
    ] = False,
    queue: Annotated[str | None, option("URL", "A review queue, beside those that datasets read.")] = None,
    community: Annotated[
        str | None,
        option("NAME", "Whose comments in --queue, if several have the id. '' is the unnamed one."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Erase rows from the review queue, the outputs, the DVC cache and the remotes, and keep them out."""

    def confirm(question: str) -> bool:
        return yes or typer.confirm(question, abort=True)

    ids, texts, groups = id or [], text or [], group or []
    if dataset:
        from modsift.workspace.history import scored_histories

        lines = workspace().erase(
            dataset,
            ids=ids,
            texts=texts,
            groups=groups,
            gone=gone,
            queue=queue,
            community=community,
            confirm=confirm,
        )
        if folders := ", ".join(map(str, scored_histories(workspace().params))):
            lines.append(
                f"Also left to you: the scored history in {folders}, which copies its source's rows."
            )
    elif queue and not gone:
        with needs_extra("queue", "The review queue"):
            from modsift.queue.erasure import erase_comments
        lines = erase_comments(queue, ids, texts, groups, confirm, community)
    else:
        raise ModsiftError("Name a dataset, or a review queue with --queue. --gone needs a dataset.")
    print(*lines, sep="\n")
