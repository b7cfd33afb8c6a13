"""Settings of every model that Lightning trains."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Share
from modsift.models.settings import RunSettings


class NeuralSettings(RunSettings):
    epochs: PositiveInt
    patience: NonNegativeInt
    """Validation checks without a better loss before stopping. 0 trains every epoch and keeps the last."""
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0
    class_balance: Share = 0.5
    """A class's loss is weighted by its inverse frequency to this power."""
