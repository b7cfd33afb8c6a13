"""`modsift tune`: searching one model's settings, and writing the best to params.yaml."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic_core import to_jsonable_python

from modsift.api.searching import STUDY_VERSION, Outcome, Study, Train, Values, outcome_of, search
from modsift.api.trials import Problem, Request, Trial
from modsift.bundle.tuning import Trained
from modsift.core.errors import PRIVATE, ModsiftError
from modsift.core.files import read_json, write_json
from modsift.core.settings import PARAMS
from modsift.data.split import VALIDATION
from modsift.data.table import Table
from modsift.encoders.frozen_encoder import vector_cache
from modsift.models.families import family_training
from modsift.workspace.code import stage_code
from modsift.workspace.layout import SCRATCH, VECTOR_CACHE, Layout
from modsift.workspace.models import change_model
from modsift.workspace.params import Params, Run, load_params, look_up
from modsift.workspace.runner import jobs
from modsift.workspace.runner.dvc import Dvc
from modsift.workspace.runner.pipeline import prepare, run_pipeline
from modsift.workspace.runner.process import Log
from modsift.workspace.runner.repro import reproducing
from modsift.workspace.stages.models import inputs_hash, stored_data

STUDIES = SCRATCH / "studies"
_MAX_POINTS = 10_000


def problem_of(params: Params, run: Run) -> Problem:
    """Load what the model's earlier stages have prepared. The tokens hold no gate or test row."""
    data = replace(
        stored_data(params, run.dataset),
        others={each.model: Trained.load(each.trained).model for each in params.others(run)},
        # DDP would start copies of this program, each with a search of its own.
        compute=params.compute.model_copy(update={"devices": 1, "strategy": "auto"}),
    )
    family_training(run.family)  # the time limit must not cut an import short
    validation = Table.load(Layout(run.dataset).data("tokens")).labelled(VALIDATION)
    return Problem(run.family, run.values, data, validation, params.dataset(run.dataset).decisions)


@contextmanager
def training_here(params: Params, run: Run) -> Iterator[Train]:
    with vector_cache(VECTOR_CACHE / run.dataset):
        yield problem_of(params, run).trial


def execute_trial(checkout: Dvc, job: jobs.Job) -> str:
    """Train a trial on a worker, put the result in the DVC remote, and return its hash."""
    os.environ[PRIVATE] = "1"  # the error of a trial that fails goes to Prefect's log
    with jobs.furnished(checkout, job) as dvc, chdir(dvc.folder):
        params = load_params()
        with training_here(params, params.run(job.stage.partition("@")[2])) as train:
            trial = train(Request.model_validate(job.trial))
        return jobs.put(trial.model_dump_json().encode())


def _checked_grid(run: Run, grid: Mapping[str, object]) -> dict[str, list[Any]]:
    """Return the grid with its values as the settings hold them, each once."""
    space: dict[str, list[Any]] = {}
    for name, values in to_jsonable_python(grid).items():
        if not (isinstance(values, list) and values):
            raise ModsiftError(f"The grid needs a list of values for {name}, such as {name}=[1,2].")
        space[name] = []
        for value in values:
            other = replace(run, values={**run.values, name: value}, where="The grid").settings
            reads = [
                (each.cross_validates(), each.learns_from(), each.own_files(), each.hub_models())
                for each in (run.settings, other)
            ]
            if reads[0] != reads[1]:
                raise ModsiftError(
                    f"A grid cannot change {name}, which decides what the model reads. "
                    "To compare those, add a model for each: modsift model add"
                )
            stored = other.model_dump(mode="json")[name]
            if stored not in space[name]:
                space[name].append(stored)
    if prod(map(len, space.values())) > _MAX_POINTS:
        raise ModsiftError(f"The grid has more than {_MAX_POINTS:,} points. Give fewer values.")
    return space


def _described(settings: Values) -> str:
    return " ".join(f"{name}={json.dumps(value)}" for name, value in settings.items())


def _line(trial: Trial, number: int, total: int) -> str:
    if trial.state == "stopped":
        return "The time is up. The same command goes on from here."
    result = trial.state if trial.macro_f1 is None else f"{trial.macro_f1:.4f}"
    line = f"Trial {number}/{total}  {result:>6} {trial.seconds:>7.1f} s  {_described(trial.settings)}"
    return f"{line}\n    {trial.error}" if trial.error else line


@dataclass(frozen=True)
class Tuning:
    """A search of one model's settings."""

    params: Params
    key: str
    """That of the model's stages."""
    space: dict[str, list[Any]]
    is_grid: bool
    trials: int
    minutes: float

    @classmethod
    def of(
        cls, dataset: str, model: str, trials: int, minutes: float, grid: Mapping[str, object] | None = None
    ) -> Self:
        if trials < 2 or not minutes > 0:
            raise ModsiftError("A search needs 2 or more --trials, and more than 0 --minutes.")
        params = load_params()
        look_up(params.dataset(dataset).models, model, f"{dataset} model")
        key, run = next(each for each in params.runs_of(dataset).items() if each[1].model == model)
        space = _checked_grid(run, grid or run.settings.search_space)
        if not space:
            raise ModsiftError(
                f"The {run.family} family has nothing to tune: it fits itself to held-out rows as it trains. "
                "To try values of your own, give --grid."
            )
        return cls(params, key, space, bool(grid), trials, minutes)

    @property
    def run(self) -> Run:
        return self.params.run(self.key)

    @property
    def stage(self) -> str:
        return f"train@{self.key}"

    def needs(self) -> list[str]:
        """Return the stages whose outputs the trials read."""
        prepare()
        with reproducing([self.stage]) as repro:
            return list(dict.fromkeys([*repro.graph[self.stage], f"preprocess@{self.run.dataset}"]))

    def _study(self, path: Path) -> Study:
        """Return the stored study if it is of this data, code and space, or else a new one."""
        # The searched settings are left out, so the study outlives the writing of its winner.
        run = replace(self.run, values={k: v for k, v in self.run.values.items() if k not in self.space})
        parts = [
            inputs_hash(self.params, run),
            stage_code("evaluate", [run.family]),
            self.params.dataset(run.dataset).decisions.model_dump_json(),
            json.dumps([self.space, self.is_grid]),
        ]
        key = hashlib.sha256(" ".join(parts).encode()).hexdigest()
        try:
            stored = read_json(path) if path.is_file() else None
            if stored and stored["version"] != STUDY_VERSION:
                raise ModsiftError(f"A later modsift wrote {path}. Upgrade, or delete it to start anew.")
            if stored and stored["key"] == key:
                return Study.model_validate(stored)
        except (ValueError, KeyError, TypeError) as error:
            raise ModsiftError(f"{path} is damaged. Delete it to start anew.") from error
        return Study(key=key, space=self.space, is_grid=self.is_grid)

    def search(self, train: Train, log: Log) -> Outcome:
        """Run the trials that the study lacks, and write the best to params.yaml."""
        run, path = self.run, STUDIES / f"{self.key}.json"
        current = {name: run.settings.model_dump(mode="json")[name] for name in self.space}
        STUDIES.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(SCRATCH / f"study-{self.key}.lock", blocking=False).acquire()
        except Timeout:
            raise ModsiftError(f"Another search of {run.dataset}/{run.model} is running here.") from None
        with lock:
            study = self._study(path)
            points = study.points()
            total = min(self.trials, len(points) + (current not in points))
            log(
                f"Tuning {run.dataset}/{run.model} by held-out macro-F1: up to {total} trials "
                f"in {self.minutes:g} minutes."
            )
            if study.trials:
                log(f"Trials from before: {len(study.trials)}.")
            elif path.is_file():
                log("The data, the code or other settings have changed, so the search starts anew.")
            for trial in search(study, current, train, self.trials, self.minutes * 60):
                write_json(path, study.model_dump(exclude_none=True), indent=None)
                log(_line(trial, len(study.trials), max(total, len(study.trials))))
        outcome = outcome_of(study, current, self.params.evaluate)
        log(outcome.verdict)
        if outcome.changes:
            change_model(run.dataset, run.model, outcome.changes)
            log(f"Wrote {_described(outcome.changes)} to {PARAMS}. Next: modsift run")
            if self.params.dataset(run.dataset).thresholds_of(run.model):
                log("Warning: its thresholds were set by hand, for the scores of the old settings.")
        return outcome


def tune_here(tuning: Tuning, quiet: bool) -> Outcome:
    log: Log = (lambda _: None) if quiet else partial(print, flush=True)
    run_pipeline(tuning.needs(), quiet)
    with training_here(tuning.params, tuning.run) as train:
        return tuning.search(train, log)
