"""What is measured of each model of a dataset, and which of them is the best."""

from typing import NamedTuple

from pydantic import BaseModel

from modsift.evaluation.band import BandOutcome
from modsift.evaluation.metrics import HEADLINE, Metrics, format_metric

BASELINE = "majority"
_MIN_ROWS_TO_COMPETE = 100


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
    aimed: "RunMetrics | None" = None
    """If so, the same model's metrics at the thresholds that the aims chose."""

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

    @property
    def compared(self) -> "RunMetrics":
        """The metrics that stand beside other models', whose thresholds were all chosen in one way."""
        return self.aimed or self


Results = dict[str, RunMetrics]
"""A dataset's runs, by the model's name."""


class Merit(NamedTuple):
    """The figure with which a model competes."""

    value: float | None
    kind: str = ""
    """What it is, if not simply the figure on the validation rows."""

    def __str__(self) -> str:
        return self.kind if self.kind and self.value is None else format_metric(self.value)


class Ranking(NamedTuple):
    """The column of the models' table that names the winner."""

    measure: str
    """Such as 'validation macro-F1'."""
    merits: dict[str, Merit]
    notes: list[str]
    """What the column holds, where that name does not say."""

    @property
    def winner(self) -> str | None:
        """The first of the models with the highest figure, if any has one."""
        values = {model: merit.value for model, merit in self.merits.items() if merit.value is not None}
        return max(values, key=values.__getitem__, default=None)


def _merit(run: RunMetrics, metric: str, beside_crossed: bool) -> Merit:
    """Of several models on a few dozen rows, one is lucky.

    So to beat a model that was cross-validated on more rows, another needs enough of its own, and must win
    with the low end of its interval.
    """
    found = run.held_out
    if run.cross_validated:
        return Merit(getattr(found, metric), "cross-validated")
    if not beside_crossed or getattr(found, metric) is None:
        return Merit(getattr(found, metric))
    if found.rows < _MIN_ROWS_TO_COMPETE:
        return Merit(None, "too few")
    return Merit(found.intervals[metric][0], "low end")


def ranking(results: Results) -> Ranking:
    """Rank by macro-F1 on validation data or, where that cannot compare the models, by AUROC."""
    runs = {model: run.compared for model, run in results.items()}
    by_f1 = any(run.held_out.macro_f1 is not None for run in runs.values())
    metric, name = ("macro_f1", "macro-F1") if by_f1 else ("auroc", "AUROC")
    crossed = {model: run.cross_validated for model, run in runs.items() if run.cross_validated}
    merits = {model: _merit(run, metric, bool(crossed)) for model, run in runs.items()}

    notes = [
        f"The figure of {model} is cross-validated on {each.rows:,} labels."
        for model, each in crossed.items()
    ]
    for rows in (run.validation for run in runs.values() if not run.cross_validated):
        gap = rows.gap("validation row")
        if gap:
            notes.append(gap)
        elif crossed and rows.rows < _MIN_ROWS_TO_COMPETE:
            notes.append(
                f"Beside that, {rows.rows:,} validation rows are too few: it takes {_MIN_ROWS_TO_COMPETE}."
            )
        elif crossed:
            notes.append(f"Any other is the low end of a 95% interval, on {rows.rows:,} validation rows.")
    return Ranking(f"{'held-out' if crossed else 'validation'} {name}", merits, list(dict.fromkeys(notes)))


def best_model(results: Results) -> str:
    """Return the model to serve: the winner or, if no model could be measured, the first.

    A model whose thresholds were set by hand is the user's choice, and no other takes its place.
    """
    by_hand = [model for model, run in results.items() if run.set_by_hand]
    return by_hand[0] if by_hand else ranking(results).winner or next(iter(results))


def headline(results: Results) -> dict[str, dict[str, float | None]]:
    """Return the content of metrics.json, which is kept narrow for `dvc metrics show`."""
    names, found = {*HEADLINE, "ece"}, {}
    for model, run in results.items():
        found[model] = run.test.model_dump(include=names)
        if run.note:
            found[model]["uses_word_list"] = True
        if run.keywords:
            found[model]["keywords_macro_f1"] = run.keywords.macro_f1
        if run.aimed:
            found[model]["aimed_macro_f1"] = run.aimed.test.macro_f1
    return found | {BASELINE: next(iter(results.values())).majority.model_dump(include=names)}
