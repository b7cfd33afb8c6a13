"""The text of a policy, and its sentences."""

from pathlib import Path

import regex

from modsift.config.errors import ModsiftError
from modsift.text.sentences import windows

MAX_BYTES, MAX_SENTENCES = 500_000, 3000
_WIDTH = 300
"""A sentence half as long again is cut, so that an encoder reads all of it."""
_MARKER = r"(?:[-*•>#]+|\(?\d+(?:\.\d+)*[.)]|\d+(?:\.\d+)+|\(?[a-z]\))"
# A line was wrapped if it ends with no mark, and is long or is followed by a small letter.
_WRAP = regex.compile(rf"(?<![.!?:;\s])(?:(?<=.{{60}})|(?= *\n *\p{{Ll}})) *\n *(?!{_MARKER} |\s)")
_LIST_MARK, _LETTER = regex.compile(rf"(?m)^\s*(?:{_MARKER}[ \t]+)+"), regex.compile(r"\p{L}")


def policy_sentences(text: str) -> list[str]:
    text = _LIST_MARK.sub("\n", _WRAP.sub(" ", text))
    return [each for each in windows(text, _WIDTH) if _LETTER.search(each)]


def read_policy(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise ModsiftError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Keep the part that sets rules.")
    advice = f"{path} is not plain text. Save the policy as text or Markdown, in UTF-8."
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise ModsiftError(advice) from error
    if "\0" in text or text.lstrip().lower().startswith(("%pdf", "{\\rtf", "<!doctype", "<html")):
        raise ModsiftError(advice)
    if not 0 < (count := len(policy_sentences(text))) <= MAX_SENTENCES:
        raise ModsiftError(f"{path} has {count:,} sentences, and a policy takes 1 to {MAX_SENTENCES:,}.")
    return text
