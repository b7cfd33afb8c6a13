"""`modsift erase`."""

from typing import Annotated

import typer

from modsift.cli.options import workspace


def erase(
    dataset: str,
    id: Annotated[list[str] | None, typer.Option("--id", metavar="ID", help="A row's id.")] = None,
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A row's whole text.")
    ] = None,
    group: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="All rows of an author or thread.")
    ] = None,
    gone: Annotated[
        bool,
        typer.Option("--gone", help="The row, or the dataset, is gone already: only delete what was stored."),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Erase rows from the outputs, the DVC cache and the remotes, and keep them out."""

    def confirm(question: str) -> bool:
        return yes or typer.confirm(question, abort=True)

    lines = workspace().erase(
        dataset, ids=id or [], texts=text or [], groups=group or [], gone=gone, confirm=confirm
    )
    print(*lines, sep="\n")
