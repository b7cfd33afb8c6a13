"""The bases of the families' settings, and the hardware on which training runs."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Seed, Settings, Share

Needs = Literal["tokens", "vectors", "graph", "members", "teachers"]
SearchSpace = Mapping[str, Sequence[object]]
"""Some settings, each with the values that it may take, in order."""
POLICY = "policy"
"""The family of the bundles that are made from the text of a rule."""
IMPORTED = "imported"
"""The family of the bundles that `modsift import` makes."""
AUTO = "auto"


class RunSettings(Settings):
    needs: ClassVar[Needs] = "tokens"
    """What the family trains on: a data stage's output with all before it, or other models of the dataset."""
    reads_text: ClassVar[bool] = False
    """Whether the family's classifier takes raw texts, and not the dataset's tokens."""

    slow: ClassVar[bool] = False
    """Whether scoring takes so long that training must score no text twice."""
    parts_from: ClassVar[int] = 50
    """The percentile of length beyond which a text's sentences are scored too. Speed is what it costs."""
    whole_to: ClassVar[int] = 1
    """The least that this length may be, in characters."""
    streams: ClassVar[bool] = False
    """Whether the family also reads, in parts, the training rows that a large dataset's sample leaves out."""
    search_space: ClassVar[SearchSpace] = {}
    """What `modsift tune` tries. Trials are pruned by their loss at each check, so it holds nothing that
    changes the loss's scale or the steps between checks, such as `class_balance` or `batch_size`."""

    seed: Seed = 0

    def watch(self) -> str | None:
        """Return a file or folder of the user's that training reads."""
        return None

    def hub_models(self) -> list[str]:
        """Return the names of the pretrained models that training loads."""
        return []

    def outside_model(self) -> str | None:
        """Return the folder of a bundle, not of this dataset, whose scores the model reads."""
        return None

    def own_files(self) -> list[str]:
        """Return every file and folder of the user's that training reads."""
        return list(dict.fromkeys(filter(None, [self.watch(), self.outside_model()])))

    def cross_validates(self) -> bool:
        """Return whether every label trains, so that only out-of-fold scores can measure the model."""
        return False

    def learns_from(self) -> list[str]:
        """Return the members or teachers that the settings name."""
        return []


class Compute(Settings):
    """The devices and the precision with which Lightning trains."""

    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    devices: PositiveInt = 1
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "auto"
    strategy: Literal["auto", "ddp"] = "auto"
    checkpoint_seconds: NonNegativeFloat = 30
    """A checkpoint is written at the end of an epoch, if the last is at least this old."""

    def on_one_device(self, accelerator: str | None = None) -> Self:
        """Return these settings for one device, in float32."""
        alone = {"devices": 1, "strategy": "auto", "precision": "32-true"}
        return self.model_copy(update=alone | {"accelerator": accelerator or self.accelerator})


class NeuralSettings(RunSettings):
    epochs: PositiveInt
    patience: NonNegativeInt
    """Validation checks without a better loss before stopping. 0 trains every epoch and keeps the last."""
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0
    class_balance: Share = 0.5
    """A class's loss is weighted by its inverse frequency to this power."""
