"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from modsift.core.errors import ModsiftError
from modsift.core.files import local_path

if TYPE_CHECKING:
    from modsift.workspace.workspace import Workspace


def local(path: Path | None) -> Path | None:
    """The callback of each parameter that names where to write."""
    return path and local_path(path)


ModelName = Annotated[
    str, typer.Argument(help="builtin, a bundle's folder, <dataset>@live or <dataset>@<version>.")
]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", help="The input's encoding, such as cp1252 or utf-16.")
]
SheetName = Annotated[
    str | None,
    typer.Option("--sheet", "--table", metavar="NAME", help="The sheet, table or JSON list, if several fit."),
]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The tool that exported it, such as wordpress; lines; or table, for none."
    ),
]
Query = Annotated[
    str | None, typer.Option(metavar="SQL", help="What to read from a database or SQLite file.")
]
NoQuotes = Annotated[bool, typer.Option("--no-quotes", help="The CSV or TSV puts no quotes around texts.")]
Changes = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting.")]
ExportFolder = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to make.", callback=local)
]


def option(metavar: str, purpose: str, **others: Any) -> Any:
    return typer.Option(metavar=metavar, help=purpose, **others)


def settings_of(changes: list[str] | None, flag: str = "--set") -> dict[str, Any]:
    values = {}
    for change in changes or []:
        try:
            key, value = change.split("=", 1)
            values[key] = YAML(typ="safe").load(value)
        except (ValueError, YAMLError) as error:
            raise ModsiftError(f"{flag} takes KEY=VALUE with a YAML value, not '{change}'.") from error
    return values


def check_unused(output: Path) -> None:
    if output.exists() and not (output.is_dir() and not any(output.iterdir())):
        raise ModsiftError(f"{output} exists already. Name a new folder.")


def given(**flags: object) -> dict[str, Any]:
    """Return the flags that the user gave."""
    return {name: value for name, value in flags.items() if value is not None}


def workspace() -> "Workspace":
    """Return the current folder's workspace. Commands that only score do not wait for its imports."""
    from modsift.workspace.workspace import Workspace

    return Workspace()


def changed(*lines: str) -> None:
    from modsift.workspace.runner.pipeline import is_started

    then = "modsift start is running here, and retrains by itself." if is_started() else "Next: modsift run"
    print(*lines, sep="\n", end=f" {then}\n")
