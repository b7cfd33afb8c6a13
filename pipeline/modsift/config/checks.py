"""A bundle scored on data that it was not trained on."""

from pathlib import PurePosixPath
from typing import Self

from pydantic import model_validator

from modsift.config.base import Settings
from modsift.config.dataset import IngestSettings
from modsift.config.layout import POLICIES, Layout, Name

OTHER_BUNDLES = "reports/_checks"


def run_of(bundle: str) -> tuple[str, str] | None:
    """Return the dataset and the model, if the bundle is where the train stage writes."""
    match PurePosixPath(bundle).parts:
        case ("models", dataset, model) if dataset != POLICIES:
            return dataset, model
    return None


def output_of(key: str, name: str, bundle: str) -> str:
    """A run's checks lie with its other figures, and so reach its dataset's report."""
    if run := run_of(bundle):
        return f"{Layout(run[0]).run_report(run[1]).as_posix()}/checks/{name}.json"
    return f"{OTHER_BUNDLES}/{key}.json"


class Check(Settings):
    name: Name
    """Of the data."""
    bundle: str
    output: str
    flagged: list[str] = []
    """The model's labels that count as flagged. By default, all that are harmful."""
    ingest: IngestSettings

    @model_validator(mode="after")
    def _reads_one_source(self) -> Self:
        if self.ingest.mix or self.ingest.reviews:
            raise ValueError("a check takes no mix or reviews")
        return self
