"""Thresholds that a user sets by hand, in place of those that the aims would choose."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator

from modsift.bundle.rule import DecisionRule
from modsift.core.errors import ModsiftError, nearest
from modsift.core.settings import Name, Settings

NEVER = "never"
_NEVER = float("inf")


def _score(given: object) -> float:
    try:
        score = float(str(given))
    except ValueError:
        score = -1
    if not 0 <= score <= 1:
        raise ValueError(f"'{given}' is not a score from 0 to 1")
    return score


def _scores(given: object) -> object:
    if isinstance(given, dict):
        return {label: _score(each) for label, each in given.items()}
    return None if given is None else _score(given)


def _scores_or_never(given: object) -> object:
    if isinstance(given, dict):
        return {label: NEVER if each == NEVER else _score(each) for label, each in given.items()}
    return NEVER if given == NEVER else _scores(given)


_Scores = Annotated[float | dict[str, float] | None, BeforeValidator(_scores)]
_Removal = float | Literal["never"]


class ColumnThresholds(NamedTuple):
    """Those of one harm column. None is left to the aims, and a removal at infinity never happens."""

    flag: float | None = None
    review: float | None = None
    remove: float | None = None


class ManualThresholds(Settings):
    """Each is one score, or a score for each of some labels. Any that is missing is left to the aims."""

    model: Name
    """Scores mean something else to each model, so the thresholds are those of one."""
    flag: _Scores = None
    review: _Scores = None
    remove: Annotated[_Removal | dict[str, _Removal] | None, BeforeValidator(_scores_or_never)] = None

    def columns(self, rule: DecisionRule) -> list[ColumnThresholds]:
        """Return the thresholds of each harm column, having checked them against the labels."""
        if not rule.knows_harm:
            raise ModsiftError(
                f"Which of {', '.join(rule.labels)} calls for no action? Thresholds need to know. "
                "Name it as decisions.harmless in params.yaml."
            )
        kinds = (self._by_column(kind, rule) for kind in ColumnThresholds._fields)
        columns = [ColumnThresholds(*each) for each in zip(*kinds, strict=True)]
        for flag, review, remove in columns:
            for kind, score in (("flag", flag), ("review", review)):
                if score is not None and remove is not None and score > remove:
                    raise ModsiftError(
                        f"thresholds: {kind} is {score:g} and remove is {remove:g}. "
                        f"Removal is the more severe, so it cannot start below {kind}."
                    )
        return columns

    def _by_column(self, kind: str, rule: DecisionRule) -> list[float | None]:
        given, names = getattr(self, kind), rule.harm_names
        by_name = given if isinstance(given, dict) else dict.fromkeys(names, given)
        unknown = [label for label in by_name if label not in names]
        if unknown and rule.space.exclusive:
            raise ModsiftError(
                f"thresholds.{kind}: this model's harmful classes share one threshold, so give one score."
            )
        if unknown:
            raise ModsiftError(
                f"thresholds.{kind}: there is no label '{unknown[0]}'; "
                f"did you mean '{nearest(unknown[0], names)}'?"
            )
        return [_NEVER if by_name.get(name) == NEVER else by_name.get(name) for name in names]
