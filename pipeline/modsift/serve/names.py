"""Which of a model's labels answer to the names of other services. A name with no label gets no score."""

from collections.abc import Collection
from typing import NamedTuple, Self

from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError
from modsift.data.attributes import ATTRIBUTES, constant
from modsift.serve.settings import ServeSettings

Columns = dict[str, list[int]]
"""Each name, and the labels whose scores add up to its own."""

CATEGORIES = (
    *("harassment", "harassment/threatening", "hate", "hate/threatening", "illicit", "illicit/violent"),
    *("self-harm", "self-harm/instructions", "self-harm/intent", "sexual", "sexual/minors"),
    *("violence", "violence/graphic"),
)
_ALIKE = {
    "harassment": "INSULT",
    "hate": "IDENTITY_ATTACK",
    "violence": "THREAT",
    "sexual": "SEXUALLY_EXPLICIT",
}
"""The categories that mean what one of Perspective's attributes does."""


def is_spam(label: str) -> bool:
    return constant(label) == "SPAM"


def check_given(settings: ServeSettings, labels: Collection[str]) -> None:
    for option, pairs in (("--attribute", settings.attributes), ("--category", settings.categories)):
        for name, label in pairs.items():
            if label not in labels:
                raise ModsiftError(f"{option} {name}={label}: the model's labels are {', '.join(labels)}.")


def _given(pairs: dict[str, str], labels: list[str]) -> Columns:
    return {name: [labels.index(label)] for name, label in pairs.items() if label in labels}


class Names(NamedTuple):
    attributes: Columns
    categories: Columns
    harmful: list[int]
    """The labels that call for action. There are none if it is not known which class is harmless."""

    @property
    def unjudged(self) -> list[str]:
        """OpenAI's categories that no label answers."""
        return [name for name in CATEGORIES if name not in self.categories]

    @classmethod
    def of(cls, model: Model, settings: ServeSettings) -> Self:
        labels, rule = model.labels, model.rule
        own = {constant(labels[k]): k for k in rule.harmful}
        attributes = {name: [k] for name, k in own.items()}
        for name, others in ATTRIBUTES.items():
            for other in own.keys() & others:
                attributes.setdefault(name, [own[other]])
        # A policy, or a filter whose labels name another attribute, such as spam, says nothing of toxicity.
        if rule.harmless is not None and not model.is_policy and attributes.keys().isdisjoint(ATTRIBUTES):
            attributes["TOXICITY"] = list(own.values())
        standard = {constant(name): name for name in CATEGORIES}
        given = _given(settings.categories, labels)
        alike = {category: attributes[name] for category, name in _ALIKE.items() if name in attributes}
        return cls(
            attributes | _given({constant(k): v for k, v in settings.attributes.items()}, labels),
            alike | {standard.get(name, labels[k]): [k] for name, k in own.items()} | given,
            rule.harmful if rule.knows_harm else [k for (k,) in given.values()],
        )
