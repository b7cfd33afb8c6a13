"""From a trained classifier to the model that a user's aims ask for."""

from dataclasses import replace

import numpy as np

from modsift.bundle.model import Model
from modsift.bundle.out_of_fold import OutOfFold
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.tuning import Trained
from modsift.core.arrays import Targets
from modsift.evaluation.card import model_card
from modsift.evaluation.predictions import Predictions
from modsift.models.calibration import calibrate

_FOLDS = 10


def _cross_fitted_decisions(trained: Trained, decisions: DecisionSettings) -> Targets:
    """A threshold that is chosen on a few dozen rows flatters them, so each fold gets the others'."""
    rows = trained.held_out
    fold, found = np.empty(len(rows.targets), dtype=np.intp), np.empty_like(rows.targets)
    fold[np.lexsort(rows.targets.T)] = np.arange(len(fold)) % _FOLDS
    for held in (fold == each for each in np.unique(fold)):
        rest = rows._replace(scores=rows.scores[~held], targets=rows.targets[~held], known=rows.known[~held])
        model = replace(trained, held_out=rest).tuned(decisions)
        found[held] = model.decide(calibrate(rows.scores[held], model.manifest.calibration, model.rule.space))
    return found


def calibrated(trained: Trained, decisions: DecisionSettings) -> Model:
    """Return the model with its calibration, thresholds, band and card."""
    model, held_out = trained.tuned(decisions), trained.held_out
    scores = calibrate(held_out.scores, model.manifest.calibration, model.manifest.space)
    rows = Predictions.of(model.rule, held_out.targets, held_out.known, scores)
    if keys := trained.provenance.cross_validated_keys:
        rows = replace(rows, y_pred=_cross_fitted_decisions(trained, decisions))
        model = replace(model, out_of_fold=OutOfFold(np.array(keys), scores, rows.y_pred))
    return replace(model, card=model_card(model.manifest, trained.provenance, rows))
