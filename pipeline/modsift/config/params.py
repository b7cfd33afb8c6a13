"""params.yaml as a whole."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from modsift.config.base import NO_FILE, Seed, Settings
from modsift.config.checks import Check, output_of
from modsift.config.dataset import Dataset
from modsift.config.errors import ModsiftError, nearest
from modsift.config.layout import PARAMS, POLICIES, STUDENT, TEACHER, Layout, Name
from modsift.config.operations import Compute, RegistrySettings, RetrainSettings
from modsift.config.policies import Policy, Start, Task
from modsift.config.urls import check_fetched

PARAMS_VERSION = 1
BASELINE = "majority"


def folder_of(family: str) -> str:
    return family.replace("-", "_")


class Run(Settings):
    """A model family with its settings, on one dataset. The family validates `settings`."""

    dataset: Name
    model: Name
    family: str
    code: str = Field(default_factory=lambda values: folder_of(values.get("family", "")))
    """The family's folder, for DVC."""
    needs: Literal["tokens", "vectors", "graph", "teacher"]
    watch: str = NO_FILE
    role: Literal["teacher", "student"] = TEACHER
    settings: dict[str, Any] = {}


class EvaluateSettings(Settings):
    false_positive_rate: float = Field(0.05, gt=0, lt=1)
    bootstrap_samples: PositiveInt = 1000
    seed: Seed = 0


class Params(Settings):
    version: int
    compute: Compute = Compute()
    evaluate: EvaluateSettings = EvaluateSettings()
    retrain: RetrainSettings = RetrainSettings()
    registry: RegistrySettings = RegistrySettings()
    sources: dict[Name, Annotated[str | list[str], AfterValidator(check_fetched)]] = {}
    datasets: dict[Name, Dataset] = {}
    runs: dict[Name, Run] = {}
    checks: dict[Name, Check] = {}
    tasks: dict[Name, Task] = {}
    starts: dict[Name, Start] = {}
    policies: dict[Name, Policy] = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if POLICIES in self.datasets:
            raise ValueError("'policies' is a reserved dataset name; choose another")
        seen: dict[tuple[str, str], str] = {}
        for key, run in self.runs.items():
            if run.dataset not in self.datasets:
                raise ValueError(f"runs.{key}: there is no dataset '{run.dataset}'")
            if run.model == BASELINE:
                raise ValueError(f"runs.{key}: the model name '{BASELINE}' is reserved for the baseline")
            if (twin := seen.setdefault((run.dataset, run.model), key)) != key:
                raise ValueError(
                    f"runs {twin} and {key} both write models/{run.dataset}/{run.model}; rename a model"
                )
            if run.role == STUDENT:
                self._check_teachers(key, run)
        for key, check in self.checks.items():
            if check.output != (output := output_of(key, check.name, check.bundle)):
                raise ValueError(f"checks.{key}: set 'output: {output}'")
        return self

    @model_validator(mode="after")
    def _policies_are_consistent(self) -> Self:
        for name, task in self.tasks.items():
            if not task.catalog and task.dataset not in self.datasets:
                raise ValueError(f"tasks.{name} needs the dataset '{task.dataset}'; remove the task first")
        if self.starts and not self.tasks:
            raise ValueError("a start needs tasks to train on; remove the starts first")
        folders = [NO_FILE, *(Layout(POLICIES).start(name).as_posix() for name in self.starts)]
        for name, policy in self.policies.items():
            if name in self.datasets:
                raise ValueError(f"'{name}' names a dataset and a policy, which the registry would confuse")
            if policy.start not in folders:
                raise ValueError(f"policies.{name}.start must be one of {', '.join(folders)}")
        return self

    def _check_teachers(self, key: str, student: Run) -> None:
        models = [run.model for run in self.runs_of(student.dataset).values() if run.role == TEACHER]
        if not models:
            raise ValueError(
                f"runs.{key} learns from another model of {student.dataset}, and would have none. "
                f"Add one: modsift model add {student.dataset} lstm"
            )
        for setting in ("teachers", "members"):
            named = student.settings.get(setting)
            for name in named if isinstance(named, list) else []:
                if str(name) not in models:
                    raise ValueError(
                        f"runs.{key}.settings.{setting} names '{name}', "
                        f"but the {setting} would be {', '.join(models)}"
                    )

    def dataset(self, name: str) -> Dataset:
        return _look_up(self.datasets, name, "dataset")

    def source(self, name: str) -> str | list[str]:
        return _look_up(self.sources, name, "source")

    def run(self, key: str) -> Run:
        return _look_up(self.runs, key, "run")

    def check(self, key: str) -> Check:
        return _look_up(self.checks, key, "check")

    def task(self, name: str) -> Task:
        return _look_up(self.tasks, name, "task")

    def start(self, name: str) -> Start:
        return _look_up(self.starts, name, "start")

    def policy(self, name: str) -> Policy:
        return _look_up(self.policies, name, "policy")

    def runs_of(self, dataset: str) -> dict[str, Run]:
        return {key: run for key, run in self.runs.items() if run.dataset == dataset}


def _look_up(entries: dict[str, Any], name: str, kind: str) -> Any:
    if name not in entries:
        hint = f"; did you mean '{nearest(name, entries)}'?" if entries else "."
        raise ModsiftError(f"{PARAMS} has no {kind} '{name}'{hint}")
    return entries[name]


def read_document(path: Path = PARAMS) -> Any:
    """Return the file as YAML that keeps its comments when written back."""
    if not path.is_file():
        raise ModsiftError(f"There is no {path} here. Change to a workspace, or make one: modsift init DIR")
    try:
        document = YAML().load(path)
    except YAMLError as error:
        raise ModsiftError(f"{path} is not valid YAML: {error}") from error
    version = document.get("version") if isinstance(document, dict) else None
    if version != PARAMS_VERSION:
        raise ModsiftError(
            f"{path} has format version {version}; this modsift reads 'version: {PARAMS_VERSION}'. "
            "If a later release wrote it, upgrade modsift."
        )
    return document


def load_params(path: Path = PARAMS) -> Params:
    return Params.parse(read_document(path), str(path))
