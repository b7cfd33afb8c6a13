"""The options of `modsift serve`, and the models that they name."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from modsift.core.errors import ModsiftError
from modsift.core.settings import Percent, Settings, check_name

WEB_URL, ALERT_WEBHOOK = r"^https?://[^/\s]\S*$", "MODSIFT_ALERT_WEBHOOK"
WebUrl = Annotated[str, Field(pattern=WEB_URL)]
_NEED_A_QUEUE = ("audit_rate", "retention_days", "webhook", "alert_webhook", "on_alert")
SECRETS = {
    "webhook_secret": "MODSIFT_WEBHOOK_SECRET",
    "coral_secret": "MODSIFT_CORAL_SECRET",
    "discourse_secret": "MODSIFT_DISCOURSE_SECRET",
    "discourse_key": "MODSIFT_DISCOURSE_API_KEY",
}
"""The settings that come from the environment, since anyone can read a command line."""
MAX_CHARACTERS = 1_000_000


class ServeSettings(Settings):
    api_key: str | None = None
    attributes: dict[str, str] = {}
    """Perspective's attributes, and the label that each stands for."""
    categories: dict[str, str] = {}
    """The same for OpenAI's categories."""
    languages: list[str] = []
    general: str | None = None
    general_is_floor: bool = False
    """Whether an attribute has the higher of the two scores, since clients' thresholds suit that model."""
    cors_origins: list[Annotated[str, Field(pattern=r"^(\*|https?://[^/\s]+)$")]] = []
    max_body: PositiveInt = 16_000_000
    """JSON writes an emoji in 12 bytes, and this holds 1,000 texts of 1,000."""
    max_batch: PositiveInt = 1000
    max_waiting: PositiveInt = 512
    reload_seconds: PositiveFloat = 2
    rules: Path | None = None
    review_budget: Percent | None = None
    shadow: str | None = None
    queue: str | None = None
    audit_rate: Percent = 0.02
    audits_more_at_first: bool = False
    retention_days: PositiveFloat | None = None
    webhook: WebUrl | None = None
    alert_webhook: WebUrl | None = None
    webhook_secret: str | None = None
    on_alert: str | None = None
    check_seconds: PositiveFloat = 60
    coral_secret: str | None = None
    discourse: WebUrl | None = None
    discourse_secret: str | None = None
    discourse_key: Annotated[str, Field(pattern=r"^[!-~]+$")] | None = None
    discourse_user: Annotated[str, Field(pattern=r"^[!-~]+$")] | None = None

    @property
    def max_characters(self) -> int:
        """Of one text. Whoever sets the body's limit has chosen this one too."""
        return self.max_body if "max_body" in self.model_fields_set else MAX_CHARACTERS

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        for name in _NEED_A_QUEUE:
            if name in self.model_fields_set and not self.queue:
                raise ValueError(f"--{name.replace('_', '-')} needs --queue")
        if self.discourse and not (self.discourse_secret and self.discourse_key):
            raise ValueError(
                f"--discourse needs {SECRETS['discourse_secret']} and {SECRETS['discourse_key']}"
            )
        return self


def split_name(given: str) -> tuple[str, str]:
    """Return the two sides of NAME=MODEL, or an empty name. A folder's own name may hold '='."""
    found = re.fullmatch(r"([^=/]*)=(.+)", given)
    return (check_name(found[1]), found[2]) if found and not Path(given).exists() else ("", given)


def named_sources(given: Sequence[str]) -> dict[str, str]:
    sources: dict[str, str] = {}
    for name, source in map(split_name, given):
        if not name and len(given) > 1:
            raise ModsiftError(f"Each of several models needs a name, as in forum={source}.")
        if name in sources:
            raise ModsiftError(f"Two models are named {name}.")
        sources[name] = source
    return sources
