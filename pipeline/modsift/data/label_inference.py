"""Working out a source's label values from its rows."""

from collections import Counter
from collections.abc import Iterable

from modsift.core.errors import ModsiftError
from modsift.data.cells import canonical, is_empty, number, plain
from modsift.data.formats.export import Verdicts
from modsift.data.labels import MAX_CLASSES, count_values, holds_no_verdict, says_harmless, values_in
from modsift.data.leaks import with_authors
from modsift.data.numbers import Mark, open_mark, shown_mark
from modsift.data.readers.textfile import CsvFile
from modsift.data.settings import IngestSettings, SourceOptions
from modsift.data.source import Sheets, export_named

STRAY_ROWS, STRAY_SHARE = 5, 0.01
"""A value below both, or on one row only, is taken for a slip, not a class."""

Counts = dict[str, int]
LabelValues = dict[str, list[str]]
"""The lists of values in the ingest settings, by their keys."""


def show_counts(counts: Counts) -> str:
    return ", ".join(f"{value[:40]!r} ({count:,})" for value, count in list(counts.items())[:10]) or "nothing"


def _check_numbers(column: str, counts: Counts, cutoff: float | None, combine: str | None) -> None:
    values = {value for value in map(number, counts) if value is not None}
    if not values:
        raise ModsiftError(
            "Several label columns hold 0 or 1, and votes or scores are numbers; "
            f"'{column}' holds {show_counts(counts)}."
        )
    if cutoff is None and combine != "most" and not values <= {0, 1}:
        raise ModsiftError(
            f"'{column}' holds {show_counts(counts)}, not just 0 or 1. For votes or scores, add --cutoff."
        )
    if not combine and not min(values) < (0.5 if cutoff is None else cutoff) <= max(values):
        needed = "both 0 and 1" if cutoff is None else f"values on both sides of the cut-off, {cutoff:g}"
        raise ModsiftError(
            f"'{column}' needs {needed}, and runs from {min(values):g} to {max(values):g}. "
            "An empty cell is unlabelled, unless --negative='' makes it a no."
        )


def with_variants(values: list[str], found: Iterable[str]) -> list[str]:
    named = set(map(canonical, values))
    return values + [
        each for each in found if canonical(each) not in named and canonical(each.rstrip(".!")) in named
    ]


def _check_values(column: str, counts: Counts, named: list[str]) -> None:
    if len(counts) > MAX_CLASSES:
        raise ModsiftError(
            f"The column '{column}' has {len(counts):,} different values, and a model takes at most "
            f"{MAX_CLASSES}. Is it the label column? If it holds scores, add --cutoff."
        )
    for value in filter(None, named):
        if canonical(value) not in map(canonical, counts):
            raise ModsiftError(
                f"No row has '{value}' in the column '{column}'. It holds {show_counts(counts)}."
            )


def _too_few(column: str, counts: Counts, empty: int) -> ModsiftError:
    advice = " If an empty cell means ok, add --negative=''." if empty else ""
    if undecided := next(filter(holds_no_verdict, counts), None):
        advice = f" If {undecided!r} means ok, add --negative={undecided!r}."
    return ModsiftError(
        f"A model needs several rows of at least two classes, and the column '{column}' holds "
        f"{show_counts(counts)}.{advice}"
    )


def _by_export(verdicts: Verdicts, counts: Counts, options: SourceOptions) -> LabelValues:
    """Return the export's own meanings. With --positive, its other harms are neither flagged nor ok."""
    named = set(map(canonical, options.positive + options.negative + options.unlabelled))
    harms, harmless, undecided = ([value for value in each if value not in named] for each in verdicts)
    return {
        "positive": with_variants(options.positive or harms, counts),
        "negative": with_variants(options.negative + harmless, counts),
        "unlabelled": options.unlabelled + undecided + (harms if options.positive else []),
    }


def _by_counts(counts: Counts, several: bool, options: SourceOptions) -> LabelValues:
    # 'removed.' beside 'removed' must not become the opposite class.
    positive, negative = (with_variants(values, counts) for values in (options.positive, options.negative))
    if positive and any(negative):
        return {"positive": positive, "negative": negative}
    least = min(STRAY_ROWS, max(STRAY_SHARE * sum(counts.values()), 2))
    named = set(map(canonical, positive + negative + options.unlabelled))
    others = [
        value
        for value, count in counts.items()
        if count >= least and not holds_no_verdict(value) and canonical(value) not in named
    ]
    if positive or any(negative):
        others = [each for each in with_variants(others, counts) if canonical(each) not in named]
        return {"positive": positive or others, "negative": negative + (others if positive else [])}
    if not (several or negative):
        return {"classes": others}
    given = canonical(options.harmless or "")
    harmless = [each for each in others if says_harmless(each) or canonical(each) in ("0", given)]
    harms = [each for each in others if each not in harmless]
    return {"multilabel" if several and harms[1:] else "positive": harms, "negative": negative + harmless}


def _label_values(
    column: str, cells: Counter[str], verdicts: Verdicts | None, options: SourceOptions
) -> LabelValues:
    named = set(map(canonical, options.positive + options.negative))
    split = {
        cell: (cell,) if cell.strip() and canonical(cell) in named else values_in(cell) for cell in cells
    }
    counts = count_values(value for cell in cells.elements() for value in split[cell])
    empty = sum(count for cell, count in cells.items() if all(map(is_empty, split[cell])))
    _check_values(column, counts, options.positive + options.negative)
    several = any(each[1:] for each in split.values())
    values = _by_export(verdicts, counts, options) if verdicts else _by_counts(counts, several, options)
    present = set(map(canonical, counts)) | ({""} if empty else set())
    sides = [present.intersection(map(canonical, values.get(side, ()))) for side in ("positive", "negative")]
    if verdicts and not sides[0]:
        harms = " or ".join(map(repr, values["positive"]))
        raise ModsiftError(
            f"No comment is {harms}, so there is no harm to learn from: the column '{column}' holds "
            f"{show_counts(counts)}."
        )
    if not (all(sides) or values.get("classes", [])[1:] or values.get("multilabel")):
        raise _too_few(column, counts, empty)
    return values


def _unscored(counts: Iterable[Counts], cutoff: float | None) -> list[str]:
    """Beside scores that are never negative, -1 marks a row that has none."""
    negative = {value for each in counts for value in map(number, each) if value is not None and value < 0}
    return ["-1"] if negative == {-1} and (cutoff is None or cutoff > 0) else []


def count_cells(sheets: Sheets, columns: list[str]) -> dict[str, Counter[str]]:
    cells = {name: Counter[str]() for name in columns}
    for sheet in sheets.values() if cells else ():
        for _, row in sheet.select(list(cells)):
            for counter, cell in zip(cells.values(), row, strict=True):
                counter[cell] += 1
    return cells


def _decimal_marks(sheets: Sheets, options: SourceOptions) -> dict[str, Mark]:
    """Settle what 45,123 means in each feature, so that no later row changes it."""
    if options.decimal_mark:
        return dict.fromkeys(options.features, options.decimal_mark)
    # A spreadsheet writes semicolons where its numbers have a decimal comma.
    has_semicolons = all(isinstance(each, CsvFile) and each.separator == ";" for each in sheets.values())
    return {
        name: shown_mark(cells) or ("," if has_semicolons else ".")
        for name, cells in count_cells(sheets, options.features).items()
        if any(map(open_mark, cells))
    }


def infer_settings(sheets: Sheets, options: SourceOptions, source: str) -> IngestSettings:
    """Return ingest settings that list the source's label values. Any other will be an unknown label."""
    columns = options.columns.model_copy(update={"decimal_marks": _decimal_marks(sheets, options)})
    cells = count_cells(sheets, columns.label)
    values = options.model_dump(include=set(IngestSettings.model_fields))
    if len(cells) == 1 and options.cutoff is None:
        try:
            values |= _label_values(*cells.popitem(), own_verdicts(sheets, options), options)
        except ModsiftError as error:
            raise ModsiftError("\n".join([str(error), *sheets.notes(), *sheets.advice()])) from None
    else:
        counts = {name: count_values(each.elements()) for name, each in cells.items()}
        values["unlabelled"] = unlabelled = options.unlabelled or _unscored(counts.values(), options.cutoff)
        for column, each in counts.items():
            scored = {value: count for value, count in each.items() if value not in unlabelled}
            _check_numbers(
                column, {"0": 1} | scored if options.negative else scored, options.cutoff, options.combine
            )
    settings = IngestSettings.parse(values | {"source": source, "columns": columns}, "The options")
    return without_authors(settings, sheets, options)


def without_authors(settings: IngestSettings, sheets: Sheets, options: SourceOptions) -> IngestSettings:
    """Return the settings with the authors that the options name left out, and the platform's bots."""
    has_bots = any(sheet.roles and sheet.roles.bot for sheet in sheets.values())
    unwanted = {
        "without_authors": options.without_authors,
        "without_bots": has_bots and not options.keep_bots,
    }
    settings = settings.model_copy(update=unwanted)
    return with_authors(sheets, settings) if options.without_authors else settings


def own_verdicts(sheets: Sheets, options: SourceOptions) -> Verdicts | None:
    """Return what the label's values mean, if it is the column of an export's own verdicts."""
    export = export_named(options.format)
    if not (export and export.verdicts.positive):
        return None
    own = (sheet.roles.label for sheet in sheets.values() if sheet.roles)
    label = next(filter(None, own), "")
    return export.verdicts if [plain(label)] == list(map(plain, options.label)) else None
