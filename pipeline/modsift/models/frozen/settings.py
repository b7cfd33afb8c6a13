from typing import ClassVar

from pydantic import PositiveInt

from modsift.models.encoder_settings import WithEncoder

AUTO = "auto"


class Settings(WithEncoder):
    reads_text: ClassVar[bool] = True
    slow: ClassVar[bool] = True

    prior: str | None = AUTO
    """A bundle whose scores are features too. `auto` is the workspace's general model, if it has one."""
    cross_validate: bool = True
    """Whether every label trains. If not, only the train split does, and other models can learn from this."""
    max_borrowed: PositiveInt = 2000
    """The most rows of other communities that are read. Each costs a pass through the encoder."""

    def outside_model(self) -> str | None:
        return None if self.prior == AUTO else self.prior

    def cross_validates(self) -> bool:
        return self.cross_validate
