"""What is measured of each model of a dataset, which of them wins, and whether its lead is real."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from modsift.core.arrays import Mask
from modsift.evaluation.band import BandOutcome
from modsift.evaluation.metrics import HEADLINE, EvaluateSettings, Metrics, format_metric, paired_gains
from modsift.evaluation.predictions import Predictions

BASELINE = "majority"
_MIN_ROWS_TO_COMPETE = 100
_MIN_ROWS, _MIN_OF_A_CLASS = 30, 5
"""A bootstrap of fewer rows, in all or of any class, is far too sure of itself."""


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
    """What the band, if there is one, does to the rows of `held_out` ('validation') and of 'test'."""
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
    """Return the content of metrics.json: each model's main figures on the test split."""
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


def packed(marks: Mask) -> list[str]:
    return ["".join(map(str, column)) for column in marks.T.astype(int).tolist()]


def unpacked(columns: list[str]) -> Mask:
    return np.column_stack([np.array(list(column)) == "1" for column in columns])


class Answers(BaseModel):
    """A model's answers on the test rows, at the thresholds that the aims chose.

    Each label has a string, with a 0 or a 1 for each row.
    """

    y_true: list[str]
    y_pred: list[str]
    majority: list[str]
    weights: list[float]

    @classmethod
    def of(cls, rows: Predictions, majority: Predictions) -> Self:
        return cls(
            y_true=packed(rows.y_true),
            y_pred=packed(rows.y_pred & rows.known),
            majority=packed(majority.y_pred & rows.known),
            weights=rows.weights.tolist(),
        )


class Lead(NamedTuple):
    """The winner's test macro-F1 less its strongest rival's, with a 95% interval."""

    rival: str | None
    """None for the majority baseline, which is the rival of an only model."""
    gain: float
    low: float
    high: float


class Verdict(NamedTuple):
    headline: str
    grounds: str


def _leader(results: Results) -> str:
    return ranking(results).winner or best_model(results)


def lead_of(results: Results, answers: Mapping[str, Answers], settings: EvaluateSettings) -> Lead | None:
    """Return None unless the two models have a macro-F1 on the same rows.

    The winner was chosen on validation data, where its lead is flattered by that choice. So the lead is
    measured on the test rows, against whichever other model is best there.
    """
    leader = _leader(results)
    others = {model: run.compared.test.macro_f1 for model, run in results.items() if model != leader}
    rival = max(others, key=lambda model: others[model] or 0, default=None)
    figure = results[leader].compared.test.macro_f1
    against = others[rival] if rival else results[leader].majority.macro_f1
    if figure is None or against is None:
        return None
    ours, theirs = answers.get(leader), answers.get(rival or leader)
    if not (ours and theirs) or (ours.y_true, ours.weights) != (theirs.y_true, theirs.weights):
        return None
    y_true, y_pred, other = map(
        unpacked, (ours.y_true, ours.y_pred, theirs.y_pred if rival else theirs.majority)
    )
    gains = paired_gains(
        y_true, y_pred, other, np.array(ours.weights), settings.bootstrap_samples, settings.seed
    )
    return Lead(rival, figure - against, *np.quantile(gains, [0.025, 0.975]))


def choice(results: Results) -> str:
    """Say why `best_model` is that one, with the figure that the table shows."""
    best, ranked = best_model(results), ranking(results)
    if results[best].set_by_hand:
        return "whose thresholds were set by hand"
    if len(results) == 1:
        return "the only model"
    if not ranked.winner:
        return "the first of the models, since no figure can rank them"
    return f"with the highest {ranked.measure}, {ranked.merits[best]}"


def _ranked(results: Results) -> list[str]:
    """Return the sentences on how the winner was chosen."""
    ranked = ranking(results)
    if len(results) == 1:
        return []
    winner = ranked.winner
    if not winner:
        return [*ranked.notes, "Label more comments of each class."]
    value = ranked.merits[winner].value
    level = [model for model, merit in ranked.merits.items() if merit.value == value and model != winner]
    tie = f" It ties with {', '.join(level)}, and is listed first." if level else ""
    return [f"It has the highest {ranked.measure}, {format_metric(value)}.{tie}", *ranked.notes]


def _by_hand(results: Results) -> list[str]:
    """Return the sentences on a model that is served at other thresholds than it is compared at."""
    best = best_model(results)
    run = results[best]
    if not run.set_by_hand:
        return []
    sentences = [f"The thresholds of {best} were set by hand, which makes it the dataset's best."]
    if run.aimed:
        sentences.append("It is compared at those that the aims chose, as every model is.")
    if run.aimed and run.test.macro_f1 is not None:
        sentences.append(
            f"Yours take its test macro-F1 from {format_metric(run.aimed.test.macro_f1)} to "
            f"{format_metric(run.test.macro_f1)}."
        )
    return sentences


def are_too_few(found: Metrics) -> bool:
    """Return whether a bootstrap of these rows would be too sure of itself."""
    rarest = min(each.support for each in found.per_class.values())
    return found.rows < _MIN_ROWS or rarest < _MIN_OF_A_CLASS


def _tested(results: Results, lead: Lead | None) -> tuple[str, str]:
    """Return what the test rows say of the lead: the end of the headline, and its grounds."""
    test = results[_leader(results)].test
    gap = test.gap("test row")
    if gap:
        return ", but the test comments cannot show how good it is", gap
    if not lead:
        return "", "To measure its lead, run: modsift run"
    rival = lead.rival or "the majority baseline"
    role = "which always gives the commonest answer" if not lead.rival else "the best of the others there"
    side = "ahead of" if lead.gain > 0 else "behind"
    distance = f"{abs(lead.gain):.3f} {side}" if round(lead.gain, 3) else "level with"
    grounds = f"On the {test.rows:,} test comments, its macro-F1 is {distance} {rival}, {role}."
    rarest, of_rarest = min(test.per_class.items(), key=lambda each: each[1].support)
    if of_rarest.support < _MIN_OF_A_CLASS:
        grounds += f" The label {rarest!r} is on only {of_rarest.support} of them."
    if are_too_few(test):
        return ", but there are too few test comments to tell if it really leads", grounds
    grounds += (
        " By a paired bootstrap, which scores both on the same random draws of those comments, the "
        f"95% interval of its lead is {lead.low:+.3f} to {lead.high:+.3f}."
    )
    if lead.low > 0:
        return f", and its lead over {rival} is real", grounds
    if lead.high < 0:
        return f", but {rival} is really better on the test comments", grounds
    return f", but it has no sure lead: the gap to {rival} may be chance", grounds


def verdict(results: Results, answers: Mapping[str, Answers], settings: EvaluateSettings) -> Verdict:
    leader = _leader(results)
    ending, tested = _tested(results, lead_of(results, answers, settings))
    if len(results) == 1:
        headline = f"{leader} is the only model{ending}."
    elif ranking(results).winner:
        headline = f"{leader} wins{ending}."
    else:
        headline = f"No model wins, since no figure can rank them. {leader} stands in as the best."
    return Verdict(headline, " ".join([*_ranked(results), tested, *_by_hand(results)]))
