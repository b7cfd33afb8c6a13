"""`modsift.Workspace`: what the commands do, from Python."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic_core import to_jsonable_python

from modsift.bundle.model import Model
from modsift.core.builtin import BUILTIN, bundle_path
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.files import StrPath, local_path, portable
from modsift.core.urls import absolute_queue, scheme
from modsift.data.readers.sheet import Reading
from modsift.data.settings import SourceOptions
from modsift.data.space import FLAGGED
from modsift.evaluation.metrics import Metrics
from modsift.evaluation.run import best_model
from modsift.registry.index import Decision
from modsift.registry.models import ModelRegistry
from modsift.registry.settings import registry_location
from modsift.workspace import checks, datasets, policies, results
from modsift.workspace.layout import Layout, is_reference
from modsift.workspace.models import add_model, clear_thresholds, remove_model, set_thresholds
from modsift.workspace.params import Params, load_params
from modsift.workspace.runner.pipeline import run_pipeline
from modsift.workspace.template import create
from modsift.workspace.upgrade import upgrade

if TYPE_CHECKING:
    from modsift.api.searching import Outcome

_Paths = StrPath | Sequence[StrPath] | None
_Threshold = float | str | Mapping[str, float | str] | None


def _absolute(paths: _Paths) -> list[str]:
    """Return paths that mean the same from inside the workspace. A URL stays as it is."""
    if paths is not None and not isinstance(paths, str | os.PathLike | list | tuple):
        raise ModsiftError("A workspace reads files. Save the table as CSV or Parquet, and give its path.")
    given = [paths] if isinstance(paths, str | os.PathLike) else paths or []
    return [path if scheme(path) else str(Path(path).absolute()) for path in map(str, given)]


def _model(given: StrPath) -> str:
    """Return the built-in model's name as it is, and a bundle's folder as `_absolute` does."""
    return BUILTIN if given == BUILTIN else _absolute(given)[0]


def _encoder(given: StrPath) -> str:
    """Return an encoder's name on the hub as it is, and its folder as `_absolute` does."""
    return _model(given) if Path(given).is_dir() else os.fspath(given)


class Workspace:
    """A folder with a params.yaml, whose stages DVC runs. Each method does what one command does.

    A relative path in an argument is relative to the caller's current folder. A method changes the current
    folder while it runs, so use a workspace from one thread at a time.

    Args:
        folder: The workspace, which is made if the folder is missing or empty. By default, the current one.
        sample: Start a new workspace with the sample dataset.
    """

    def __init__(self, folder: StrPath | None = None, *, sample: bool = False) -> None:
        self.folder = local_path(folder or ".").absolute()
        if folder is not None and not any(self.folder.glob("*")):
            create(self.folder, sample)

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    @property
    def params(self) -> Params:
        """The content of params.yaml, with the defaults filled in."""
        with chdir(self.folder):
            return load_params()

    def upgrade(self) -> list[str]:
        """Rewrite the files of an older release, with backups, and return a sentence on each."""
        with chdir(self.folder):
            return upgrade()

    def add_dataset(self, name: str, source: _Paths = None, **options: object) -> list[str]:
        """Add a dataset, and return what was understood of it.

        Args:
            name: Your name for the dataset, or with no source, a corpus of the catalog.
            source: Files, folders or a glob; a URL; or FILE.py:FUNCTION.
            **options: The flags of `modsift dataset add`, such as `text="body"`, `label="verdict"`,
                `positive=["removed"]` and `models=["linear", "fast"]`. `--with` is `mix={CORPUS: LABEL}`,
                or `mix={DATASET: None}`.
        """
        policy = options.get("policy")
        if isinstance(policy, str | os.PathLike):
            (options["policy"],) = _absolute(policy)
        queue = options.get("from_queue")
        if isinstance(queue, str):
            options["from_queue"] = absolute_queue(queue)
        given, sources = datasets.AddOptions.parse(options, name), _absolute(source)
        with chdir(self.folder):
            return datasets.add_dataset(name, sources, given)

    def remove_dataset(self, name: str) -> None:
        """Remove a dataset with its checks and tasks from params.yaml. Its outputs and erasures stay."""
        with chdir(self.folder):
            datasets.remove_dataset(name)

    def add_model(self, dataset: str, family: str, /, name: str | None = None, **settings: object) -> None:
        """Add a model of this family to a dataset. A path among its settings is relative to the workspace."""
        with chdir(self.folder):
            add_model(dataset, family, name or family, to_jsonable_python(settings))

    def remove_model(self, dataset: str, name: str) -> None:
        """Remove a model from params.yaml and from the results. Its bundle stays."""
        with chdir(self.folder):
            remove_model(dataset, name)

    def set_thresholds(
        self,
        dataset: str,
        model: str,
        *,
        flag: _Threshold = None,
        review: _Threshold = None,
        remove: _Threshold = None,
    ) -> None:
        """Set one model's thresholds by hand, which makes it the dataset's best. Earlier ones are replaced.

        Each is a score, or a score for each of some labels, and `remove` may be "never". Any that is not
        given is chosen by the dataset's aims.
        """
        scores = to_jsonable_python({"flag": flag, "review": review, "remove": remove}, fallback=str)
        with chdir(self.folder):
            set_thresholds(dataset, model, scores)

    def clear_thresholds(self, dataset: str) -> None:
        """Let the aims choose all thresholds again, and validation data the best model."""
        with chdir(self.folder):
            clear_thresholds(dataset)

    def add_check(
        self,
        name: str,
        source: StrPath | None = None,
        *,
        models: _Paths = None,
        flagged: Sequence[str] = (),
        **options: object,
    ) -> list[str]:
        """Score bundles on a catalog corpus or on a file. `options` describe the file, as for a dataset."""
        given, path, bundles = (
            SourceOptions.parse(options, name),
            next(iter(_absolute(source)), None),
            [
                each if isinstance(each, str) and is_reference(each) else _model(each)
                for each in ([models] if isinstance(models, str | os.PathLike) else models or [])
            ],
        )
        with chdir(self.folder):
            return checks.add_check(name, path, bundles, flagged, given)

    def remove_check(self, name: str) -> None:
        """Stop scoring models on this data, and delete those metrics."""
        with chdir(self.folder):
            checks.remove_check(name)

    def add_policy(
        self,
        name: str,
        policy: StrPath,
        examples: StrPath | None = None,
        *,
        start: str | None = None,
        encoder: StrPath | None = None,
        **options: object,
    ) -> list[str]:
        """Add a model made from the text of a rule. `options` are the other flags of `modsift policy add`."""
        files = dict(zip(["policy", "examples"], _absolute(policy) + _absolute(examples), strict=False))
        named = _encoder(encoder) if encoder else None
        with chdir(self.folder):
            return policies.add_policy(name, options | files, start, named)

    def add_task(
        self, dataset: str, policy: StrPath, group: str, label: str = FLAGGED, name: str | None = None
    ) -> None:
        """Make a dataset a meta-training task, in which the rows with `label` break the policy."""
        (path,) = _absolute(policy)
        with chdir(self.folder):
            policies.add_task(name or dataset, dataset, path, group, label)

    def add_catalog_tasks(self, english_only: bool = False) -> list[str]:
        """Add the catalog's tasks, and the starts that are meta-trained on them."""
        with chdir(self.folder):
            return policies.add_catalog_tasks(english_only)

    def add_start(
        self,
        name: str,
        encoder: StrPath = "english",
        level: str = "sentence",
        settings: Mapping[str, object] | None = None,
    ) -> None:
        """Add a start with another encoder, or with settings such as `{"learner.network": "attention"}`."""
        named = _encoder(encoder)
        with chdir(self.folder):
            policies.add_start(name, named, level, settings or {})

    def remove_policy(self, name: str, kind: Literal["policy", "start", "task"] = "policy") -> None:
        """Remove a policy, a start or a task from params.yaml. Its model stays."""
        with chdir(self.folder):
            policies.remove_entry(name, kind)

    def run(self, *targets: str, quiet: bool = False) -> list[str]:
        """Run the stages that are stale, or only what `targets` need. Return the names of those that ran."""
        with chdir(self.folder):
            return run_pipeline(targets, quiet)

    def tune(
        self,
        dataset: str,
        model: str,
        *,
        trials: int = 20,
        minutes: float = 60,
        grid: Mapping[str, Sequence[object]] | None = None,
        quiet: bool = False,
    ) -> "Outcome":
        """Search a model's settings on validation data, on this machine, and write the best to params.yaml.

        `trials` counts those of an earlier call too. A `grid`, such as `{"hidden": [32, 64]}`, is tried in
        order, in place of the family's space. The result has `best`, `current`, `changes` and `is_real`.
        """
        with needs_extra("train", "Tuning"):
            from modsift.workspace.tuning import Tuning, tune_here
        with chdir(self.folder):
            return tune_here(Tuning.of(dataset, model, trials, minutes, grid), quiet)

    def metrics(self, dataset: str, split: Literal["test", "validation"] = "test") -> dict[str, Metrics]:
        """Return the metrics of each of a dataset's models, by the model's name."""
        with chdir(self.folder):
            found = results.evaluated(load_params(), dataset)
        return {
            model: {"test": run.test, "validation": run.validation}[split] for model, run in found.items()
        }

    def report(self) -> None:
        """Print each dataset's models side by side."""
        with chdir(self.folder):
            results.show_all(load_params())

    def load(self, dataset: str, model: str | None = None) -> Model:
        """Return one of a dataset's models, by default the best on validation data."""
        with chdir(self.folder):
            return Model.load(
                Layout(dataset).models / (model or best_model(results.evaluated(load_params(), dataset)))
            )

    def registry(self, dataset: str) -> ModelRegistry:
        """Return the versions of a dataset's or a policy's model, to list, promote or roll back."""
        with chdir(self.folder):
            (location,) = _absolute(os.path.expanduser(registry_location()))  # noqa: PTH111 (it may be a URL)
        return ModelRegistry(dataset, location)

    def submit(self, dataset: str, model: StrPath | None = None, *, promote: str | None = None) -> Decision:
        """Register a dataset's best model, a policy or the bundle `model`, and promote it if it may be.

        With a reason as `promote`, it goes live whatever the gate says.
        """
        with needs_extra("train", "The gate"):
            from modsift.workspace.promotion import made_live, submit_bundle, submit_if_fresh
        bundle = bundle_path(model).absolute() if model else None
        with chdir(self.folder):
            decision = submit_bundle(dataset, bundle) if bundle else submit_if_fresh(dataset)
            return decision if promote is None else made_live(dataset, decision, promote)

    def export_review(
        self, dataset: str, sheet: StrPath, rows: int = 100, suspects: int = 50, model: str | None = None
    ) -> list[str]:
        """Write a sheet of the unlabelled rows most worth labelling, and of labels that look wrong."""
        with needs_extra("train", "Reviewing"):
            from modsift.workspace.reviews import export_sheet
        (path,) = _absolute(sheet)
        with chdir(self.folder):
            return export_sheet(dataset, model, Path(portable(path)), rows, suspects)

    def queue_review(
        self, dataset: str, queue: str, rows: int = 100, suspects: int = 50, model: str | None = None
    ) -> list[str]:
        """Offer the rows of `export_review` on the page of the review queue at the URL `queue`."""
        with needs_extra("train", "Reviewing"):
            from modsift.workspace.reviews import offer_rows
        url = absolute_queue(queue)
        with chdir(self.folder):
            return offer_rows(dataset, model, url, rows, suspects)

    def import_review(
        self, dataset: str, file: StrPath, encoding: str = "utf-8", sheet: str | None = None
    ) -> list[str]:
        """Store the labels of a completed review sheet for training."""
        with needs_extra("train", "Reviewing"):
            from modsift.workspace.reviews import import_sheet
        (path,) = _absolute(file)
        with chdir(self.folder):
            return import_sheet(dataset, Path(portable(path)), Reading(encoding, sheet))

    def erase(
        self,
        dataset: str,
        *,
        ids: Sequence[str] = (),
        texts: Sequence[str] = (),
        groups: Sequence[str] = (),
        gone: bool = False,
        queue: str | None = None,
        confirm: Callable[[str], object] = lambda _: None,
        community: str | None = None,
    ) -> list[str]:
        """Erase rows from the review queues, the outputs, the DVC cache and the remotes.

        `queue` is the URL of a queue that no dataset reads, and `community` is the dataset's in it, if that
        has another name. `confirm` may raise to stop the erasure.
        """
        with needs_extra("train", "Erasing"):
            from modsift.data.erasure.traces import Request
            from modsift.workspace.erasure import erase
        ids, texts, groups = ([each] if isinstance(each, str) else each for each in (ids, texts, groups))
        url = queue and absolute_queue(queue)
        with chdir(self.folder):
            return erase(dataset, Request.of([*ids], [*groups], [*texts]), gone, confirm, url, community)
