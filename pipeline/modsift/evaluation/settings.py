"""How metrics are measured."""

from pydantic import Field, PositiveInt

from modsift.core.settings import Seed, Settings


class EvaluateSettings(Settings):
    false_positive_rate: float = Field(0.05, gt=0, lt=1)
    bootstrap_samples: PositiveInt = 1000
    seed: Seed = 0
