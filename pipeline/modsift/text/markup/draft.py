"""Rewriting a text from left to right, with a record of where each piece came from."""

import re

Piece = tuple[str, int, int]
"""Some text, and the start and end of its source. If they are as long, they match character by character."""

QUOTE, UNQUOTE = "\ufdd0", "\ufdd1"
"""Noncharacters, which carry a quote's bounds from one pass to the next."""

_BREAK = re.compile(rf"[\s{QUOTE}{UNQUOTE}]")


class Draft:
    """A pass over `source`. All that it does not replace is kept."""

    def __init__(self, source: str) -> None:
        self.source, self._at = source, 0
        self._pieces: list[Piece] = []
        self._notes: list[Piece] = []

    def _flush(self) -> None:
        for note in self._notes:
            self._pieces += [(" ", note[1], note[1]), note]
        self._notes.clear()

    def _keep(self, end: int) -> None:
        if self._notes and (space := _BREAK.search(self.source, self._at, end)):
            self._pieces.append((self.source[self._at : space.start()], self._at, space.start()))
            self._at = space.start()
            self._flush()
        self._pieces.append((self.source[self._at : end], self._at, end))

    def replace(self, start: int, end: int, text: str = "") -> None:
        self._keep(start)
        if text[:1].isspace():
            self._flush()
        self._pieces.append((text, start, end))
        self._at = end

    def note(self, start: int, end: int) -> None:
        """Put a stretch, such as a link's address, after the current word, which it must not split."""
        if start < end:
            self._notes.append((self.source[start:end], start, end))

    def pieces(self) -> list[Piece] | None:
        """Return the new text, or None if nothing was replaced."""
        if not self._pieces:
            return None
        self._keep(len(self.source))
        self._flush()
        return self._pieces
