"""Where things are in a workspace. dvc.yaml declares the same paths."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Final

from pydantic import AfterValidator

PARAMS = Path("params.yaml")
CODE = Path("pipeline/modsift")
LINKED = Path("data/linked")
SCRATCH = Path(".modsift")
"""Checkpoints, locks and the jobs of a worker. DVC does not track it."""
VECTOR_CACHE = SCRATCH / "vectors"
TRAINING_SECONDS = SCRATCH / "seconds"
"""Kept out of the bundles, which are equal after equal training."""
TEACHER: Final = "teacher"
STUDENT: Final = "student"
POLICIES = "policies"
"""What stands in a path for the dataset, in the outputs of policies and of their starts."""
KINDS = (
    *("sources", "ingested", "validated", "tokens", "vectors", "graph", TEACHER, STUDENT),
    *("tasks", "encoded", "starts"),
)
"""The folders under data/ that the stages write."""


def is_output(path: Path) -> bool:
    folders = ["models", "reports", "dvc_plots", "registry", "storage", *(f"data/{kind}" for kind in KINDS)]
    return any(path.resolve().is_relative_to(Path(folder).resolve()) for folder in folders)


def check_name(name: str) -> str:
    """Names become folders, DVC keys and words of a shell command, so they are kept plain."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,127}", name):
        raise ValueError(
            f"'{name}' is not a valid name; use up to 128 lower-case letters, digits, '-' and '_', "
            "starting with a letter or digit"
        )
    return name


Name = Annotated[str, AfterValidator(check_name)]


@dataclass(frozen=True)
class Layout:
    """The outputs of one dataset."""

    dataset: str

    def data(self, kind: str) -> Path:
        """A stage's folder: `kind` is one of KINDS."""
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

    def start(self, name: str) -> Path:
        return self.data("starts") / name
