"""The optional list of offensive words, which the authors' code uses."""

import json
import re
from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.core.storage.pinned import PinnedFile
from modsift.models.graph.lgc_settings import PT_LEXICON
from modsift.models.protocol import WordList
from modsift.text.tokeniser import Tokeniser

_DATA = "https://raw.githubusercontent.com/rafaelanchieta/toxic/8add43f237d559fd031cdcd65aa3a4c2b6c43d9c/data"
_BAD_WORDS = PinnedFile(
    PT_LEXICON,
    f"{_DATA}/badword_list.json",
    "3e55c46e534f9982471839ceff12dad5865562e0254c59e08560895869e39cb5",
)
_VOCABULARY = PinnedFile(
    PT_LEXICON, f"{_DATA}/vocabulary.txt", "350e744ae6712816c603480d8000b5414631730792ef790ac61ba3f7b167cedd"
)
PT_LEXICON_NOTE = (
    "Uses the word list of Saraiva, Anchiêta, Neto and Moura (2021), which states no licence. "
    "It overlaps the keywords with which ToLD-Br was collected, which flatters results on that corpus."
)


def pt_lexicon() -> list[str]:
    return json.loads(_BAD_WORDS.read()) + re.split(r"[,\n]", _VOCABULARY.read().decode())


def read_word_list(source: str, tokeniser: Tokeniser) -> WordList:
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
