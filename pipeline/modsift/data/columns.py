"""The columns of a source that are read."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, field_serializer, model_validator

from modsift.core.settings import Settings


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
    features: list[str] = []
    """Numbers or categories that a model reads beside the text."""

    @field_serializer("text")
    def _one_name_alone(self, names: list[str]) -> str | list[str]:
        return names if names[1:] else names[0]

    @property
    def roles(self) -> dict[str, str]:
        """The optional columns that are named, by what each holds."""
        return self.model_dump(exclude={"text", "label", "features"}, exclude_none=True)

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
