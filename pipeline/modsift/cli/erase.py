"""`modsift erase`."""

from typing import Annotated

import typer

from modsift.cli.options import option, workspace
from modsift.core.errors import ModsiftError, needs_extra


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
