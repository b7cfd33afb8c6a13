"""The options of `modsift serve`. docs/serving.md and docs/queue.md state the limits."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from modsift.core.settings import Percent, Settings

WebUrl = Annotated[str, Field(pattern=r"^https?://[^/\s]\S*$")]
_NEED_A_QUEUE = ("audit_rate", "retention_days", "webhook", "alert_webhook", "on_alert")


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
    review_budget: Percent | None = None
    shadow: str | None = None
    queue: str | None = None
    audit_rate: Percent = 0.02
    retention_days: PositiveFloat | None = None
    webhook: WebUrl | None = None
    alert_webhook: WebUrl | None = None
    webhook_secret: str | None = None
    on_alert: str | None = None
    check_seconds: PositiveFloat = 60

    @model_validator(mode="after")
    def _has_its_queue(self) -> Self:
        for name in (each for each in _NEED_A_QUEUE if each in self.model_fields_set and not self.queue):
            raise ValueError(f"--{name.replace('_', '-')} needs --queue")
        return self
