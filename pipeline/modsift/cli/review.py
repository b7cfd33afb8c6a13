"""`modsift review`, `account` and `transparency`: what moderators label, who they are, and what was done."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

import typer

from modsift.cli.options import Encoding, SheetName, local, option, workspace
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.files import local_path

if TYPE_CHECKING:
    from modsift.queue.store.database import Database

MAX_ROWS = 2000
app = typer.Typer(no_args_is_help=True, help="Say who may use a review queue.", rich_markup_mode=None)
Queue = Annotated[str, option("URL", "The queue, as for `modsift serve`.")]


def review(
    dataset: str,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="SHEET",
            help="xlsx, CSV or TSV. Default: review-DATASET.xlsx.",
            callback=local,
        ),
    ] = None,
    rows: Annotated[int, typer.Option(min=0, max=MAX_ROWS, help="Unlabelled rows to offer.")] = 100,
    suspects: Annotated[
        int, typer.Option(min=0, max=MAX_ROWS, help="Training labels to offer for checking.")
    ] = 50,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Whose doubts count: a model's name, or builtin. Default: the best."
        ),
    ] = None,
    completed: Annotated[
        Path | None, typer.Option("--import", metavar="SHEET", help="Read a completed sheet.")
    ] = None,
    queue: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Offer the rows on a review queue's page, not in a sheet."),
    ] = None,
    encoding: Encoding = "utf-8",
    sheet: SheetName = None,
) -> None:
    """Export the rows most worth labelling, or import their labels."""
    if completed and output:
        raise ModsiftError("Give -o to write a sheet, or --import to read one, and not both.")
    if queue and (completed or output):
        raise ModsiftError("With --queue there is no sheet to write or read.")
    if queue:
        lines = workspace().queue_review(dataset, queue, rows, suspects, model)
    elif completed:
        lines = workspace().import_review(dataset, completed, encoding, sheet)
    else:
        lines = workspace().export_review(dataset, output or f"review-{dataset}.xlsx", rows, suspects, model)
    print(*lines, sep="\n")


@contextmanager
def _opened(url: str, create: bool = False) -> Iterator[tuple[ModuleType, "Database"]]:
    with needs_extra("queue", "The review queue"):
        from modsift.queue.store import accounts
        from modsift.queue.store.database import Database
    with Database(url, create) as database:
        yield accounts, database


def transparency(
    queue: Queue,
    first: Annotated[
        str, typer.Option("--from", metavar="DATE", help="The first day, as YYYY-MM-DD in UTC.")
    ],
    last: Annotated[str, typer.Option("--to", metavar="DATE", help="The last day, which counts too.")],
    output: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", metavar="FILE", help="A page (.html) or CSV. Repeat it for both."),
    ] = None,
    statements: Annotated[
        Path | None,
        option(
            "FILE.jsonl", "Write each removal in the form of the EU's transparency database.", callback=local
        ),
    ] = None,
    community: Annotated[str | None, option("NAME", "Count one site of a shared queue.")] = None,
) -> None:
    """Count what was removed and held in a period: by rule, by who decided, and with appeals and reports."""
    with needs_extra("queue", "The review queue"):
        from modsift.queue.transparency import Period, check_outputs, count
    period, reports = Period.parse(first, last), list(map(local_path, output or []))
    check_outputs(reports, statements)
    with _opened(queue) as (_, database):
        counts = count(database, period, community, statements)
    for path in reports:
        counts.write(path)
    print(*counts.lines(), sep="\n")
    if written := [*reports, *filter(None, [statements])]:
        print(f"\nWrote {', '.join(map(str, written))}.")


def _show(name: str, key: str) -> None:
    typer.echo(f"The key of {name}, which is not stored and cannot be shown again:", err=True)
    print(key)


@app.command()
def add(
    name: str,
    queue: Queue,
    site: Annotated[
        bool,
        typer.Option("--site", help="For your site's code, which only reads decisions, appeals and reports."),
    ] = False,
    admin: Annotated[bool, typer.Option("--admin", help="For a moderator who may edit the rules.")] = False,
) -> None:
    """Add a moderator, and print the key with which they sign in."""
    if site and admin:
        raise ModsiftError("A site's key cannot edit the rules. Give --site or --admin, and not both.")
    role = "site" if site else "admin" if admin else "moderator"
    with _opened(queue, create=True) as (accounts, database):
        _show(name, accounts.add_account(database, name, role))


@app.command()
def reset(name: str, queue: Queue) -> None:
    """Print a new key for an account. The old one stops working at once."""
    with _opened(queue) as (accounts, database):
        _show(name, accounts.reset_key(database, name))


@app.command()
def remove(name: str, queue: Queue) -> None:
    """Shut an account out. Its decisions stay, under its name."""
    with _opened(queue) as (accounts, database):
        accounts.remove_account(database, name)
    print(f"Removed {name}.")


@app.command("list")
def list_(queue: Queue) -> None:
    """List the accounts."""
    with _opened(queue) as (accounts, database):
        lines = [f"{each.name}  {each.role}" for each in accounts.list_accounts(database)]
    print(*lines or ["There are no accounts yet. See: modsift account add --help"], sep="\n")
