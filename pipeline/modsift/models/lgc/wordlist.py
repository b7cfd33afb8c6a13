"""The optional list of words that matter."""

from pathlib import Path
from typing import Any

from modsift.config.errors import ModsiftError
from modsift.datasets.catalog import PT_LEXICON, PT_LEXICON_NOTE, pt_lexicon
from modsift.text.tokeniser import Tokeniser


def read_word_list(source: str, tokeniser: Tokeniser) -> dict[str, Any]:
    """Return the list's entries, tokenised like the texts, and the note that goes with any result."""
    if source == PT_LEXICON:
        lines, note = pt_lexicon(), PT_LEXICON_NOTE
    else:
        try:
            lines = Path(source).read_text(encoding="utf-8-sig").splitlines()
        except UnicodeError as error:
            raise ModsiftError(f"The word list {source} is not UTF-8 text. Save it as UTF-8.") from error
        note = f"Uses the word list {Path(source).name}."
        for number, line in enumerate(lines, start=1):
            if any(separator in line.strip() for separator in ",;\t"):
                raise ModsiftError(
                    f"{source}, line {number}: a word list has one entry a line, with no separators."
                )
    return {"note": note, "entries": sorted({" ".join(tokeniser(line)) for line in lines} - {""})}
