"""What is measured of one model of a dataset."""

from pydantic import BaseModel

from modsift.evaluation.band import BandOutcome
from modsift.evaluation.metrics import HEADLINE, Metrics

BASELINE = "majority"
_MIN_ROWS = 100


class RunMetrics(BaseModel):
    """The content of a run's figures.json."""

    labels_read: int
    test: Metrics
    validation: Metrics
    majority: Metrics
    """The test metrics of always giving the commonest answer."""
    keywords: Metrics | None = None
    """The test metrics of the model's word list alone."""
    note: str | None = None
    prevalence: float | dict[str, float] | None = None
    cross_validated: Metrics | None = None
    """For a model that trained on every label, the metrics of all those rows, each scored out of fold."""
    bands: dict[str, BandOutcome] = {}
    """What the band does to the 'validation' and the 'test' rows, if the model has one."""
    set_by_hand: bool = False
    """Whether the user gave any of the thresholds."""

    def band_warnings(self) -> list[str]:
        if not self.bands:
            return []
        validation, test = self.bands["validation"], self.bands["test"]
        found = [validation.workload_warning(), test.precision_warning() or validation.precision_warning()]
        return list(filter(None, found))

    @property
    def held_out(self) -> Metrics:
        """The metrics by which a model is chosen."""
        return self.cross_validated or self.validation


Results = dict[str, RunMetrics]
"""A dataset's runs, by the model's name."""


def best_model(results: Results) -> str:
    """Return the model with the best macro-F1 on validation data.

    Of several models on a few dozen rows, one is lucky. So to beat a model that was cross-validated on more
    rows, another needs enough of its own, and must win with the low end of its interval.

    A model whose thresholds were set by hand is the user's choice. They usually cost it some macro-F1, and
    another model must not then take its place.
    """
    for model in (model for model, run in results.items() if run.set_by_hand):
        return model
    crossed = any(run.cross_validated for run in results.values())

    def merit(model: str) -> float:
        found = results[model].held_out
        if not crossed or results[model].cross_validated:
            return found.macro_f1
        return (found.intervals["macro_f1"][0] or 0) if found.rows >= _MIN_ROWS else -1

    return max(results, key=merit)


def headline(results: Results) -> dict[str, dict[str, float | None]]:
    """Return the content of metrics.json, which is kept narrow for `dvc metrics show`."""
    names, found = {*HEADLINE, "ece"}, {}
    for model, run in results.items():
        found[model] = run.test.model_dump(include=names)
        found[model] |= {"uses_word_list": True} if run.note else {}
        found[model] |= {"keywords_macro_f1": run.keywords.macro_f1} if run.keywords else {}
    return found | {BASELINE: next(iter(results.values())).majority.model_dump(include=names)}
