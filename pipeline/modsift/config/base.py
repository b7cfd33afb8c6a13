"""The base of every group of settings."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from modsift.config.errors import ModsiftError, nearest

NO_FILE = ".none"
"""Stands in params.yaml for an optional file that is not given: DVC needs every dependency to exist."""

Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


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
