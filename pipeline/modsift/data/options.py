"""What a user says about a source of labelled comments, in Python or on the command line."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from modsift.core.settings import Settings
from modsift.data.cells import as_text
from modsift.data.columns import Columns
from modsift.data.readers.sheet import Reading


def _as_list(values: Any) -> list[str]:
    return list(map(as_text, values if isinstance(values, list | tuple | set) else [values]))


Values = Annotated[list[str], BeforeValidator(_as_list)]
"""One value or several. A number or a boolean stands for the cell that holds it."""


class SourceOptions(Settings):
    """Each field is a flag of `modsift dataset add`, and a keyword of `modsift.train`."""

    text: Values = []
    label: Values = []
    id: str | None = None
    time: str | None = None
    group: str | None = None
    split: str | None = None
    annotator: str | None = None
    context: str | None = None
    features: Values = []
    positive: Values = []
    negative: Values = []
    unlabelled: Values = []
    harmless: Annotated[str, BeforeValidator(as_text)] | None = None
    cutoff: float | None = None
    combine: Literal["any", "mean", "most"] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    test_weeks: float | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    quotes: bool = True
    format: str | None = None
    query: str | None = None
    licence: str | None = None
    credit: str | None = None

    @property
    def columns(self) -> Columns:
        named = self.model_dump(include=set(Columns.model_fields))
        return Columns.parse(named, "The columns")

    @property
    def reading(self) -> Reading:
        return Reading(self.encoding, self.sheet, self.quotes, self.format, self.query)

    @property
    def describes_a_file(self) -> bool:
        of_files = set(SourceOptions.model_fields) - {"harmless", "licence", "credit", "encoding", "quotes"}
        return bool(self.model_dump(include=of_files, exclude_defaults=True))
