"""The base of every group of settings."""

import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from modsift.core.errors import ModsiftError, nearest

Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


def _as_share(given: object) -> float:
    text = str(given).strip()
    try:
        # Shifting the exponent gives exactly the float of 0.07, which 7 / 100 need not.
        share = float(text[:-1].strip() + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise ValueError(f"'{text}' is not a share; write it like 5% or 0.05") from None
    # A bare 1 may mean 1% or all. 1.0 is how 100% is stored.
    if not text.endswith("%") and (1 < share <= 100 or text == "1"):
        raise ValueError(f"'{text}' is ambiguous without a percent sign; write {text}% or {share / 100:g}")
    if not 0 <= share <= 1:
        raise ValueError(f"'{text}' is not between 0% and 100%")
    return share


Percent = Annotated[float, BeforeValidator(_as_share)]
"""A share that may be written as 5% or as 0.05."""


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(
                    f"unknown key '{key}'; did you mean '{nearest(str(key), cls.model_fields)}'?"
                )
        return values

    @classmethod
    def parse(cls, values: Any, where: str) -> Self:
        """Validate `values`, naming `where` and the key in any error."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = []
            for problem in error.errors():
                key = ".".join(map(str, problem["loc"]))
                problems.append(
                    ": ".join(filter(None, [where, key, problem["msg"].removeprefix("Value error, ")]))
                )
            raise ModsiftError("\n".join(problems)) from error


def check_name(name: str) -> str:
    """Names become folders, DVC keys and words of a shell command, so they are kept plain."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,127}", name):
        raise InvalidNameError(
            f"'{name}' is not a valid name; use up to 128 lower-case letters, digits, '-' and '_', "
            "starting with a letter or digit"
        )
    return name


class InvalidNameError(ModsiftError, ValueError):
    """The error for a bad name. As a ValueError, pydantic reports it with its key."""


Name = Annotated[str, AfterValidator(check_name)]
