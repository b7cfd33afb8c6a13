"""One trial of a search: a model trained with other settings, and its figure on validation data."""

import ctypes
import math
import os
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal

import optuna
from pydantic import BaseModel

from modsift.api.calibrating import calibrated
from modsift.api.fitting import fit
from modsift.bundle.model import Model
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.tuning import Trained
from modsift.core.errors import PRIVATE, ModsiftError
from modsift.data.table import Table
from modsift.evaluation.metrics import EvaluateSettings, measure
from modsift.evaluation.predictions import Predictions, unseen_predictions
from modsift.evaluation.run import are_too_few, packed
from modsift.models.families import family_settings
from modsift.models.protocol import TrainingData

_CURVES_TO_PRUNE = 3

optuna.logging.set_verbosity(optuna.logging.WARNING)


class Request(BaseModel):
    """It may pass through Prefect, so it holds settings and figures only."""

    settings: dict[str, Any]
    """The values of the settings that are searched."""
    curves: list[list[float]] = []
    """The validation losses of the trials that finished. With none, this one is never pruned."""
    seconds: float | None = None


class Answered(BaseModel):
    """What a paired bootstrap needs of the validation rows. A label has a string, with a digit for a row."""

    y_true: list[str]
    y_pred: list[str]
    weights: list[float]
    are_too_few: bool


class Trial(BaseModel):
    settings: dict[str, Any]
    state: Literal["done", "pruned", "failed", "stopped"]
    macro_f1: float | None = None
    losses: list[float] = []
    """The validation loss at each of Lightning's checks."""
    seconds: float = 0
    answered: Answered | None = None
    error: str = ""


class _OutOfTime(BaseException):
    """It is no Exception, so that no library takes it for a fault of its own."""


def in_time(request: Request, work: Callable[[], Trial]) -> Trial:
    """Do the work, or interrupt it when the request's time is up. A signal would reach only one thread."""
    if request.seconds is None:
        return work()
    arguments = [ctypes.c_ulong(threading.get_ident()), ctypes.py_object(_OutOfTime)]
    seconds = min(request.seconds, threading.TIMEOUT_MAX)
    timer = threading.Timer(seconds, ctypes.pythonapi.PyThreadState_SetAsyncExc, arguments)
    timer.daemon = True
    try:
        try:
            timer.start()
            return work()
        finally:
            timer.cancel()
            timer.join()
    except _OutOfTime:
        return Trial(settings=request.settings, state="stopped")


def _pruning(curves: list[list[float]], losses: list[float]) -> Callable[[float], None]:
    """Return what notes each loss, and ends a trial whose best is above the curves' median at that check."""
    # A low learning rate starts slowly.
    patience = min(map(len, curves), default=0) // 3
    study = optuna.create_study(pruner=optuna.pruners.MedianPruner(_CURVES_TO_PRUNE, patience))
    for curve in filter(None, curves):
        study.add_trial(optuna.create_trial(value=min(curve), intermediate_values=dict(enumerate(curve))))
    trial = study.ask()

    def on_check(loss: float) -> None:
        trial.report(loss, len(losses))
        losses.append(loss)
        if trial.should_prune():
            raise optuna.TrialPruned

    return on_check


def _message(error: Exception) -> str:
    if isinstance(error, ModsiftError):
        return str(error)
    return type(error).__name__ if os.environ.get(PRIVATE) else f"{type(error).__name__}: {error}"


@dataclass(frozen=True)
class Problem:
    """All that the trials of one search share. It holds nothing of the gate and test splits."""

    family: str
    values: Mapping[str, object]
    """The model's settings, of which a trial replaces some."""
    data: TrainingData
    validation: Table
    decisions: DecisionSettings

    def _rows(self, trained: Trained, model: Model) -> Predictions:
        """Return the answers as the evaluate stage gets them."""
        held, folds = trained.held_out, model.out_of_fold
        if folds:
            return Predictions(
                model.rule, held.targets, held.known, folds.scores, folds.decisions, held.weights
            )
        return unseen_predictions(model, self.validation)

    def train(self, request: Request) -> tuple[Trial, Model | None]:
        """Return the trial, and its model unless it was pruned."""
        settings = family_settings(self.family, {**self.values, **request.settings}, "The trial")
        losses = list[float]()
        data = replace(self.data, on_check=_pruning(request.curves, losses))
        try:
            trained = fit(self.family, settings, data, self.decisions.harmless)
        except optuna.TrialPruned:
            return Trial(settings=request.settings, state="pruned"), None
        model = calibrated(trained, self.decisions)
        rows = self._rows(trained, model)
        found = measure(rows, EvaluateSettings(bootstrap_samples=1))
        if gap := found.gap("validation row"):
            raise ModsiftError(f"{gap} Label more comments of each class.")
        answered = Answered(
            y_true=packed(rows.y_true),
            y_pred=packed(rows.y_pred & rows.known),
            weights=rows.weights.tolist(),
            are_too_few=are_too_few(found),
        )
        finite = list(takewhile(math.isfinite, losses))  # JSON has no others
        trial = Trial(
            settings=request.settings, state="done", macro_f1=found.macro_f1, losses=finite, answered=answered
        )
        return trial, model

    def trial(self, request: Request) -> Trial:
        """Return the trial, however it ends."""
        start = time.monotonic()
        try:
            trial = in_time(request, lambda: self.train(request)[0])
        except Exception as error:
            trial = Trial(settings=request.settings, state="failed", error=_message(error))
        return trial.model_copy(update={"seconds": round(time.monotonic() - start, 1)})
