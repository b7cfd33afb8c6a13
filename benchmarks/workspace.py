"""A throwaway workspace, driven through the commands that users run."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from sklearn.metrics import f1_score

import modsift
from modsift.data.split import TEST, VALIDATION
from modsift.data.table import Table
from modsift.workspace.editing import editing
from modsift.workspace.layout import Layout
from modsift.workspace.params import load_params

CORPORA = ("davidson", "told-br")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def run(command: str) -> tuple[float, int]:
    """Return a command's seconds, and the peak resident bytes of all its processes together."""
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(command.split(), stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(
                peak, sum(each.memory_info().rss for each in psutil.Process().children(recursive=True))
            )
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
    if process.returncode:
        sys.exit(f"`{command}` failed.")
    return time.perf_counter() - start, peak


def configure_model(corpus: str, model: str, **settings: object) -> None:
    with editing() as document:
        models = dict(load_params().dataset(corpus).models)
        document["datasets"][corpus]["models"] = models | {model: models[model] | settings}


def labelled(corpus: str, split: str) -> Table:
    return Table.load(Layout(corpus).data("validated")).labelled(split)


def bundle_macro_f1(corpus: str, name: str, split: str = VALIDATION) -> float:
    return macro_f1(modsift.load(Layout(corpus).models / name), labelled(corpus, split))


def macro_f1(model: modsift.Model, rows: Table) -> float:
    return f1_score(rows.targets(), model.decide(model.predict_proba(rows.texts())), average="macro")


@contextmanager
def workspace(corpora: Iterable[str] = CORPORA, model: str | None = None) -> Iterator[None]:
    """Change to a new workspace that has these corpora, each with this model or the default ones."""
    if mirror := os.environ.get("MODSIFT_MIRROR"):
        os.environ["MODSIFT_MIRROR"] = str(Path(mirror).resolve())
    with TemporaryDirectory() as folder, chdir(folder):
        run("modsift init .")
        for corpus in corpora:
            run(f"modsift dataset add {corpus}" + (f" --models {model}" if model else ""))
        yield


@contextmanager
def trained(model: str | None = None) -> Iterator[str]:
    """Change to a workspace with both corpora and their models, and yield the split to report."""
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "--workspace", help="One that has these models already. By default, they are trained."
    )
    parser.add_argument("--split", choices=[TEST, VALIDATION], default=TEST)
    options = parser.parse_args()
    with chdir(options.workspace) if options.workspace else workspace(model=model):
        if not options.workspace:
            run("dvc repro")
        yield options.split
