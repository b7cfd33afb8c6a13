"""A chat saved as text, as WhatsApp does. An entry starts with a date and a time, and may have many lines."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.core.limits import MAX_TEXT
from modsift.data.readers.sheet import KeyedSheet, Record
from modsift.data.readers.textfile import lines_of, open_text

ENTRY = "chat_entry"
"""The key of all that follows the time: a name and its message, or a notice."""
_STAMP = re.compile(
    r"""[\u200e\u200f]*(?P<bracket>\[)?[\u200e\u200f]*
    (?P<date>\d{1,4}\u200f?[-/.]\ ?\d{1,2}\u200f?[-/.]\ ?\d{1,4})[.,،]{0,2}\s
    (?P<time>
        (?:[^\W\d]{1,6}\.?\s?)?           # klo, à, 下午
        \d{1,2}[:.]\d\d(?:[:.]\d\d)?
        (?:\s?[^\W\d][^\d\]:\n-]{0,14}?)?  # PM, p. m., da tarde
    )
    (?(bracket)\]|(?:\s[-–]|(?<=:\d\d:\d\d):|(?<=:\d\d:\d\d\s[AP]M):))[\ \xa0]""",
    re.VERBOSE,
)
"""Android writes `3/2/26, 10:00 - `, iOS `[3/2/26, 10:00:00] `, and old iOS `3/2/26, 10:00:00: `."""
_FIRST_LINES, _LINES_AN_ENTRY = 3, 10


def is_chat(start: str, certain: bool) -> bool:
    """Return whether a text starts as a chat does. One dated line among comments does not make it one."""
    stamps = [_STAMP.match(line) for line in start.split("\n") if line.strip()]
    dated = list(filter(None, stamps))
    if certain or not dated:
        return bool(dated)
    is_regular = len(dated) >= min(2, len(stamps)) and len(dated) * _LINES_AN_ENTRY >= len(stamps)
    has_author = any(": " in each.string[each.end() :] for each in dated)
    return is_regular and has_author and any(stamps[:_FIRST_LINES])


class ChatFile(KeyedSheet):
    def __init__(self, path: Path, name: str, columns: Sequence[str], encoding: str) -> None:
        super().__init__(name, columns)
        self.path, self.encoding = path, encoding

    def records(self) -> Iterator[tuple[int, Record]]:
        first, size, lines = 1, 0, list[str]()
        head: Record = {"date": "", "time": "", "is_ios": False}
        with open_text(self.path, self.name, self.encoding) as file:
            for number, line in enumerate(lines_of(file, self.name), start=1):
                if stamp := _STAMP.match(line):
                    if any(lines):
                        yield first, head | {ENTRY: "\n".join(lines)}
                    head = {"date": stamp["date"], "time": stamp["time"], "is_ios": bool(stamp["bracket"])}
                    first, size, lines, line = number, 0, [], line[stamp.end() :]
                lines.append(line.rstrip("\r\n"))
                size += len(line)
                if size > MAX_TEXT:
                    raise ModsiftError(
                        f"{self.name}, line {first}: a message may have at most {MAX_TEXT:,} characters. "
                        "If each line is a comment, add --format lines."
                    )
        if any(lines):
            yield first, head | {ENTRY: "\n".join(lines)}
