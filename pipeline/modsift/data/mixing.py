"""Other sources' rows under a dataset's labels: those of public corpora, and of other datasets.

Labels of one name are one label, and a source's others are missing.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from modsift.core.errors import ModsiftError
from modsift.data.catalog import corpora
from modsift.data.labels import LabelReader
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import OK, LabelSpace
from modsift.data.split import TRAIN, assign_splits

if TYPE_CHECKING:
    from modsift.data.table import Table


@dataclass(frozen=True)
class Names:
    """What each of a source's harmful labels is called in the mix."""

    of: dict[str, str]

    @classmethod
    def for_corpus(cls, name: str, label: str | None) -> "Names":
        corpus = corpora.training_corpus(name)
        return cls({each: label or each for each in corpus.space.labels if each not in (OK, corpus.harmless)})

    def convert(self, row: Row, space: LabelSpace, masked: Iterable[str] = ()) -> Row:
        if row.labels is None:
            return row
        said = {self.of[each] for each in row.labels if each in self.of}.difference(masked)
        unsure = {self.of[each] for each in row.missing or ()}.union(masked)
        if space.task == "binary":
            return row._replace(labels=[*said] or (None if unsure else [OK]), missing=None)
        judged = said | (set(self.of.values()) - unsure)
        return row._replace(
            labels=[each for each in space.labels if each in said] if judged else None,
            missing=[each for each in space.labels if each not in judged] or None,
        )


def own_names(settings: IngestSettings) -> Names:
    if settings.catalog or not (settings.columns or settings.queue):
        return Names.for_corpus(settings.catalog, None) if settings.catalog else Names({})
    space = LabelReader(settings).space
    if settings.classes or settings.combine == "most":
        raise ModsiftError(
            "To be mixed with a corpus, a source needs labels that are a yes or a no. Name the harmful "
            "values with --positive, or give each label a column."
        )
    return Names({each: each for each in space.labels if not space.exclusive or each != OK})


def joint_space(settings: IngestSettings) -> LabelSpace:
    sources = [own_names(settings), *(Names.for_corpus(*each) for each in settings.mix.items())]
    labels = list(dict.fromkeys(label for names in sources for label in names.of.values()))
    if len(labels) == 1:
        return LabelSpace(task="binary", labels=[OK, *labels])
    return LabelSpace(task="multilabel", labels=labels)


def label_space(settings: IngestSettings) -> LabelSpace:
    """Return a dataset's labels, without reading its source."""
    if settings.mix:
        return joint_space(settings)
    return corpora.corpus(settings.catalog).space if settings.catalog else LabelReader(settings).space


def corpus_rows(settings: IngestSettings, space: LabelSpace) -> list[Row]:
    """Return the mixed-in rows, in their own splits.

    A label that the dataset's own source has is tuned and measured on that source alone. Where the
    corpora add no label, their rows are borrowed, and train only if they help.
    """
    own, rows = list(own_names(settings).of.values()), []
    borrowed = set(own) >= set(space.labels) - {OK}
    for name, label in settings.mix.items():
        names = Names.for_corpus(name, label)
        for row in assign_splits(corpora.corpus(name).rows(), settings.shares):
            row = names.convert(row, space, () if row.split == TRAIN else own)
            if row.labels is not None:
                rows.append(row._replace(id=None, group=None, file=name, borrowed=borrowed))
    return rows


def check_borrowable(source: str, theirs: LabelSpace, harmless: int | None, ours: LabelSpace) -> None:
    if ours.task == "binary":
        fits = harmless is not None or not theirs.exclusive
    else:
        shared = set(ours.labels) & set(theirs.labels)
        fits = len(shared) == len(theirs.labels) if ours.exclusive else bool(shared)
    if not fits:
        raise ModsiftError(
            f"The labels of {source} ({', '.join(theirs.labels)}) cannot be read as "
            f"{', '.join(ours.labels)}. Two classes can borrow from any dataset whose harmless class is "
            "known. Other labels must have the same names."
        )


def lent_rows(
    source: str, table: "Table", their_harmless: int | None, space: LabelSpace, harmless: int | None
) -> Iterator[Row]:
    """Yield some labelled rows with the labels of `space`. The indices are of harmless classes."""
    check_borrowable(source, table.space, their_harmless, space)
    names = table.space.labels
    for row, targets, known in zip(table.frame.itertuples(), table.targets(), table.known(), strict=True):
        said, missing = [name for name, present in zip(names, targets, strict=True) if present], None
        if space.task == "binary" and harmless is not None:
            if not said and not known.all():
                continue
            harmful = bool(said) and (their_harmless is None or not targets[their_harmless])
            labels = [space.labels[1 - harmless if harmful else harmless]]
        else:
            labels = [name for name in space.labels if name in said]
            judged = {name for name, each in zip(names, known, strict=True) if each}
            if not space.exclusive:
                missing = [name for name in space.labels if name not in judged] or None
        yield Row(
            row.line, row.text, labels, missing=missing, key=row.key, split=TRAIN, file=source, borrowed=True
        )
