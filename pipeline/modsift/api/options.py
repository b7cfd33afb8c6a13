"""What a user says about a dataset: its source, its language and what the thresholds aim for."""

from modsift.bundle.settings import DecisionSettings
from modsift.data.catalog.mixing import label_space
from modsift.data.harmless import choose_harmless
from modsift.data.options import SourceOptions
from modsift.data.settings import IngestSettings


class DatasetOptions(SourceOptions):
    language: str | None = None
    precision: float | None = None
    recall: float | None = None
    prevalence: float | dict[str, float] | None = None

    def decisions(self, ingest: IngestSettings) -> DecisionSettings:
        """Return the aims, having checked them against the source's labels."""
        aims = self.model_dump(include={"precision", "recall", "prevalence"})
        decisions = DecisionSettings.parse(
            aims | {"harmless": choose_harmless(ingest, self.harmless)}, "The aims"
        )
        decisions.harmless_column(label_space(ingest))
        return decisions
