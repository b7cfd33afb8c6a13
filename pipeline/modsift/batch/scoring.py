"""Scoring one part of a source. Every process that scores calls this, so all give the same cells."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from modsift.batch.comments import Comment
from modsift.bundle.model import Model
from modsift.models.context.inputs import Inputs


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


def results(model: Model, part: Part, band: bool) -> Results:
    verdicts = model.judge(*part)
    columns = [verdicts.labels, *([f"{score:.6f}" for score in each] for each in verdicts.scores.T.tolist())]
    if band:
        columns.append(verdicts.actions())
    if model.is_policy:
        columns.append(model.match(part.texts))
    if band:
        columns.append([each or "" for each in verdicts.reasons()])
    return Results(
        dict(zip(result_columns(model, band), columns, strict=True)), int(verdicts.unreadable.sum())
    )
