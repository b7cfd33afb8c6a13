"""What a user says about a source of labelled comments, and the settings of ingest and validate."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, field_serializer, model_validator

from modsift.core.settings import Name, Settings, Share
from modsift.core.urls import check_queue, scheme
from modsift.data.cells import as_text
from modsift.data.numbers import Mark
from modsift.data.readers.sheet import Reading
from modsift.data.space import OK
from modsift.data.split import SplitShares


def _listed(names: object) -> object:
    return names if isinstance(names, list | tuple) else [names]


class Columns(Settings):
    text: Annotated[list[str], BeforeValidator(_listed)] = Field(min_length=1)
    """One column, or several whose cells are joined with a blank line."""
    label: list[str] = Field(min_length=1)
    id: str | None = None
    time: str | None = None
    group: str | None = None
    split: str | None = None
    annotator: str | None = None
    """Who gave the label. Several annotators of one comment are decided by majority."""
    context: str | None = None
    """What a comment replies to: that text, or the id of its row."""
    author: str | None = None
    """Who wrote the comment, if the source is no known export, or has a better column."""
    features: list[str] = []
    """Numbers or categories that a model reads beside the text."""
    decimal_marks: dict[str, Mark] = {}
    """For a feature with numbers such as 45,123, the mark that begins a fraction."""

    @field_serializer("text")
    def _one_name_alone(self, names: list[str]) -> str | list[str]:
        return names if names[1:] else names[0]

    @property
    def roles(self) -> dict[str, str]:
        """The optional columns that are named, by what each holds."""
        return self.model_dump(exclude={"text", "label", "features", "decimal_marks"}, exclude_none=True)

    @property
    def names(self) -> list[str]:
        """Every column that is read, the text first."""
        return [*self.text, *self.label, *self.roles.values(), *self.features]

    @model_validator(mode="after")
    def _labels_can_be_joined(self) -> Self:
        if len(set(self.label)) < len(self.label):
            raise ValueError("a label column is named twice")
        if len(self.label) > 1 and any("|" in name for name in self.label):
            raise ValueError("'|' joins the labels of a prediction; rename the label column that holds it")
        return self


class IngestSettings(Settings):
    catalog: str | None = None
    source: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    quotes: bool = True
    format: str | None = None
    """The tool that exported the source. With none, the source is read as a plain table."""
    query: str | None = None
    queue: Annotated[str, AfterValidator(check_queue)] | None = None
    """A review queue, whose decisions are a source alone or beside another."""
    community: Name | None = None
    """Whose decisions, in the queue of a server with several models. By default, the dataset's name."""
    queue_first: bool = False
    """Whether the queue is the main source. Its sample then trains too, and its rules become classes."""
    columns: Columns | None = None
    positive: list[str] = []
    negative: list[str] = []
    classes: list[str] = []
    multilabel: list[str] = []
    """The labels of one column whose cells may list several. `negative` are the values that add none."""
    unlabelled: list[str] = []
    """The values that hold no verdict, beside those that never do, such as 'pending'."""
    cutoff: float | None = None
    """The label columns hold votes or scores, and this many or more is a yes."""
    combine: Literal["any", "mean", "most"] | None = None
    """Several label columns give one label: flagged if any is a yes or their mean is, or the highest."""
    without_authors: list[str] = []
    """The names or ids of authors whose rows are left out."""
    without_bots: bool = False
    """Whether the accounts that the platform marks as bots are left out. `dataset add` sets it."""
    date_order: Literal["day-first", "month-first"] | None = None
    test_weeks: PositiveFloat | None = Field(None, le=5000)
    shares: SplitShares = SplitShares()
    mix: dict[str, str | None] = {}
    """Catalog corpora to train on too, each with its labels, or with one of this name for any harm."""
    licence: str | None = None
    credit: str | None = None
    reviews: list[str] = []
    """Files from `modsift review --import`, the latest last. Each is named by its content."""
    erased: list[str] = []
    """Hashes from `modsift erase`."""

    @property
    def reading(self) -> Reading:
        return Reading(self.encoding, self.sheet, self.quotes, self.format, self.query)

    @model_validator(mode="after")
    def _describes_one_source(self) -> Self:
        if scheme(self.source or ""):
            raise ValueError("put the URL under `sources` as NAME: URL, and set source to data/sources/NAME")
        listed = self.positive or self.negative or self.classes or self.multilabel
        for label in filter(None, self.mix.values()):
            if "|" in label or label == OK:
                raise ValueError(f"a corpus's harm cannot be called '{label}'")
        if self.queue and not (self.source or self.catalog):
            if self.columns or self.positive or self.negative or self.test_weeks or self.cutoff is not None:
                raise ValueError(
                    "a queue alone takes no columns or test_weeks, and only classes or multilabel"
                )
        elif self.catalog or (self.mix and not self.source):
            if self.source or self.columns or listed or self.test_weeks or self.cutoff is not None:
                raise ValueError("a catalog corpus takes no source, columns, label values or test_weeks")
        elif not self.source or not self.columns:
            raise ValueError("give either catalog, or queue, or source and columns")
        elif self.test_weeks and (self.columns.split or not self.columns.time):
            raise ValueError("test_weeks needs a time column, and excludes a split column")
        elif self.combine and len(self.columns.label) < 2:
            raise ValueError("combine needs several label columns")
        elif self.combine == "most" and self.cutoff is not None:
            raise ValueError("with combine: most, the highest column wins, so there is no cutoff")
        elif len(self.columns.label) > 1 or self.cutoff is not None:
            if self.positive or self.classes or self.multilabel or any(self.negative):
                raise ValueError(
                    "several label columns, or one with a cutoff, hold numbers and take no positive, "
                    "negative or classes. Only negative: [''] is allowed, by which an empty cell is a no"
                )
        elif self.multilabel:
            if self.positive or self.classes or any("|" in label for label in self.multilabel):
                raise ValueError("multilabel excludes positive and classes, and no label may hold '|'")
        elif self.classes:
            if len(self.classes) < 2 or self.positive or self.negative:
                raise ValueError("classes needs at least two values, and excludes positive and negative")
        elif not (self.positive and self.negative):
            raise ValueError("list the label values: either positive and negative, or classes")
        return self


class ValidateSettings(Settings):
    max_set_aside: Share = 0.05
    sample_characters: int = Field(50_000_000, ge=10_000)
    """The most text that a model holds in memory to train on. A larger dataset is sampled."""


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
    author: str | None = None
    without_authors: Values = []
    keep_bots: bool = False
    features: Values = []
    decimal_mark: Mark | None = None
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
