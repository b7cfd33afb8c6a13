"""The model that is being served, and its replacement by a newer one."""

import logging
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modsift.bundle.manifest import MANIFEST, digest_of
from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError
from modsift.registry.models import ModelRegistry, reference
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


class Live:
    def __init__(self, source: str, settings: ServeSettings) -> None:
        self._source, self._settings, self._reference = source, settings, reference(source)
        self._registry = ModelRegistry(self._reference[0]) if self._reference else None
        self.problem: str | None = None
        """Why the newest model is not the one that is served."""
        self.current = self._newest(None)

    def _newest(self, current: Served | None) -> Served:
        if self._registry and self._reference:
            index = self._registry.index()
            version = index.versions[(number := index.resolve(*self._reference)) - 1]
            if current and current.digest == version.digest:
                return current
            return self._ready(
                self._registry.load(version), f"{self._registry.dataset}@{number}", version.digest
            )
        folder = Path(self._source)
        # Read before the model, so that a bundle that changes meanwhile is loaded again.
        digest = digest_of(folder) if (folder / MANIFEST).is_file() else ""
        if current and current.digest == digest:
            return current
        return self._ready(Model.load(folder), f"{folder.resolve().name}-{digest[:8]}", digest)

    def _ready(self, model: Model, name: str, digest: str) -> Served:
        if not np.isfinite(model.predict_proba(_WARM_UP)).all():
            raise ModsiftError(f"{name} gives scores that are not numbers. Retrain it.")
        return Served(model, name, digest, Names.of(model, self._settings))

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
        self.current, self.problem = newest, None

    def follow(self, stop: threading.Event) -> None:
        while not stop.wait(self._settings.reload_seconds):
            self.refresh()
