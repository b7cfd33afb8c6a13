"""The time, thread and author columns that a source has, and that its split takes no account of."""

import re
import shlex
from collections.abc import Sequence
from itertools import islice

from modsift.data.cells import is_empty, number
from modsift.data.readers.keyed import cell
from modsift.data.readers.sheet import Record, Sheet
from modsift.data.settings import IngestSettings
from modsift.data.source import Sheets
from modsift.data.times import is_time

IGNORED = "ignored"
"""The key of the warning in a table's `about`."""
_ROWS, _TIMES = 2000, 20
"""The rows that are read of a source, and the cells of a column that are tried as times."""
_ID = r"( ?(id|name|url|title|key|no|number|slug))*"
_NAMES = {
    "time": re.compile(r".*(date|time|created|posted|published|sent|\bts\b|\bat\b).*"),
    "thread": re.compile(
        rf"(.* )?(thread|topic|conversation|discussion|post|article|story|video|submission|link){_ID}"
    ),
    "author": re.compile(
        rf"(.* )?(author|user|commenter|poster|sender|from|member|account|screen ?name|nickname|handle){_ID}"
    ),
}
_OTHERS = re.compile(
    r"\b(join|regist|birth|sign|label|annotat|moderat|review|target)|(account|user|author) c"
)
"""A column that is about someone else, or of another time than the comment's."""
_NEW = {"time": "later comments", "thread": "new threads", "author": "new authors"}


def _words(column: str) -> str:
    """Return 'author id' for authorId, Author-ID and author.id."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))).lower()


def _filled(records: Sequence[Record], column: str) -> list[str]:
    return [value for record in records if not is_empty(value := cell(record, column).strip())]


def _holds(role: str, column: str, records: Sequence[Record]) -> bool:
    """Return whether a plain table's column has this role, by its name or, for dates, its cells."""
    if _OTHERS.search(words := _words(column)):
        return False
    named = bool(_NAMES[role].fullmatch(words))
    if role != "time":
        return named
    # A long number may as well be an id.
    cells = _filled(records, column)[:_TIMES]
    return bool(cells) and all((named or number(each) is None) and is_time(each) for each in cells)


def _could_split(role: str, values: Sequence[str]) -> bool:
    """One value cannot divide the rows, and groups of one row divide them as their texts do."""
    different = len(set(values))
    return different > 1 and (role == "time" or different < len(values))


def _candidates(role: str, sheet: Sheet, records: Sequence[Record], taken: Sequence[str]) -> list[str]:
    if sheet.roles and any(getattr(sheet.roles, each) for each in ("thread", "author")):
        return list(filter(None, [getattr(sheet.roles, role)]))
    columns = dict.fromkeys(key for record in records[:_TIMES] for key in record)
    return [each for each in columns if _words(each) not in taken and _holds(role, each, records)]


def ignored_columns(sheets: Sheets, settings: IngestSettings) -> dict[str, str]:
    """Return the columns by their role. A split that the source itself gives is its owner's decision."""
    columns = settings.columns
    if not columns or columns.split:
        return {}
    # Each file gives some, since one may be one thread or one day.
    share = max(_ROWS // len(sheets), 2)
    parts = [list(islice(sheet.records(), share)) for sheet in sheets.values()]
    records, has_more = [record for part in parts for _, record in part], share in map(len, parts)
    sheet = next((each for each in sheets.values() if each.first_keys), next(iter(sheets.values())))
    taken = [_words(each) for each in (*columns.text, *columns.label, columns.id, columns.annotator) if each]
    found = {}
    for role in _NEW:
        names = (
            [columns.time] if role == "time" and columns.time else _candidates(role, sheet, records, taken)
        )
        is_used = settings.test_weeks if role == "time" else _words(columns.group or "") in map(_words, names)
        fit = [name for name in names if has_more or _could_split(role, _filled(records, name))]
        if fit and not is_used:
            found[role] = fit[0].strip()
    return found


def _listed(parts: Sequence[str], last: str) -> str:
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if parts[1:] else parts[0]


def describe_ignored(sheets: Sheets, settings: IngestSettings) -> str | None:
    if not (found := ignored_columns(sheets, settings)):
        return None
    columns = _listed([f"the {role} column {name!r}" for role, name in found.items()], "and")
    flags = [
        f"--time {shlex.quote(name)} --test-weeks 4" if role == "time" else f"--group {shlex.quote(name)}"
        for role, name in found.items()
    ]
    unseen = _listed([_NEW[role] for role in found], "or")
    return (
        f"The split ignores {columns}, so the models may do worse on {unseen} than their figures say. "
        f"To measure that, add the dataset with {_listed(flags, 'or')}."
    )
