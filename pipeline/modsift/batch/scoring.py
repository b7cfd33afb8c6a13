"""Scoring one part of a source. Every process that scores calls this, so all give the same cells."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from modsift.batch.comments import Comment
from modsift.bundle.model import Model
from modsift.core.arrays import Scores
from modsift.models.context.inputs import Inputs

_PLACES = 10 ** np.arange(6, -1, -1, dtype=np.uint32)


class Part(NamedTuple):
    """All that a model reads of some rows: the arguments of `Model.judge`."""

    texts: list[str]
    context: list[str] | None
    features: dict[str, list[str]] | None

    @classmethod
    def of(cls, chunk: Sequence[Comment], inputs: Inputs) -> Self:
        return cls(
            [each.text for each in chunk],
            [each.context for each in chunk] if inputs.context else None,
            {name: [each.features[k] for each in chunk] for k, name in enumerate(inputs.features)} or None,
        )


class Results(NamedTuple):
    columns: dict[str, list[str]]
    """The cells of each of `result_columns`."""
    unreadable: int


def score_columns(model: Model) -> list[str]:
    return [f"score_{label}" for label in model.labels]


def result_columns(model: Model, band: bool) -> list[str]:
    names = ["prediction", *score_columns(model)]
    return names + ["action"] * band + ["policy_sentence"] * model.is_policy + ["reason"] * band


def decimals(scores: Scores) -> list[str]:
    """Return f"{score:.6f}" for each score. One at a time, that takes a tenth as long as `fast` itself."""
    millionths = scores.astype(float) * 1e6
    # Near a tie, the product may have been rounded to the wrong side.
    usual = ~np.signbit(scores) & (scores <= 1) & (abs(millionths - np.rint(millionths)) < 0.499)
    digits = np.rint(np.where(usual, millionths, 0)).astype(np.uint32)[:, None] // _PLACES % 10 + ord("0")
    cells = np.insert(digits, 1, ord("."), axis=1).view("U8").ravel().tolist()
    for row in (~usual).nonzero()[0]:
        cells[row] = f"{scores[row]:.6f}"
    return cells


def results(model: Model, part: Part, band: bool) -> Results:
    verdicts = model.judge(*part)
    columns = [verdicts.labels, *map(decimals, verdicts.scores.T)]
    if band:
        columns.append(verdicts.actions())
    if model.is_policy:
        columns.append(model.match(part.texts))
    if band:
        columns.append([each or "" for each in verdicts.reasons()])
    return Results(
        dict(zip(result_columns(model, band), columns, strict=True)), int(verdicts.unreadable.sum())
    )
