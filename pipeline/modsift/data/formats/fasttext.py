"""fastText's format: a comment a line, in which each word that starts with __label__ is a label."""

import re

from modsift.data.formats.export import Export
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet

_TAG = re.compile(r"(?<!\S)__label__(\S+)\s*")


def _convert(entry: Entry, _: Sheet) -> list[Record]:
    line = entry.record["text"]
    labels = [label.removesuffix(",") for label in _TAG.findall(line)]
    # doccano appends its annotators' notes. Some corpora put a comma after the label.
    text = _TAG.sub("", line.partition(" __comment__")[0]).strip().removeprefix(", ")
    return [{"text": text, "label": labels[0] if len(labels) == 1 else labels}]


FASTTEXT = Export(
    "fasttext", "fastText's format", signatures=[], roles=lambda _: Roles("text", "label"), convert=_convert
)
