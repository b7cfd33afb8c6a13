"""The model that is being served, and its replacement by a newer one."""

import logging
import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modsift.bundle.explain import Explanation, explanation
from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError
from modsift.models.context.inputs import Context
from modsift.queue.arrivals import Judged, judge
from modsift.queue.records import Version
from modsift.registry.models import locate, reference
from modsift.registry.settings import registry_location
from modsift.serve.names import Names
from modsift.serve.settings import ServeSettings

_WARM_UP = ["", "A first t3xt, s p e l l e d and m*sked."]
log = logging.getLogger("modsift")


@dataclass(frozen=True)
class Served:
    """A request takes one of these at its start, so all of its answer comes from one model."""

    model: Model
    name: str
    digest: str
    names: Names

    @cached_property
    def version(self) -> Version:
        return Version.of(self.model, self.name, self.digest)

    def judge(self, texts: list[str], context: Context | None = None) -> list[Judged]:
        return judge(self.model, texts, context)

    def explain(self, text: str, scores: list[float]) -> Explanation:
        return explanation(self.model, self.name, text, scores, self.names.harmful)


class Live:
    def __init__(self, source: str, settings: ServeSettings) -> None:
        self._source, self._settings = source, settings
        self._registry = registry_location() if reference(source) else None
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
        if not np.isfinite((model := load()).predict_proba(_WARM_UP)).all():
            raise ModsiftError(f"{name} gives scores that are not numbers. Retrain it.")
        settings = self._settings
        if settings.queue or settings.shadow or settings.review_budget is not None:
            Version.of(model, name, digest)  # it refuses a model that has no actions
        return Served(model, name, digest, Names.of(model, settings))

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
