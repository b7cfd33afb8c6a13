"""The label sheet: what it shows of each row, writing it, and reading it back."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from modsift.bundle.rule import DecisionRule
from modsift.core.arrays import Indices, Scores
from modsift.core.errors import ModsiftError, quoted
from modsift.core.files import atomic
from modsift.data.cells import canonical, is_empty, number
from modsift.data.csv_writer import escaped, write_csv
from modsift.data.decided import Reviews
from modsift.data.readers.sheet import Reading
from modsift.data.settings import IngestSettings
from modsift.data.source import open_source
from modsift.data.space import FLAGGED, OK, LabelSpace
from modsift.data.table import Table

KEY, KEY_PREFIX = "key", "k"
"""The prefix keeps a spreadsheet from reading a key such as 12e4 as a number."""
SUFFIXES = (".xlsx", ".csv", ".tsv")
_MAX_CELL = 32_767  # Excel's, in UTF-16 units


def answer_columns(space: LabelSpace) -> list[str]:
    return [f"label: {label}" for label in space.labels] if not space.exclusive else ["label"]


def _percent(score: float) -> str:
    return f"{100 * score:.2g}%" if score < 0.1 else f"{score:.0%}"


def close_calls(rule: DecisionRule, scores: Scores) -> list[str]:
    """Return each row's answer, and its closest call.

    Where harm is rare, so is a high score: 2% may be a toss-up. So a score is told beside its threshold.
    """
    answers, cuts = [name or "none" for name in rule.name(rule.decide(scores))], rule.flag_thresholds()
    if not cuts:
        merit = scores / [rule.thresholds.get(label, 1) for label in rule.labels]
        merit /= merit.sum(axis=1, keepdims=True)
        return [
            " or ".join(f"{rule.labels[k]} ({each[k]:.0%})" for k in np.argsort(-each, kind="stable")[:2])
            for each in merit
        ]
    closest, harm = np.abs(rule.margins(scores)).argmin(axis=1), rule.harm(scores)
    return [
        f"{answer} ({rule.harm_names[k]} scores {_percent(each[k])}; its threshold is {_percent(cuts[k])})"
        for answer, each, k in zip(answers, harm, closest, strict=True)
    ]


def sheet_header(space: LabelSpace) -> list[str]:
    return ["text", *answer_columns(space), "why", "current label", "model's guess", "id", KEY]


def sheet_lines(table: Table, rows: Indices, guesses: list[str], reason: str) -> list[list[str]]:
    blanks, lines = [""] * len(answer_columns(table.space)), []
    for row, guess in zip(table.frame.iloc[rows].itertuples(), guesses, strict=True):
        current = "" if row.labels is None else "|".join(row.labels) or "none"
        id = row.id if isinstance(row.id, str) else ""
        lines.append([row.text, *blanks, reason, current, guess, id, KEY_PREFIX + row.key])
    return lines


def _fitted(text: str) -> str:
    text = ILLEGAL_CHARACTERS_RE.sub("\ufffd", text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _MAX_CELL:
        return text
    return units[: 2 * (_MAX_CELL - 20)].decode("utf-16-le", "ignore") + " [cut short]"


def _write_workbook(path: Path, rows: Sequence[Sequence[str]], space: LabelSpace) -> None:
    book = Workbook()
    sheet, choices = book.worksheets[0], book.create_sheet("labels")
    sheet.title, sheet.freeze_panes, choices.sheet_state = "review", "A2", "hidden"
    allowed = ["0", "1"] if not space.exclusive else space.labels
    for target, table in ((sheet, rows), (choices, [[each] for each in allowed])):
        for line, cells in enumerate(table, start=1):
            for column, value in enumerate(cells, start=1):
                cell = target.cell(line, column, _fitted(value) or None)
                # The type keeps '=1+1' a text in the file, and the format keeps it one when it is edited.
                cell.data_type = "s" if value else "n"
                cell.number_format = "@" if len(value) < 255 else "General"
                cell.alignment = Alignment(vertical="top", wrap_text=True)
    menu = DataValidation("list", f"labels!$A$1:$A${len(allowed)}", allow_blank=True)
    sheet.add_data_validation(menu)
    for column, name in enumerate(rows[0], start=1):
        letter = get_column_letter(column)
        sheet[f"{letter}1"].font = Font(bold=True)
        sheet.column_dimensions[letter].width = 80 if name == "text" else 20
        if name in answer_columns(space):
            sheet[f"{letter}1"].fill = PatternFill("solid", start_color="FFF2CC")
            menu.add(f"{letter}2:{letter}{len(rows)}")
    with atomic(path) as draft:
        book.save(draft)


def write_sheet(path: Path, rows: Sequence[Sequence[str]], space: LabelSpace) -> None:
    """The first of `rows` is the header."""
    if path.suffix.lower() == ".xlsx":
        _write_workbook(path, rows, space)
        return
    with write_csv(path) as writer:
        for row in rows:
            writer.write(row)


def _answers(cells: list[str], space: LabelSpace, names: dict[str, str], where: str) -> dict[str, bool]:
    if not space.exclusive:
        given = {label: cell for label, cell in zip(space.labels, cells, strict=True) if not is_empty(cell)}
        for label, cell in given.items():
            if number(cell) not in (0, 1):
                raise ModsiftError(
                    f"{where}: {quoted(cell)} is no answer for '{label}'. Write 0 or 1, or leave it empty."
                )
        return {label: number(cell) == 1 for label, cell in given.items()}
    if name := names.get(canonical(cells[0])):
        return {label: label == name for label in space.labels}
    if not is_empty(cells[0]):
        raise ModsiftError(
            f"{where}: {quoted(cells[0])} is not a label. "
            f"Write one of {', '.join(space.labels)}, or leave it empty."
        )
    return {}


def read_sheet(path: Path, reading: Reading, space: LabelSpace, settings: IngestSettings) -> Reviews:
    """Return the answers. The source's own label values count too, and 0 and 1 for ok and flagged."""
    aliases = {"0": OK, "1": FLAGGED} if space.labels == [OK, FLAGGED] else {}
    aliases |= dict.fromkeys(settings.negative, OK) | dict.fromkeys(settings.positive, FLAGGED)
    names = {
        canonical(spelling): label
        for value, label in (aliases | {each: each for each in space.labels}).items()
        for spelling in (escaped(value), value)  # a CSV sheet shows =1+1 as '=1+1
    }
    reviews: Reviews = {}
    columns = [KEY, *answer_columns(space)]
    with open_source(path, columns, reading) as sheets:
        for sheet, line, (key, *answers) in (
            (each, *row) for each in sheets.values() for row in each.select(columns)
        ):
            where, key = f"{sheet.name}, row {line}", key.strip().lower().removeprefix(KEY_PREFIX)
            for label, answer in _answers(answers, space, names, where).items():
                if not key:
                    raise ModsiftError(
                        f"{where} has a label but no {KEY}. New comments belong in the dataset's source."
                    )
                if reviews.setdefault(key, {}).setdefault(label, answer) != answer:
                    raise ModsiftError(
                        f"{where} contradicts an earlier row with the same {KEY}. Keep one answer."
                    )
    if not reviews:
        raise ModsiftError(f"{path} has no answer yet. Fill in: {', '.join(answer_columns(space))}.")
    return reviews
