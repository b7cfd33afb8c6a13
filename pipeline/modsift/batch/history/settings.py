"""Where a dataset's history is, and how it is scored."""

import hashlib
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from modsift.core.settings import Settings
from modsift.core.urls import check_fetched, scheme
from modsift.data.readers.sheet import Reading
from modsift.data.settings import Values

# An empty path would be the whole workspace.
_Source = Annotated[str, Field(pattern=r"\S"), AfterValidator(check_fetched)]


class HistorySettings(Settings):
    source: Annotated[
        list[_Source],
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
        Field(min_length=1),
    ]
    text: Values = []
    id: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    quotes: bool = True
    format: str | None = None
    query: str | None = None
    band: bool = True
    output: str | None = None
    output_format: Literal["parquet", "csv", "tsv", "jsonl"] = "parquet"
    jobs: PositiveInt = 1
    ray: str | None = None

    @property
    def reading(self) -> Reading:
        return Reading(self.encoding, self.sheet, self.quotes, self.format, self.query)

    @property
    def digest(self) -> str:
        """A hash of the settings that the output depends on. One that a later release adds leaves it."""
        decisive = self.model_dump_json(exclude={"output", "jobs", "ray"}, exclude_defaults=True)
        return hashlib.sha256(decisive.encode()).hexdigest()

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.jobs > 1 and self.ray is not None:
            raise ValueError("give jobs or ray, not both; Ray uses every CPU of its cluster")
        if scheme(self.output or ""):
            raise ValueError("the output must be a local folder")
        return self
