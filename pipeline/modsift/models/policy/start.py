"""A learner before it has met the policy, and the folder in which a meta-trained one is kept."""

from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor

from modsift.core.errors import ModsiftError
from modsift.core.files import read_json, write_json
from modsift.core.settings import Settings
from modsift.encoders.sentence_encoder import Encoder
from modsift.features.settings import EncoderSettings
from modsift.models.policy.learner import BACKGROUND, Learner, background_comments
from modsift.models.policy.ridge import Ridge
from modsift.models.policy.settings import LearnerSettings
from modsift.models.storage import Arrays, load_arrays, save_arrays

FORMAT_VERSION = 2
_FILE = "start.json"


def background_vectors(encoder: Encoder) -> Tensor:
    embeddings = torch.from_numpy(encoder(background_comments()))
    return embeddings.sum(dim=1) / embeddings.any(dim=2).sum(dim=1, keepdim=True)


def new_learner(settings: LearnerSettings, background: Tensor, seed: int = 0) -> Learner:
    if settings.network == "ridge":
        return Ridge(background)
    from modsift.models.policy.maml import Maml

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return Maml(settings, background)


def restored(settings: LearnerSettings, weights: Arrays) -> Learner:
    state = {name: torch.from_numpy(value) for name, value in weights.items()}
    (learner := new_learner(settings, state[BACKGROUND])).restore(state)
    return learner


class StartManifest(Settings):
    """The content of start.json."""

    format_version: int = FORMAT_VERSION
    name: str | None = None
    """The start's name, or None if it was not meta-trained."""
    encoder: EncoderSettings
    learner: LearnerSettings = LearnerSettings()
    tasks: list[str] = []
    terms: list[str] = []
    """The credits and licences of the tasks' data."""

    @property
    def reads_surface(self) -> bool:
        """Whether its policies learn from spelling and form. One of format 1 must give what it gave."""
        return self.format_version > 1 and self.learner.network == "ridge"

    def describe(self) -> str:
        if not self.name:
            return f"the policy's own vectors from {self.encoder.name}, with no meta-training"
        return (
            f"the start '{self.name}': {self.learner.network} on {self.encoder.name}, "
            f"meta-trained on {len(self.tasks)} tasks"
        )


class LoadedStart(NamedTuple):
    """A start with its encoder, ready to adapt."""

    manifest: StartManifest
    encoder: Encoder
    learner: Learner

    @classmethod
    def untrained(cls, settings: EncoderSettings) -> Self:
        manifest, encoder = StartManifest(encoder=settings), Encoder.named(settings)
        return cls(manifest, encoder, new_learner(manifest.learner, background_vectors(encoder)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = StartManifest.parse(read_json(folder / _FILE), str(folder / _FILE))
        encoder, learner = Encoder.named(manifest.encoder), restored(manifest.learner, load_arrays(folder))
        now = background_vectors(encoder)
        if now.shape != learner.background.shape or not torch.allclose(now, learner.background, atol=1e-2):
            raise ModsiftError(
                f"{manifest.encoder.name} has changed since the start '{manifest.name}' was trained on it. "
                f"Run: dvc repro --force --downstream encode@{manifest.name}"
            )
        return cls(manifest, encoder, learner)


def save_start(folder: Path, manifest: StartManifest, learner: Learner) -> None:
    write_json(folder / _FILE, manifest.model_dump())
    save_arrays(folder, {name: value.numpy() for name, value in learner.state_dict().items()})
