"""A source in words, as `modsift dataset add` prints it."""

from collections import Counter

from modsift.data.catalog.corpora import CORPORA, Corpus
from modsift.data.cells import number
from modsift.data.label_inference import count_cells, show_counts
from modsift.data.labels import count_values
from modsift.data.mixing import joint_space
from modsift.data.numbers import describe_feature
from modsift.data.readers.sheet import Roles
from modsift.data.settings import IngestSettings
from modsift.data.source import Sheets, export_named
from modsift.data.space import LabelSpace
from modsift.data.split import SPLITS
from modsift.data.store import RowStore


def describe_corpus(corpus: Corpus) -> list[str]:
    lines = [
        f"{corpus.summary}. It may contain offensive text.",
        f"Credit:  {corpus.credit}",
        f"Licence: {corpus.licence}",
    ]
    if corpus.parts:
        return [*lines, "Each file comes from a pinned URL, and is checked against its SHA-256."]
    files = corpus.files.values()
    return lines + [line for file in files for line in (f"URL:     {file.url}", f"SHA-256: {file.sha256}")]


def describe_mix(settings: IngestSettings) -> list[str]:
    mix = settings.mix
    if not mix:
        return []
    space = joint_space(settings)
    lines = [line for name in mix for line in describe_corpus(CORPORA[name])]
    return [*lines, f"With {', '.join(mix)} mixed in, the labels are {', '.join(space.labels)}."]


def _meaning(settings: IngestSettings, space: LabelSpace, harmless: str | None) -> str:
    yes = "1" if settings.cutoff is None else f"{settings.cutoff:g} or more"
    flagged, ok, neither = (
        ", ".join(map(repr, values)) for values in (settings.positive, settings.negative, settings.unlabelled)
    )
    if settings.positive:
        line = f"flagged is {flagged}; ok is {ok}"
        return f"{line}; unlabelled is {neither}" if neither else line
    if settings.multilabel:
        line = "Multi-label: a row has each label that its cell lists"
        return f"{line}; no label is {ok}" if ok else line
    if not space.exclusive:
        return f"Multi-label: a row has each label whose column holds {yes}"
    if not settings.classes and settings.combine != "most":
        mean = f"a mean of {0.5 if settings.cutoff is None else settings.cutoff:g} or more"
        return "flagged is " + {None: yes, "any": f"{yes} in any column", "mean": mean}[settings.combine]
    if harmless is None:
        line = "No class is harmless, so there is no band; --harmless changes that."
    else:
        line = f"The harmless class is {harmless!r}; --harmless changes that."
    if len(space.labels) > 2 and None not in map(number, space.labels):
        line += " If these are votes or scores, add --cutoff."
    return line


def describe_export(sheets: Sheets, settings: IngestSettings) -> list[str]:
    """Return the files, and for a known export the columns that were taken."""
    names, export = list(sheets), export_named(settings.format)
    lines, columns = [], settings.columns
    if len(names) > 1:
        more = ", …" if len(names) > 5 else ""
        lines.append(f"{len(names):,} files: {', '.join(names[:5])}{more}")
    if export and columns:
        own = next((sheet.roles for sheet in sheets.values() if sheet.roles and sheet.roles.text), Roles())
        taken = {"text": " + ".join(columns.text), "label": ", ".join(columns.label)} | columns.roles
        lines.append(
            f"Read as {export.title}: " + ", ".join(f"{role} {name!r}" for role, name in taken.items())
        )
        spare = {"thread": own.thread, "author": own.author, "parent": own.parent}
        unused = [f"{role} {name!r}" for role, name in spare.items() if name and name not in taken.values()]
        if unused:
            lines.append(f"For --group or --context, it also has: {', '.join(unused)}")
    return lines + sheets.notes() + sheets.advice()


def describe_features(sheets: Sheets, settings: IngestSettings) -> list[str]:
    columns = settings.columns
    assert columns
    return [
        describe_feature(name, cells, columns.decimal_marks.get(name))
        for name, cells in count_cells(sheets, columns.features).items()
    ]


def describe_rows(
    rows: RowStore, space: LabelSpace, settings: IngestSettings, harmless: str | None
) -> list[str]:
    comments = rows.among("placeholder", [False])
    labelled, placeholders = comments & rows.given("labels"), len(rows) - comments.sum()
    labels = dict.fromkeys(space.labels, 0) | rows.counts("labels", labelled)
    missing, splits = rows.counts("missing", labelled), rows.counts("split", labelled)
    unknown = Counter(count_values(rows.counts("unknown_label", comments).elements()))
    counts = [f"{label} {count:,}" for label, count in sorted(labels.items())]
    if unlabelled := comments.sum() - labelled.sum() - unknown.total():
        counts.append(f"unlabelled {unlabelled:,}")
    lines = [
        f"{comments.sum():,} rows: {', '.join(counts)}",
        _meaning(settings, space, harmless),
        "Balance: "
        + ", ".join(
            f"{label} {count / max(labelled.sum() - missing[label], 1):.1%}"
            for label, count in sorted(labels.items())
        ),
        "Splits: " + ", ".join(f"{split} {splits[split]:,}" for split in SPLITS),
    ]
    if missing:
        lines.append(
            "Empty cells, which teach nothing: "
            + ", ".join(f"{label} {count:,}" for label, count in missing.items())
        )
    if placeholders:
        lines.append(
            f"Set aside {placeholders:,} more that are no comments: placeholders such as [removed], "
            "notices, staff's notes, or attachments alone."
        )
    if settings.columns and settings.columns.context:
        lines.append(f"{(comments & rows.given('context')).sum():,} rows have a context.")
    if blank := (comments & ~rows.written()).sum():
        lines.append(f"{blank:,} rows have no text, and will be set aside.")
    if unknown:
        values = show_counts(dict(unknown.most_common(10)))
        lines.append(
            f"Rare or unknown labels will be set aside, unless you list them in params.yaml: {values}"
        )
    return lines
