"""Where things are in a workspace. dvc.yaml declares the same paths."""

import re
from dataclasses import dataclass
from pathlib import Path

PARAMS = Path("params.yaml")
CODE = Path("pipeline/modsift")
LINKED = Path("data/linked")
SCRATCH = Path(".modsift")
"""Checkpoints, locks and the jobs of a worker. DVC does not track it."""


def check_name(name: str) -> str:
    """Names become folders, DVC keys and words of a shell command, so they are kept plain."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,127}", name):
        raise ValueError(
            f"'{name}' is not a valid name; use up to 128 lower-case letters, digits, '-' and '_', "
            "starting with a letter or digit"
        )
    return name


@dataclass(frozen=True)
class Layout:
    """The outputs of one dataset."""

    dataset: str

    def data(self, kind: str) -> Path:
        """A stage's folder: `kind` is sources, ingested, validated, tokens, vectors or graph."""
        return Path("data", kind, self.dataset)

    @property
    def models(self) -> Path:
        return Path("models", self.dataset)

    @property
    def reports(self) -> Path:
        return Path("reports", self.dataset)

    def run_report(self, model: str) -> Path:
        return self.reports / "runs" / model
