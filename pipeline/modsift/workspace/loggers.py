"""Where a stage's training sends its curves: to DVCLive, and to any Lightning logger in params.yaml."""

import inspect
import pkgutil
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytorch_lightning.loggers
from dvclive.live import Live
from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

from modsift.core.errors import ModsiftError
from modsift.core.settings import PARAMS
from modsift.workspace.params import LoggerEntry

_LIGHTNING = "pytorch_lightning.loggers"


class _Files(Live):
    """DVCLive's files alone. It has no option that keeps it from opening the repository, or from Studio."""

    def _init_dvc(self) -> None:
        pass

    def _init_studio(self) -> None:
        pass


class CurveLogger(Logger):
    """DVCLive's own logger reads every file again at each step, and leaves a thread behind."""

    name, version = "dvclive", 0

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._live: Live | None = None

    def log_hyperparams(self, params: dict[str, Any] | Namespace, *args: Any, **kwargs: Any) -> None:
        """DVC has them from params.yaml."""

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self._live = self._live or _Files(str(self._folder), save_dvc_exp=False, dvcyaml=None)
        self._live.step = step or 0
        for name, value in metrics.items():
            self._live.log_metric(name, value)


def _logger_class(class_path: str) -> type[Logger]:
    # Lightning is published under two names, whose classes do not mix. Its CLI also takes a bare name.
    path = class_path.replace("lightning.pytorch.", "pytorch_lightning.")
    try:
        found = pkgutil.resolve_name(path if "." in path else f"{_LIGHTNING}.{path}")
    except (AttributeError, ValueError):
        known = ", ".join(name for name in pytorch_lightning.loggers.__all__ if name != "Logger")
        raise ModsiftError(
            f"{PARAMS}: logger.class_path: there is no {class_path}. Lightning has {known}."
        ) from None
    if not (isinstance(found, type) and issubclass(found, Logger)):
        raise ModsiftError(
            f"{PARAMS}: logger.class_path: {class_path} is not a subclass of {_LIGHTNING}.Logger."
        )
    return found


def _own_logger(entry: LoggerEntry, run: str, settings: dict[str, Any]) -> Logger:
    where = f"{PARAMS}: logger: {entry.class_path}"
    try:
        kind = _logger_class(entry.class_path)
        # Stages run side by side, so each needs a name of its own.
        taken = inspect.signature(kind).parameters
        named = {name: run for name in ("name", "run_name") if name in taken}
        logger = kind(**named | entry.init_args | entry.dict_kwargs)
        logger.log_hyperparams(settings)
    except ModsiftError:
        raise
    except ImportError as error:
        raise ModsiftError(f"{where} needs a package that is not installed. {error}") from error
    except Exception as error:  # the class is anyone's, and so are its errors
        raise ModsiftError(f"{where} did not start. Check its init_args. {error}") from error
    return logger


def loggers(folder: Path, entry: LoggerEntry | None, run: str, settings: dict[str, Any]) -> list[Logger]:
    """Return the loggers of one training. Its curves replace any that are in the folder."""
    return [CurveLogger(folder), *([_own_logger(entry, run, settings)] if entry else [])]
