"""A learner before it has met the policy, and the folder in which a meta-trained one is kept."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from modsift.core.errors import ModsiftError
from modsift.core.files import read_json, write_json
from modsift.core.settings import Settings
from modsift.features.pretrained.sentence_encoder import Encoder
from modsift.features.settings import EncoderSettings
from modsift.models.fewshot.learner import Learner, everyday_comments
from modsift.models.fewshot.maml import Maml
from modsift.models.fewshot.ridge import Ridge
from modsift.models.fewshot.settings import LearnerSettings
from modsift.models.storage import load_arrays, save_arrays

FORMAT_VERSION = 1
_FILE = "start.json"


def everyday_vectors(encoder: Encoder) -> Tensor:
    units = torch.from_numpy(encoder(everyday_comments()))
    return units.sum(dim=1) / units.any(dim=2).sum(dim=1, keepdim=True)


def new_learner(settings: LearnerSettings, everyday: Tensor, seed: int = 0) -> Learner:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return (Ridge if settings.network == "ridge" else Maml)(settings, everyday)


def restored(settings: LearnerSettings, weights: dict[str, np.ndarray]) -> Learner:
    state = {name: torch.from_numpy(value) for name, value in weights.items()}
    (learner := new_learner(settings, state["everyday"])).restore(state)
    return learner


class Origin(Settings):
    format_version: int = FORMAT_VERSION
    name: str | None = None
    """None if it was not meta-trained."""
    encoder: EncoderSettings
    learner: LearnerSettings = LearnerSettings()
    tasks: list[str] = []
    terms: list[str] = []
    """The credits and licences of the tasks' data."""

    def describe(self) -> str:
        if not self.name:
            return f"the policy's own vectors from {self.encoder.name}, with no meta-training"
        return (
            f"the start '{self.name}': {self.learner.network} on {self.encoder.name}, "
            f"meta-trained on {len(self.tasks)} tasks"
        )


class Opened(NamedTuple):
    origin: Origin
    encoder: Encoder
    learner: Learner

    @classmethod
    def untrained(cls, settings: EncoderSettings) -> Self:
        origin, encoder = Origin(encoder=settings), Encoder.named(settings)
        return cls(origin, encoder, new_learner(origin.learner, everyday_vectors(encoder)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        origin = Origin.parse(read_json(folder / _FILE), str(folder / _FILE))
        encoder, learner = Encoder.named(origin.encoder), restored(origin.learner, load_arrays(folder))
        now = everyday_vectors(encoder)
        if now.shape != learner.everyday.shape or not torch.allclose(now, learner.everyday, atol=1e-2):
            raise ModsiftError(
                f"{origin.encoder.name} has changed since the start '{origin.name}' was trained on it. "
                f"Run: dvc repro --force --downstream encode@{origin.name}"
            )
        return cls(origin, encoder, learner)


def save_start(folder: Path, origin: Origin, learner: Learner) -> None:
    write_json(folder / _FILE, origin.model_dump())
    save_arrays(folder, {name: value.numpy() for name, value in learner.state_dict().items()})
