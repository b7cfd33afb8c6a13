"""`modsift check`."""

from typing import Annotated

import typer

from modsift.cli.dataset import Author, KeepBots, WithoutAuthor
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

app = typer.Typer(
    no_args_is_help=True, help="Score models on data that they were not trained on.", rich_markup_mode=None
)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="Your name for the data, or a corpus from the catalog.")],
    source: Annotated[
        str | None, typer.Argument(help="Labelled comments, as `dataset add` takes them.")
    ] = None,
    model: Annotated[
        list[str] | None,
        option("MODEL", "builtin, a bundle, or forum@live. Default: every dataset's models."),
    ] = None,
    flagged: Annotated[
        list[str] | None, option("LABEL", "A label of the model that counts. Default: all harmful ones.")
    ] = None,
    text: Annotated[list[str] | None, option("COL", "The comments. Repeat it to join columns.")] = None,
    label: Annotated[list[str] | None, option("COL", "The labels.")] = None,
    positive: Annotated[list[str] | None, option("VALUE", "A label that means flagged.")] = None,
    negative: Annotated[list[str] | None, option("VALUE", "A label that means ok.")] = None,
    cutoff: Annotated[float | None, option("NUMBER", "A vote or score of this or more is a yes.")] = None,
    by: Annotated[str | None, option("COL", "Show the accuracy for each value of this column.")] = None,
    unlabelled: Annotated[list[str] | None, option("VALUE", "A label that holds no verdict.")] = None,
    id: Annotated[str | None, option("COL", "A comment's id. Rows with one id are merged.")] = None,
    context: Annotated[str | None, option("COL", "What a comment replies to: its text, or its id.")] = None,
    feature: Annotated[list[str] | None, option("COL", "A number or category that the models read.")] = None,
    without_author: WithoutAuthor = None,
    author: Author = None,
    keep_bots: KeepBots = False,
    encoding: Encoding = "utf-8",
    format: Format = None,
    query: Query = None,
    sheet: SheetName = None,
    no_quotes: NoQuotes = False,
) -> None:
    """Score models on a corpus's test split, or on all of a file."""
    options = given(text=text, label=label, positive=positive, negative=negative, cutoff=cutoff, group=by)
    options |= given(encoding=encoding, sheet=sheet, quotes=not no_quotes, format=format, query=query)
    options |= given(id=id, context=context, features=feature, unlabelled=unlabelled)
    options |= given(without_authors=without_author, author=author, keep_bots=keep_bots)
    changed(*workspace().add_check(name, source, models=model, flagged=flagged or [], **options))


@app.command()
def remove(name: str) -> None:
    """Stop scoring models on this data, and delete those metrics."""
    workspace().remove_check(name)
    changed(f"Removed {name}.")
