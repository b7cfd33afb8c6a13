"""Commands that set up a workspace, run its stages and show their results."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from modsift.cli.options import local
from modsift.core.errors import ModsiftError


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", callback=local)],
    sample: Annotated[bool, typer.Option("--sample", help="Start with the bundled sample dataset.")] = False,
) -> None:
    """Make a workspace, or bring one up to the installed release."""
    from modsift.workspace.template import create, is_workspace

    if is_workspace(folder):
        if sample:
            raise ModsiftError(f"{folder} is a workspace already; --sample is for a new one.")
        return upgrade(folder)
    create(folder, sample)
    steps = [] if folder.samefile(".") else [f"cd {shlex.quote(str(folder))}"]
    if not sample:
        steps.append(
            "modsift dataset add NAME FILE --text COLUMN --label COLUMN   # or: modsift dataset add told-br"
        )
    print(f"Made a workspace in {folder.resolve()}. Next:", *steps, "modsift run", sep="\n  ")


def upgrade(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path()) -> None:
    """Rewrite the files of an older workspace, with backups. Its labels, models and registry stay."""
    from modsift.workspace.upgrade import upgrade

    for line in upgrade(folder):
        print(line)
    print(f"{folder.resolve()} uses the installed modsift. Its settings and outputs are kept.")


def run(
    targets: Annotated[
        list[str] | None, typer.Argument(help="Stages, such as report@forum. Default: all.")
    ] = None,
) -> None:
    """Run the stages that are stale, and show the results."""
    from modsift.workspace.runner.pipeline import run_pipeline

    print("" if run_pipeline(targets or []) else "No stage had to run.\n")
    report()


def configure() -> None:
    """Write each stage's settings. DVC calls this."""
    from modsift.workspace.stages import configure

    configure()


def report() -> None:
    """Show each dataset's models side by side."""
    from modsift.workspace.params import load_params
    from modsift.workspace.results import show_all

    show_all(load_params())


def link() -> None:
    """Point pipeline/modsift at the installed package. DVC calls this."""
    from modsift.workspace.stages import link

    link()


def stage(name: str, key: str) -> None:
    """Run one stage for one dataset or run. DVC calls this."""
    from modsift.workspace.stages import run_stage

    run_stage(name, key)


def stages() -> None:
    """Run one stage after another, as standard input names them. `modsift run` calls this."""
    from modsift.workspace.stages import run_stages

    run_stages()
