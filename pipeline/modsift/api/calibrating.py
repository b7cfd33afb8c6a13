"""From a trained classifier to the model that a user's aims ask for."""

from dataclasses import replace

import numpy as np

from modsift.bundle.manual import ManualThresholds
from modsift.bundle.model import Model
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.thresholds import Measured, choose_thresholds
from modsift.bundle.tuning import Trained
from modsift.bundle.verdicts import OutOfFold
from modsift.core.arrays import Indices, Targets
from modsift.evaluation.card import model_card
from modsift.evaluation.predictions import Predictions
from modsift.models.folds import assign_folds, held_out

_FOLDS = 10


def _cross_fitted_decisions(rows: Predictions, folds: Indices, manual: ManualThresholds | None) -> Targets:
    """A threshold that is chosen on a few dozen rows flatters them, so each fold gets the others'."""
    assert rows.sampling is not None
    found = np.empty_like(rows.y_true)
    for held in held_out(folds):
        others = Measured(rows.scores[~held], rows.y_true[~held], rows.known[~held], rows.sampling[~held])
        rule = replace(rows.rule, thresholds={}, band=None)
        found[held] = choose_thresholds(rule, others, manual)[0].decide(rows.scores[held])
    return found


def _score_histogram(rows: Predictions) -> dict[str, object]:
    """Return the share of traffic in each hundredth of the scale, by each row's highest harm column."""
    edges, harmful = np.linspace(0, 1, 101), rows.rule.is_harmful(rows.y_true)
    # A sum of classes can pass 1 by a rounding error.
    highest, shares = rows.rule.harm(rows.scores).max(axis=1).clip(0, 1), rows.weights / rows.weights.sum()
    harmless, rest = (np.histogram(highest, edges, weights=shares * part)[0] for part in (~harmful, harmful))
    return {
        "edges": edges.tolist(),
        "harmless": harmless.tolist(),
        "harmful": rest.tolist(),
        "rows": len(shares),
    }


def calibrated(
    trained: Trained, decisions: DecisionSettings, manual: ManualThresholds | None = None
) -> Model:
    """Return the model with its calibration, thresholds, band and card."""
    model, held = trained.tuned(decisions, manual), trained.held_out
    rows = Predictions.served(trained.verdicts(model), held.targets, held.known, held.weights)
    if model.rule.knows_harm:
        training = model.manifest.training | {"validation_scores": _score_histogram(rows)}
        model = replace(model, manifest=model.manifest.model_copy(update={"training": training}))
    if keys := trained.provenance.cross_validated_keys:
        folds = assign_folds(rows.y_true, _FOLDS, keys=keys)
        aimed = _cross_fitted_decisions(rows, folds, None)
        rows = replace(rows, y_pred=_cross_fitted_decisions(rows, folds, manual) if manual else aimed)
        assert rows.held is not None
        model = replace(
            model, out_of_fold=OutOfFold(np.array(keys), rows.scores, rows.y_pred, aimed, rows.held)
        )
    return replace(model, card=model_card(model.manifest, trained.provenance, rows))
