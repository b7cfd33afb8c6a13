"""What a user says about a dataset: its source, its language and what the thresholds aim for."""

from modsift.bundle.settings import DecisionSettings
from modsift.core.settings import Percent
from modsift.data.labels import choose_harmless
from modsift.data.mixing import label_space
from modsift.data.settings import IngestSettings, SourceOptions


class DatasetOptions(SourceOptions):
    language: str | None = None
    precision: float | None = None
    recall: float | None = None
    prevalence: float | dict[str, float] | None = None
    review_budget: Percent | None = None

    def aims(self) -> dict[str, object]:
        """Return only the aims that the user gave, in the form of `decisions` in params.yaml."""
        aims = self.model_dump(include=set(DecisionSettings.model_fields), exclude_none=True)
        return aims if self.review_budget is None else aims | {"band": {"review_budget": self.review_budget}}

    def decisions(self, ingest: IngestSettings) -> DecisionSettings:
        """Return the aims, having checked them against the source's labels."""
        decisions = DecisionSettings.parse(
            self.aims() | {"harmless": choose_harmless(ingest, self.harmless)}, "The aims"
        )
        decisions.harmless_column(label_space(ingest))
        return decisions
