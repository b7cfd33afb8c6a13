"""The forms in which a program may pass comments to a model."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, runtime_checkable

from modsift.core.errors import ModsiftError, quoted
from modsift.core.text import well_formed
from modsift.data.cells import ID, as_text, plain
from modsift.data.numbers import unmistakable
from modsift.models.context.model import Context, Inputs


@runtime_checkable
class Frame(Protocol):
    """A DataFrame of pandas or Polars."""

    @property
    def columns(self) -> Iterable[Any]: ...

    def __getitem__(self, column: Any, /) -> Any: ...


Comments = Iterable[str] | Mapping[str, Iterable[object]] | Frame
"""Texts; or a DataFrame or a dict of columns, with the columns that the model was trained on."""
_NO_CONTEXT = Context()


def as_strings(texts: Iterable[Any]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("Pass a list of texts, such as [text], not one string.")
    texts = list(texts)
    try:
        return [text if str.isascii(text) else well_formed(text) for text in texts]
    except TypeError:
        position = [isinstance(text, str) for text in texts].index(False)
        raise TypeError(f"texts[{position}] is {texts[position]!r}, not a string.") from None


def _cells(values: object, name: str) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"'{name}' must be a list with one value for each text, such as [{values!r}].")
    return [as_text(unmistakable(value)) for value in values]


def _from_table(table: Mapping[str, Any] | Frame, inputs: Inputs) -> tuple[list[str], Context]:
    names = list(table if isinstance(table, Mapping) else table.columns)
    found = {plain(name): name for name in names if isinstance(name, str)}

    def column(name: str) -> list[str]:
        if plain(name) not in found:
            raise ModsiftError(
                f"The table has no column '{name}', which the model reads. To score texts alone, pass "
                "that one column, as in frame['body']."
            )
        return _cells(table[name if name in found.values() else found[plain(name)]], name)

    parents = column(inputs.context) if inputs.context else None
    given = [cell for cell in parents or () if cell]
    if given and all(map(ID.fullmatch, given)):
        raise ModsiftError(
            f"The column '{inputs.context}' holds ids. Put each parent's text there, or score the export "
            "with `modsift predict`, which looks them up."
        )
    own = "text" not in found or found.keys() >= set(map(plain, inputs.text))
    parts = zip(*map(column, inputs.text if own else ["text"]), strict=True)
    texts = ["\n\n".join(filter(str.strip, each)) for each in parts]
    return texts, Context(parents, {name: column(name) for name in inputs.features})


def read_comments(
    comments: Comments,
    inputs: Inputs,
    context: Iterable[str | None] | None = None,
    features: Mapping[str, Iterable[object]] | None = None,
) -> tuple[list[str], Context]:
    """Return the texts and their context, having checked that they are what the model reads."""
    if isinstance(comments, list) and context is None and not features:
        return as_strings(comments), _NO_CONTEXT  # the usual call, for which testing the protocol is too slow
    texts, found = (
        _from_table(comments, inputs)
        if isinstance(comments, Mapping | Frame)
        else (as_strings(comments), Context())
    )
    if context is not None and not inputs.context:
        raise ModsiftError("The model was trained without --context, and would ignore it.")
    for name in set(features or ()).difference(inputs.features):
        raise ModsiftError(
            f"The model has no feature {quoted(name)}; it has {', '.join(inputs.features) or 'none'}."
        )
    parents = found.parents if context is None else _cells(context, "context")
    columns = {
        **(found.features or {}),
        **{name: _cells(cells, name) for name, cells in (features or {}).items()},
    }
    for name, cells in [("context", parents), *columns.items()]:
        if cells is not None and len(cells) != len(texts):
            raise ModsiftError(f"There are {len(texts):,} texts, and {len(cells):,} values of '{name}'.")
    return texts, Context(parents, columns)
