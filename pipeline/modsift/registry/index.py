"""A dataset's record in the registry: its versions, the live one, and every decision."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from modsift.core.errors import ModsiftError

FORMAT_VERSION = 1
NOTABLE_PSI, MIN_DRIFT_ROWS = 0.2, 100
PROFILE = "profile.npz"
"""What a version that was trained here has beside its bundle."""
OUTSIDE = "outside"
"""The `model` of a version that no stage made."""


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class _Record(BaseModel):
    model_config = ConfigDict(extra="allow")  # a later release's additions survive a write by this one


class Version(_Record):
    digest: str = Field(pattern="^[0-9a-f]{64}$")
    """The SHA-256 of bundle.json, which holds those of the other files. It names the version's folder."""
    model: str
    validation_macro_f1: float
    """0 if there is none, as for a policy, or for validation rows that lack a class."""
    data_sha256: str
    commit: str | None
    time: str = Field(default_factory=_now)


class Comparison(_Record):
    """The macro-F1 of both models on the gate's rows, and the lower bound of the candidate's gain."""

    rows: int
    candidate: float
    incumbent: float
    lower_bound: float
    p_value: float | None = None
    """That of the test against chance, if nothing was live. The incumbent is then the shuffles' mean."""


class Drift(_Record):
    """How the rows that have arrived since a version was trained differ. Each pair is then and now."""

    new_rows: int
    label_shares: dict[str, tuple[float, float]] = {}
    unknown_tokens: tuple[float, float] = (0, 0)
    score_psi: float = 0

    def describe(self) -> list[str]:
        is_enough = self.new_rows >= MIN_DRIFT_ROWS
        caveat = "" if is_enough or not self.new_rows else ", too few to judge"
        lines = [f"New rows: {self.new_rows:,}{caveat}"]
        for label, (then, now) in self.label_shares.items():
            lines.append(f"Share of '{label}': {then:.1%} then, {now:.1%} now")
        if self.new_rows:
            then, now = self.unknown_tokens
            shift = ", a notable shift" if is_enough and self.score_psi > NOTABLE_PSI else ""
            lines.append(f"Tokens not seen in training: {then:.1%} then, {now:.1%} now")
            lines.append(f"Stability index of the scores: {self.score_psi:.3f}{shift}")
        return lines


class Decision(_Record):
    action: Literal["promoted", "held", "promoted by hand", "rolled back"]
    version: int
    against: int | None
    """The version that was live."""
    reason: str
    inputs: str | None = None
    """A hash of the gate's data, settings and rules, so that an unchanged run repeats no work."""
    comparison: Comparison | None = None
    drift: Drift | None = None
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
        number = int(digits) if digits.isdecimal() else None
        if name.lower() == "live":
            number = self.live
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
