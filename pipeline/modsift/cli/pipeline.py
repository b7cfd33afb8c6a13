"""Commands that set up a workspace, run its stages and show their results."""

import os
import shlex
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.files import read_json
from modsift.config.layout import PARAMS, POLICIES, Layout
from modsift.config.params import load_params
from modsift.models.registry import run_settings
from modsift.runner.dvc import CACHED_ONLY
from modsift.stages import STAGES
from modsift.workspace.create import create, is_workspace, refresh
from modsift.workspace.edit import complete_params
from modsift.workspace.link import check_code, link_code


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    sample: Annotated[bool, typer.Option("--sample", help="Start with the bundled sample dataset.")] = False,
) -> None:
    """Make a workspace, or bring one up to the installed release."""
    if is_workspace(folder):
        if sample:
            raise ModsiftError(f"{folder} is a workspace already; --sample is for a new one.")
        for backup in refresh(folder):
            print(f"Replaced a file that differed. The old one is {backup}.")
        _migrate(folder)
        print(f"{folder} uses the installed modsift. Its settings and outputs are kept.")
        return
    create(folder, sample)
    print(f"Made a workspace in {folder.resolve()}. Next:")
    if not folder.samefile("."):
        print(f"  cd {shlex.quote(str(folder))}")
    if not sample:
        print(
            "  modsift dataset add NAME FILE --text COLUMN --label COLUMN   # or: modsift dataset add told-br"
        )
    print("  dvc repro")


def report() -> None:
    """Show each dataset's models side by side."""
    from modsift.evaluation.checks import read_checks, show_checks
    from modsift.evaluation.results import read_reports, show
    from modsift.meta import figures

    params = load_params()
    for name in params.datasets:
        show(name, read_reports(params, name))
    show_checks(read_checks(params))
    for name in params.starts:
        if (path := Layout(POLICIES).reports / name / "metrics.json").is_file():
            figures.show(name, read_json(path))
    if not (params.datasets or params.starts or params.checks):
        print("There are no datasets yet. See: modsift dataset add --help")


def _migrate(folder: Path) -> None:
    if complete_params(folder / PARAMS):
        print(f"Wrote the settings that {PARAMS} lacked, with their defaults.")


def link(migrate: bool = False) -> None:
    """Point pipeline/modsift at the installed package. DVC calls this."""
    load_params()
    if migrate:
        _migrate(Path())
    link_code()


def stage(name: str, key: str) -> None:
    """Run one stage for one dataset or run. DVC calls this."""
    if name not in STAGES:
        raise ModsiftError(f"There is no stage '{name}'. Run `modsift init .` to update dvc.yaml.")
    params = load_params()
    # A slip in a dataset's last run should not wait for the first to train.
    for each, run in params.runs_of(key).items():
        run_settings(each, run)
    if os.environ.get(CACHED_ONLY):
        raise ModsiftError(
            "The worker's result is not in this workspace's DVC remote. Both need the same remote."
        )
    check_code()
    with needs_extra("train", f"The {name} stage"):
        module = import_module(f"modsift.stages.{name}")
    module.run(params, key)
