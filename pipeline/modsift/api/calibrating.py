"""From a trained classifier to the model that a user's aims ask for."""

from dataclasses import replace

from modsift.bundle.model import Model
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.tuning import Trained
from modsift.evaluation.card import model_card
from modsift.evaluation.predictions import Predictions
from modsift.models.calibration import calibrate


def calibrated(trained: Trained, decisions: DecisionSettings) -> Model:
    """Return the model with its calibration, thresholds, band and card."""
    model, held_out = trained.tuned(decisions), trained.held_out
    scores = calibrate(held_out.scores, model.manifest.calibration, model.manifest.space)
    rows = Predictions.of(model.rule, held_out.targets, held_out.known, scores)
    return replace(model, card=model_card(model.manifest, trained.provenance, rows))
