"""`modsift predict`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from modsift.config.errors import ModsiftError
from modsift.datasets.csvfile import CsvFile, write_csv

CHUNK_ROWS = 4096


def predict(
    model: Annotated[str, typer.Argument(help="A bundle's folder, <dataset>@live or <dataset>@<version>.")],
    file: Annotated[Path, typer.Argument(help="A CSV file.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The CSV file to write.")],
    text: Annotated[str, typer.Option(metavar="COL", help="The column of comments.")] = "text",
    encoding: Annotated[str, typer.Option(help="The input's encoding.")] = "utf-8",
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Copy cells exactly, even those that a spreadsheet would run.")
    ] = False,
) -> None:
    """Score a file: its columns, plus prediction and score_<label>."""
    from tqdm import tqdm

    from modsift.registry.shelf import load_model

    table = CsvFile(file, [text], encoding)
    if output.exists() and output.samefile(file):
        raise ModsiftError(f"{output} is the input file. Give the output another name.")
    scorer = load_model(model)
    added = ["prediction", *(f"score_{label}" for label in scorer.labels)]
    if taken := [name for name in added if name in table.header]:
        raise ModsiftError(f"{file} has a column '{taken[0]}' already. Rename or remove it.")
    rows, count = (cells for _, cells in tqdm(table, unit=" rows", disable=None)), 0
    with write_csv(output, verbatim) as writer:
        writer.write(table.header + added)
        while chunk := list(islice(rows, CHUNK_ROWS)):
            scores = scorer.predict_proba(cells[table.positions[text]] for cells in chunk)
            for cells, label, row in zip(chunk, scorer.name(scorer.decide(scores)), scores, strict=True):
                writer.write([*cells, label, *(f"{score:.6f}" for score in row)])
            count += len(chunk)
    print(f"Scored {count:,} rows into {output}.")
    if writer.escaped:
        print(
            f"{writer.escaped:,} cells that a spreadsheet would run as formulas now start with '. "
            "--verbatim leaves them."
        )
