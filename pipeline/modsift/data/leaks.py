"""What would make a dataset's metrics look better than its model is.

That is a time, thread or author column that the split ignores, or a repeated text or a marker that gives a
class away.
"""

import math
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import islice

from modsift.core.arrays import Mask, thinned
from modsift.core.errors import ModsiftError, quoted
from modsift.data.cells import canonical, is_empty, number
from modsift.data.readers.sheet import Record, Sheet, cell
from modsift.data.settings import Columns, IngestSettings
from modsift.data.source import Sheets
from modsift.data.times import is_time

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
MIN_ROWS, MIN_SHARE, MIN_PURITY, MAX_CHANCE = 5, 0.1, 0.95, 1e-3
"""A shortcut is on this many rows and this share of a class, seldom on another class, and not by chance."""
_MIN_SHARE_IF_TYPED = 0.4
"""What people type too, such as 'Thanks.' or a hashtag, is a tool's only if it is on so much of a class."""
MAX_ROWS = 200_000
_SHOWN = 3
_LONGEST = 200
_SIGNS = "🚫⛔🛑⚠🚩❌❎✖✗✘✅✔✓☑🔒🔇🗑🔨🤖📛⚑🔴🟢🟥🟩█■†"
"""The symbols with which tools stamp a comment. Any other, such as a face or a heart, is its author's."""
_MARKER = re.compile(
    r"\[[^\[\]\n]{1,60}\]|\([^()\n]{2,60}\)|\{[^{}\n]{1,60}\}|<[^<>/\n][^<>\n]{0,60}>|\*{1,2}\w[^*\n]{0,60}\*{1,2}"
    r"|^\W{0,2}[A-Z][\w ]{1,20}:|^[A-Z]{3,}\b|(?<!\S)(?:#\w+|[A-Z]{3,})$"
    rf"|^[{_SIGNS}]|[{_SIGNS}](?=\ufe0f?$)"
)
_OF_A_TOOL = re.compile(
    rf"^[{_SIGNS}]$|^\{{.*\}}$|^\[(?!/|(?:[bius]|url|link|img|quote|code|spoiler|color|size|sic)\b).*\]$"
    r"|\b(?:(?:auto)?mod(?:s|erat\w+)?|admin|staff|removed|deleted|hidden|flagged|reported|approved|rejected"
    r"|banned|warning|spam|violation|rule \d)\b"
    r"|(?:\w+\W+){4}\w"
)
"""A sign, a tag that is no BBCode, a moderator's word, or five words that come word for word again."""
_EMOJI = re.compile(r"<a?:\w+:\d+>|:[\w+-]+:|<3|[:;]-?[dp]\b")
"""Those that are written with letters or digits."""
_BREAK = re.compile(r"\n+|(?<=[.!?])\s+| (?:--?|—|\|) ")


def _words(column: str) -> str:
    """Return 'author id' for authorId, Author-ID and author.id."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))).lower()


def _filled(records: Sequence[Record], column: str) -> list[str]:
    values = (cell(record, column).strip() for record in records)
    return [value for value in values if not is_empty(value)]


def _holds(role: str, column: str, records: Sequence[Record]) -> bool:
    """Return whether a plain table's column has this role, by its name or, for dates, its cells."""
    words = _words(column)
    if _OTHERS.search(words):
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


def _author_column(sheets: Sheets, columns: Columns) -> str | None:
    """Return a plain table's column of authors: one of names, if there is one of ids too."""
    sheet = next(iter(sheets.values()))
    if sheet.roles and sheet.roles.author:
        return None
    records = [record for _, record in islice(sheet.records(), _ROWS)]
    taken = [_words(each) for each in (*columns.text, *columns.label, columns.id, columns.annotator) if each]
    found = [each for each in _candidates("author", sheet, records, taken) if _is_in_each(sheets, each)]
    # A column such as `member` may hold a yes or a no.
    varied = [each for each in found if set(map(canonical, _filled(records, each))) - {"0", "1"}]
    return min(varied, key=lambda each: _words(each).endswith("id"), default=None)


def with_authors(sheets: Sheets, settings: IngestSettings) -> IngestSettings:
    """Return settings that read the authors too, so that one who writes much can be named."""
    columns = settings.columns
    if not columns or columns.author:
        return settings
    columns = columns.model_copy(update={"author": _author_column(sheets, columns)})
    return settings.model_copy(update={"columns": columns})


def _is_in_each(sheets: Sheets, column: str) -> bool:
    try:
        for sheet in sheets.values():
            sheet.require([column])
    except ModsiftError:
        return False
    return True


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
    found = ignored_columns(sheets, settings)
    if not found:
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


def _markers(text: str) -> set[str]:
    """Return what a tool may have added: a tag, a prefix, or the first or last line or sentence."""
    first, *others = _BREAK.split(text)
    ends = (first, others[-1]) if others else ()
    return {
        each.strip().casefold()
        for each in (*_MARKER.findall(text), *ends)
        if 0 < len(each.strip()) <= _LONGEST
    }


def _least_share(value: str) -> float:
    """Return the share of a class from which a marker or a repeated text is taken for a tool's."""
    if _OF_A_TOOL.search(value):
        return MIN_SHARE
    has_words = any(map(str.isalnum, _EMOJI.sub("", value)))
    return _MIN_SHARE_IF_TYPED if has_words else math.inf


def shortcuts(texts: Sequence[str], labels: Sequence[Collection[str]]) -> list[str]:
    """Return a warning on each of the commonest shortcuts in these labelled comments."""
    sizes = Counter(label for each in labels for label in each)
    found: dict[tuple[str, str], list[int]] = defaultdict(list)
    whole = [text.strip().casefold() for text in texts]
    repeated = {text for text, count in Counter(whole).items() if count >= MIN_ROWS}
    for row, text in enumerate(texts):
        if whole[row] in repeated:
            found["text", whole[row]].append(row)
        for marker in _markers(text.strip()):
            found["marker", marker].append(row)
    warnings, explained = [], set[int]()
    frequent = [each for each in found.items() if len(each[1]) >= MIN_ROWS]
    frequent.sort(key=lambda each: (-len(each[1]), each[0][0] != "text", each[0]))
    for (kind, value), rows in frequent:
        for label, count in Counter(label for row in rows for label in labels[row]).most_common(1):
            is_telling = count >= _least_share(value) * sizes[label] and count >= MIN_PURITY * len(rows)
            by_chance = (sizes[label] / len(texts)) ** count >= MAX_CHANCE
            if is_telling and not by_chance and not explained.issuperset(rows):
                explained.update(rows)
                warnings.append(
                    f"The {kind} {quoted(value)} gives a class away: it is on {count:,} of the "
                    f"{sizes[label]:,} rows that are {label}, and on {len(rows) - count:,} others. If a tool "
                    "put it there, take it out, or a model will learn it in place of the comments."
                )
    return warnings[:_SHOWN]


def shortcuts_among(
    rows: Mask, read: Callable[[Mask], tuple[Sequence[str], Sequence[Collection[str]]]]
) -> list[str]:
    """Return the same for some rows, whose texts and labels `read` gives. Of very many, a sample will do."""
    sample = f" These counts are of {MAX_ROWS:,} rows drawn at random." if rows.sum() > MAX_ROWS else ""
    return [each + sample for each in shortcuts(*read(thinned(rows, MAX_ROWS)))]
