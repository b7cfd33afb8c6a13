"""`modsift demo`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from modsift.cli.options import local, option
from modsift.core.errors import needs_extra, require
from modsift.serve.settings import ServeSettings

FOLDER = Path("modsift-demo")


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Its workspace.", callback=local)] = FOLDER,
    port: Annotated[int, option("N", "0 takes any free port.", min=0, max=65535)] = 8000,
) -> None:
    """Train on the sample, and start a server whose review queue has comments to decide."""
    with needs_extra("all", "The demo"):
        require("dvc")
        from modsift.serve.process import run, start_logging
        from modsift.serve.service import Service
        from modsift.workspace.demo import AUDIT_RATE, MODEL, QUEUE, prepare_demo

    key = prepare_demo(folder := folder.absolute())
    os.chdir(folder)

    def invite(url: str) -> None:
        print(
            f"\nOpen this link, which signs you in, and decide some comments:\n\n  {url}/review#key={key}\n",
            f"Then teach the model, in another terminal: cd {shlex.quote(str(folder))} && modsift retrain",
            "The sample is model-written and model-labelled. Ctrl-C stops the server.",
            sep="\n",
            flush=True,
        )

    start_logging()
    run(Service({"": MODEL}, ServeSettings(queue=QUEUE, audit_rate=AUDIT_RATE)), "127.0.0.1", port, invite)
