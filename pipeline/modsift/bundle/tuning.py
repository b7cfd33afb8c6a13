"""Calibrating a trained classifier and choosing its thresholds, which needs no training and no scoring."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from modsift.bundle.manual import ManualThresholds
from modsift.bundle.model import Model
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.thresholds import choose_thresholds
from modsift.core.arrays import Floats, Mask, Scores, Targets
from modsift.core.files import atomic, read_json, write_json
from modsift.models.calibration import calibrate, fit_calibration

_ARRAYS, _RECORD, _MODEL = "held_out.npz", "held_out.json", "model"


class HeldOut(NamedTuple):
    """A classifier's own scores on rows that it was not fitted on."""

    scores: Scores
    targets: Targets
    known: Targets
    harmless_scores: Scores
    """The scores of harmless texts, from which those of long texts are corrected."""
    window_scores: Scores
    """The scores of those texts' windows."""
    weights: Floats
    """The rows' sampling weights."""

    def where(self, rows: Mask) -> Self:
        names = ("scores", "targets", "known", "weights")
        return self._replace(**{name: getattr(self, name)[rows] for name in names})


class Provenance(BaseModel):
    """What the model card says of the data."""

    about: dict[str, str]
    rows: dict[str, int]
    held_out_texts: list[str]
    cross_validated_keys: list[str] = []
    """The held-out rows' keys, if the model was then trained on them too."""


@dataclass(frozen=True)
class Trained:
    """The result of training: a model with the default aims, and all that other aims need."""

    model: Model
    held_out: HeldOut
    provenance: Provenance

    def tuned(self, decisions: DecisionSettings, manual: ManualThresholds | None = None) -> Model:
        """Return the model with the calibration, thresholds and band that `decisions` ask for."""
        manifest, rows = self.model.manifest, self.held_out
        rule = DecisionRule(space := manifest.space, decisions)
        weights = rule.weights(rows.targets, rows.known, rows.weights)
        scalings = fit_calibration(rows.scores, rows.targets, rows.known, weights, space, rows.weights)
        scores, *samples = (
            calibrate(each, scalings, space)
            for each in (rows.scores, rows.harmless_scores, rows.window_scores)
        )
        choose = partial(choose_thresholds, rule, scores, rows.targets, rows.known, rows.weights)
        aimed, warnings = choose()
        rule, warnings = choose(manual) if manual else (aimed, warnings)
        changes = {
            "decisions": decisions,
            "calibration": scalings,
            "thresholds": rule.thresholds,
            "band": rule.band,
            "warnings": warnings,
        }
        if manual:
            given = manual.model_dump(exclude={"model"}, exclude_none=True)
            changes["training"] = manifest.training | {
                "manual_thresholds": given,
                "aimed_thresholds": aimed.thresholds,
            }
        if len(rows.window_scores):
            # Measured from a very low threshold, the discount would take a long text's whole score.
            changes["windows"] = manifest.windows.tuned(*map(aimed.margins, samples))
        return replace(self.model, manifest=manifest.model_copy(update=changes))

    def save(self, folder: Path) -> None:
        with atomic(folder) as draft:
            self.model.save(draft / _MODEL)
            np.savez(draft / _ARRAYS, allow_pickle=False, **self.held_out._asdict())
            write_json(draft / _RECORD, self.provenance.model_dump(), indent=None)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / _ARRAYS, allow_pickle=False) as arrays:
            held_out = HeldOut(**{"weights": np.ones(len(arrays["scores"])), **arrays})
        return cls(Model.load(folder / _MODEL), held_out, Provenance(**read_json(folder / _RECORD)))
