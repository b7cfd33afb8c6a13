"""The base of every group of settings, and the YAML that holds them with its comments kept."""

import io
import re
from pathlib import Path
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
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from modsift.core.errors import ModsiftError, nearest
from modsift.core.files import atomic

Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
PARAMS = Path("params.yaml")
"""A workspace's settings."""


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
                cause = problem["msg"].removeprefix("Value error, ")
                problems.append(": ".join(filter(None, [where, key, cause])))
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


def read_yaml(path: Path) -> CommentedMap:
    try:
        document = YAML().load(path)
    except YAMLError as error:
        raise ModsiftError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(document, CommentedMap):
        raise ModsiftError(f"{path} must hold keys with values.")
    return document


def styled(value: Any) -> Any:
    """Return plain data as YAML in which a list of plain values takes one line."""
    if isinstance(value, dict):
        return CommentedMap({key: styled(each) for key, each in value.items()})
    if isinstance(value, list):
        value = CommentedSeq(value)
        value.fa.set_flow_style()
    return value


def yaml_bytes(document: object) -> bytes:
    yaml = YAML()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    buffer = io.BytesIO()
    yaml.dump(document, buffer)
    return buffer.getvalue()


def write_yaml(path: Path, document: object) -> None:
    with atomic(path) as draft:
        draft.write_bytes(yaml_bytes(document))
