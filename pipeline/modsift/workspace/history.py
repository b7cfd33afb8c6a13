"""The histories that a workspace's datasets name."""

import re
from pathlib import Path

from modsift.batch.history.folder import HistoryFolder
from modsift.batch.history.rescoring import History
from modsift.core.errors import NETWORK_STATUS, PRIVATE, ModsiftError, NetworkError
from modsift.core.settings import PARAMS
from modsift.registry.models import ModelRegistry
from modsift.workspace.params import Params
from modsift.workspace.runner import process

RESCORED = Path("data/rescored")
"""The .gitignore of every release covers it."""


def with_history(params: Params) -> list[str]:
    return [name for name, each in params.datasets.items() if each.history]


def _folder(params: Params, dataset: str) -> Path:
    settings = params.datasets[dataset].history
    return Path(settings.output).expanduser() if settings and settings.output else RESCORED / dataset


def history_of(params: Params, dataset: str) -> History:
    settings = params.dataset(dataset).history
    if not settings:
        raise ModsiftError(
            f"{dataset} has no history. In {PARAMS}, name its files or URLs as "
            f"datasets.{dataset}.history.source."
        )
    return History(ModelRegistry(dataset), settings, HistoryFolder(_folder(params, dataset), dataset))


def scored_histories(params: Params) -> list[Path]:
    """Return the folders that hold copies of comments, with those of datasets that were removed."""
    folders = {*RESCORED.glob("*"), *(_folder(params, name) for name in with_history(params))}
    return sorted(filter(Path.is_dir, folders))


def rescore_privately(dataset: str, again: bool) -> None:
    """Rescore in a process of its own, of which nothing comes back but an error that quotes no comment."""
    command = ["modsift", "rescore", dataset, "--no-prefect", *["--again"] * again]
    status, errors = process.run(command, lambda _: None, Path(), {PRIVATE: "1"})
    if status:
        # Progress, and whatever a source's own function prints, come before it.
        _, *messages = re.split(r"^error: ", errors, flags=re.MULTILINE)
        message = messages[-1] if messages else f"The rescoring ended with status {status}."
        raise (NetworkError if status == NETWORK_STATUS else ModsiftError)(
            f"{message}\nTo resume it by hand, and see any cell: {' '.join(command)}"
        )
