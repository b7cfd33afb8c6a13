"""What is measured of one model of a dataset."""

from pydantic import BaseModel

from modsift.evaluation.metrics import HEADLINE, Metrics

BASELINE = "majority"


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


Results = dict[str, RunMetrics]
"""A dataset's runs, by the model's name."""


def best_model(results: Results) -> str:
    """Return the model with the best macro-F1 on the validation split."""
    return max(results, key=lambda model: results[model].validation.macro_f1)


def headline(results: Results) -> dict[str, dict[str, float | None]]:
    """Return the content of metrics.json, which is kept narrow for `dvc metrics show`."""
    names, found = {*HEADLINE, "ece"}, {}
    for model, run in results.items():
        found[model] = run.test.model_dump(include=names)
        found[model] |= {"uses_word_list": True} if run.note else {}
        found[model] |= {"keywords_macro_f1": run.keywords.macro_f1} if run.keywords else {}
    return found | {BASELINE: next(iter(results.values())).majority.model_dump(include=names)}
