"""A dataset's record in the registry: its versions, the live one, and every decision."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from modsift.config.errors import ModsiftError

FORMAT_VERSION = 1


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class _Record(BaseModel):
    model_config = ConfigDict(extra="allow")  # a later release's additions survive a write by this one


class Version(_Record):
    digest: str = Field(pattern="^[0-9a-f]{64}$")
    """The SHA-256 of bundle.json, which holds those of the other files. It names the version's folder."""
    model: str
    validation_macro_f1: float
    """0 for a policy, which has no validation split."""
    data_sha256: str
    commit: str | None
    time: str = Field(default_factory=_now)


class Decision(_Record):
    action: Literal["promoted", "held", "promoted by hand", "rolled back"]
    version: int
    against: int | None
    """The version that was live."""
    reason: str
    inputs: str | None = None
    """A hash of the gate's data and settings, so that an unchanged run repeats no work."""
    comparison: dict[str, Any] | None = None
    drift: dict[str, Any] | None = None
    time: str = Field(default_factory=_now)

    @property
    def outcome(self) -> str:
        """What became of the version, in words that follow its name."""
        if self.version == self.against:
            return "stays live"
        return "live again after a rollback" if self.action == "rolled back" else self.action

    def describe(self, dataset: str) -> str:
        return f"{dataset}@{self.version} {self.outcome}: {self.reason}"


class Index(_Record):
    format_version: int = FORMAT_VERSION
    versions: list[Version] = []
    """Version n is the nth."""
    promoted: list[int] = []
    """The last is live, and a rollback returns to the one before it."""
    decisions: list[Decision] = []

    @property
    def live(self) -> int | None:
        return self.promoted[-1] if self.promoted else None

    def number(self, digest: str) -> int | None:
        return next((n for n, version in enumerate(self.versions, start=1) if version.digest == digest), None)

    def resolve(self, dataset: str, name: str) -> int:
        """Return the number of the version called 'live', '3' or 'v3'."""
        digits = name.lower().removeprefix("v")
        number = self.live if name.lower() == "live" else int(digits) if digits.isdecimal() else None
        if not number or number > len(self.versions):
            raise ModsiftError(f"The registry has no {dataset}@{name}. See: modsift registry list {dataset}")
        return number

    def record(self, decision: Decision) -> Decision:
        self.decisions.append(decision)
        if decision.action == "rolled back":
            self.promoted.pop()
        elif decision.action != "held":
            self.promoted.append(decision.version)
        return decision
