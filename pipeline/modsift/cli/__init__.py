"""The `modsift` command. Heavy libraries are imported by the commands that need them."""

import atexit
import gc
import io
import os
import sys
import traceback
from typing import Annotated

import typer

from modsift.cli import (
    backup,
    check,
    dataset,
    discord,
    model,
    pipeline,
    policy,
    predict,
    registry,
    retrain,
    review,
    serve,
    tune,
)
from modsift.core.errors import NETWORK_STATUS, PRIVATE, ModsiftError, NetworkError, message_of
from modsift.version import __version__

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command()(serve.start)
app.command()(pipeline.init)
app.command()(pipeline.run)
app.add_typer(dataset.app, name="dataset")
app.add_typer(model.app, name="model")
app.add_typer(check.app, name="check")
app.add_typer(policy.app, name="policy")
app.command()(pipeline.report)
app.command()(tune.tune)
app.command()(predict.predict)
app.command()(serve.serve)
app.command()(serve.match_thresholds)
app.command()(discord.discord)
app.add_typer(review.app, name="account")
app.command()(serve.demo)
app.command("import")(model.import_)
app.command()(model.export)
app.command()(review.review)
app.command()(review.transparency)
app.command()(dataset.erase)
app.command()(retrain.retrain)
app.command()(retrain.schedule)
app.command()(retrain.rescore)
app.add_typer(registry.app, name="registry")
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(pipeline.upgrade)
# An older dvc.yaml passes an option, and should hear of `modsift upgrade` all the same.
_LENIENT = {"ignore_unknown_options": True, "allow_extra_args": True}
app.command(hidden=True, context_settings=_LENIENT)(pipeline.link)
app.command(hidden=True)(pipeline.configure)
app.command(hidden=True)(pipeline.stage)
app.command(hidden=True)(pipeline.stages)


def _version(asked: bool) -> None:
    if asked:
        print(f"modsift {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Turn a community's own comments into a moderation model that it owns."""


def main() -> None:
    # At the default, the collector takes much of the time of a large dataset. `run` holds little but imports.
    gc.set_threshold(1_000_000 if sys.argv[1:2] == ["run"] else 100_000)
    atexit.register(gc.freeze)  # or its last pass takes seconds after a stage that loaded torch
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may be outside the terminal's encoding
    try:
        app(prog_name="modsift")
    except NetworkError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(NETWORK_STATUS)
    except (ModsiftError, OSError) as error:
        sys.exit(f"error: {message_of(error)}")
    except Exception as error:
        if not os.environ.get(PRIVATE):
            raise
        traceback.print_tb(error.__traceback__)
        sys.exit(f"error: {type(error).__name__}. Its message may quote data; `modsift run` shows it.")
