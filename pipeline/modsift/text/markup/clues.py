"""Finding the few texts of a batch that may hold markup."""

import re
from collections.abc import Sequence

# A character, and what must stand before and after it. A line feed stands around each text, and a question
# mark for all that is not ASCII.
CLUES = {
    "<": (".", "[a-zA-Z/!@#:]"),
    "[": (".", "[/qQbBhH]"),
    "]": (".", r"[(\[:a-zA-Z?]"),
    "*": ("[^a-zA-Z0-9]", "."),
    "`": (".", "."),
    "~": (".", "~"),
    "|": (".", r"\|"),
    "_": ("[^a-zA-Z0-9@]", r"[^ \n_:]"),
    "\\": (".", r"[!-/:-@\[-`{-~]"),
    ":": ("[^a-zA-Z0-9]", "[a-z0-9_+-]"),
    ">": (".", "."),
    "&": (".", "g"),
    ";": ("p", "[#n]"),
    "#": (r"[\n#-]", " "),
    "\n": (".", r"[ \t0-9+-]"),
}
_CLUE = re.compile(
    "|".join(
        f"{re.escape(clue)}(?<={before}.)(?={after})" for clue, (before, after) in CLUES.items()
    ).encode(),
    re.S,
)


def may_hold_markup(texts: Sequence[str]) -> list[int]:
    """Return the positions of the texts that are worth parsing."""
    return [row for row, text in enumerate(texts) if _CLUE.search(f" \n{text}\n".encode("ascii", "replace"))]
