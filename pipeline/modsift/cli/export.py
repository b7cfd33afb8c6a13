"""`modsift export`."""

from pathlib import Path
from typing import Annotated

import typer

from modsift.cli.options import ModelName
from modsift.config.errors import ModsiftError


def export(
    model: ModelName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to make.")],
) -> None:
    """Copy a model to a bundle that the base install scores, with lstm and gcn as ONNX."""
    from modsift.registry.shelf import load_model

    if output.exists() and not (output.is_dir() and not any(output.iterdir())):
        raise ModsiftError(f"{output} exists already. Give the export a new folder.")
    load_model(model).exported().save(output)
    print(f"Wrote {output}: {', '.join(sorted(path.name for path in output.iterdir()))}")
