"""What the page shows of one model, beyond its figures."""

import time
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from modsift.datasets.table import Table
from modsift.evaluation.actions import band_figures
from modsift.evaluation.identity import identity_errors
from modsift.evaluation.metrics import Floats, Marks, calibration_bins, flagged_at_each_cut
from modsift.evaluation.traffic import harm, is_harmful, traffic_weights
from modsift.models.bundle import Model
from modsift.models.explain import explain

ERRORS, SHOWN_CHARACTERS = 20, 1500
_CURVE_POINTS = 100


@dataclass(frozen=True)
class Scored:
    """A split, and what a model made of it."""

    rows: Table
    truth: Marks
    known: Marks
    weights: Floats
    scores: Floats
    chosen: Marks
    seconds: float

    @classmethod
    def by(cls, model: Model, rows: Table) -> Self:
        truth, known, start = rows.targets(), rows.known(), time.perf_counter()
        scores = model.predict_proba(rows.frame["text"])
        seconds, weights = (
            time.perf_counter() - start,
            traffic_weights(truth, known, rows.space, model.manifest.decisions),
        )
        return cls(rows, truth, known, weights, scores, model.decide(scores), seconds)

    def column(self, k: int) -> tuple[Marks, Floats, Floats]:
        """Return the truth, scores and weights of the rows on which this label was judged."""
        rows = self.known[:, k]
        return self.truth[rows, k], self.scores[rows, k], self.weights[rows]


def _curves(truth: Marks, scores: Floats, weights: Floats) -> dict[str, Any]:
    if not truth.any():
        return {"precision_recall": [], "calibration": []}
    (hits,), (alarms,) = flagged_at_each_cut(truth, scores, weights[None])
    cuts = np.unique(np.searchsorted(hits, np.linspace(0, 1, _CURVE_POINTS + 1)[1:] * hits[-1]))
    return {
        "precision_recall": np.column_stack([hits[cuts] / hits[-1], hits[cuts] / (hits + alarms)[cuts]])
        .round(4)
        .tolist(),
        "calibration": calibration_bins(truth, scores, weights).round(4).tolist(),
    }


def _slider(truth: Marks, scores: Floats, weights: Floats, own: float | None) -> dict[str, Any]:
    """Return the hits and false alarms at each stop, one of which is the model's own threshold."""
    start = 0.5 if own is None else own
    stops = np.unique([*np.linspace(0, 1, 101), start])
    hits, alarms = (
        [float(mass[ranked >= stop].sum()) for stop in stops]
        for mass, ranked in ((weights[each], scores[each]) for each in (truth, ~truth))
    )
    return {
        "stops": stops.tolist(),
        "start": int(np.searchsorted(stops, start)),
        "own": own is not None,
        "hits": hits,
        "alarms": alarms,
    }


def _confusion(test: Scored) -> list[dict[str, Any]]:
    """Return one matrix of actual by predicted, or one for each label of a multi-label task."""
    space = test.rows.space
    if space.task != "multilabel":
        return [{"labels": space.labels, "counts": (test.truth.T.astype(int) @ test.chosen).tolist()}]
    return [
        {
            "labels": [f"not {label}", label],
            "counts": np.bincount((2 * truth + chosen)[known], minlength=4).reshape(2, 2).tolist(),
        }
        for label, truth, chosen, known in zip(
            space.labels, test.truth.T, test.chosen.T, test.known.T, strict=True
        )
    ]


def _errors(model: Model, test: Scored) -> list[dict[str, Any]]:
    """Return the surest mistakes of each kind in turn, so that the commonest kind does not fill the list."""
    multilabel, labels = test.rows.space.task == "multilabel", model.labels
    wrong = (test.truth != test.chosen) & (test.known if multilabel else test.chosen)
    rows, columns = np.nonzero(wrong)
    said = test.chosen[rows, columns]
    sureness = np.where(said, test.scores[rows, columns], 1 - test.scores[rows, columns])
    order, kinds, rank = np.argsort(-sureness, kind="stable"), 2 * columns + said, np.empty(len(rows))
    for kind in np.unique(kinds):
        rank[order[kinds[order] == kind]] = np.arange((kinds == kind).sum())
    errors = []
    for each in sorted(np.lexsort((-sureness, rank))[:ERRORS], key=lambda each: -sureness[each]):
        row, label, sign = test.rows.frame.iloc[rows[each]], labels[columns[each]], 1 if said[each] else -1
        present, absent = (label, f"not {label}")[::sign]
        spans = explain(model, row["text"][:SHOWN_CHARACTERS], columns[each])
        errors.append(
            {
                "predicted": present,
                "actual": absent if multilabel else row["labels"][0],
                "probability": float(sureness[each]),
                "place": f"{row['file']}, line {row['line']}"
                if isinstance(row["file"], str)
                else f"line {row['line']}",
                "spans": [(span.text, sign * span.effect) for span in spans],
                "cut": len(row["text"]) > SHOWN_CHARACTERS,
            }
        )
    return errors


def details(model: Model, validation: Scored, test: Scored) -> dict[str, Any]:
    """The slider is for choosing, so it shows the validation split. All else is of the test split."""
    manifest = model.manifest
    harmless, labels = manifest.decisions.harmless_column(manifest.space), model.labels
    shown = [k for k in range(len(labels)) if k != harmless]
    own = {} if manifest.space.task == "multiclass" else manifest.thresholds
    band = None
    if manifest.band:
        actions = manifest.band(harm(test.scores, harmless))
        band = band_figures(actions, is_harmful(test.truth, harmless), test.weights) | {
            "thresholds": manifest.band.model_dump()
        }
    return {
        "about": test.rows.about,
        "aim": manifest.decisions.describe(),
        "weighted": manifest.decisions.prevalence is not None,
        "warnings": manifest.warnings,
        "texts_per_second": len(test.truth) / test.seconds,
        "band": band,
        "curves": {labels[k]: _curves(*test.column(k)) for k in shown},
        "sliders": {labels[k]: _slider(*validation.column(k), own.get(labels[k])) for k in shown},
        "confusion": _confusion(test),
        "errors": _errors(model, test),
        "identity": identity_errors(
            test.rows.frame["text"], test.truth, test.chosen, test.known, manifest.space, harmless
        ),
    }
