"""`modsift erase`."""

from pathlib import Path
from typing import Annotated

import typer

from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.layout import KINDS, POLICIES, Layout
from modsift.config.params import load_params
from modsift.workspace.edit import editing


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
    with needs_extra("train", "Erasing"):
        from modsift.runner.purge import purge
        from modsift.workspace.erasure import Erasure, plan

    params = load_params()
    if gone == bool(id or text or group):
        raise ModsiftError("Name the rows with --id, --text or --group, or else give --gone alone.")
    # A removed dataset is known by what it left behind.
    if not (gone and dataset in {path.name for kind in KINDS for path in Path("data", kind).glob("*")}):
        params.dataset(dataset)
    erasures = {dataset: Erasure()} if gone else plan(params, dataset, id or [], text or [], group or [])
    # A task's vectors are in every start, and so in the policies.
    if any(Layout(name).data("tasks").is_dir() for name in erasures):
        erasures[POLICIES] = Erasure()
    for name, erasure in erasures.items():
        if erasure.rows:
            print(f"{name}: {erasure.rows:,} rows hold the text, or a near-copy.")
    names = ", ".join(erasures)
    if not yes:
        typer.confirm(
            f"Delete every stored version of the data, models and reports of {names}, here and on the "
            "remotes?",
            abort=True,
        )
    with editing() as document:
        for name, erasure in erasures.items():
            if erasure.marks and name in params.datasets:
                ingest = document["datasets"][name]["ingest"]
                ingest["erased"] = sorted(erasure.marks.union(ingest.get("erased", [])))
    for store, files in purge(erasures).items():
        print(f"Deleted {files:,} files from {store}.")
    print(
        f"Deleted the outputs of {names}. Next: dvc repro, and commit params.yaml and dvc.lock.\n"
        "Left to you: the source itself, sheets and scored files, other clones, and the registry, whose "
        "versions keep words that occurred twice or more."
    )
