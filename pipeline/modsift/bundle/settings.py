"""What a model's thresholds aim for."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from modsift.core.errors import ModsiftError, nearest
from modsift.core.settings import Percent, Settings, Share
from modsift.data.space import LabelSpace

Aim = Annotated[float, Field(gt=0, le=1)]
Prevalence = Annotated[float, Field(gt=0, lt=1)]


class BandSettings(Settings):
    precision: Aim = 0.95
    """Of what is removed with no person involved. The held-out rows must prove it."""
    min_probability: Share = 0.8
    """Of each text that is so removed: a good average must not excuse a toss-up."""
    recall: Aim | None = None
    """The share of harmful texts that is removed or reviewed, however many others people must then read."""
    review_budget: Percent | None = None
    """The largest share of traffic that may go to people. It outranks `recall`."""


class DecisionSettings(Settings):
    """With neither a precision nor a recall, the aim is the best macro-F1."""

    precision: Aim | None = None
    recall: Aim | None = None
    prevalence: Prevalence | dict[str, Prevalence] | None = None
    """The share of real traffic that is harmful, or that has each label. By default, as in the data."""
    harmless: str | None = None
    """The class that calls for no action. Of two classes, by default the first."""
    harmful: Annotated[list[str], Field(min_length=1)] | None = None
    """Of several labels at once, those that call for action. By default, all. The others are only scored."""
    band: BandSettings = BandSettings()

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        if self.precision and self.recall:
            raise ValueError("aim for a precision or for a recall; one threshold cannot promise both")
        return self

    def describe(self, by_hand: bool = False) -> str:
        aim = "the best macro-F1"
        if self.precision:
            aim = f"a precision of {self.precision:g}"
        elif self.recall:
            aim = f"a recall of {self.recall:g}"
        start = "Thresholds were set by hand. Any that were not" if by_hand else "The thresholds"
        if self.prevalence is None:
            return f"{start} aim for {aim}, on traffic with the same mix as the data."
        shares = self.prevalence if isinstance(self.prevalence, dict) else {"harmful": self.prevalence}
        mix = ", ".join(f"{100 * share:g}% {label}" for label, share in shares.items())
        return f"{start} aim for {aim}. Scores, thresholds and metrics are for traffic that is {mix}."

    def harmless_column(self, space: LabelSpace) -> int | None:
        """Return the harmless class's position, having checked these settings against the labels."""
        shares = self.prevalence if isinstance(self.prevalence, dict) else {}
        for label in filter(None, [self.harmless, *shares, *(self.harmful or ())]):
            if label not in space.labels:
                raise ModsiftError(
                    f"decisions: there is no label '{label}'; did you mean '{nearest(label, space.labels)}'?"
                )
        if not space.exclusive:
            if self.harmless:
                raise ModsiftError(
                    "decisions.harmless: with several label columns, a text with no label is harmless."
                )
            return None
        if self.harmful:
            raise ModsiftError(
                "decisions.harmful: these classes exclude each other, so name the harmless one."
            )
        if sum(shares.values()) >= 1 or len(shares) == len(space.labels):
            raise ModsiftError("decisions.prevalence: leave one class out, and a share for it.")
        if self.harmless:
            return space.labels.index(self.harmless)
        if space.task == "multiclass" and (
            self.precision or self.recall or isinstance(self.prevalence, float)
        ):
            raise ModsiftError(
                f"Which of {', '.join(space.labels)} calls for no action? A precision, recall or prevalence "
                "needs to know. Name it with --harmless, or as decisions.harmless in params.yaml."
            )
        if space.task == "multiclass" and self.band.review_budget is not None:
            raise ModsiftError(
                f"A review budget needs to know which of {', '.join(space.labels)} calls for no action. "
                "Name it with --harmless, or as decisions.harmless in params.yaml."
            )
        return 0 if space.task == "binary" else None
