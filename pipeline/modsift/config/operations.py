"""Settings of where and when work runs, and of promotion. No stage depends on them."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.config.base import Seed, Settings, Share
from modsift.config.urls import check_location


class Compute(Settings):
    """How Lightning trains."""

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


class RetrainSettings(Settings):
    parallel: PositiveInt = 2
    retries: NonNegativeInt = 3
    retry_seconds: PositiveFloat = 10
    gpu_deployment: str | None = Field(None, pattern=r"^[^/]+/[^/]+$")
    worker_wait_seconds: PositiveFloat = 300


class RegistrySettings(Settings):
    location: Annotated[str, AfterValidator(check_location)] = "registry"


class GateSettings(Settings):
    margin: float = Field(0, ge=0, lt=1)
    confidence: float = Field(0.95, ge=0.5, lt=1)
    min_rows: PositiveInt = 30
    min_precision: Share | dict[str, Share] = 0.2
    min_recall: Share | dict[str, Share] = 0.2
    bootstrap_samples: PositiveInt = 2000
    seed: Seed = 0
