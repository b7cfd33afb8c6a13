"""What holds a candidate however good its macro-F1: the floors of precision and recall, and its actions."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from modsift.bundle.rule import ALLOW, REMOVE
from modsift.core.arrays import Floats, Mask, Targets
from modsift.core.errors import ModsiftError, nearest
from modsift.core.shares import highest_share
from modsift.evaluation.metrics import decision_metrics
from modsift.evaluation.predictions import Predictions
from modsift.registry.settings import DEFAULT_FLOOR, GateSettings

_FAR = 0.05
"""A difference of this share of the harmful comments, or of the harmless ones, is worth holding a model."""


class Floor(NamedTuple):
    metric: str
    column: int
    value: float
    is_default: bool


def floors(labels: list[str], settings: GateSettings) -> list[Floor]:
    result = []
    for metric, given in (("precision", settings.min_precision), ("recall", settings.min_recall)):
        by_label = given if isinstance(given, dict) else dict.fromkeys(labels, given)
        for label, value in by_label.items():
            if label not in labels:
                raise ModsiftError(
                    f"gate.min_{metric}: there is no label '{label}'; "
                    f"did you mean '{nearest(label, labels)}'?"
                )
            # A params.yaml may spell the default out, so only its value tells it.
            result.append(Floor(metric, labels.index(label), value, given == DEFAULT_FLOOR))
    return result


def _measured(floor: Floor, rows: Predictions, y_pred: Targets) -> float:
    metrics = decision_metrics(rows.y_true, y_pred & rows.known, rows.weights[None])
    return float(metrics[f"class_{floor.metric}"][0, floor.column])


def _default_floor(floor: Floor, rows: Predictions, confidence: float) -> float:
    """Return what a default floor asks of these rows. It is there to stop a broken model, and no other."""
    present: Mask = rows.y_true[:, floor.column]
    aims = rows.rule.settings
    traded_away = aims.recall if floor.metric == "precision" else aims.precision
    never_given = floor.column not in (rows.rule.harmless, *rows.rule.harmful)
    if traded_away or never_given or not present.any():
        return 0
    # Guessing gives a class its share as both precision and recall. For a rare one, 0.2 is far above that.
    value = min(floor.value, 2 * float(np.average(present, weights=rows.weights)))
    chosen = (rows.y_pred & rows.known)[:, floor.column]
    wrong = chosen & ~present if floor.metric == "precision" else present & ~chosen
    weights = rows.weights
    highest = highest_share(weights[chosen & present], weights[wrong], weights[present].mean(), confidence)
    return value if highest < value else 0


def under_floors(rows: Predictions, live: Targets | None, settings: GateSettings) -> list[str]:
    """Return a sentence for each floor that holds the candidate. `live` has the live model's labels."""
    failures = []
    for floor in floors(rows.rule.labels, settings):
        metric, label = floor.metric, rows.rule.labels[floor.column]
        value = _default_floor(floor, rows, settings.confidence) if floor.is_default else floor.value
        found = _measured(floor, rows, rows.y_pred)
        theirs = None if live is None else _measured(floor, rows, live)
        if found >= value:
            continue
        under = f"the {metric} of '{label}' is {found:.3f}, under its floor of {value:.3g}"
        if not rows.y_true[:, floor.column].any():
            failures.append(f"no row has '{label}', so its {metric} floor cannot be checked")
        elif theirs is None:
            failures.append(under)
        elif found < theirs:
            failures.append(f"{under} and the live model's {theirs:.3f}")
    return failures


@dataclass(frozen=True)
class Conduct:
    """What one model does to some rows."""

    harmful: Mask
    allowed: Mask
    removed: Mask
    traffic: Floats
    aim: float
    """The precision that removals must have."""

    @classmethod
    def of(cls, answers: Predictions | None, candidate: Predictions) -> Self | None:
        """Both models are held to the candidate's share of harm and its aim, which are the user's latest."""
        if answers is None or not (answers.rule.band and candidate.rule.band):
            return None
        return cls(
            harmful=candidate.rule.is_harmful(candidate.y_true),
            allowed=answers.actions == ALLOW,
            removed=answers.actions == REMOVE,
            traffic=candidate.traffic,
            aim=candidate.rule.settings.band.precision,
        )

    @property
    def wrongly_removed(self) -> Mask:
        return self.removed & ~self.harmful

    @property
    def wrongly_stopped(self) -> Mask:
        """The harmless rows that are removed or go to people."""
        return ~self.allowed & ~self.harmful

    @property
    def missed(self) -> Mask:
        return self.allowed & self.harmful

    def weight(self, rows: Mask) -> float:
        return math.fsum(self.traffic[rows])  # exactly, so that the order of the rows breaks no tie

    def share(self, rows: Mask, whole: Mask) -> float:
        return self.weight(rows) / self.weight(whole) if whole.any() else 0

    def misses_aim(self, confidence: float) -> bool:
        """Return whether the rows show that the removals are less precise than the aim."""
        right, wrong = self.traffic[self.removed & self.harmful], self.traffic[self.wrongly_removed]
        unseen = self.traffic[self.harmful].mean() if self.harmful.any() else self.traffic.mean()
        return highest_share(right, wrong, unseen, confidence) < self.aim

    def removals(self) -> str:
        right, wrong = self.removed & self.harmful, self.wrongly_removed
        return (
            f"removes {right.sum():,} harmful and {wrong.sum():,} harmless, which in real traffic is a "
            f"precision of {self.share(right, self.removed):.3f} against the aim of {self.aim:g}"
        )


def compare_actions(ours: Conduct, theirs: Conduct) -> str:
    """Return both models' figures as a sentence."""
    every = np.ones_like(ours.harmful)
    wrong = [f"{each.wrongly_removed.sum():,}" for each in (ours, theirs)]
    work = [f"{each.share(~each.allowed & ~each.removed, every):.1%}" for each in (ours, theirs)]
    missed = [f"{each.share(each.missed, each.harmful):.1%}" for each in (ours, theirs)]
    parts = [
        f"it removes {wrong[0]} of the harmless rows against {wrong[1]}",
        f"sends {work[0]} of traffic to people against {work[1]}",
    ]
    if ours.harmful.any():
        parts.append(f"misses {missed[0]} of the harm against {missed[1]}")
    return ", ".join(parts[:-1]) + ", and " + parts[-1]


def stops_wrong_removals(ours: Conduct, theirs: Conduct, confidence: float) -> bool:
    """Return whether the live model's removals miss the aim, and the candidate at least halves the errors."""
    halved = ours.weight(ours.wrongly_removed) <= theirs.weight(theirs.wrongly_removed) / 2
    return halved and theirs.misses_aim(confidence)


def _far_more(conduct: Conduct, ours: Mask, theirs: Mask, whole: Mask, confidence: float) -> bool:
    """Return whether we make far more of an error. Where the models differ, this is McNemar's exact test."""
    if conduct.share(ours, whole) - conduct.share(theirs, whole) <= _FAR:
        return False
    only_theirs, only_ours = conduct.traffic[theirs & ~ours], conduct.traffic[ours & ~theirs]
    return highest_share(only_theirs, only_ours, only_ours.mean(), confidence) < 0.5


def _outdone(ours: Conduct, theirs: Conduct, confidence: float) -> str | None:
    """Say how the candidate is surely worse, if it is better in nothing. A trade is the user's to make."""
    errors = [
        (ours.wrongly_removed, theirs.wrongly_removed),
        (ours.wrongly_stopped, theirs.wrongly_stopped),
        (ours.missed, theirs.missed),
    ]
    if any(ours.weight(own) < ours.weight(live) for own, live in errors):
        return None
    if _far_more(ours, ours.missed, theirs.missed, ours.harmful, confidence):
        return "it misses far more harm than the live model, and stops no fewer harmless comments"
    if _far_more(ours, ours.wrongly_stopped, theirs.wrongly_stopped, ~ours.harmful, confidence):
        return "it stops far more harmless comments than the live model, and misses no less harm"
    return None


def unsafe_actions(ours: Conduct, theirs: Conduct | None, confidence: float) -> list[str]:
    """Return a sentence for each way in which the candidate's actions hold it."""
    failures = []
    removed_now = theirs.weight(theirs.wrongly_removed) if theirs else 0
    if ours.misses_aim(confidence) and ours.weight(ours.wrongly_removed) > removed_now:
        failures.append(f"its removals miss their aim: it {ours.removals()}")
    worse = _outdone(ours, theirs, confidence) if theirs else None
    if worse:
        failures.append(worse)
    return failures
