"""Where things are in a workspace. dvc.yaml declares the same paths."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from modsift.core.builtin import BUILTIN, bundle_path
from modsift.core.files import portable

STAGES_FILE, PLAN = Path("dvc.yaml"), Path("plan.yaml")
STAGE_SETTINGS = Path("data/settings.yaml")
CODE = Path("pipeline/modsift")
BUILTIN_MANIFEST = CODE / "models/transformer" / BUILTIN / "bundle.json"
"""What DVC watches for the built-in model. It holds the hashes of the model's other files."""
NO_FILE = "data/.none"
"""What plan.yaml names for an optional file that is not given: DVC needs every dependency to exist."""
SCRATCH = Path(".modsift")
"""Checkpoints, locks and the jobs of a worker. DVC does not track it."""
STARTED = SCRATCH / "start.lock"
WEBHOOK_SECRET = SCRATCH / "webhook-secret"
VECTOR_CACHE = SCRATCH / "vectors"
TRAINING_SECONDS = SCRATCH / "seconds"
"""Each training's CPU time is kept out of the bundles, which are equal after equal training."""
POLICIES = "policies"
"""What stands in a path for the dataset, in the outputs of policies and of their starts."""
KINDS = (
    *("sources", "decided", "lent", "ingested", "validated", "tokens", "vectors", "graph", "trained"),
    *("resolved", "tasks", "encoded", "starts", "teacher", "student"),
)
"""The folders under data/ that stages write. An older workspace may still have the last two."""
_MODULES = {
    "sources": ("fetch", "collect"),
    "data": ("lend", "ingest", "validate", "preprocess", "embed", "build_graph"),
    "models": ("train", "calibrate", "evaluate", "resolve", "check", "report"),
    "policies": ("task", "encode", "meta_train", "meta_evaluate", "adapt"),
}
STAGES = {stage: module for module, stages in _MODULES.items() for stage in stages}
"""The stages of dvc.yaml, each with its module in stages/."""


@dataclass(frozen=True)
class Layout:
    """The outputs of one dataset."""

    dataset: str

    def data(self, kind: str) -> Path:
        """Return a stage's folder. `kind` is one of KINDS."""
        return Path("data", kind, self.dataset)

    @property
    def models(self) -> Path:
        return Path("models", self.dataset)

    @property
    def reports(self) -> Path:
        return Path("reports", self.dataset)

    @property
    def page(self) -> Path:
        return self.reports / "report.html"

    @property
    def reviews(self) -> Path:
        """Labels from completed review sheets. They are inputs, and belong in git."""
        return Path("reviews", self.dataset)

    def run_report(self, model: str) -> Path:
        return self.reports / "runs" / model

    def curves(self, model: str) -> Path:
        """Return DVCLive's folder for a model or a start."""
        return self.reports / "curves" / model

    def start(self, name: str) -> Path:
        return self.data("starts") / name


def task_file(name: str, dataset: str | None) -> Path:
    return Layout(dataset or POLICIES).data("tasks") / f"{name}.parquet"


def run_of(bundle: str) -> tuple[str, str] | None:
    """Return the dataset and the model, if the bundle is where the calibrate stage writes."""
    match PurePosixPath(bundle).parts:
        case ("models", dataset, model) if dataset != POLICIES:
            return dataset, model
    return None


def is_reference(bundle: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9][a-z0-9_-]*@(live|v?[0-9]+)", bundle)) and not Path(bundle).is_dir()


def bundle_folder(bundle: str) -> Path:
    """Return where a bundle is. The resolve stage copies a registry's version, such as forum@live."""
    dataset, _, version = bundle.partition("@")
    return Layout(dataset).data("resolved") / version if is_reference(bundle) else bundle_path(bundle)


def dependency(name: str) -> str:
    """Return the path that DVC watches for a model or an encoder that a setting names."""
    return BUILTIN_MANIFEST.as_posix() if name == BUILTIN else name


def portable_model(given: str) -> str:
    """Return a model's name or folder as params.yaml holds it."""
    if given == BUILTIN:
        return given
    path = portable(given)
    return f"./{path}" if path == BUILTIN else path
