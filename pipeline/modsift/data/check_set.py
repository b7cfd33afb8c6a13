"""Data on which a model is only scored."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Self

from modsift.core.errors import ModsiftError, quoted
from modsift.data.assemble import assemble
from modsift.data.catalog import corpora, parsers
from modsift.data.labels import LabelReader
from modsift.data.records import read_rows
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import OK
from modsift.data.split import TEST


@dataclass(frozen=True)
class CheckSet:
    rows: list[Row]
    harmful: list[bool]
    parts: dict[str, list[str]]
    """For each way to divide the rows, each row's part."""
    about: str
    notes: Sequence[str] = ()
    """A sentence on each thing that was done to the rows."""

    def without(self, keys: Container[str]) -> Self:
        kept = [row.key not in keys for row in self.rows]
        parts = {name: list(compress(values, kept)) for name, values in self.parts.items()}
        return replace(
            self,
            rows=list(compress(self.rows, kept)),
            harmful=list(compress(self.harmful, kept)),
            parts=parts,
        )


def read_check_set(settings: IngestSettings, given: Iterator[Row] | None = None) -> CheckSet:
    """Return a corpus's test split, or all of a file's labelled rows. A row is harmful if it has any harm.

    `given` are the rows of the settings' source, if the caller has it open.
    """
    if settings.catalog:
        corpus = corpora.corpus(settings.catalog)
        source, space, harmless = corpus.rows(), corpus.space, corpus.harmless or OK
        about = f"{corpus.summary}. Credit: {corpus.credit}. Licence: {corpus.licence}."
    else:
        if settings.classes or settings.combine == "most":
            raise ModsiftError("A check needs to know which labels are harmful. Name them with --positive.")
        source, space, harmless = given or read_rows(settings), LabelReader(settings).space, OK
        about = Path(settings.source or "").name
    assembled = assemble(source, space, settings)
    rows = list(assembled.rows)
    for row in rows:
        if row.unknown_label and not row.placeholder:
            raise ModsiftError(
                f"{settings.source}, {row.place}: {quoted(row.unknown_label)} is no label that the check "
                "lists. Correct it, or name it with --positive or --negative."
            )
    rows = [
        row
        for row in rows
        # A row that has no harm so far may have one that nobody judged.
        if row.text.strip() and (row.labels or (row.labels == [] and not row.missing))
        if row.split == TEST or not settings.catalog
    ]
    if not rows:
        raise ModsiftError(f"{settings.catalog or settings.source} has no row with both a text and a label.")
    parts = {}
    if settings.catalog == "hatecheck":
        parts = parsers.hatecheck_parts(corpus.read, rows)
    elif settings.columns and settings.columns.group:
        parts = {settings.columns.group: [row.group or "" for row in rows]}
    harmful = [bool(row.labels) and (not space.exclusive or row.labels != [harmless]) for row in rows]
    return CheckSet(rows, harmful, parts, about, assembled.notes)
