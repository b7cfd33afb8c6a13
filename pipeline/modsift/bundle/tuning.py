"""Calibrating a trained classifier and choosing its thresholds, on the scores with which it is served."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from modsift.bundle.manual import ManualThresholds
from modsift.bundle.model import Model
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.thresholds import Measured, choose_flags, choose_thresholds
from modsift.bundle.verdicts import Verdicts
from modsift.core.arrays import Floats, Mask, Scores, Targets
from modsift.core.files import atomic, read_json, write_json
from modsift.data.decided import audited_share, foreign_labels
from modsift.models.calibration import calibrate, fit_calibration, logarithm, slopes

_ARRAYS, _RECORD, _MEMORY, _MODEL = "held_out.npz", "held_out.json", "scored.json", "model"

_HANDICAPS, _MORE_LOSS, _HANDICAP_ROWS = (0.4, 0.8, 1.2, 1.8, 2.6, 4), 1.02, 5000

Memory = dict[str, list[float]]
"""The classifier's own scores of each text or window that it has read."""


class HeldOut(NamedTuple):
    """A classifier's own scores on rows that it was not fitted on, each read in one piece."""

    scores: Scores
    offsets: Floats
    """The logits by which those differ from the stored classifier's, for cross-fitting or for context."""
    targets: Targets
    known: Targets
    harmless_scores: Scores
    """The scores of harmless texts, from which those of long texts are corrected."""
    window_scores: Scores
    """The scores of those texts' windows."""
    weights: Floats
    """The rows' sampling weights."""
    copies: Mask
    """The rows that repeat an earlier one's text."""


class Provenance(BaseModel):
    """What the model card says of the data."""

    about: dict[str, str]
    rows: dict[str, int]
    held_out_texts: list[str]
    """As their authors wrote them."""
    cross_validated_keys: list[str] = []
    """The held-out rows' keys, if the model was then trained on them too."""


@dataclass(frozen=True, repr=False)
class _Remembering(Model):
    """A model whose classifier reads no text twice, however many aims are tried."""

    memory: Memory = field(default_factory=dict)

    def raw_scores(self, texts: Sequence[str]) -> Scores:
        if new := [text for text in dict.fromkeys(texts) if text not in self.memory]:
            self.memory.update(zip(new, super().raw_scores(new).tolist(), strict=True))
        return np.array([self.memory[text] for text in texts])


@dataclass(frozen=True)
class Trained:
    """The result of training: a model with the default aims, and all that other aims need."""

    model: Model
    held_out: HeldOut
    provenance: Provenance
    memory: Memory

    def _weighed(self, model: Model, rows: int | None = None) -> tuple[Verdicts, Scores]:
        parts = {each.name: getattr(model, each.name) for each in fields(Model)}
        evidence = self.held_out.offsets[:rows] * slopes(model.manifest.calibration)
        return _Remembering(**parts, memory=self.memory).weigh(
            self.provenance.held_out_texts[:rows], evidence if evidence.any() else None
        )

    def verdicts(self, model: Model) -> Verdicts:
        """Return what one of the `tuned` models makes of the held-out rows, as it would serve them."""
        return self._weighed(model)[0]

    def _with_handicap(self, model: Model, whole: Scores, weights: Floats) -> Model:
        """Give a short text's windows as much say as leaves the log loss about what it is without them.

        Where the data is mostly harmful, or its harm lies in no one sentence, a sentence alone misleads.
        """
        rule, windows, rows = model.rule, model.manifest.windows, _HANDICAP_ROWS
        if not (windows.shortest and rule.knows_harm):
            return model
        present, judged = (rule.harm(each[:rows]) for each in (self.held_out.targets, self.held_out.known))

        def loss(scores: Scores) -> float:
            harm = rule.harm(scores[:rows])
            return -float((weights[:rows] @ (judged * logarithm(np.where(present, harm, 1 - harm)))).sum())

        # A sentence that says nothing scores as the data's share of harm does.
        harmful = rule.is_harmful(self.held_out.targets)
        prior = round(max(float(np.log((harmful.sum() + 1) / ((~harmful).sum() + 1))), 0), 2)
        for handicap in np.add(_HANDICAPS, prior).round(2).tolist():
            changes = {"windows": windows.model_copy(update={"handicap": handicap, "prior": prior})}
            model = replace(model, manifest=model.manifest.model_copy(update=changes))
            if loss(self._weighed(model, rows)[0].scores) <= _MORE_LOSS * loss(whole):
                break
        return model

    def tuned(self, decisions: DecisionSettings, manual: ManualThresholds | None = None) -> Model:
        """Return the model with the calibration, thresholds and band that `decisions` ask for."""
        manifest, held_out, about = self.model.manifest, self.held_out, self.provenance.about
        space = manifest.space
        rule = DecisionRule(space, decisions, audited_share=audited_share(about))
        labels = held_out.targets, held_out.known
        weights = rule.weights(*labels, held_out.weights)
        scalings = fit_calibration(held_out.scores, *labels, weights, space, held_out.weights)
        whole, *samples = (
            calibrate(each, scalings, space)
            for each in (held_out.scores, held_out.harmless_scores, held_out.window_scores)
        )
        # The windows need a first threshold to measure from. The final ones are chosen on their scores.
        first = choose_flags(rule, Measured(whole, *labels, held_out.weights))[0]
        changes = {"calibration": scalings, "windows": manifest.windows.tuned(first, *samples)}
        model = replace(self.model, manifest=manifest.model_copy(update=changes))
        band = first.acting.band  # until there is a removal threshold, nothing limits what a quote adds
        unlimited = band and band.model_copy(update={"sure": [None] * len(band.sure)})
        model = self._with_handicap(model.with_rule(replace(first, band=unlimited)), whole, weights)
        rows = Measured(
            self.verdicts(model).scores,
            *labels,
            held_out.weights,
            held_out.copies,
            foreign_labels(about),
            lambda trial: self._weighed(model.with_rule(trial))[1],
        )
        chosen, warnings = choose_thresholds(rule, rows, manual)
        training = manifest.training
        if manual:
            training = training | {
                "manual_thresholds": manual.model_dump(exclude={"model"}, exclude_none=True),
                "aimed_thresholds": choose_thresholds(rule, replace(rows, grounds=None))[0].thresholds,
            }
        finished = model.manifest.with_rule(chosen)
        return replace(
            model, manifest=finished.model_copy(update={"warnings": warnings, "training": training})
        )

    def save(self, folder: Path) -> None:
        with atomic(folder) as draft:
            self.model.save(draft / _MODEL)
            np.savez(draft / _ARRAYS, allow_pickle=False, **self.held_out._asdict())
            write_json(draft / _RECORD, self.provenance.model_dump(), indent=None)
            write_json(draft / _MEMORY, self.memory, indent=None)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / _ARRAYS, allow_pickle=False) as arrays:
            held_out = HeldOut(**arrays)
        provenance = Provenance(**read_json(folder / _RECORD))
        return cls(Model.load(folder / _MODEL), held_out, provenance, read_json(folder / _MEMORY))
