"""What a source's outputs mean: how they become scores, and which are harm. What is in doubt is refused."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from modsift.core.arrays import Scores
from modsift.core.errors import ModsiftError
from modsift.data.labels import plain_name, says_harmful, says_harmless
from modsift.data.space import LabelSpace, as_attributes

Activation = Literal["sigmoid", "softmax"]
POLITE = ["Thanks, that helped a lot.", "The library opens at nine on Sundays.", "What a lovely photo!"]

_PROBLEMS: dict[str | None, Activation] = {
    "multi_label_classification": "sigmoid",
    "single_label_classification": "softmax",
}
_REST = {"other", "others", "not", "non", "0", "real"}
"""Beside one harmful class, these name all else. Beside several, 'other' may be another harm."""
_IDENTITIES = {
    *("male", "female", "transgender", "other gender", "heterosexual", "homosexual gay or lesbian"),
    *("bisexual", "other sexual orientation", "christian", "jewish", "muslim", "hindu", "buddhist"),
    *("atheist", "other religion", "black", "white", "asian", "latino", "other race or ethnicity"),
    *("physical disability", "intellectual or learning disability", "psychiatric or mental illness"),
    "other disability",
}
"""Civil Comments' labels for the mere mention of a group."""
_MAX_IMBALANCE = 0.2
"""A sigmoid network that is as sure of its no as of its yes has at least 0.35."""


@dataclass(frozen=True)
class Stated:
    """What the user says of the source."""

    harmless: str | None = None
    harmful: Sequence[str] = ()
    activation: Activation | None = None


class Meaning(NamedTuple):
    space: LabelSpace
    harmful: list[str]
    harmless_outputs: list[int]
    """Of classes that exclude each other, the positions of the source's that are no harm."""
    basis: str
    """The activation, and how it is known."""


def _position(name: str, labels: list[str], option: str) -> int:
    """A label answers to its own name and to its attribute's."""
    for names in (labels, as_attributes(labels)):
        if name in names:
            return names.index(name)
    raise ModsiftError(f"{option} {name}: the model's labels are {', '.join(labels)}.")


def _imbalance(logits: Scores) -> float:
    """Return the size of the outputs' mean, against their spread around it.

    A softmax's gradients add up to zero, so its training leaves that mean where it began, near zero.
    """
    mean = logits.mean(axis=1, keepdims=True)
    return float(np.sqrt(np.mean(mean**2) / max(np.mean((logits - mean) ** 2), 1e-12)))


def _activation(config: Any, labels: list[str], polite: Scores, stated: Stated) -> tuple[Activation, str]:
    declared = _PROBLEMS.get(config.problem_type, getattr(config, "function_to_apply", None))
    has_harmless = stated.harmless is not None or any(map(says_harmless, labels))
    if stated.activation:
        return stated.activation, "as you said"
    if declared in get_args(Activation):
        return declared, "as its configuration says"  # type: ignore[return-value]
    if not has_harmless and polite.max() < -1:
        return "sigmoid", "since it gives polite texts none of its labels"
    if len(labels) == 2:
        return "softmax", "since it has two classes, of which one is harmless"
    if len(labels) > 2 and _imbalance(polite) < _MAX_IMBALANCE:
        return "softmax", "since its outputs add up to about zero, as a softmax's do"
    raise ModsiftError(
        f"The model does not say how its outputs for {', '.join(labels)} become scores. Its card should. "
        "Add --activation softmax if a text has exactly one of the labels, or --activation sigmoid if it may "
        "have any number of them (activation= in Python)."
    )


def _harmful_classes(labels: list[str], stated: Stated) -> list[int]:
    if stated.harmless is not None:
        harmless = _position(stated.harmless, labels, "--harmless")
        return [k for k in range(len(labels)) if k != harmless]
    harmful = [k for k, label in enumerate(labels) if says_harmful(label)]
    others = [label for label in labels if not says_harmful(label)]
    is_rest = len(labels) == 2 and len(others) == 1 and plain_name(others[0]) in _REST
    if harmful and others and (is_rest or all(map(says_harmless, others))):
        return harmful
    raise ModsiftError(
        f"Which of {', '.join(labels)} calls for no action? The names leave a doubt, and the model's card "
        "should say. Name that class with --harmless, or each of the others with --harmful (harmless= and "
        "harmful= in Python). If a text may have none of them, add --activation sigmoid."
    )


def _harmful_labels(labels: list[str], stated: Stated) -> list[int]:
    if stated.harmless is not None:
        raise ModsiftError(
            "The model's labels do not exclude each other, so none is the harmless class. In place of "
            "--harmless, name each label that calls for action with --harmful (harmful= in Python)."
        )
    harmful = [k for k, label in enumerate(labels) if says_harmful(label)]
    unknown = [
        label
        for label in labels
        if not (says_harmful(label) or says_harmless(label) or plain_name(label) in _IDENTITIES)
    ]
    if harmful and not unknown:
        return harmful
    sure = " ".join(f"--harmful {shlex.quote(labels[k])}" for k in harmful)
    raise ModsiftError(
        f"Which of the model's labels call for action? The names leave a doubt about "
        f"{', '.join(unknown or labels)}. Name each one that does with --harmful (harmful= in Python)"
        + (f", starting from: {sure}" if sure else ".")
    )


def _check(config: Any, labels: list[str], stated: Stated) -> None:
    if config.problem_type == "regression":
        raise ModsiftError("The model predicts a number, and not labels.")
    if len(set(labels)) < len(labels) or any("|" in label for label in labels):
        raise ModsiftError(f"The model's labels must differ, and hold no '|': {', '.join(labels)}.")
    if stated.harmless is not None and stated.harmful:
        raise ModsiftError("Give --harmless or --harmful, and not both: each implies the other.")
    if stated.activation not in (None, *get_args(Activation)):
        raise ModsiftError(f"The activation is sigmoid or softmax, and not '{stated.activation}'.")


def interpret(config: Any, labels: list[str], polite: Scores, stated: Stated) -> Meaning:
    """`polite` has the network's outputs for the texts of POLITE."""
    _check(config, labels, stated)
    activation, why = _activation(config, labels, polite, stated)
    names, basis = as_attributes(labels), f"{activation}, {why}"
    given = sorted({_position(each, labels, "--harmful") for each in stated.harmful})
    if activation == "sigmoid":
        harmful = [names[k] for k in given or _harmful_labels(labels, stated)]
        return Meaning(LabelSpace(task="multilabel", labels=names), harmful, [], basis)
    harmful = [names[k] for k in given or _harmful_classes(labels, stated)]
    harmless = [k for k, name in enumerate(names) if name not in harmful]
    if not (harmless and harmful):
        raise ModsiftError(
            f"Every text gets one of {', '.join(labels)}, so one must be harmless and one harmful. "
            "If a text may have none of them, add --activation sigmoid."
        )
    names[harmless[0]] = " or ".join(names[k] for k in harmless)
    names = [name for k, name in enumerate(names) if k not in harmless[1:]]
    space = LabelSpace(task="binary" if len(names) == 2 else "multiclass", labels=names)
    return Meaning(space, harmful, harmless, basis)
