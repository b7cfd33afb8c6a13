"""Stepping through a JSON file of any size, one value at a time.

The standard library decodes each value. Unlike the streaming parsers, it takes what real exports hold:
NaN, control characters and half an emoji.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from modsift.core.errors import ModsiftError
from modsift.core.limits import MAX_LINE, MAX_VALUES

BLOCK = 1 << 16
_OUTLINE_KEYS = 1000
_LONGEST_TOKEN = 16
"""A value or an error this near the end of the buffer may come of a number or an escape that is cut short."""
# Numbers stay as they were typed, so a long id loses no digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_CONTENT = re.compile(r"\S")


class JsonStream:
    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._text, self._at, self._ended = "", 0, False
        self._line, self._counted, self._empty = 1, 0, 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _read(self, size: int) -> None:
        more, self._line = self._file.read(size), self.line
        self._text, self._at, self._counted, self._ended = self._text[self._at :] + more, 0, 0, not more

    def _invalid(self, cause: str) -> ModsiftError:
        return ModsiftError(f"{self._name}, line {self.line}: this is not valid JSON ({cause}).")

    def peek(self) -> str:
        """Move to the next character that is not a space, and return it. At the end, that is ''."""
        while not (found := _CONTENT.search(self._text, self._at)):
            self._at = len(self._text)
            if self._ended:
                return ""
            self._read(BLOCK)
        self._at = found.start()
        return found[0]

    def _take(self, allowed: str) -> str:
        if not (found := self.peek()) or found not in allowed:
            raise self._invalid("Expecting " + " or ".join(map(repr, allowed)))
        self._at += 1
        return found

    def _decode(self) -> tuple[bool, Any]:
        """Take the next value if all of it is in the buffer. Return whether it was, and the value."""
        safe = len(self._text) - _LONGEST_TOKEN
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            if self._ended or (error.pos < safe and not error.msg.startswith("Unterminated")):
                raise self._invalid(error.msg) from error
            return False, None
        if end >= safe and not self._ended:
            return False, None
        self._at, self._empty = end, self._empty + (value == {})
        if self._empty > MAX_VALUES:
            raise ModsiftError(f"{self._name} is over the limit of {MAX_VALUES:,} empty rows. Remove them.")
        return True, value

    def value(self) -> Any:
        self.peek()
        while not (decoded := self._decode())[0]:
            size = len(self._text) - self._at
            if size > MAX_LINE or sum(self._text.count(each, self._at) for each in ",[{") > MAX_VALUES:
                raise ModsiftError(
                    f"{self._name}, line {self.line}: a row is over the limit of {MAX_LINE:,} characters "
                    f"or {MAX_VALUES:,} values."
                )
            self._read(min(max(size, BLOCK), MAX_VALUES))
        return decoded[1]

    def items(self, brackets: str = "[]") -> Iterator[int]:
        """Stop at each item of the next array, which the caller must then take, and yield its index."""
        self._take(brackets[0])
        if self.peek() == brackets[1]:
            self._at += 1
            return
        yield (index := 0)
        while self._take("," + brackets[1]) == ",":
            yield (index := index + 1)

    def keys(self) -> Iterator[str]:
        """Stop at each value of the next object, which the caller must then take, and yield its key."""
        for _ in self.items("{}"):
            if self.peek() != '"':
                raise self._invalid("Expecting a key in double quotes")
            key = self.value()
            self._take(":")
            yield key

    def outline(self) -> Any:
        """Take the next value. If it is large, return only the start of each array and object in it."""
        if (opening := self.peek()) not in ("[", "{"):
            return self.value()
        if (decoded := self._decode())[0]:
            return decoded[1]
        if opening == "[":
            return [item for index in self.items() if (item := self.outline()) is not None and index == 0]
        pairs = ((key, self.outline()) for key in self.keys())
        return dict(pair for index, pair in enumerate(pairs) if index < _OUTLINE_KEYS)
