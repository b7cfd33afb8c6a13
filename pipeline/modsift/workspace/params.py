"""params.yaml, which holds what the user has decided."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)
from ruamel.yaml.comments import CommentedMap

from modsift.batch.history.settings import HistorySettings
from modsift.bundle.manual import ManualThresholds
from modsift.bundle.settings import DecisionSettings
from modsift.core.builtin import BUILTIN
from modsift.core.errors import ModsiftError, nearest
from modsift.core.files import StrPath
from modsift.core.settings import PARAMS, Name, Settings, read_yaml
from modsift.core.urls import check_fetched
from modsift.data.catalog.corpora import CORPORA
from modsift.data.settings import IngestSettings, ValidateSettings
from modsift.data.split import SplitShares
from modsift.evaluation.metrics import EvaluateSettings
from modsift.evaluation.run import BASELINE
from modsift.features.settings import FROZEN_ENCODER, EmbedSettings, GraphSettings
from modsift.migrations.params import from_format_1
from modsift.models.families import DEFAULT_FAMILIES, FAMILIES
from modsift.models.learning import FITTED_BUILTIN, Planned, names_builtin, sources
from modsift.models.policy.settings import MetaInit, Policy, Task
from modsift.models.settings import AUTO, Compute
from modsift.registry.settings import GateSettings, RegistrySettings
from modsift.text.settings import TextSettings
from modsift.workspace.layout import POLICIES, Layout, is_reference, run_of

PARAMS_VERSION = 2
_TIERS = ("base", "ensembles", "students", "cascades")
"""A model may learn from those of an earlier tier."""
_Entry = TypeVar("_Entry")


class RetrainSettings(Settings):
    parallel: PositiveInt = 2
    retries: NonNegativeInt = 3
    retry_seconds: PositiveFloat = 10
    gpu_deployment: str | None = Field(None, pattern=r"^[^/]+/[^/]+$")
    worker_wait_seconds: PositiveFloat = 300


class LoggerEntry(Settings):
    """A Lightning logger, as Lightning's CLI writes one."""

    class_path: str
    init_args: dict[str, Any] = {}
    dict_kwargs: dict[str, Any] = {}


def _by_name(models: Any) -> Any:
    if isinstance(models, list) and all(isinstance(each, str) for each in models):
        return {name: {} for name in models}
    return {name: values or {} for name, values in models.items()} if isinstance(models, dict) else models


def _with_builtin(models: dict[str, dict[str, object]]) -> dict[str, dict[str, object]]:
    if BUILTIN in models or not any(map(names_builtin, models.values())):
        return models
    return {BUILTIN: dict(FITTED_BUILTIN), **models}


class Dataset(Settings):
    """A dataset's settings, with a section for each stage."""

    language: str = "en"
    ingest: IngestSettings
    borrow: list[Name] = []
    """Other datasets, whose labelled rows train this one's models if they help."""
    validation: ValidateSettings = ValidateSettings()
    preprocess: TextSettings = TextSettings()
    embed: EmbedSettings = EmbedSettings()
    graph: GraphSettings = GraphSettings()
    models: Annotated[
        dict[Name, dict[str, object]], BeforeValidator(_by_name), AfterValidator(_with_builtin)
    ] = _by_name([*DEFAULT_FAMILIES])
    """Families, or names with their settings. A model that is not named after its family sets `family`."""
    decisions: DecisionSettings = DecisionSettings()
    thresholds: ManualThresholds | None = None
    gate: GateSettings = GateSettings()
    history: HistorySettings | None = None
    """Comments to score with each version that goes live. No stage reads it."""

    def thresholds_of(self, model: str) -> ManualThresholds | None:
        return self.thresholds if self.thresholds and self.thresholds.model == model else None


class CheckEntry(Settings):
    """Labelled data on which some bundles are scored."""

    name: Name | None = None
    """The data's name, if it is not the entry's key."""
    ingest: IngestSettings
    models: list[str] = Field(min_length=1)
    flagged: list[str] = []
    """The models' labels that count as flagged. By default, all that are harmful."""

    @model_validator(mode="after")
    def _reads_one_source(self) -> Self:
        if self.ingest.mix or self.ingest.reviews or self.ingest.queue:
            raise ValueError("a check takes no mix, reviews or queue")
        return self


@dataclass(frozen=True)
class Run(Planned):
    """One model of one dataset."""

    dataset: str
    model: str

    @property
    def tier(self) -> str:
        """The folder of the models that the same others may learn from. DVC takes no list of dependencies."""
        if not self.learns_from_others:
            return "base" if self.is_base else "alone"
        if self.family == "cascade":
            return "cascades"
        return "ensembles" if self.settings.needs == "members" else "students"

    @property
    def trained(self) -> Path:
        return Layout(self.dataset).data("trained") / self.tier / self.model

    @property
    def bundle(self) -> Path:
        return Layout(self.dataset).models / self.model


class Check(NamedTuple):
    """One bundle on one check's data."""

    name: str
    bundle: str
    output: str
    entry: CheckEntry


def free_key(taken: Container[str], key: str) -> str:
    while key in taken:
        key += "_"
    return key


def taught_builtin(ingest: IngestSettings) -> bool:
    """Return whether a dataset has rows of a corpus on whose train split the built-in model trained."""
    general = CORPORA["general"]
    folders = {general.folder, *(CORPORA[name].folder for name in general.parts)}
    return any(name in CORPORA and CORPORA[name].folder in folders for name in [ingest.catalog, *ingest.mix])


def _without_leaks(run: Run, shares: SplitShares) -> Run:
    """No row that the built-in model trained on may measure or tune a model that reads it.

    So frozen does not cross-validate. Settings that would still hold such rows out get another encoder.
    """
    values = dict(run.values)
    holds_out_more = sum(dict(shares).values()) > sum(dict(SplitShares()).values())
    if not (holds_out_more or values.get("cross_validate")):
        return replace(run, values=values | {"cross_validate": False}) if run.family == "frozen" else run
    if run.family in ("frozen", "frozen-mlp"):
        values.setdefault("encoder", FROZEN_ENCODER)
    if run.family == "frozen" and values.get("prior", AUTO) == AUTO:
        values["prior"] = None
    run = replace(run, values=values)
    if BUILTIN in run.settings.own_files():
        raise ModsiftError(
            f"{run.where}: {BUILTIN} trained on this corpus's train split, so those rows cannot be held out. "
            "Leave ingest.shares and cross_validate unset, or name another model."
        )
    return run


class Params(Settings):
    version: int
    compute: Compute = Compute()
    logger: LoggerEntry | None = None
    """It changes no output, so no stage watches it."""
    evaluate: EvaluateSettings = EvaluateSettings()
    retrain: RetrainSettings = RetrainSettings()
    registry: RegistrySettings = RegistrySettings()
    sources: dict[Name, Annotated[str | list[str], AfterValidator(check_fetched)]] = {}
    datasets: dict[Name, Dataset] = {}
    checks: dict[Name, CheckEntry] = {}
    tasks: dict[Name, Task] = {}
    starts: dict[Name, MetaInit] = {}
    policies: dict[Name, Policy] = {}
    erased: dict[Name, list[str]] = {}
    """The `ingest.erased` of datasets that were removed."""

    @classmethod
    def of(cls, document: Mapping[str, Any], where: str = str(PARAMS)) -> Self:
        """Return the settings of a params.yaml of any format."""
        return cls.parse(from_format_1(document) if document.get("version") == 1 else document, where)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if POLICIES in self.datasets:
            raise ValueError("'policies' is a reserved dataset name; choose another")
        for name, dataset in self.datasets.items():
            if BASELINE in dataset.models:
                raise ValueError(
                    f"datasets.{name}.models: the name '{BASELINE}' is reserved for the baseline"
                )
            if dataset.thresholds and dataset.thresholds.model not in dataset.models:
                raise ValueError(
                    f"datasets.{name}.thresholds needs the model '{dataset.thresholds.model}'; "
                    f"delete that section first, or run: modsift model thresholds {name} --clear"
                )
            if unknown := set(dataset.borrow) - self.datasets.keys():
                raise ValueError(
                    f"datasets.{name}.borrow needs the dataset '{min(unknown)}'; remove it from there first"
                )
        try:
            TopologicalSorter({name: each.borrow for name, each in self.datasets.items()}).prepare()
        except CycleError as error:
            raise ValueError(f"datasets cannot borrow in a circle: {', '.join(error.args[1])}") from error
        for name, task in self.tasks.items():
            if not task.catalog and task.dataset not in self.datasets:
                raise ValueError(f"tasks.{name} needs the dataset '{task.dataset}'; remove the task first")
        if self.starts and not self.tasks:
            raise ValueError("a start needs tasks to train on; remove the starts first")
        for name, policy in self.policies.items():
            if name in self.datasets:
                raise ValueError(f"'{name}' names a dataset and a policy, which the registry would confuse")
            if policy.start and policy.start not in self.starts:
                raise ValueError(f"policies.{name}.start: there is no start '{policy.start}'")
        return self

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Every dataset's models, by the key of their stages."""
        runs: dict[str, Run] = {}
        for name, dataset in self.datasets.items():
            for model, values in dataset.models.items():
                key = free_key(runs, f"{name}-{model}")
                settings = {key: value for key, value in values.items() if key != "family"}
                family = str(values.get("family", model))
                run = Run(family, settings, f"{PARAMS}: datasets.{name}.models.{model}", name, model)
                is_known = taught_builtin(dataset.ingest)
                runs[key] = _without_leaks(run, dataset.ingest.shares) if is_known else run
        return runs

    @cached_property
    def loans(self) -> dict[str, tuple[str, str]]:
        """Each lender with its borrower, by the key of their stage."""
        loans: dict[str, tuple[str, str]] = {}
        for name, dataset in self.datasets.items():
            for lender in dict.fromkeys(dataset.borrow):
                loans[free_key(loans, f"{lender}-{name}")] = lender, name
        return loans

    def best(self, dataset: str) -> Path:
        """Return where the copy of a dataset's best model goes. A model may have that name already."""
        return Layout(dataset).models / free_key(self.dataset(dataset).models, "best")

    @cached_property
    def check_runs(self) -> dict[str, Check]:
        """Every check's bundles, by the key of their stage."""
        checks: dict[str, Check] = {}
        for listed, entry in self.checks.items():
            for bundle in entry.models:
                name, run = entry.name or listed, run_of(bundle)
                key = free_key(checks, "-".join([*(run or ["bundle"]), name])[:120])
                # A run's checks lie with its other metrics, and so reach its dataset's report.
                file = (
                    Layout(run[0]).run_report(run[1]) / "checks" / name
                    if run
                    else Path("reports/_checks", key)
                )
                checks[key] = Check(name, bundle, f"{file.as_posix()}.json", entry)
        return checks

    @cached_property
    def references(self) -> dict[str, str]:
        """The registry's versions that checks score, by the key of the stage that copies each."""
        bundles = (bundle for entry in self.checks.values() for bundle in entry.models)
        return {bundle.replace("@", "-"): bundle for bundle in bundles if is_reference(bundle)}

    def runs_of(self, dataset: str) -> dict[str, Run]:
        return {key: run for key, run in self.runs.items() if run.dataset == dataset}

    def others(self, run: Run) -> list[Run]:
        """Return the runs that an ensemble or a cascade joins, or that a student learns from."""
        if not run.learns_from_others:
            return []
        models = {each.model: each for each in self.runs_of(run.dataset).values()}
        if not any(each.is_base for each in models.values()):
            raise ModsiftError(
                f"{run.where} learns from another model of {run.dataset}, and would have none. "
                f"Add one: modsift model add {run.dataset} lstm"
            )
        earlier = _TIERS[: _TIERS.index(run.tier)]
        allowed = [name for name, each in models.items() if each.tier in earlier]
        names, role = sources(run, models), run.settings.needs
        for name in names:
            if name not in allowed:
                message = f"{run.where}.{role} names '{name}', but the {role} could be {', '.join(allowed)}."
                if name in FAMILIES and name not in models:
                    message += f" To add it first: modsift model add {run.dataset} {name}"
                raise ModsiftError(message)
        return [models[name] for name in names]

    def dataset(self, name: str) -> Dataset:
        return look_up(self.datasets, name, "dataset")

    def run(self, key: str) -> Run:
        return look_up(self.runs, key, "run")


def look_up(entries: Mapping[str, _Entry], name: str, kind: str) -> _Entry:
    if name not in entries:
        hint = f"; did you mean '{nearest(name, entries)}'?" if entries else "."
        raise ModsiftError(f"{PARAMS} has no {kind} '{name}'{hint}")
    return entries[name]


def read_document(path: StrPath = PARAMS) -> CommentedMap:
    """Return the file as YAML that keeps its comments when it is written back."""
    path = Path(path)
    if not path.is_file():
        raise ModsiftError(f"There is no {path} here. Change to a workspace, or make one: modsift init DIR")
    document = read_yaml(path)
    version = document.get("version")
    if version not in range(1, PARAMS_VERSION + 1):
        raise ModsiftError(
            f"{path} has format version {version!r}; this modsift reads up to 'version: {PARAMS_VERSION}'. "
            "If a later release wrote it, upgrade modsift."
        )
    return document


def load_params(path: StrPath = PARAMS) -> Params:
    return Params.of(read_document(path), str(path))
