"""`modsift backup` and `modsift restore`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from modsift.cli.options import local, option
from modsift.core.errors import needs_extra
from modsift.core.files import is_stream


def backup(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The zip to write.", callback=local)
    ],
    queue: Annotated[list[str] | None, option("URL", "A queue that no workspace here names.")] = None,
) -> None:
    """Copy this workspace's queue, rules, models and settings into one file. The server may run meanwhile."""
    with needs_extra("queue", "A backup"):
        from modsift.workspace.backup import back_up

    print(*back_up(output, queue or []), sep="\n", file=sys.stderr if is_stream(output) else sys.stdout)


def restore(
    file: Annotated[Path, typer.Argument(help="From `modsift backup`.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.", callback=local)],
    queue: Annotated[
        list[str] | None,
        option("URL", "An empty PostgreSQL database for the queue, or sqlite:///queue.db for a file in DIR."),
    ] = None,
) -> None:
    """Make a new workspace and queue from a backup."""
    with needs_extra("queue", "Restoring a backup"):
        from modsift.workspace import backup_restore

    print(*backup_restore.restore(file, folder, queue or []), sep="\n")
