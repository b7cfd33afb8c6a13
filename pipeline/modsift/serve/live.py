"""The model that is being served, the names of other services to which it answers, and its replacement."""

import logging
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from modsift.bundle.explain import Explanation, explanation
from modsift.bundle.model import Model
from modsift.bundle.verdicts import Verdict
from modsift.core.errors import ModsiftError
from modsift.data.space import ATTRIBUTES, constant
from modsift.models.context.model import Context
from modsift.models.families import settings_class
from modsift.queue.arrivals import judge
from modsift.queue.records import Version
from modsift.registry.models import locate, reference
from modsift.registry.settings import registry_location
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
_WARM_UP = ["", "A first t3xt, s p e l l e d and m*sked."]
_TIMED, LIGHT_SECONDS = ["A comment of an ordinary length, as most of those that arrive are."] * 16, 0.003
log = logging.getLogger("modsift")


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


@dataclass(frozen=True)
class Served:
    """A request takes one of these at its start, so all of its answer comes from one model."""

    model: Model
    name: str
    digest: str
    names: Names
    is_light: bool
    """Whether it scores a short request so fast that handing that to a thread would take longer."""

    @cached_property
    def version(self) -> Version:
        return Version.of(self.model, self.name, self.digest)

    def judge(self, texts: list[str], context: Context | None = None) -> list[Verdict]:
        return judge(self.model, texts, context)

    def readable(self, context: Context | None) -> Context | None:
        """Return the part of a context that this model was trained with."""
        inputs = self.model.inputs
        if context is None or not (inputs.context or inputs.features):
            return None
        features = {
            name: cells for name, cells in (context.features or {}).items() if name in inputs.features
        }
        return Context(context.parents if inputs.context else None, features)

    def likeliest_harm(self, verdict: Verdict) -> str:
        return self.model.labels[max(self.names.harmful, key=verdict.scores.__getitem__)]

    def explain(self, text: str, scores: list[float]) -> Explanation:
        return explanation(self.model, self.name, text, scores, self.names.harmful)


def _scores_at_once(model: Model) -> bool:
    if settings_class(model.manifest.family).slow:
        return False
    for _ in range(3):
        start = time.perf_counter()
        model.predict_proba(_TIMED)
        seconds = time.perf_counter() - start
        if not LIGHT_SECONDS < seconds < 10 * LIGHT_SECONDS:
            break  # in between, another program may have had the core
    return seconds <= LIGHT_SECONDS


class Live:
    def __init__(self, source: str, settings: ServeSettings, is_alone: bool = False) -> None:
        """A model that `is_alone` must have each label that the settings name."""
        self._source, self._settings, self._is_alone = source, settings, is_alone
        self._registry = registry_location() if reference(source) else None
        self.dataset = (reference(source) or [None])[0]
        self.problem: str | None = None
        """Why the newest model is not the one that is served."""
        self.current = self._newest(None)
        self.replaced: Served | None = None
        """With a queue: the model before, until it has explained the comments that it scored."""

    def _newest(self, current: Served | None) -> Served:
        # The digest is read before the model, so that a bundle that changes meanwhile is loaded again.
        name, digest, load = locate(self._source, self._registry)
        if current and current.digest == digest:
            return current
        model = load()
        if not np.isfinite(model.predict_proba(_WARM_UP)).all():
            raise ModsiftError(f"{name} gives scores that are not numbers. Retrain it.")
        settings = self._settings
        if settings.queue or settings.shadow or settings.review_budget is not None:
            Version.of(model, name, digest)  # it refuses a model that has no actions
        if self._is_alone:
            check_given(settings, model.labels)
        return Served(model, name, digest, Names.of(model, settings), _scores_at_once(model))

    def refresh(self) -> None:
        try:
            newest = self._newest(self.current)
        except Exception as error:  # whatever is wrong with it, the old model goes on
            problem = str(error) or type(error).__name__
            if problem != self.problem:
                log.warning("Still serving %s: %s", self.current.name, problem)
            self.problem = problem
            return
        if newest is not self.current:
            log.info("Now serving %s.", newest.name)
            self.replaced = self.current if self._settings.queue else None
        self.current, self.problem = newest, None

    def follow(self, stop: threading.Event) -> None:
        while not stop.wait(self._settings.reload_seconds):
            self.refresh()
