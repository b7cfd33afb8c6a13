"""The options of `modsift serve`. docs/serving.md states the limits."""

from pydantic import PositiveFloat, PositiveInt

from modsift.core.settings import Settings


class ServeSettings(Settings):
    api_key: str | None = None
    attributes: dict[str, str] = {}
    """Perspective's attributes, and the label that each stands for."""
    categories: dict[str, str] = {}
    """The same for OpenAI's categories."""
    languages: list[str] = []
    max_body: PositiveInt = 1_000_000
    max_batch: PositiveInt = 1000
    max_waiting: PositiveInt = 512
    reload_seconds: PositiveFloat = 2
