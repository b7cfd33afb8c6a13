"""Options that several commands share."""

from typing import Annotated

import typer

ModelName = Annotated[str, typer.Argument(help="A bundle's folder, <dataset>@live or <dataset>@<version>.")]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", help="The input's encoding, such as cp1252 or utf-16.")
]
SheetName = Annotated[
    str | None, typer.Option(metavar="NAME", help="The sheet of a workbook, if several fit.")
]
NoQuotes = Annotated[bool, typer.Option("--no-quotes", help="The CSV or TSV puts no quotes around texts.")]
